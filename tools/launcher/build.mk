LAUNCHER_SOURCES := $(wildcard tools/launcher/*.c tools/common/*.c) $(SHARED_SOURCES)

all: $(B)/mtrack

$(B)/mtrack: $(LAUNCHER_SOURCES:%.c=$(B)/obj/%.o)
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lelf -liberty
