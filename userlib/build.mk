# SPDX-License-Identifier: MIT
# libgcheap, static and shared, and its installation.

VERSION := 0.1.0
LIBGCHEAP_SONAME := libgcheap.so.0
LIBGCHEAP_OBJECTS := $(call objects,$(wildcard userlib/*.c))
HOSTED_ENGINE := $(O)/obj/userlib/hosted-engine.o
USERFAULT_LIBRARY := $(O)/lib/libgcheap-userfault.so.0
LIBGCHEAP_A := $(O)/lib/libgcheap.a
LIBGCHEAP_SO := $(O)/lib/$(LIBGCHEAP_SONAME)
LIBGCHEAP_HEADERS := uapi/gcheap_abi.h uapi/gcheap_collectors.h \
	$(addprefix userlib/include/,gcheap.h gcheap_inline.h gcheap_debug.h gcheap_record.h)

# The path is how dlopen() finds the userfault engine. It is the old kind, DT_RPATH, because a
# sanitizer calls dlopen() from its own library, where the program's DT_RUNPATH does not count.
LIBGCHEAP_LINK := $(LIBGCHEAP_A) -Wl,--disable-new-dtags,-rpath,$(O)/lib

$(LIBGCHEAP_OBJECTS): override CFLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition

$(LIBGCHEAP_A): $(LIBGCHEAP_OBJECTS) $(HOSTED_ENGINE)
	$(ARCHIVE)

# The handlers for SIGSEGV and for a thread's exit outlive dlclose().
$(LIBGCHEAP_SO): private override LDFLAGS += -shared -Wl,-soname,$(@F),-z,nodelete,-z,now \
	-Wl,-Bsymbolic-functions,--enable-new-dtags,-rpath,'$$ORIGIN'
$(LIBGCHEAP_SO): $(LIBGCHEAP_OBJECTS) $(HOSTED_ENGINE)
	$(LINK)

$(O)/lib/libgcheap.so: $(LIBGCHEAP_SO)
	$(Q)ln -sf $(<F) $@

INSTALL_ROOT = $(DESTDIR)$(abspath $(PREFIX))
# The dynamic linker needs no help with /usr.
PC_RPATH = $(if $(filter /usr,$(abspath $(PREFIX))),,$(PC_RPATH_FLAG))
PC_RPATH_FLAG := -Wl,-rpath,$${libdir}

# $(call install_pc,TEMPLATE) is a recipe that fills in NAME.pc.in and installs it as NAME.pc.
define install_pc
$(Q)sed -e '/^#/d' -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@VERSION@|$(VERSION)|' \
	-e 's|@RPATH@|$(PC_RPATH)|' $(1) | \
	install -D -m 644 /dev/stdin '$(INSTALL_ROOT)/lib/pkgconfig/$(notdir $(1:.in=))'
endef

.PHONY: install-library install-manual

install-library: $(LIBGCHEAP_A) $(LIBGCHEAP_SO)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/include' $(LIBGCHEAP_HEADERS)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/lib' $^
	$(Q)ln -sf $(LIBGCHEAP_SONAME) '$(INSTALL_ROOT)/lib/libgcheap.so'
	$(call install_pc,userlib/gcheap.pc.in)

# A page's NAME section lists the calls that it covers, and each becomes a link to it.
install-manual:
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/share/man/man7' Documentation/man/gcheap.7
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/share/man/man3' Documentation/man/*.3
	$(Q)cd Documentation/man && for page in *.3; do \
		for name in $$(sed -n '/^\.SH NAME/{n;s/^[^ ]* //;s/\\-.*//;s/,//g;p}' $$page); do \
			ln -sf $$page '$(INSTALL_ROOT)/share/man/man3/'$$name.3 || exit; \
		done; \
	done

ALL += $(LIBGCHEAP_A) $(O)/lib/libgcheap.so
INSTALL_TARGETS += install-library install-manual
