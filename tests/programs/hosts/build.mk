# Each host is also built as NAME-linked, against jemalloc.
HOSTS := $(filter-out %.so,$(filter $(T)/hosts/%,$(TEST_PROGRAMS)))
TEST_PROGRAMS += $(HOSTS:=-linked) $(T)/hosts/twin_b.so
host = $(T)/hosts/$(1) $(T)/hosts/$(1)-linked

$(T)/hosts/%-linked: tests/programs/hosts/%.c
	$(build_program)
$(T)/hosts/%-linked: tests/programs/hosts/%.cpp
	$(build_program)
$(T)/hosts/twin_b.so: tests/programs/hosts/twin_a.lib.c
	$(build_program)

$(T)/hosts/%: private EXTRA = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN' $(NEEDS) \
	$(if $(filter %-linked,$@),-Xlinker --no-as-needed -ljemalloc)
$(T)/hosts/twin_b.so: private NEEDS = -DSECOND_TWIN
$(call host,before_main): $(T)/hosts/before_main.so
$(call host,fork_handlers): $(T)/hosts/fork_handlers.so
$(call host,before_main) $(call host,fork_handlers): private NEEDS = $(filter %.so,$^)
$(call host,float_traps): private NEEDS = -lm
$(call host,own_libunwind): private NEEDS = -lunwind
$(call host,replaced_new): private NEEDS = -Wno-sized-deallocation
$(T)/hosts/private_new.so: private NEEDS = -Wno-sized-deallocation

# gcc's sanitizers are shared libraries that replace the allocator and much of libc.
SANITIZED := $(T)/hosts/sanitized-address $(T)/hosts/sanitized-thread
TEST_PROGRAMS += $(SANITIZED)
$(SANITIZED): private CC = gcc
$(SANITIZED): private NEEDS = -fsanitize=$*
$(SANITIZED): $(T)/hosts/sanitized-%: tests/programs/hosts/weak_sdallocx.c
	$(build_program)
