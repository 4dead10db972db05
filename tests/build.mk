# The programs that the tests run. In tests/programs/, NAME.c or NAME.cpp is a program and
# NAME.lib.c or NAME.lib.cpp a shared library. A build.mk in a folder there adds special cases.
T := $(B)/tests/programs
PROGRAM_SOURCES := $(shell find tests/programs -name '*.c' -o -name '*.cpp')
TEST_PROGRAMS := $(patsubst %.lib,%.so,$(basename $(PROGRAM_SOURCES:tests/programs/%=$(T)/%)))

# Without -fno-builtin the compiler would fold away calls that the tests count. Symbols are bound at
# start (-z now), since resolving one later can overflow the tiny stacks that some programs use.
PROGRAM_FLAGS = -O2 -g -Wall -Wextra -pthread -fno-builtin -U_FORTIFY_SOURCE -D_GNU_SOURCE -I. \
	-Wl,-z,now -MMD -MP -MF $@.d $(if $(filter %.so,$@),-shared -fPIC -Xlinker -soname=$(@F))

define build_program
	$(call say,TEST)
	@mkdir -p $(@D)
	$(Q)$(if $(filter %.cpp,$<),$(CXX) -std=gnu++17,$(CC) -std=gnu11) $(PROGRAM_FLAGS) -o $@ $< $(EXTRA)
endef

$(T)/%.so: tests/programs/%.lib.c
	$(build_program)
$(T)/%.so: tests/programs/%.lib.cpp
	$(build_program)
$(T)/%: tests/programs/%.c
	$(build_program)
$(T)/%: tests/programs/%.cpp
	$(build_program)

include $(wildcard tests/programs/*/build.mk tests/*/build.mk)

.PHONY: test-programs
test-programs: $(TEST_PROGRAMS)
