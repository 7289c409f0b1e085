# SPDX-License-Identifier: MIT
# Installs the module's source for DKMS and the udev rule, uninstalls, and makes Debian packages.

MODULE_SOURCE_DIR = $(INSTALL_ROOT)/src/gcheap-$(VERSION)
UNINSTALL_STAGE := $(O)/.uninstall
DEB := $(O)/.deb
DEB_SOURCES := Makefile Kbuild Documentation kmod uapi userlib tools

.PHONY: install-module-source install-udev uninstall deb

install-module-source:
	$(Q)for file in Kbuild $$(find kmod uapi -name '*.[ch]' ! -name '*.mod.c'); do \
		install -D -m 644 $$file '$(MODULE_SOURCE_DIR)'/$$file || exit; \
	done
	$(Q)sed 's/@VERSION@/$(VERSION)/' tools/packaging/dkms.conf | \
		install -m 644 /dev/stdin '$(MODULE_SOURCE_DIR)/dkms.conf'

install-udev:
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/lib/udev/rules.d' tools/packaging/60-gcheap.rules

INSTALL_TARGETS += install-module-source install-udev

# A trial installation says what to remove, so that there is no second list to go stale.
# Of the directories, only gcheap's own are removed.
uninstall:
	$(Q)rm -rf $(UNINSTALL_STAGE)
	$(Q)$(MAKE) -s install DESTDIR=$(UNINSTALL_STAGE) PREFIX=
	$(Q)find $(UNINSTALL_STAGE) ! -type d -printf '%P\n' | while read -r file; do \
		rm -f '$(INSTALL_ROOT)'/"$$file" || exit; \
	done
	$(Q)find $(UNINSTALL_STAGE) -depth -type d -printf '%P\n' | grep gcheap | while read -r name; do \
		test ! -d '$(INSTALL_ROOT)'/"$$name" || \
			rmdir --ignore-fail-on-non-empty '$(INSTALL_ROOT)'/"$$name" || exit; \
	done
	$(Q)rm -rf $(UNINSTALL_STAGE)

# debhelper wants debian/ at the top of the source, so it gets a copy.
deb:
	$(Q)rm -rf $(DEB) $(O)/deb
	$(Q)mkdir -p $(DEB)/source $(O)/deb
	$(Q)cp -a $(DEB_SOURCES) tools/packaging/debian $(DEB)/source
	$(Q)cat LICENSES/MIT >>$(DEB)/source/debian/copyright
	$(Q)printf '%s\n\n  * %s\n\n -- %s  %s\n' 'gcheap ($(VERSION)) unstable; urgency=medium' \
		'See CHANGELOG.md in the source.' \
		"$$(sed -n 's/^Maintainer: //p' tools/packaging/debian/control)" "$$(date -R)" \
		>$(DEB)/source/debian/changelog
	$(Q)cd $(DEB)/source && env -u MAKEFLAGS -u MAKELEVEL -u O -u DESTDIR -u SANITIZE \
		dpkg-buildpackage --build=binary --no-sign >$(DEB)/log 2>&1 || \
		{ cat $(DEB)/log; exit 1; }
	$(Q)mv $(DEB)/*.deb $(O)/deb
	$(Q)rm -rf $(DEB)
	@ls $(O)/deb/*.deb
