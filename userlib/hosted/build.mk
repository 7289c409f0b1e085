# SPDX-License-Identifier: MIT
# The hosted engine: the collector's sources, compiled against stand-ins for the kernel's headers.

CORE_SOURCES := $(wildcard kmod/gc/*/*.c)
HOSTED_SOURCES := $(wildcard userlib/hosted/*.c) $(CORE_SOURCES)
HOSTED_OBJECTS := $(call objects,$(HOSTED_SOURCES))
HOSTED_LIBRARY := $(O)/lib/libgcheap-hosted.so.0

# The dialect and the warnings are those that the kernel's build gives the same sources.
HOSTED_CPPFLAGS := -Iuserlib/hosted/include -Ikmod/gc -Iuserlib
HOSTED_CFLAGS := -fno-strict-aliasing -fno-strict-overflow -mpopcnt -Wno-sign-compare \
	-Wno-type-limits -Wno-missing-field-initializers

$(HOSTED_OBJECTS): override CPPFLAGS += $(HOSTED_CPPFLAGS)
$(HOSTED_OBJECTS): override CFLAGS += $(HOSTED_CFLAGS) -fPIC -fvisibility=hidden

# Naming a member behind a bad user address is no error: the access then gives EFAULT.
$(call objects,$(CORE_SOURCES)): override CFLAGS += -fno-sanitize=null,alignment,pointer-overflow

# The fault handler outlives dlclose(), and must not enter the dynamic linker.
$(HOSTED_LIBRARY): private override LDFLAGS += -shared -Wl,-soname,$(@F),-z,nodelete,-z,now
$(HOSTED_LIBRARY): $(HOSTED_OBJECTS)
	$(LINK)

.PHONY: install-hosted
install-hosted: $(HOSTED_LIBRARY)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/lib' $<

ALL += $(HOSTED_LIBRARY)
INSTALL_TARGETS += install-hosted
