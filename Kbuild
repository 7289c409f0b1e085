# SPDX-License-Identifier: GPL-2.0 OR MIT
# gcheap.ko: the device in kmod/, and the collector in kmod/gc/.

gcheap-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$(1)))))
gcheap-collector := $(call gcheap-objects,kmod/gc/*.c kmod/gc/collectors/*.c)
gcheap-marker := $(call gcheap-objects,kmod/gc/trace.c kmod/gc/grey.c)

obj-m := gcheap.o
gcheap-y := $(call gcheap-objects,kmod/*.c) $(gcheap-collector)

ccflags-y := -O2 -I$(src)/uapi -I$(src)/kmod

# These run once per object or per slot, where a few instructions in each call show.
$(foreach object,$(gcheap-collector),$(eval CFLAGS_REMOVE_$(object) := $(CC_FLAGS_FTRACE)))
$(foreach object,$(gcheap-marker),$(eval CFLAGS_$(object) := -fno-stack-protector))
