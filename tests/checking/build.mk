# The checking build of the library: it compares every stack with libunwind's own walk.
$(B)/checking/%.o: %.c
	$(call compile_guest,-DMT_CHECKING)

$(B)/libmtrack-checking.so: $(patsubst %.c,$(B)/checking/%.o,$(LIBRARY_SOURCES) tests/checking/compare.c)
	$(call say,LINK)
	$(Q)$(LIBRARY_LINK) -lunwind

TEST_PROGRAMS += $(B)/libmtrack-checking.so
