# SPDX-License-Identifier: GPL-2.0
#
# The Python package, built in build/python/. The top Makefile includes this.

PYTHON ?= /usr/bin/python3
PYTHON_INCLUDE := $(shell "$(PYTHON)" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)
PYTHONDIR ?= $(shell "$(PYTHON)" -I tools/python/site_directory.py "$(PREFIX)" 2>/dev/null)

PYTHON_SOURCES := $(wildcard tools/python/*.c)
PYTHON_OBJECTS := $(PYTHON_SOURCES:%.c=build/python-objects/%.o)
PYTHON_COPIES := $(patsubst tools/%,build/%,$(wildcard tools/python/kbloom/*.py* tools/python/kbloom/py.typed))
PYTHON_PACKAGE := build/python/kbloom/_core.abi3.so $(PYTHON_COPIES)
HAVE_PYTHON := $(wildcard $(PYTHON_INCLUDE)/Python.h)

.PHONY: python install-python uninstall-python

python: $(if $(HAVE_PYTHON),$(PYTHON_PACKAGE))
	@$(if $(HAVE_PYTHON),:,echo "Skipping the Python module: it needs python3-dev")

$(PYTHON_OBJECTS): build/python-objects/%.o: %.c dkms.conf
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) -I"$(PYTHON_INCLUDE)" -fPIC -fno-plt -fvisibility=hidden -MMD -MP -c -o $@ $<

-include $(PYTHON_OBJECTS:.o=.d)

build/python/kbloom/_core.abi3.so: $(PYTHON_OBJECTS) build/libkbloom.a
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL

$(PYTHON_COPIES): build/%: tools/%
	$(COPY) $< $@

install-python: python
	$(if $(HAVE_PYTHON),$(COPY) -t "$(DESTDIR)$(PYTHONDIR)/kbloom" $(PYTHON_PACKAGE))

uninstall-python:
	$(if $(PYTHONDIR),rm -rf "$(DESTDIR)$(PYTHONDIR)/kbloom")

tools: python
install-tools: install-python
uninstall: uninstall-python
