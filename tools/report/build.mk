# mtrack-report. page/build.mk may add to REPORT_OBJECTS.
PPROF := $(B)/tools/report/pprof.pb-c
REPORT_SOURCES := $(wildcard tools/report/*.c tools/common/*.c) $(SHARED_SOURCES)
REPORT_OBJECTS := $(REPORT_SOURCES:%.c=$(B)/obj/%.o) $(B)/obj/$(PPROF).o
REPORT_LIBRARIES := -ldw -lelf -liberty -ljansson -lprotobuf-c -lz -lm
-include tools/report/page/build.mk

all: $(B)/mtrack-report

$(B)/mtrack-report: $(REPORT_OBJECTS)
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(REPORT_LIBRARIES)

$(PPROF).c $(PPROF).h &: tools/report/pprof.proto
	$(call say,PROTO)
	@mkdir -p $(@D)
	$(Q)protoc-c --c_out=$(B) $<

$(B)/obj/tools/report/pprof.o: $(PPROF).h
