TEST_PROGRAMS += $(B)/libmtrack-checking.so
