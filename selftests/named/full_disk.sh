#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Filters in files on a full disk. These need root only to mount one.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

small_disk() {
	mkdir disk
	mount -t tmpfs -o size=1M tmpfs disk
}

fill_disk() {
	exits 1 cp /dev/zero disk/filler 2>/dev/null
}

test_growth_stops_and_goes_on_once_there_is_room() {
	small_disk
	seq 300000 >lines
	bloomctl create disk/f -n 1k
	refused "'disk/f': its disk or your quota is full*a rerun repeats" bloomctl uniq disk/f <lines >printed
	refused 'disk or your quota is full' bloomctl add disk/f <lines
	mount -o remount,size=20M disk
	bloomctl uniq disk/f <lines >>printed
	(($(wc -l <printed) <= 300000 + 8192))
	sort -nu printed | cmp - lines
}

test_a_file_has_its_space_from_the_start() {
	small_disk
	bloomctl create disk/f --kind bits -n 50k
	fill_disk
	seq 50000 | bloomctl add disk/f
	same 50000 "$(seq 50000 | bloomctl test -c disk/f)"
}

test_a_file_that_cannot_be_replaced_stays() {
	local command

	small_disk
	bloomctl create ./f -n 1k
	bloomctl add ./f old
	bloomctl save ./f disk/f
	cp disk/f before
	fill_disk
	for command in 'add disk/f' 'uniq disk/f' 'clear disk/f' 'replace disk/f -' 'create disk/new' 'merge disk/new ./f'; do
		# shellcheck disable=SC2086
		refused 'disk or your quota is full' bloomctl $command <<<new
	done
	cmp disk/f before
	same $'f\nfiller' "$(ls -A disk)"
}

run_tests "$@"
