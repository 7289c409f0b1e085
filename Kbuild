# SPDX-License-Identifier: GPL-2.0 OR MIT
# gcheap.ko: the device in kmod/, and the collector in kmod/gc/.

gcheap-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$(1)))))
gcheap-collector := $(call gcheap-objects,kmod/gc/*.c kmod/gc/collectors/*.c)

obj-m := gcheap.o
gcheap-y := $(call gcheap-objects,kmod/*.c) $(gcheap-collector)

ccflags-y := -O2 -I$(src)/uapi -I$(src)/kmod

# For kmod/compat.h.
ifneq ($(shell grep -lw io_uring_cmd_done32 $(srctree)/include/linux/io_uring/cmd.h),)
ccflags-y += -DGCHEAP_HAS_URING_DONE32
endif

# These run once per object or per slot, where a few instructions in each call show.
$(foreach object,$(gcheap-collector),$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
