# SPDX-License-Identifier: MIT
# gcheapctl, which needs the ABI's headers and liburing, but not libgcheap.

GCHEAPCTL := $(O)/bin/gcheapctl
GCHEAPCTL_SUBJECT := $(O)/selftests/gcheapctl-subject
GCHEAPCTL_OBJECTS := $(call objects,$(wildcard tools/gcheapctl/*.c))

$(GCHEAPCTL_OBJECTS): override CPPFLAGS += -iquote $(O)/gcheapctl -DGCHEAP_VERSION='"$(VERSION)"'
$(call objects,tools/gcheapctl/report.c): $(O)/gcheapctl/report.css.inc

# The style sheet, without comments or tabs, as an array's initialiser.
$(O)/gcheapctl/report.css.inc: tools/gcheapctl/report.css
	$(call step,GEN)grep -v '^/\*' $< | tr -d '\t' | od -An -v -tu1 | sed 's/[0-9]\+/&,/g' >$@

$(GCHEAPCTL): private LDLIBS += -luring -lm
$(GCHEAPCTL): $(GCHEAPCTL_OBJECTS)
	$(LINK)

$(GCHEAPCTL_SUBJECT): $(call objects,selftests/gcheapctl/subject.c) $(LIBGCHEAP_A) | $(USERFAULT_LIBRARY)
	$(LINK) $(LIBGCHEAP_LINK)

.PHONY: install-gcheapctl
install-gcheapctl: $(GCHEAPCTL)
	$(Q)install -D -t '$(INSTALL_ROOT)/bin' $<
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/share/man/man1' Documentation/man/gcheapctl.1

ALL += $(GCHEAPCTL)
CHECK_DEPS += $(GCHEAPCTL) $(GCHEAPCTL_SUBJECT)
INSTALL_TARGETS += install-gcheapctl
