# SPDX-License-Identifier: MIT
# libgcheap-uring. It is a library of its own, so that only its users link liburing.

URING_OBJECTS := $(call objects,$(wildcard userlib/uring/*.c))
URING_A := $(O)/lib/libgcheap-uring.a
URING_SO := $(O)/lib/libgcheap-uring.so.0
URING_HEADERS := uapi/gcheap_uring_abi.h userlib/include/gcheap_uring.h

$(URING_OBJECTS): override CFLAGS += -fPIC -fvisibility=hidden

$(URING_A): $(URING_OBJECTS)
	$(ARCHIVE)

$(URING_SO): private override LDFLAGS += -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN'
$(URING_SO): private LDLIBS = $(LIBGCHEAP_SO) -luring
$(URING_SO): $(URING_OBJECTS) $(LIBGCHEAP_SO)
	$(LINK)
	$(Q)ln -sf $(@F) $(@D)/libgcheap-uring.so

URING_SELFTESTS := $(addprefix $(O)/selftests/,uring uring_device)
$(URING_SELFTESTS): SELFTEST_LIBS = -lgcheap-uring -luring
$(URING_SELFTESTS): $(URING_SO)

.PHONY: install-uring

install-uring: $(URING_A) $(URING_SO)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/include' $(URING_HEADERS)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/lib' $^
	$(Q)ln -sf $(notdir $(URING_SO)) '$(INSTALL_ROOT)/lib/libgcheap-uring.so'
	$(call install_pc,userlib/uring/gcheap-uring.pc.in)

ALL += $(URING_A) $(URING_SO)
INSTALL_TARGETS += install-uring
