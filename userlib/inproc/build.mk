# SPDX-License-Identifier: MIT
# The collector's sources, compiled against stand-ins for the kernel's headers, and what the hosted
# and userfault engines share. Each engine links a copy of its own.

CORE_SOURCES := $(wildcard kmod/gc/*/*.c)
INPROC_OBJECTS := $(call objects,$(wildcard userlib/inproc/*.c) $(CORE_SOURCES))
HOSTED_OBJECTS := $(call objects,$(wildcard userlib/hosted/*.c)) $(INPROC_OBJECTS)
# A signal handler must not allocate thread-local storage, so userfault has its own of these.
STATIC_TLS_OBJECTS := $(call objects,$(addprefix static-tls/,$(wildcard userlib/inproc/*.c)))
USERFAULT_OBJECTS := $(call objects,$(wildcard userlib/userfault/*.c) $(CORE_SOURCES)) \
	$(STATIC_TLS_OBJECTS)
ENGINE_OBJECTS := $(sort $(HOSTED_OBJECTS) $(USERFAULT_OBJECTS))

# The dialect and the warnings are those that the kernel's build gives the same sources.
INPROC_CPPFLAGS := -Iuserlib/inproc/include -Iuserlib/inproc -Ikmod/gc -Iuserlib
INPROC_CFLAGS := -fno-strict-aliasing -fno-strict-overflow -mpopcnt -Wno-sign-compare \
	-Wno-type-limits -Wno-missing-field-initializers

# objcopy cannot hide the names in an object that is left for the linker to compile.
$(ENGINE_OBJECTS): override CPPFLAGS += $(INPROC_CPPFLAGS)
$(ENGINE_OBJECTS): override CFLAGS += $(INPROC_CFLAGS) -fPIC -fvisibility=hidden -fno-lto

# Naming a member behind a bad user address is no error: the access then gives EFAULT.
$(call objects,$(CORE_SOURCES)): override CFLAGS += -fno-sanitize=null,alignment,pointer-overflow

$(STATIC_TLS_OBJECTS): $(O)/obj/static-tls/%.o: %.c
	$(COMPILE) -ftls-model=initial-exec

# The hosted engine is one object of libgcheap's, with one name that a static link can see.
OBJCOPY ?= objcopy

$(HOSTED_ENGINE): $(HOSTED_OBJECTS)
	$(call step,LD)$(LD) -r $(HOSTED_ENGINE_FLAGS) -o $@ $^
	$(Q)$(OBJCOPY) --keep-global-symbol=gch_hosted_engine $@

# The userfault engine is for tests and benchmarks, and is not installed. Its fault handler outlives
# dlclose(), and must not enter the dynamic linker.
$(USERFAULT_LIBRARY): private override LDFLAGS += -shared -Wl,-soname,$(@F),-z,nodelete,-z,now
$(USERFAULT_LIBRARY): $(USERFAULT_OBJECTS) $(call objects,userlib/descriptor.c)
	$(LINK)

ALL += $(USERFAULT_LIBRARY)
