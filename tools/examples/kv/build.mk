# SPDX-License-Identifier: MIT
# The key-value server. Outside this tree: cc *.c $(pkg-config --cflags --libs gcheap-uring)

$(O)/examples/kv: private LDLIBS = $(URING_A) $(LIBGCHEAP_LINK) -luring
$(O)/examples/kv: $(call objects,$(wildcard tools/examples/kv/*.c)) $(URING_A) $(LIBGCHEAP_A)
	$(LINK)

ALL += $(O)/examples/kv
