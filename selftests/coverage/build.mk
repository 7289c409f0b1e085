# SPDX-License-Identifier: GPL-2.0
# make coverage: the lines of kmod/gc/ that the selftests reach on the hosted engine.

COVERAGE_LEAST ?= 90

.PHONY: coverage
coverage:
	$(Q)$(MAKE) O=$(O)/coverage CC=gcc COVERING=1 programs tests
	$(Q)selftests/coverage/run $(O)/coverage '$(COVERAGE_LEAST)'

ifdef COVERING
$(call objects,$(CORE_SOURCES)): override CFLAGS += --coverage -fprofile-update=atomic
$(HOSTED_LIBRARY) $(O)/selftests/misuse_no_memory_hosted: $(call objects,selftests/coverage/dump.c)
$(call objects,selftests/coverage/dump.c): override CPPFLAGS += $(HOSTED_CPPFLAGS)
$(call objects,selftests/coverage/dump.c): override CFLAGS += -fPIC -fvisibility=hidden
$(HOSTED_LIBRARY) $(O)/selftests/misuse_no_memory_hosted: private override LDFLAGS += --coverage \
	-Wl,--wrap=gc_heap_destroy,--exclude-libs,libgcov.a
$(O)/selftests/pacer: private override LDFLAGS += --coverage
endif
