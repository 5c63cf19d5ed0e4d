# SPDX-License-Identifier: GPL-2.0
#
# Installing and packaging. The top Makefile includes this.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Only root changes the running system. Anyone else installs into PREFIX alone, or into DESTDIR.
LIVE := $(if $(DESTDIR),,$(filter 0,$(shell id -u)))
BEYOND_PREFIX := $(DESTDIR)$(LIVE)
XTLIBDIR ?= $(if $(BEYOND_PREFIX),$(shell pkg-config --variable=xtlibdir xtables 2>/dev/null),$(LIBDIR)/xtables)
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(UNITDIR:%/systemd/system=%/udev/rules.d)

.PHONY: install install-modules install-tools install-library install-headers install-programs \
	install-dkms manuals uninstall deb test-install test-debian13

DEST = $(DESTDIR)$(PREFIX)
COMPLETIONS = $(DEST)/share/bash-completion/completions
COPY := install -D -m 644

MANUALS := $(patsubst %,%.8,$(filter-out %.so,$(TOOLS)))

all: manuals
manuals: $(MANUALS) ## the manual pages, with the options filled in by each program

$(MANUALS): build/%.8: tools/package/%.8 build/%
	build/$* --fill-manual <$< >$@

install: install-modules install-tools ## modules and tools; takes PREFIX= and DESTDIR=

install-modules: modules
	release=$$(PATH=$$PATH:/usr/sbin modinfo -F vermagic build/bloom.ko | cut -d' ' -f1) && \
	$(COPY) -t "$(DESTDIR)/lib/modules/$$release/updates" build/*.ko && \
	$(COPY) build/Module.symvers "$(DESTDIR)/lib/modules/$$release/bloom.symvers" \
	$(if $(DESTDIR),,&& depmod "$$release")

install-tools: install-programs install-library install-headers ## all but the modules

install-library: build/$(SHARED_LIB)
	$(COPY) -t "$(DESTDIR)$(LIBDIR)" $<
	ln -sf $(SHARED_LIB) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	$(if $(LIVE),ldconfig)

install-headers:
	$(COPY) -t "$(DEST)/include" tools/lib/kbloom.h
	$(COPY) -t "$(DEST)/include/linux" $(UAPI)
	$(COPY) -t "$(DEST)/share/man/man3" tools/package/libkbloom.3
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' \
		-e 's|@VERSION@|$(VERSION)|' tools/package/kbloom.pc.in | \
		$(COPY) /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/kbloom.pc"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libkbloom.so"

install-programs: tools manuals
	install -D -t "$(DEST)/bin" $(filter-out %.so,$(TOOLS))
	$(if $(filter %.so,$(TOOLS)),$(COPY) -t "$(DESTDIR)$(XTLIBDIR)" build/libxt_bloom.so)
	$(COPY) -t "$(DEST)/include/bloom/uapi/linux" $(UAPI)
	$(COPY) -t "$(DEST)/include/bloom/linux" kmod/include/linux/bloom.h
	$(COPY) -t "$(DEST)/include/bloom" $(KFUNCS)
	$(COPY) -t "$(DEST)/share/man/man8" $(MANUALS)
	$(COPY) -t "$(DEST)/share/doc/bloom" docs/*
	$(COPY) -t "$(DEST)/share/doc/bloom/sample" tools/sample/*
	$(COPY) -t "$(DEST)/share/doc/bloom/firewall" tools/package/firewall/*
	$(COPY) tools/package/completion.bash "$(COMPLETIONS)/bloomctl"
	ln -sf bloomctl "$(COMPLETIONS)/bloom-pcap"
	ln -sf bloomctl "$(COMPLETIONS)/bloom-xdp"
	ln -sf bloomctl "$(COMPLETIONS)/bloom-firewall"
	install -D -t "$(DEST)/libexec/bloom" tools/package/filters tools/package/attachments
	for unit in bloom bloom-save bloom-xdp; do \
		sed 's|@PREFIX@|$(PREFIX)|g' tools/package/$$unit.service | \
			$(COPY) /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit.service" || exit; \
	done
	sed 's|@PREFIX@|$(PREFIX)|g' tools/package/90-bloom-xdp.rules | \
		$(COPY) /dev/stdin "$(DESTDIR)$(UDEVDIR)/90-bloom-xdp.rules"
	$(if $(BEYOND_PREFIX),install -d "$(DESTDIR)/etc/bloom")

install-dkms:
	install -d "$(DESTDIR)/usr/src/bloom-$(VERSION)"
	cp -r --parents Kbuild dkms.conf kmod uapi tools/package/dkms-symbols \
		"$(DESTDIR)/usr/src/bloom-$(VERSION)"

# Stopping the service saves the filters, so it comes first.
uninstall: ## remove all that install put in; declarations and saved filters stay
	-$(if $(LIVE),[ ! -e "$(UNITDIR)/bloom.service" ] || systemctl -q disable --now bloom.service)
	-$(if $(LIVE),[ ! -e "$(UNITDIR)/bloom-save.service" ] || systemctl -q stop bloom-save.service)
	-$(if $(LIVE),[ ! -e "$(UNITDIR)/bloom-xdp.service" ] || systemctl -q disable --now bloom-xdp.service)
	rm -f "$(DESTDIR)$(UNITDIR)/bloom-xdp.service" "$(DESTDIR)$(UDEVDIR)/90-bloom-xdp.rules"
	rm -rf "$(DEST)/include/bloom" "$(DEST)/share/doc/bloom" "$(DEST)/libexec/bloom"
	rm -f $(UAPI:uapi/%="$(DEST)/include/%") "$(DESTDIR)$(UNITDIR)/bloom.service" \
		"$(DESTDIR)$(UNITDIR)/bloom-save.service" \
		$(if $(XTLIBDIR),"$(DESTDIR)$(XTLIBDIR)/libxt_bloom.so") \
		$(foreach tool,bloomctl bloom-pcap bloom-xdp bloom-firewall,"$(DEST)/bin/$(tool)" "$(COMPLETIONS)/$(tool)" \
			"$(DEST)/share/man/man8/$(tool).8")
	rm -f "$(DESTDIR)$(LIBDIR)"/libkbloom.so* "$(DESTDIR)$(LIBDIR)/pkgconfig/kbloom.pc" \
		"$(DEST)/include/kbloom.h" "$(DEST)/share/man/man3/libkbloom.3"
	$(if $(LIVE),ldconfig)
ifneq ($(BEYOND_PREFIX),)
	for symbols in "$(DESTDIR)"/lib/modules/*/bloom.symvers; do \
		dir=$${symbols%/*}; \
		[ -e "$$dir/updates/bloom.ko" ] || continue; \
		rm -f "$$symbols" $(foreach module,bloom xt_bloom bloom_bpf,"$$dir/updates/$(module).ko"); \
		$(if $(DESTDIR),,depmod "$${dir##*/}";) \
	done
	[ ! -d "$(DESTDIR)/etc/bloom" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)/etc/bloom"
endif

deb: ## bloom-dkms, bloom-tools, libkbloom0, libkbloom-dev and python3-kbloom, as build/*.deb
	@tools/need build-essential debhelper dh-dkms pkgconf clang libbpf-dev libxdp-dev libxtables-dev \
		zlib1g-dev libjson-c-dev libmnl-dev bpftool python3-dev dh-python
	rm -rf build/deb
	mkdir -p build/deb/source
	cp -r COPYING Kbuild Makefile README.md dkms.conf docs kmod tools uapi tools/package/debian \
		build/deb/source
	printf 'bloom (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
		$(VERSION) "$$(sed -n 's/^Maintainer: //p' tools/package/debian/control)" "$$(date -R)" \
		>build/deb/source/debian/changelog
	cd build/deb/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b --no-sign
	mv build/deb/*.deb build

test-install: ## both ways to install, in a Debian 12 VM of its own; needs root
	@selftests/run install

test-debian13: ## "make demo" and "make test" in a minimal Debian 13; needs root
	@selftests/run debian13
