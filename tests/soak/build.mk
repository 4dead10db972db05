# `make soak`: slow programs and servers. A plain pytest run does not collect these files.
.PHONY: soak
soak: all $(B)/libmtrack-checking.so
	$(Q)scripts/install-packages soak
	$(Q)$(MAKE) --no-print-directory bench-programs
	$(Q)/usr/bin/python3 -m pytest $(wildcard tests/soak/soak_*.py)
