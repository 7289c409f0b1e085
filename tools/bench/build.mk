# SPDX-License-Identifier: MIT
# Builds the workloads once for each allocator and once for the JVM, and runs them.

BENCH := $(O)/bench
BENCH_FLAGS ?=
JAVAC ?= javac

BENCH_SOURCES := main.c measure.c $(patsubst tools/bench/%,%,$(wildcard tools/bench/workloads/*.c))
BENCH_PROBES := $(patsubst tools/bench/probes/%.c,$(BENCH)/probe-%, \
	$(wildcard tools/bench/probes/*.c))

# $(call bench_rule,ALLOCATOR,MORE_SOURCES)
# The compiler must not optimise a malloc() and its free() away.
define bench_rule
$(O)/obj/bench-$(1)/%.o: private override CPPFLAGS += -iquote tools/bench \
	-DALLOCATOR_H='"alloc/$(1).h"' -fno-builtin-malloc -fno-builtin-free
$(O)/obj/bench-$(1)/%.o: tools/bench/%.c
	$$(COMPILE)

$(BENCH)/bench-$(1): $(patsubst %.c,$(O)/obj/bench-$(1)/%.o,$(BENCH_SOURCES) alloc/$(1).c $(2))
	$$(LINK)
endef

$(eval $(call bench_rule,gcheap))
$(eval $(call bench_rule,boehm))
$(eval $(call bench_rule,malloc,alloc/uncollected.c))
$(eval $(call bench_rule,bump,alloc/uncollected.c))

$(BENCH)/probe-%: $(O)/obj/tools/bench/probes/%.o
	$(LINK)

$(BENCH)/bench-boehm: private LDLIBS += -lgc

$(BENCH)/classes/Bench.class: $(wildcard tools/bench/java/*.java)
	$(call step,JAVAC)$(JAVAC) --release 17 -Xlint:all -XDstringConcat=inline -d $(@D) $^
