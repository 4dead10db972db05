# `make` builds the library and both tools into build/. V=1 shows full commands.
# CC, CFLAGS, CPPFLAGS and LDFLAGS are the user's; what mtrack needs is added to them.
VERSION := 0.1.0
B := build
CFLAGS ?= -O2 -g
Q := $(if $(filter 1,$(V)),,@)
say = $(if $(Q),@printf '  %-5s %s\n' $(1) $@)

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wundef -Wvla -Wformat=2 -Wwrite-strings $(if $(filter 1,$(WERROR)),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DMT_VERSION='"$(VERSION)"' -I. -I$(B)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

# The part of libmtrack/ that the tools link.
SHARED_SOURCES := libmtrack/names.c $(addprefix libmtrack/dump/,format.c encoder.c reader.c)

.PHONY: all clean
.DELETE_ON_ERROR:
all:

$(B)/obj/%.o: %.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(COMPILE) $(OBJECT_FLAGS) -c -o $@ $<

-include preload/build.mk
-include tools/report/build.mk
-include tools/launcher/build.mk
-include tests/build.mk
-include bench/build.mk
-include packaging/build.mk

clean:
	rm -rf $(B)

-include $(shell find $(B) -name '*.d' 2>/dev/null)
