# SPDX-License-Identifier: GPL-2.0
# What the selftests/misuse_*.c programs share with the fuzzers and the soak test.

MISUSE_PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard selftests/misuse_*.c))
MISUSE_SUPPORT := $(O)/selftests/libmisuse.a
LINKED_ENGINE_OBJECT := $(call objects,selftests/misuse/linked_engine.c)
LINKED_ENGINE := $(LINKED_ENGINE_OBJECT) $(USERFAULT_OBJECTS)
LINKED_ENGINE_FLAGS := -Wl,--wrap=gch_engine_open,--wrap=plat_alloc

# They use the library's own functions for opening an engine, which only its archive offers.
MISUSE_DEPS := $(MISUSE_SUPPORT) $(SELFTEST_SUPPORT) $(LIBGCHEAP_A)
MISUSE_LIBS := $(MISUSE_SUPPORT) $(SELFTEST_SUPPORT) $(LIBGCHEAP_LINK)

# Requests are written as the few fields that matter.
$(call objects,$(wildcard selftests/misuse*.c selftests/misuse/*.c selftests/soak/*.c)): \
	override CFLAGS += -Wno-missing-field-initializers

$(LINKED_ENGINE_OBJECT): override CPPFLAGS += $(INPROC_CPPFLAGS)

$(MISUSE_SUPPORT): $(filter-out $(LINKED_ENGINE_OBJECT), \
		$(call objects,$(wildcard selftests/misuse/*.c)))
	$(ARCHIVE)

$(MISUSE_PROGRAMS): $(MISUSE_DEPS)
$(MISUSE_PROGRAMS): SELFTEST_LIBS = $(MISUSE_LIBS)

$(O)/selftests/misuse_no_memory_userfault: $(LINKED_ENGINE)
$(O)/selftests/misuse_no_memory_userfault: private override LDFLAGS += $(LINKED_ENGINE_FLAGS)
