# libmtrack.so: the wrappers of preload/ over libmtrack/.
CORE_SOURCES := $(filter-out libmtrack/dump/reader.c libmtrack/arch/%,\
	$(wildcard libmtrack/*.c libmtrack/*/*.c)) libmtrack/arch/$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))).c
LIBRARY_SOURCES := $(CORE_SOURCES) $(wildcard preload/*.c)

# Fortified builds would turn our definitions of memcpy and its kin into calls of each other, and
# link-time optimisation hides the definitions that assembly refers to. Exceptions and cancellation
# pass through wrappers, and walks start in them, so they need unwind tables. Vector loads of
# fields that were just stored one by one would stall.
GUEST_FLAGS := -fPIC -fvisibility=hidden -fno-plt -fno-lto -U_FORTIFY_SOURCE -fno-stack-protector \
	-fasynchronous-unwind-tables -fexceptions -foptimize-sibling-calls \
	-fno-tree-vectorize -fno-tree-slp-vectorize
# libgcc_s stands before libunwind so that its _Unwind_* functions win: libunwind's skip destructors.
# -z now keeps the lazy binder, with its lock and its large frame, out of the host's calls.
# Sorting sections puts the MT_SPARSE variables behind the others.
LIBRARY_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fno-lto -shared -Wl,-soname,libmtrack.so \
	-Wl,-z,defs,-z,now,-z,nodelete,-z,separate-code,--exclude-libs,ALL,--gc-sections \
	-Wl,--sort-section=name -o $@ $^ -liberty \
	-Wl,--push-state,--no-as-needed -lgcc_s -Wl,--pop-state -lunwind-generic

define compile_guest
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(COMPILE) $(GUEST_FLAGS) $(if $(filter preload/%,$<),-fno-builtin) $(1) -c -o $@ $<
endef

$(B)/guest/%.o: %.c
	$(call compile_guest)

$(B)/libmtrack.so: $(LIBRARY_SOURCES:%.c=$(B)/guest/%.o)
	$(call say,LINK)
	$(Q)$(LIBRARY_LINK)

all: $(B)/libmtrack.so
