# SPDX-License-Identifier: GPL-2.0 OR MIT
# gcheap.ko: the device in kmod/, and the collector in kmod/gc/.

gcheap-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$(1)))))
gcheap-collector := $(call gcheap-objects,kmod/gc/*/*.c)

obj-m := gcheap.o
gcheap-y := $(call gcheap-objects,kmod/*.c) $(gcheap-collector)

ccflags-y := -O2 -I$(src)/uapi -I$(src)/kmod

# For kmod/compat.h.
gcheap-has = $(if $(shell grep -lw $(2) $(srctree)/include/linux/$(3)),-DGCHEAP_HAS_$(1))
gcheap-features := $(call gcheap-has,URING_DONE32,io_uring_cmd_done32,io_uring/cmd.h) \
	$(call gcheap-has,URING_INLINE,IO_URING_F_INLINE,io_uring_types.h) \
	$(call gcheap-has,THROTTLE_WORK,sched_throttle_work,sched.h)
ccflags-y += $(gcheap-features)

# These run once per object or per slot, where a few instructions in each call show.
$(foreach object,$(gcheap-collector),$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
