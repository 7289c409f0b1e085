# SPDX-License-Identifier: MIT
# Builds the workloads once for each allocator and once for the JVM, and runs them.

BENCH := $(O)/bench
BENCH_FLAGS ?=
JAVAC ?= javac

BENCH_SOURCES := main.c measure.c $(patsubst tools/bench/%,%,$(wildcard tools/bench/workloads/*.c))
BENCH_PROBES := $(patsubst tools/bench/probes/%.c,$(BENCH)/probe-%, \
	$(wildcard tools/bench/probes/*.c))

# $(call bench_rule,ALLOCATOR,MORE_SOURCES,LIBRARIES)
# The compiler must not optimise a malloc() and its free() away.
define bench_rule
$(O)/obj/bench-$(1)/%.o: private override CPPFLAGS += -iquote tools/bench \
	-DALLOCATOR_H='"alloc/$(1).h"' -fno-builtin-malloc -fno-builtin-free
$(O)/obj/bench-$(1)/%.o: tools/bench/%.c
	$$(COMPILE)

$(BENCH)/bench-$(1): $(patsubst %.c,$(O)/obj/bench-$(1)/%.o,$(BENCH_SOURCES) alloc/$(1).c $(2))
	$$(LINK) $(3)
endef

$(eval $(call bench_rule,gcheap,,$$(LIBGCHEAP_LINK)))
$(eval $(call bench_rule,boehm,,-lgc))
$(eval $(call bench_rule,malloc,alloc/uncollected.c))
$(eval $(call bench_rule,bump,alloc/uncollected.c))

$(BENCH)/probe-%: $(O)/obj/tools/bench/probes/%.o
	$(LINK) $(LIBGCHEAP_LINK)

$(BENCH)/bench-api: $(call objects,tools/bench/api.c)
	$(LINK) $(LIBGCHEAP_LINK)

$(BENCH)/classes/Bench.class: $(wildcard tools/bench/java/*.java)
	$(call step,JAVAC)$(JAVAC) --release 17 -Xlint:all -XDstringConcat=inline -d $(@D) $^

BENCH_GCHEAP := $(BENCH)/bench-gcheap $(BENCH)/bench-api $(BENCH_PROBES)
BENCH_PEERS := $(addprefix $(BENCH)/bench-,boehm malloc bump)
BENCH_RUN := tools/bench/run.py

$(BENCH_GCHEAP): $(LIBGCHEAP_A)

ALL += $(if $(LIBGCHEAP_A),$(BENCH_GCHEAP)) $(BENCH_PEERS)

.PHONY: bench-programs bench bench-quick bench-check bench-ctl bench-jdk demo

bench-programs: programs $(BENCH)/classes/Bench.class

bench: bench-programs
	$(Q)$(BENCH_RUN) $(BENCH_FLAGS)

bench-quick: bench-programs
	$(Q)$(BENCH_RUN) --quick $(BENCH_FLAGS)

# Judges no time: every run must finish, and the checksums must agree.
bench-check: bench-programs
	$(Q)python3 tools/bench/test_runner.py
	$(Q)$(BENCH_RUN) --table native --workloads trees,cache,graph,queue --repeats 1 \
		--scale 0.25 --work 0.2 --threads 2 --json $(BENCH)/check.json >/dev/null

bench-ctl: programs
	$(Q)tools/bench/ctl.py $(BENCH_FLAGS)

bench-jdk:
	$(Q)micromamba create -y -p $(CACHE)/jdk -c conda-forge openjdk=25

demo:
	$(Q)tools/setup packages
	$(Q)tools/gcheap-vm -- tools/bench/demo '$(O)'
