# `make unit`: the tests of libmtrack/ alone, run plain, under ASan with UBSan, and under TSan.
UNIT_SOURCES := $(CORE_SOURCES) libmtrack/dump/reader.c $(wildcard tests/unit/*.c)
UNIT_BUILDS := plain address thread
UNIT_FLAGS_address := -DMT_SANITIZED -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_FLAGS_thread := -DMT_SANITIZED -fsanitize=thread

define unit_build
$(B)/unit/$(1)/%.o: %.c
	$$(call compile_guest,$$(UNIT_FLAGS_$(1)))

$(B)/unit/$(1)/run: $(UNIT_SOURCES:%.c=$(B)/unit/$(1)/%.o)
	$$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(UNIT_FLAGS_$(1)) -pthread -o $$@ $$^ -liberty -lgcc_s \
		-lunwind-generic -lcheck_pic -lsubunit -lm

unit-$(1): $(B)/unit/$(1)/run
	$(Q)TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0 $$< $(1)
endef
$(foreach build,$(UNIT_BUILDS),$(eval $(call unit_build,$(build))))

.PHONY: unit $(UNIT_BUILDS:%=unit-%)
unit: $(UNIT_BUILDS:%=unit-%)
