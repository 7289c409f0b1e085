# SPDX-License-Identifier: MIT
# Builds everything under $(O). This file holds the flags and the shared rules. Each directory's
# build.mk says what it builds, by adding to ALL, CHECK_DEPS and INSTALL_TARGETS.
# Documentation/contributing.rst lists the targets and variables.

O ?= build
PREFIX ?= /usr/local
DESTDIR ?=
CFLAGS ?= -O2 -g
SANITIZE ?=

override O := $(abspath $(O))
export O
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gcheap

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wundef -Wvla -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

override CPPFLAGS += -D_GNU_SOURCE= -Iuapi -Iuserlib/include -MMD -MP
override CFLAGS += -std=gnu11 -pthread $(WARNINGS) $(SANITIZE_FLAGS)
override LDFLAGS += -pthread $(SANITIZE_FLAGS)
unexport CPPFLAGS CFLAGS LDFLAGS

# The kernel's Makefile gives O= another meaning, so it must not inherit our command line.
MAKEOVERRIDES :=
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# A recipe that starts with $(call step,TAG) makes its target's directory and prints one short
# line in place of its command. One that starts with $(Q) prints nothing. V=1 shows the commands.
Q := $(if $(V),,@)
step = $(Q)$(if $(V)$(SILENT),,printf '  %-8s%s\n' '$(1)' '$(@:$(O)/%=%)' && )mkdir -p $(@D) &&

# $(call objects,SOURCES) names the objects that the rule below makes from C files.
objects = $(patsubst %.c,$(O)/obj/%.o,$(1))

# Whole recipes. LINK takes the target's objects; libraries go in LDLIBS.
COMPILE = $(call step,CC)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
LINK = $(call step,LD)$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LDLIBS)
ARCHIVE = $(call step,AR)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(O)/obj/%.o: %.c
	$(COMPILE)

# The kselftest harness is the kernel's own, so it comes from the cached kernel source.
KSELFTEST_DIR ?= $(CACHE)/debug/src/tools/testing/selftests
KSELFTEST_HEADERS := $(O)/kselftest/kselftest_harness.h $(O)/kselftest/kselftest.h
KSELFTEST_CPPFLAGS := -isystem $(O)/kselftest

$(KSELFTEST_HEADERS) &:
	$(Q)test -f $(KSELFTEST_DIR)/kselftest_harness.h || tools/vm/kernel source
	$(call step,COPY)cp $(addprefix $(KSELFTEST_DIR)/,$(notdir $(KSELFTEST_HEADERS))) $(@D)

ALL :=
CHECK_DEPS :=
INSTALL_TARGETS :=

# The library comes first, because the others name its files as prerequisites.
LIBRARY_FRAGMENTS := $(wildcard userlib/build.mk userlib/*/build.mk)
include $(LIBRARY_FRAGMENTS)
include $(filter-out $(LIBRARY_FRAGMENTS),$(wildcard tools/*/build.mk */build.mk))
# The fuzzers and the soak test build on misuse. A package's source has no selftests.
include $(wildcard $(patsubst %,selftests/%/build.mk,misuse fuzz soak coverage))

# Only what the compiler wrote: $(O) may hold installations and other builds too.
-include $(shell find $(O)/obj -type f -name '*.d' 2>/dev/null)

.PHONY: all programs tests install setup check check-full lint clean

all: programs module

programs: $(ALL)

tests: programs $(CHECK_DEPS)

install: $(INSTALL_TARGETS)

setup:
	$(Q)tools/setup

check: setup
	$(Q)tools/check $(SUITES)

check-full: setup
	$(Q)tools/check --full $(SUITES)

lint:
	$(Q)tools/lint $(LINTS)

clean:
	$(Q)rm -rf $(O)
