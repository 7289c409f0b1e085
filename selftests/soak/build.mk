# SPDX-License-Identifier: GPL-2.0
# make soak: hostile and well-behaved processes side by side, in the debug guest.

SOAK_SECONDS ?= 60
SOAK_KERNEL ?= debug
SOAK_PROGRAM := $(O)/selftests/soak/soak

$(SOAK_PROGRAM): private LDLIBS = $(MISUSE_LIBS)
$(SOAK_PROGRAM): $(call objects,selftests/soak/soak.c) $(MISUSE_DEPS)
	$(LINK)

.PHONY: soak
soak: $(SOAK_PROGRAM)
	$(Q)GCHEAP_SOAK_SECONDS='$(SOAK_SECONDS)' tools/gcheap-vm --module-only \
		--kernel '$(SOAK_KERNEL)' $(if $(filter debug,$(SOAK_KERNEL)),--leak-check) \
		--timeout $$(($(SOAK_SECONDS) + 300)) -- $<

CHECK_DEPS += $(SOAK_PROGRAM)
