# `make fuzz` runs libFuzzer on the dump reader for FUZZ_SECONDS. `damage` is the seeded form.
FUZZ := $(B)/tests/fuzz
FUZZ_SECONDS ?= 60
FUZZ_INPUTS := tests/fuzz/dumps.c tests/fuzz/dumps.h $(filter libmtrack/dump/%,$(SHARED_SOURCES)) \
	$(addprefix libmtrack/dump/,format.h encoder.h reader.h)
TEST_PROGRAMS += $(FUZZ)/damage

$(FUZZ)/damage: private FUZZ_CC = $(CC)
$(FUZZ)/fuzz_reader: private FUZZ_CC = clang -fsanitize=fuzzer
$(FUZZ)/damage $(FUZZ)/fuzz_reader: $(FUZZ)/%: tests/fuzz/%.c $(FUZZ_INPUTS)
	$(call say,TEST)
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) $(LANGUAGE) $(WARNINGS) -O1 -g -fsanitize=address,undefined \
		-fno-sanitize-recover=all -o $@ $(filter %.c,$^)

.PHONY: fuzz
fuzz: $(FUZZ)/damage
	$(Q)scripts/install-packages fuzz
	$(Q)$(MAKE) --no-print-directory $(FUZZ)/fuzz_reader
	@mkdir -p $(FUZZ)/corpus
	$(Q)$(FUZZ)/damage 1 20 $(FUZZ)/corpus
	$(Q)$(FUZZ)/fuzz_reader -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=5 \
		-malloc_limit_mb=16 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus
