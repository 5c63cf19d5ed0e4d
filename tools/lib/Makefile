# SPDX-License-Identifier: GPL-2.0
#
# libkbloom: the module's core, compiled unchanged, under one API. The top Makefile includes this.

CORE := $(sort $(wildcard kmod/core/*.c kmod/core/*/*.c))
API := $(sort $(wildcard tools/lib/*.c tools/lib/*/*.c))
ifeq ($(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),)
CORE := $(filter-out %_avx2.c,$(CORE))
API := $(filter-out %_avx2.c,$(API))
endif
CORE_FLAGS := -include tools/lib/shim.h -fno-strict-aliasing -Wno-sign-compare -Wno-shadow \
	-Wno-unused-value

LIB_SOURCES := $(CORE) $(API)
LIB_OBJECTS := $(LIB_SOURCES:%.c=build/lib/%.o)
LIB_LIBS := -lz -lm -pthread

$(LIB_OBJECTS): build/lib/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CORE_FLAGS) -fPIC -fno-semantic-interposition \
		$(if $(filter %_avx2.c,$<),-mavx2) -MMD -MP -c -o $@ $<

-include $(LIB_OBJECTS:.o=.d)

build/libkbloom.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^
