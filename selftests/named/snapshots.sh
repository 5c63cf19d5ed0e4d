#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: save, load, merge and swap.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/filters.sh
. "$top/selftests/filters.sh"
# shellcheck source=selftests/ages.sh
. "$top/selftests/ages.sh"

test_files_and_pipes_round_trip() {
	filled f 1 1000 --key u32 --hash siphash
	(umask 0; bloomctl save f file)
	same 600 "$(stat -c %a file)"
	bloomctl load g file
	bloomctl save g - | bloomctl load h -
	bloomctl save h - | cmp - file
	same 1000 "$(count h)"
	refused 'taken*--replace' bloomctl load g file
	ln -s file link
	bloomctl save f link
	bloomctl save f /dev/null
	[[ -L link && -c /dev/null ]]
}

test_the_golden_files_load_and_are_made_again() {
	local golden name

	for golden in "$top"/selftests/golden/*.bloom; do
		name=${golden##*/}
		bloomctl load "$name" "$golden"
		if [[ $name == *window* ]]; then
			same '0 45' "$(field "$name" set_bits) $(bloomctl uniq "$name" <"$top/selftests/golden/keys" | wc -l)"
			continue
		fi
		bloomctl create "again-$name" --like "$name"
		bloomctl add "again-$name" <"$top/selftests/golden/keys"
		bloomctl save "again-$name" - | cmp - "$golden"
	done
	same '11 2' "$(bloomctl list | grep -c ^again) $(bloomctl list | grep -c -e -window-)"
}

test_the_golden_files_of_later_formats_load_whole() {
	local golden

	for golden in "$top"/selftests/golden/{format-3/growing-net,format-4/{net,growing}}.bloom; do
		bloomctl load f "$golden"
		bloomctl save f - | cmp - "$golden"
		bloomctl create twin --like f
		bloomctl merge twin f
		bloomctl save twin - | cmp - "$golden"
		bloomctl destroy f
		bloomctl destroy twin
	done
}

test_a_bad_file_changes_nothing() {
	local why

	filled f 1 1000
	filled g 2001 3000
	bloomctl save g good
	bloomctl save f before
	head -c 50 good >truncated
	head -c -1 good >'is truncated'
	cat good - <<<'' >oversized
	altered 5000 '\x55\xaa' >'its checksum'
	altered 20 '\1' >"header's checksum"
	altered 8 '\5' >'version 5'
	echo 192.0.2.1 >'not a snapshot'
	: >empty
	for why in *truncated oversized *checksum 'version 5' 'not a snapshot' empty; do
		cp "$why" bad
		refused "$why" bloomctl load --replace f bad
		refused "$why" bloomctl merge f --file - < <(cat bad)
	done
	refused truncated bloomctl load new - < <(head -c 9000 good)
	bloomctl save f - | cmp - before
	refused 'no filter named' bloomctl info new
}

test_a_header_is_not_believed() {
	filled f 1 10
	bloomctl save f good
	refused 'contradicts itself' bloomctl load g - < <(forged 36 '\1')
	refused 'contradicts itself' bloomctl load g - < <(forged 12 '\4')
	refused 'cannot make' bloomctl load g - < <(forged 48 '\x41')
	refused 'cannot make' bloomctl load g - < <(forged 54 '\x09')
	refused bloom-pcap bloomctl load g <(printf '\xd4\xc3\xb2\xa1\2\0\4\0')
	# 4 GiB more of both bits and body, which is over the cap had it been allocated.
	altered 36 '\10' >bigger
	mv bigger good
	forged 84 '\1' >huge
	refused truncated bloomctl load g huge
}

# signalled_midway SIGNAL COMMAND...
signalled_midway() {
	strace -o /dev/null -e "inject=write:signal=$1:when=3" "${@:2}"
}

test_a_failed_save_leaves_the_old_file() {
	mkdir disk
	mount -t tmpfs -o size=256k tmpfs disk
	filled small 1 10
	bloomctl create big --kind bits -n 20M -p 0.001
	bloomctl save small disk/file
	refused 'No space left' bloomctl save big disk/file
	same file "$(ls -A disk)"

	mount -o remount,size=100M disk
	exits 143 signalled_midway TERM bloomctl save big disk/file
	same file "$(ls -A disk)"
	exits 137 signalled_midway KILL bloomctl save big disk/file
	same file "$(ls -A disk)"
	bloomctl save small - | cmp - disk/file
}

test_a_descriptor_is_a_stream() {
	filled f 1 10
	bloomctl save f good
	echo earlier >log
	bloomctl save f /dev/stdout >>log
	cmp log <(echo earlier; cat good)
	{ echo before; bloomctl save f /dev/fd/3 3>&1; echo after; } >log
	cmp log <(echo before; cat good; echo after)

	exec 4<>unlinked
	rm unlinked
	ln -s /proc/self/fd/1 stdout
	bloomctl save f stdout >&4
	cmp good /dev/fd/4
	[[ -L stdout ]]
	bloomctl save f "/proc/$$/fd/4"
	cmp /dev/fd/4 <(cat good good)
	refused 'cannot open' bloomctl save f /dev/stdin <log
	refused 'cannot open' bloomctl save f /dev/fd/9
	same 'good log stdout' "$(shopt -s dotglob; echo *)"
}

test_links_are_followed_and_owners_kept() {
	filled f 1 10
	mkdir dir
	ln -s dir/second first
	ln -s ../target dir/second
	bloomctl save f first
	chown 12:34 target
	bloomctl save f first
	same 'dir/second ../target 12:34 600' "$(readlink first dir/second | xargs) $(stat -c '%u:%g %a' target)"
	bloomctl save f - | cmp - target
	ln -s loop loop
	refused 'too many symbolic links' bloomctl save f loop

	mkdir -m 1777 public
	ln -s ../victim public/trap
	chown -h 12 public/trap
	refused "another user's symbolic link" bloomctl save f public/trap
	[[ ! -e victim ]]
	install -o 12 /dev/null public/bait
	# shellcheck disable=SC2064
	trap "echo $(</proc/sys/fs/protected_regular) >/proc/sys/fs/protected_regular" EXIT
	echo 1 >/proc/sys/fs/protected_regular
	says 'will be yours' 0 bloomctl save f public/bait
	same 0 "$(stat -c %u public/bait)"
}

test_memory_does_not_grow_with_the_filter() {
	bloomctl create big --kind bits -n 10M -p 0.001
	bloomctl add big a
	(ulimit -v 8000; bloomctl save big - | bloomctl load copy -)
	same a "$(bloomctl test copy a b)"
}

test_merging() {
	bloomctl create f --kind bits -n 5k -p 1e-9
	bloomctl create g --like f
	seq 1000 | bloomctl add g
	bloomctl merge f g
	seq 1001 2000 | bloomctl add g
	same 1000 "$(count f)"
	bloomctl save g - | bloomctl merge f --file -
	same 2000 "$(count f)"
	bloomctl create other --kind bits -n 5k -p 1e-9
	refused 'differ in seed;*--like' bloomctl merge f other
}

test_swap_and_replace() {
	filled f 1 1000
	bloomctl create g --kind bits -n 50k -p 1e-9
	seq 500 | bloomctl add g
	bloomctl swap f g
	same '500 1000 50000' "$(count f) $(count g) $(field f capacity)"
	bloomctl save g - | bloomctl load --replace f -
	same 1000 "$(count f)"
	bloomctl save g - | bloomctl load --replace new -

	bloomctl create alien --kind bits -n 1 --key ip
	refused 'key type (text and ip)' bloomctl swap f alien
	refused 'key type (text and ip)' bloomctl load --replace f <(bloomctl save alien -)
}

version() {
	od -An -tu4 -j8 -N4 "$1" | tr -d ' '
}

test_a_merge_of_several_leaves_the_sources_alone() {
	filled f 1 1000
	filled g 1001 2000
	filled ./h 2001 3000
	bloomctl merge ./all f g ./h
	bloomctl merge f g ./h
	same '3000 3000 1000' "$(count ./all) $(count f) $(count g)"
}

test_slots_save_load_and_merge() {
	bloomctl create f --kind slots -n 3k
	bloomctl create g --like f
	seq 2000 | bloomctl add f
	seq 1501 3000 | bloomctl add g
	bloomctl save f good
	bloomctl load h good
	bloomctl remove h 7
	bloomctl merge g --file good
	same '1999 3000 2' "$(count h) $(count g) $(version good)"
	seq 5001 8000 | bloomctl add f 2>/dev/null || (($? == 2))
	seq 10001 20000 | exits 2 bloomctl add f 2>/dev/null
	bloomctl save g before
	refused 'no room for all the keys*nothing was changed' bloomctl merge g f
	bloomctl save g - | cmp - before

	bloomctl create bits --kind bits -n 3k --hash nh
	refused 'kind (slots and bits)' bloomctl merge f bits
	bloomctl save bits file
	same 1 "$(version file)"
	bloomctl swap h bits
	same 'bits slots' "$(field h kind) $(field bits kind)"

	bloomctl create w --kind slots -n 3k --window 30d
	refused 'window (30d and none)' bloomctl merge w f
	bloomctl save w file
	bloomctl load --replace f file
	same '0 2592000000000000' "$(count f) $(field f window_ns)"
}

# The first bloomctl writes version 1 for whatever a newer module holds.
test_slots_that_an_old_bloomctl_saved_load() {
	cp "$top/selftests/golden/slots-nh.bloom" good
	forged 8 '\1' | head -c -4 >old
	{ head -c 92 old; tail -c +97 old; } | gzip | tail -c 8 | head -c 4 >trailer
	cat old trailer | bloomctl load f -
	bloomctl save f - | cmp - good
}

# reload FILE: into the kernel and back.
reload() {
	bloomctl load --replace f "$1"
	bloomctl save f "$1"
}

test_keys_keep_their_ages_through_the_kernel() {
	expect_ages_to_survive reload
}

test_a_window_comes_back_whole_and_can_be_swapped() {
	for kind in slots bits; do
		filled $kind 1 1000 --kind $kind --window 1h --refresh
		bloomctl save $kind - | bloomctl load --replace g -
		same '1000 3600000000000 true' "$(count g) $(field g window_ns) $(field g refresh)"
		bloomctl create empty-$kind --like g
		bloomctl swap g empty-$kind
		same '0 1000' "$(count g) $(count empty-$kind)"
	done
	refused 'window of bits cannot be merged' bloomctl merge bits g
}

test_windows_of_slots_merge_by_name_and_with_files() {
	bloomctl create ./old -n 1k --window 8h
	bloomctl add ./old old both
	pass_hours old 5
	bloomctl load old old
	bloomctl create young --like old
	bloomctl add young both young
	bloomctl merge ./old young
	bloomctl merge young old
	bloomctl save young young
	for file in old young; do
		same 'old both young' "$(held ./$file old both young)"
		pass_hours $file 6
		same 'both young' "$(held ./$file old both young)"
	done
}

run_tests "$@"
