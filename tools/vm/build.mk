# SPDX-License-Identifier: MIT
# Builds gcheap.ko out of tree, for the guests' kernels or for the one that KDIR names.
#
# Linux 6.12 writes a module's objects beside its sources, so each kernel gets a tree of symbolic
# links to them in $(O)/module/NAME.

MODULE_ROOTS := Kbuild kmod uapi
# Directories are listed too, so that removing a file rebuilds the module.
MODULE_SOURCES := $(shell find $(MODULE_ROOTS))

# $(call module_rule,NAME,KERNEL_BUILD_DIR)
# BTF is off because it needs the kernel's vmlinux, which packaged headers lack.
define module_rule
$(O)/module/$(1)/gcheap.ko: $(MODULE_SOURCES) $(2)/Module.symvers
	$$(call step,MODULE)find $$(@D) -xtype l -delete
	$(Q)cp -rsf $(abspath $(MODULE_ROOTS)) $$(@D)
	+$(Q)$(MAKE) $(if $(V),V=1,-s) -C $(2) M=$$(@D) CONFIG_DEBUG_INFO_BTF_MODULES= \
		$(KBUILD_ARGS) modules
	$(Q)touch $$@
endef

.PHONY: module module-distro module-debug kernel-distro kernel-debug

$(foreach name,distro debug,$(eval $(call module_rule,$(name),$(CACHE)/$(name)/build)))

module-distro module-debug: module-%: $(O)/module/%/gcheap.ko

$(CACHE)/distro/build/Module.symvers: kernel-distro ;
$(CACHE)/debug/build/Module.symvers: kernel-debug ;

kernel-distro kernel-debug: kernel-%:
	$(Q)tools/vm/kernel $*

.PHONY: check-kernels
check-kernels:
	$(Q)tools/vm/check-kernels $(SERIES)

KDIR ?= $(wildcard /lib/modules/$(shell uname -r)/build)

ifeq ($(KDIR),)
MODULE_KERNEL := distro
MODULE_NOTE := for the distro guest: the running kernel has no headers here (KDIR= picks a kernel)
else
MODULE_KERNEL := kdir$(subst /,-,$(abspath $(KDIR)))
MODULE_NOTE := for the kernel in $(KDIR)
ifneq ($(wildcard $(KDIR)/Module.symvers),)
$(eval $(call module_rule,$(MODULE_KERNEL),$(abspath $(KDIR))))
else
$(O)/module/$(MODULE_KERNEL)/gcheap.ko:
	$(error KDIR=$(KDIR) is not a built kernel or its headers: it has no Module.symvers)
endif
endif

module: $(O)/module/$(MODULE_KERNEL)/gcheap.ko
	$(Q)cp $< $(O)/gcheap.ko
	@echo '$(O)/gcheap.ko is built $(MODULE_NOTE)'
