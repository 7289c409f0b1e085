# SPDX-License-Identifier: GPL-2.0
# Each selftests/*.c is a program. What they share is in lib/ and shadow/.

SELFTEST_SOURCES := $(wildcard selftests/*.c)
SELFTEST_PROGRAMS := $(SELFTEST_SOURCES:%.c=$(O)/%)
SELFTEST_OBJECTS := $(call objects,$(SELFTEST_SOURCES))
SELFTEST_SUPPORT := $(O)/selftests/libsupport.a

$(SELFTEST_OBJECTS): override CPPFLAGS += $(KSELFTEST_CPPFLAGS)
# The harness's assertions compare whatever types they are given.
$(SELFTEST_OBJECTS): override CFLAGS += -Wno-sign-compare
$(SELFTEST_OBJECTS): $(KSELFTEST_HEADERS)

$(SELFTEST_SUPPORT): $(call objects,$(wildcard selftests/lib/*.c selftests/shadow/*.c))
	$(ARCHIVE)

# A program that needs another library names it like this.
$(O)/selftests/pins $(O)/selftests/pinned_io: SELFTEST_LIBS = -luring

# The pacer's table test links the collector's own object.
$(call objects,selftests/pacer.c): override CPPFLAGS += $(INPROC_CPPFLAGS)
$(call objects,selftests/pacer.c): override CFLAGS += -Wno-missing-field-initializers
$(O)/selftests/pacer: $(call objects,kmod/gc/pace/decide.c)

# A sanitizer's dlopen() finds the userfault engine only through the old kind of path.
$(SELFTEST_PROGRAMS): private LDLIBS = $(SELFTEST_SUPPORT) -L$(O)/lib $(SELFTEST_LIBS) -lgcheap \
	-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'
$(SELFTEST_PROGRAMS): $(O)/%: $(O)/obj/%.o $(SELFTEST_SUPPORT) $(O)/lib/libgcheap.so | $(USERFAULT_LIBRARY)
	$(LINK)

# Tells selftests/run how the programs beside it were built.
$(O)/selftests/sanitizers:
	$(call step,GEN)echo '$(SANITIZE)' >$@

CHECK_DEPS += $(SELFTEST_PROGRAMS) $(O)/selftests/sanitizers

# unload.sh's host, and a plugin for each way to link the libraries.
UNLOAD := $(O)/selftests/unload
UNLOAD_PLUGINS := $(patsubst %,$(UNLOAD)-%.so,static shared uring-static uring-shared)

$(UNLOAD)-host: $(call objects,selftests/unload/host.c)
	$(LINK)

$(call objects,selftests/unload/plugin.c selftests/unload/request.c): override CFLAGS += -fPIC
$(UNLOAD)-static.so: $(LIBGCHEAP_A)
$(UNLOAD)-shared.so: $(LIBGCHEAP_SO)
$(UNLOAD)-uring-static.so: $(call objects,selftests/unload/request.c) $(URING_A) $(LIBGCHEAP_SO)
$(UNLOAD)-uring-shared.so: $(call objects,selftests/unload/request.c) $(URING_SO) $(LIBGCHEAP_SO)
$(UNLOAD_PLUGINS): $(call objects,selftests/unload/plugin.c)
	$(LINK) -shared $(filter-out %.o,$^) -luring -Wl,-rpath,'$$ORIGIN/../lib'

CHECK_DEPS += $(UNLOAD)-host $(UNLOAD_PLUGINS)

# anywhere.sh's sandbox.
$(O)/selftests/anywhere-refuse: private LDLIBS = $(SELFTEST_SUPPORT) $(LIBGCHEAP_A)
$(O)/selftests/anywhere-refuse: $(call objects,selftests/anywhere/refuse.c) $(SELFTEST_SUPPORT) \
		$(LIBGCHEAP_A)
	$(LINK)

CHECK_DEPS += $(O)/selftests/anywhere-refuse
