# `make bench ARGS='...'` builds the benchmark's programs and runs it; ARGS=--help lists the options.
BENCH := $(B)/bench
BENCH_PROGRAMS := $(addprefix $(BENCH)/,measure scenarios scenarios-fp containers parser tree_walk \
	word_groups templates.ii)

$(BENCH)/measure: bench/measure.c
$(BENCH)/tree_walk: bench/workloads/tree_walk.c
$(BENCH)/scenarios $(BENCH)/scenarios-fp: bench/scenarios.c libmtrack/mtrack.h
$(BENCH)/scenarios: EXTRA := -pthread -fno-builtin -U_FORTIFY_SOURCE
$(BENCH)/scenarios-fp: EXTRA := -pthread -fno-builtin -U_FORTIFY_SOURCE -fno-omit-frame-pointer
$(addprefix $(BENCH)/,measure tree_walk scenarios scenarios-fp): | $(BENCH)
	$(call say,CC)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g $(EXTRA) -o $@ $(filter bench/%.c,$^)

$(BENCH)/%: bench/workloads/%.cpp | $(BENCH)
	$(call say,CXX)
	$(Q)$(CXX) -std=gnu++17 -Wall -Wextra -O2 -g -o $@ $<

$(BENCH)/%: bench/workloads/%.rs | $(BENCH)
	$(call say,RUSTC)
	$(Q)/usr/bin/rustc --edition 2021 -O -g -o $@ $<

$(BENCH)/%.ii: bench/workloads/%.cpp | $(BENCH)
	$(call say,CPP)
	$(Q)g++ -E -o $@ $<

$(BENCH):
	@mkdir -p $@

.PHONY: bench bench-programs
bench-programs: $(BENCH_PROGRAMS)
bench: all
	$(Q)scripts/install-packages bench
	$(Q)$(MAKE) --no-print-directory bench-programs
	$(Q)/usr/bin/python3 -m bench $(ARGS)
