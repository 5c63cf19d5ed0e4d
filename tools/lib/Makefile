# SPDX-License-Identifier: GPL-2.0
#
# libkbloom: the module's core, compiled unchanged, under one API. The top Makefile includes this.

CORE := $(sort $(wildcard kmod/core/*.c kmod/core/*/*.c)) tools/lib/probe_avx512.c
API := $(filter-out $(CORE),$(sort $(wildcard tools/lib/*.c tools/lib/*/*.c)))
X86_ONLY := %_avx2.c %_avx512.c
ifeq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
CORE := $(filter-out $(X86_ONLY),$(CORE))
API := $(filter-out $(X86_ONLY),$(API))
endif
# The instructions that the source $< may use. Those of AVX-512 are as in cpu_has_avx512().
VECTOR_FLAGS = $(if $(filter %_avx2.c,$<),-mavx2) \
	$(if $(filter %_avx512.c,$<),-mavx512vbmi2 -mavx512vbmi -mavx512bw -mavx512dq -mavx512vl -mbmi2)
CORE_FLAGS := -include tools/lib/shim.h -fno-strict-aliasing -Wno-sign-compare -Wno-shadow \
	-Wno-unused-value

LIB_SOURCES := $(CORE) $(API)
LIB_OBJECTS := $(LIB_SOURCES:%.c=build/lib/%.o)
LIB_LIBS := -lz -lm -pthread

$(LIB_OBJECTS): build/lib/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CORE_FLAGS) -fPIC -fno-semantic-interposition \
		$(VECTOR_FLAGS) -MMD -MP -c -o $@ $<

-include $(LIB_OBJECTS:.o=.d)

build/libkbloom.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^
