# The page's markup, style and script become C strings, declared in assets.h.
PAGE := tools/report/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,common.js summary.js timeline.js tree.js flame.js tables.js \
	details.js main.js)

# $(call c_string,NAME,FILES)
c_string = echo 'const unsigned char $(1)[] = {'; od -An -v -tu1 $(2) | sed 's/[0-9]\+/&,/g'; echo '0 };'

$(B)/$(PAGE)/assets.c: $(PAGE)/page.css $(PAGE)/body.html $(PAGE_SCRIPTS)
	$(call say,EMBED)
	@mkdir -p $(@D)
	$(Q){ echo '#include "$(PAGE)/assets.h"'; \
		$(call c_string,mt_page_style,$(PAGE)/page.css); \
		$(call c_string,mt_page_body,$(PAGE)/body.html); \
		$(call c_string,mt_page_script,$(PAGE_SCRIPTS)); } > $@

REPORT_OBJECTS += $(B)/obj/$(B)/$(PAGE)/assets.o $(B)/obj/$(PAGE)/flame.o
