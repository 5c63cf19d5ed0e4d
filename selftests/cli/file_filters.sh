#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl on filters in files. These need no module and no privilege.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

count() {
	seq "$2" | found_or_not bloomctl test -c "$1"
}

files() {
	shopt -s dotglob
	echo *
}

# Regular files that COMMAND writes end at this many KiB, as on a full disk.
limited() {
	(ulimit -f "$1"; exec "${@:2}")
}

# altered FILE OFFSET BYTES
altered() {
	cp "$1" altered
	printf %b "$3" | dd of=altered bs=1 seek="$2" conv=notrunc status=none
	cat altered
}

# gzip's trailer starts with the CRC-32 that snapshots use.
crc() {
	gzip | tail -c 8 | head -c 4
}

# As altered, but with both checksums right.
forged() {
	altered "$@" | head -c 92 >header
	tail -c +97 "$1" | head -c -4 >body
	cat header <(crc <header) body <(cat header body | crc)
}

test_uniq_and_plan_need_no_filter() {
	same $'b\na' "$(printf 'b\na\nb\n' | bloomctl uniq)"
	same 1000 "$(bloomctl plan -n 1k --kind bits --json | jq .capacity)"
	refused '--refresh needs --window' bloomctl plan -n 1 --refresh
}

test_odd_lines_among_plain_ones() {
	printf 'a\nb\r\n\nb\nc\r\r\n\r\nc\nd\re\na\nf' | bloomctl uniq | cmp - <(printf 'a\nb\r\n\nc\r\r\nd\re\nf\n')
	{ seq 20000; printf 'd\0e\n%065537d\n' 1; seq 20001 30000; } >lines
	cat lines lines | bloomctl uniq | cmp - lines
}

test_every_command_takes_a_file() {
	bloomctl create ./f --kind slots -n 5k
	refused 'is taken' bloomctl create ./f
	bloomctl create ./g --like ./f
	seq 1000 | bloomctl add ./f
	seq 1001 2000 | bloomctl add ./g
	bloomctl merge ./f ./g
	bloomctl remove ./f 7
	exits 1 bloomctl remove ./f 7
	same '1999 1999 slots' "$(count ./f 3000) $(field ./f estimated_keys) $(field ./f kind)"
	same $'7\n2001' "$(seq 2001 | bloomctl uniq ./f)"
	bloomctl save ./f - | bloomctl check -
	bloomctl clear ./g
	same 0 "$(count ./g 3000)"
	bloomctl merge ./g --file - <f
	same 2001 "$(count ./g 3000)"
	bloomctl create ./other --kind slots -n 5k
	refused 'differ in seed' bloomctl merge ./f ./other
	refused 'it is a file*with rm' bloomctl destroy ./f
	refused 'it is a file*no counters*info' bloomctl stats ./f
	refused "'f' is a file*put ./ before it" bloomctl merge ./f f
	refused "'f' is a file*put ./ before it" bloomctl info f
	same 'f g other' "$(files)"
}

test_the_golden_files_are_read_and_made_again() {
	local golden

	for golden in "$top"/selftests/golden/*.bloom; do
		bloomctl check "$golden"
		bloomctl create ./again --like "$golden"
		if [[ $(field "$golden" window_ns) == 0 ]]; then
			exits 1 bloomctl test -v "$golden" <"$top/selftests/golden/keys"
			bloomctl add ./again <"$top/selftests/golden/keys"
			bloomctl save ./again - | cmp - "$golden"
		fi
		rm again
	done
}

test_a_list_of_prefixes() {
	printf '10.0.0.0/8\n192.0.2.0/25\n' >list
	bloomctl replace ./bad --key net list
	same $'10.9.8.7\n192.0.2.7' "$(bloomctl test ./bad 10.9.8.7 11.0.0.1 192.0.2.7 192.0.2.200)"
	cp bad before
	refused 'nothing was changed' bloomctl replace ./bad - <<<'not an address'
	refused 'should shrink' bloomctl replace ./bad - <<<11.0.0.0/8
	cmp bad before
	bloomctl replace ./bad --force - <<<11.0.0.0/8
	same 11.0.0.1 "$(bloomctl test ./bad 10.9.8.7 11.0.0.1)"
}

test_only_some_commands_create_a_file() {
	local command

	for command in test remove clear info; do
		refused 'No such file' bloomctl "$command" ./none
	done
	same '' "$(ls -A)"
}

test_the_options_of_uniq_define_a_new_file_and_must_fit_an_old_one() {
	same 1 "$(bloomctl uniq ./f --key u32 -p 1e-6 <<<1)"
	same 2 "$(printf '0x1\n2\n' | bloomctl uniq ./f --key u32 -p 1e-6)"
	refused 'another -p' bloomctl uniq ./f -p 1e-7 <<<3
	refused 'another --key' bloomctl uniq ./f --key text <<<3
	refused 'another --kind' bloomctl uniq ./f --kind bits -n 100k <<<3
}

test_a_file_that_is_no_snapshot_is_left_alone() {
	local command file

	echo precious >text
	: >empty
	for command in add test remove uniq clear info; do
		refused 'not a filter*-i' bloomctl "$command" ./text
		refused 'is empty*remove it' bloomctl "$command" ./empty
	done
	refused 'not a filter' bloomctl replace ./text text
	refused 'is empty*remove it' bloomctl replace ./empty text
	for file in ./text ./empty; do
		refused 'is taken' bloomctl create "$file"
	done
	refused 'is a file*-i' bloomctl uniq text
	mkfifo pipe
	refused 'not a regular file*-i' bloomctl uniq ./pipe
	same 'precious empty pipe text' "$(cat text empty) $(files)"
}

test_a_damaged_file_is_left_alone() {
	bloomctl add ./good a
	bloomctl save ./good good
	altered good 200 '\125' >bad
	refused 'checksum is wrong' bloomctl uniq ./bad <<<b
	refused 'checksum is wrong' bloomctl test ./bad a
	cmp bad altered
	says checksum 1 bloomctl check bad
	says truncated 1 bloomctl check - < <(head -c -1 good)
	says oversized 1 bloomctl check - < <(cat good good)
}

test_check_refuses_what_would_not_load() {
	bloomctl create ./good --kind bits -n 1k
	bloomctl save ./good good
	forged good 64 x | bloomctl check -
	refused 'cannot make' bloomctl check - < <(forged good 48 '\3')
	refused 'cannot make' bloomctl check - < <(forged good 53 '\0')
	refused 'contradicts itself' bloomctl check - < <(forged good 8 '\3')
	# 64 bits are whole words, but planning rounds the blocked layout up to 512.
	bloomctl create ./word --bits 64 --hashes 8 --layout classic
	bloomctl save ./word word
	refused 'cannot make' bloomctl check - < <(forged word 53 '\1')
}

test_modes_and_links_are_kept() {
	(umask 0; bloomctl add ./f a)
	same 600 "$(stat -c %a f)"
	chmod 664 f
	ln -s f link
	bloomctl add ./link b
	bloomctl uniq ./link <<<c
	bloomctl replace ./link - <<<d
	same '664 f d' "$(stat -c %a f) $(readlink link) $(bloomctl test ./f a d)"
}

test_what_changes_nothing_writes_nothing() {
	bloomctl add ./f a
	bloomctl save ./f f
	ln f same
	bloomctl test ./f a
	bloomctl info ./f
	bloomctl uniq ./f <<<a
	bloomctl add ./f a
	[[ f -ef same ]]
}

test_keys_before_a_bad_line_are_saved() {
	bloomctl create ./f --key u32
	refused '2 keys were added' bloomctl add ./f 1 2 x 3
	same 2 "$(count ./f 3)"
}

# The writers wait for each other, so that they race for the lines that follow.
meet() {
	touch "waiting.$1"
	eventually ls waiting.{1..6} &>/dev/null
}

test_racing_writers_lose_no_key_and_print_no_line_twice() {
	local writer pids=()

	for writer in 1 2 3 4 5 6; do
		{ seq "$writer" 2 60000; meet "$writer"; seq 60000 90000; } | bloomctl uniq ./f >"printed.$writer" &
		pids+=($!)
		seq $((writer * 1000 - 999)) $((writer * 1000)) | bloomctl add ./g &
		pids+=($!)
	done
	for writer in "${pids[@]}"; do
		wait "$writer"
	done
	sort -n printed.* | cmp - <(seq 90000)
	same '90000 6000' "$(count ./f 90000) $(count ./g 9000)"
}

test_a_waiting_writer_lets_others_in_and_sees_their_keys() {
	local line

	coproc UNIQ { exec bloomctl uniq ./f; }
	echo a >&"${UNIQ[1]}"
	read -r line <&"${UNIQ[0]}"
	same b "$(printf 'a\nb\n' | timeout 100 bloomctl uniq ./f)"
	printf 'b\nc\n' >&"${UNIQ[1]}"
	read -r line <&"${UNIQ[0]}"
	same c "$line"
	# shellcheck disable=SC2153
	line=$UNIQ_PID
	kill "$line"
	exits 143 wait "$line"
	same $'a\nb\nc' "$(bloomctl test ./f a b c d)"
}

test_a_busy_writer_lets_others_in() {
	local status=0

	yes | bloomctl uniq ./f >printed &
	eventually test -s printed
	timeout 100 bloomctl add ./f other || status=$?
	kill $!
	exits 143 wait $!
	same $'0 y\nother' "$status $(bloomctl test ./f y other)"
}

test_uniq_records_just_the_lines_that_it_printed() {
	local written

	bloomctl create ./f -n 100k
	seq 1000000 1060000 | sed p >lines
	# The output starts just below the limit, which leaves the filter's file room.
	truncate -s $((2048 * 1024 - 100000)) first
	refused 'cannot write to standard output' limited 2048 bloomctl uniq ./f <lines >>first
	written=$((100000 / 8))
	bloomctl test ./f <lines | uniq | cmp - <(seq 1000000 $((1000000 + written - 1)))
	bloomctl uniq ./f <lines | cmp - <(seq $((1000000 + written)) 1060000)
}

test_a_failed_write_leaves_the_old_file() {
	bloomctl add ./f a
	bloomctl save ./f f
	cp f before
	refused 'File too large' limited 100 bloomctl add ./f b
	refused 'File too large' limited 100 bloomctl clear ./f
	refused 'File too large' limited 100 bloomctl replace ./f -n 100k - <<<b
	refused 'File too large' limited 100 bloomctl create ./g
	same 'before f' "$(files)"
	exits 137 strace -o /dev/null -e inject=fsync:signal=KILL bloomctl add ./f b
	cmp f before
	same 'before f' "$(files)"
	bloomctl add ./f b
}

run_tests "$@"
