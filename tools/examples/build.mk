# SPDX-License-Identifier: MIT
# The first program and the Scheme interpreter. The key-value server has its own rules.

EXAMPLES := $(O)/examples/first $(O)/examples/scheme

$(O)/examples/first: $(call objects,tools/examples/first.c)
$(O)/examples/scheme: $(call objects,$(wildcard tools/examples/scheme/*.c))
$(EXAMPLES): $(LIBGCHEAP_A) | $(USERFAULT_LIBRARY)
	$(LINK) $(LIBGCHEAP_LINK)

ALL += $(EXAMPLES)

include tools/examples/kv/build.mk
