# SPDX-License-Identifier: MIT
# libgc.so.1 on gcheap. It has a directory to itself, which LD_LIBRARY_PATH names to choose it.

LIBGC := $(O)/lib/gcheap/libgc.so.1
LIBGC_OBJECTS := $(call objects,$(wildcard userlib/libgc/*.c))

$(LIBGC_OBJECTS): override CPPFLAGS += -iquote userlib
$(LIBGC_OBJECTS): override CFLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition \
	-fno-strict-aliasing

# A signal handler and the heap outlive dlclose(). The path leads to the userfault engine.
$(LIBGC): private override LDFLAGS += -shared -Wl,-soname,$(@F),-z,nodelete,-z,now,-z,defs \
	-Wl,-Bsymbolic-functions,--exclude-libs,ALL,--enable-new-dtags,-rpath,'$$ORIGIN/..'
$(LIBGC): private LDLIBS = $(LIBGCHEAP_A)
$(LIBGC): $(LIBGC_OBJECTS) $(LIBGCHEAP_A)
	$(LINK)

.PHONY: install-libgc

install-libgc: $(LIBGC)
	$(Q)install -D -m 644 -t '$(INSTALL_ROOT)/lib/gcheap' $<

ALL += $(LIBGC)
INSTALL_TARGETS += install-libgc

# The selftests named libgc-* link to it as any program does to libgc, and one loads a plugin.
LIBGC_TESTS := $(patsubst %.c,$(O)/%,$(wildcard selftests/libgc-*.c))
LIBGC_PLUGIN := $(O)/selftests/libgc-plugin.so

$(LIBGC_TESTS): SELFTEST_LIBS = $(LIBGC) -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib/gcheap'
$(LIBGC_TESTS): $(LIBGC) | $(LIBGC_PLUGIN)

$(LIBGC_PLUGIN): selftests/libgc/plugin.c
	$(call step,CC)$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

.PHONY: bench-libgc
bench-libgc: bench-programs $(LIBGC) $(USERFAULT_LIBRARY)
	$(Q)python3 -B tools/bench/libgc.py $(BENCH_FLAGS)
