# make install, uninstall, deb and dist. PREFIX is where the files will be used, and DESTDIR goes
# in front of it while they are copied. The launcher relies on bin/ and lib/ being side by side.
PREFIX ?= /usr/local
LDCONFIG ?= /sbin/ldconfig

# SOURCE:FOLDER under the prefix
INSTALLED := $(B)/mtrack:bin $(B)/mtrack-report:bin $(B)/libmtrack.so:lib \
	libmtrack/mtrack.h:include $(B)/packaging/mtrack.pc:lib/pkgconfig \
	$(B)/packaging/mtrack.1:share/man/man1 $(B)/packaging/mtrack-report.1:share/man/man1 \
	$(B)/packaging/mtrack.3:share/man/man3 \
	$(B)/packaging/mtrack:share/bash-completion/completions \
	$(B)/packaging/mtrack-report:share/bash-completion/completions

source_of = $(firstword $(subst :, ,$(1)))
target_of = "$(DESTDIR)$(PREFIX)/$(lastword $(subst :, ,$(1)))/$(notdir $(call source_of,$(1)))"
mode_of = $(if $(filter %:bin,$(1)),755,644)
SOURCES_TO_INSTALL := $(foreach file,$(INSTALLED),$(call source_of,$(file)))

# LD_PRELOAD=libmtrack.so, without a folder, is looked up in the loader's cache.
refresh_cache = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then $(LDCONFIG); fi

.PHONY: install uninstall deb dist

# So that `sudo make install` leaves nothing of root's in build/.
all: $(filter $(B)/packaging/%,$(SOURCES_TO_INSTALL))

$(B)/packaging/%: packaging/%.in Makefile
	@mkdir -p $(@D)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< > $@

$(B)/packaging/mtrack $(B)/packaging/mtrack-report: packaging/completion.bash
	@mkdir -p $(@D)
	$(Q)cp $< $@

install: $(SOURCES_TO_INSTALL)
	$(Q)$(foreach file,$(INSTALLED),\
		install -D -m $(call mode_of,$(file)) $(call source_of,$(file)) $(call target_of,$(file)) &&) true
	$(Q)$(refresh_cache)
	@echo "Installed mtrack $(VERSION) in $(DESTDIR)$(PREFIX)"

uninstall:
	$(Q)rm -f $(foreach file,$(INSTALLED),$(call target_of,$(file)))
	$(Q)$(refresh_cache)

# A build of its own, with the distribution's hardening flags.
deb:
	$(Q)rm -rf $(B)/deb/root
	$(Q)umask 022 && eval "$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)" && \
		$(MAKE) --no-print-directory B=$(B)/deb/build DESTDIR=$(B)/deb/root PREFIX=/usr install
	$(Q)packaging/make-deb.sh $(VERSION) $(B)/deb/root $(B)

dist:
	@mkdir -p $(B)
	$(Q)git archive --prefix=mtrack-$(VERSION)/ -o $(B)/mtrack-$(VERSION).tar.gz HEAD
	@echo "Wrote $(B)/mtrack-$(VERSION).tar.gz from the last commit"
