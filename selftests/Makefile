# SPDX-License-Identifier: GPL-2.0
#
# The tests of the loaded module, as kselftests. "programs" lists them.
#
#   make -C selftests run_tests
#   make -C selftests install INSTALL_PATH=DIR

LINUX := $(shell KSRC=$(KSRC) ../tools/vm/source)
ifeq ($(LINUX),)
$(error lib.mk comes with the kernel's source)
endif

OUTPUT ?= $(abspath ../build/kselftest)
TEST_GEN_PROGS := $(shell awk '/^[a-z]/ { print $$1 }' programs)
TEST_GEN_FILES := tree
OVERRIDE_TARGETS := 1

# The runner looks for "settings" only inside the kernel's tree.
export kselftest_override_timeout ?= $(shell sed -n 's/^timeout=//p' settings)

include $(LINUX)/tools/testing/selftests/lib.mk

# lib.mk installs into one flat directory, so each test is a stub that runs it from a copy of
# the project's tree.
$(TEST_GEN_PROGS): Makefile
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec "$$(dirname "$$0")/tree/selftests/launch" $(@F) "$$@"\n' >$@
	@chmod +x $@

.PHONY: $(TEST_GEN_FILES)
$(TEST_GEN_FILES):
	@$(MAKE) -s -C .. kselftest-tree TREE=$(abspath $@)
