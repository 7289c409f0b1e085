# SPDX-License-Identifier: GPL-2.0
# make coverage: the lines of kmod/gc/ that the selftests reach on the engines in user space.

COVERAGE_LEAST ?= 90

.PHONY: coverage
coverage:
	$(Q)$(MAKE) O=$(O)/coverage CC=gcc COVERING=1 programs tests
	$(Q)selftests/coverage/run $(O)/coverage '$(COVERAGE_LEAST)'

ifdef COVERING
COVERAGE_DUMP := $(call objects,selftests/coverage/dump.c)
HOSTED_ENGINE_FLAGS := --wrap=gc_heap_destroy

override LDFLAGS += --coverage -Wl,--exclude-libs,libgcov.a
$(call objects,$(CORE_SOURCES)): override CFLAGS += --coverage -fprofile-update=atomic
$(COVERAGE_DUMP): override CPPFLAGS += $(INPROC_CPPFLAGS)
$(COVERAGE_DUMP): override CFLAGS += -fPIC -fvisibility=hidden
$(HOSTED_ENGINE) $(USERFAULT_LIBRARY) $(O)/selftests/misuse_no_memory_userfault: $(COVERAGE_DUMP)
$(USERFAULT_LIBRARY) $(O)/selftests/misuse_no_memory_userfault: private override LDFLAGS += \
	-Wl,--wrap=gc_heap_destroy
endif
