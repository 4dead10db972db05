COUNTING := $(T)/counting

# The same sources, built the other ways that users build theirs.
COUNTING_FRAMES := $(addprefix $(COUNTING)/stacks-,O0 fno-omit-frame-pointer mstackrealign)
COUNTING_C := $(COUNTING)/header-c-pie $(COUNTING)/header-c-no-pie
COUNTING_CXX := $(COUNTING)/header-c++-pie $(COUNTING)/header-c++-no-pie
TEST_PROGRAMS += $(COUNTING_FRAMES) $(COUNTING_C) $(COUNTING_CXX)

$(COUNTING_FRAMES): private EXTRA = -$*
$(COUNTING_FRAMES): $(COUNTING)/stacks-%: tests/programs/counting/stacks.c
	$(build_program)

STRICT := -pedantic -Wall -Wextra -Werror -I.
$(COUNTING_C): $(COUNTING)/header-c-%: tests/programs/counting/header.c libmtrack/mtrack.h
	$(call say,TEST)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=c99 $(STRICT) -f$* -$* -o $@ $<
$(COUNTING_CXX): $(COUNTING)/header-c++-%: tests/programs/counting/header.c libmtrack/mtrack.h
	$(call say,TEST)
	@mkdir -p $(@D)
	$(Q)$(CXX) -x c++ -std=c++11 -O2 -fno-builtin $(STRICT) -f$* -$* -o $@ $<

$(COUNTING)/categories: $(COUNTING)/libcodec.so
$(COUNTING)/categories: private EXTRA = $(COUNTING)/libcodec.so -Wl,-rpath,'$$ORIGIN'
