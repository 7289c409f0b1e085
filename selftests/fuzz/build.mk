# SPDX-License-Identifier: GPL-2.0
# make fuzz: the libFuzzer targets. A second make builds them in $(O)/fuzz, with FUZZING set.

FUZZ_SECONDS ?= 20
FUZZ_SEED ?= 1
FUZZ_CC ?= clang
FUZZ_NAMES := commands options

.PHONY: fuzz
fuzz:
	$(Q)tools/setup fuzz
	$(Q)$(MAKE) O=$(O)/fuzz CC=$(FUZZ_CC) SANITIZE=address,undefined,fuzzer-no-link FUZZING=1 \
		$(addprefix $(O)/fuzz/,$(FUZZ_NAMES))
	$(Q)selftests/fuzz/run $(O)/fuzz '$(FUZZ_SECONDS)' '$(FUZZ_SEED)'

FUZZ_OBJECTS := $(call objects,$(FUZZ_NAMES:%=selftests/fuzz/%.c))

$(FUZZ_OBJECTS): override CPPFLAGS += -Iselftests/fuzz/include -Ikmod/gc -Iuserlib
$(call objects,selftests/fuzz/commands.c): override CPPFLAGS += $(INPROC_CPPFLAGS)

ifdef FUZZING
override CPPFLAGS := -Iselftests/fuzz/include $(CPPFLAGS)
# Tracing comparisons would slow the collector's loops many times over.
$(USERFAULT_OBJECTS): override CFLAGS += -fno-sanitize-coverage=trace-cmp

$(O)/commands: $(LINKED_ENGINE)
$(O)/commands: private override LDFLAGS += $(LINKED_ENGINE_FLAGS) \
	-Wl,--wrap=gc_heap_run,--wrap=gc_heap_destroy,--wrap=plat_map_begin

$(addprefix $(O)/,$(FUZZ_NAMES)): private LDLIBS = $(MISUSE_LIBS) -fsanitize=fuzzer
$(addprefix $(O)/,$(FUZZ_NAMES)): $(O)/%: $(O)/obj/selftests/fuzz/%.o $(MISUSE_DEPS)
	$(LINK)
endif
