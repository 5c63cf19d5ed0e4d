#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: any bytes make a line, of any length up to the limit, in a plain or a gzipped file.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

# run_of BYTES: so many of the letter x, with no newline.
run_of() {
	head -c "$1" /dev/zero | tr '\0' x
}

test_lines_are_printed_as_they_were_read() {
	printf '\xef\xbb\xbfa\r\nb\r\n\xff \t\nc\r\r\nd\n' >lines
	{ cat lines; printf 'a\nb\nc\nd\r\n'; } | bloomctl uniq ./f | cmp - lines
	bloomctl test ./f -i lines | cmp - lines
	printf '\xef\xbb\xbfk,v\r\n1,a\r\n2,b\r\n' >table
	bloomctl uniq --header --field k -i table | cmp - table
	printf '\xef\xbb\xbfe\r\n' >later
	bloomctl uniq -i lines -i later | cmp - <(cat lines; printf 'e\r\n')

	bloomctl create ./nets --key net
	bloomctl add ./nets 192.0.2.0/24
	printf ' 192.0.2.1 # note\r\n192.0.2.2\r\n' >addresses
	bloomctl test ./nets -i addresses | cmp - addresses
	same $'192.0.2.2\t192.0.2.0/24' "$(bloomctl test --why ./nets <<<$'192.0.2.2\r')"
}

test_a_nul_is_a_byte_like_any_other() {
	printf 'a\0b\na\0c\na\n\0\n\0\0\0\0x\na\0\n' >lines
	cat lines lines | bloomctl uniq | cmp - lines
	printf 'a\0,b\na,\0b\na,b\na,b\0\n' >table
	cat table table | bloomctl uniq --field 1,2 | cmp - table
	refused 'not an IP address' bloomctl uniq --key ip < <(printf '192.0.2.1\0\n')
	refused 'not a whole number' bloomctl uniq --key u32 < <(printf '123\0x\n')
	refused 'not hex' bloomctl uniq --key hex < <(printf 'abcd\0\0\n')
}

test_utf16_is_refused_with_or_without_its_mark() {
	local encoding text

	for encoding in UTF-16 UTF-16LE UTF-16BE; do
		for text in 'a\n' abc '\nab\r\ncd\r\n' '\xd0\xb4\xd0\xb0\n\xd0\xbd\xd0\xb5\xd1\x82\n'; do
			printf %b "$text" | iconv -f UTF-8 -t $encoding >text
			refused 'line 1: it is UTF-16' bloomctl uniq -i text
			gzip -f text
			refused 'line 1: it is UTF-16' bloomctl uniq -i text.gz
		done
	done
}

test_long_lines_are_keys() {
	local length

	for length in 65534 65535 65536 524286 524287 524288 3000000; do
		run_of $length; echo a; echo $length
		run_of $length; echo b
	done >lines
	cat lines lines | bloomctl uniq | cmp - lines
	bloomctl uniq ./f -i lines -i lines | cmp - lines
	sed 's/$/\r/' lines | bloomctl uniq ./f | cmp - /dev/null
	tr '\n' '\0' <lines >records
	bloomctl test -z ./f -i records | cmp - records
	sed 's/^/1,/' lines >table
	bloomctl test ./f --field 2 -i table | cmp - table
	bloomctl create ./list
	bloomctl replace ./list lines
	bloomctl test ./list -i lines | cmp - lines
	sed 's/^/c/' lines | exits 1 bloomctl test ./list
}

test_the_longest_line() {
	local most=$((256 << 20))

	same $((most + 2)) "$({ run_of $most; printf '\r\n'; } | bloomctl uniq | wc -c)"
	refused 'line 2: it is too long*256 MiB' bloomctl uniq < <(echo a; run_of $most; echo x) >printed
	same a "$(<printed)"
}

test_a_long_bad_line_is_only_a_bad_line() {
	run_of 20000000 >line
	refused 'line 1*not an IP address' bloomctl uniq --key ip <line
	(
		ulimit -v 100000
		refused 'line 1*not enough memory' bloomctl uniq </dev/zero
	)
}

test_named_files_may_be_gzipped() {
	{ seq 300000; run_of 2000000; echo; } >lines
	gzip <lines >packed
	bloomctl uniq -i packed -i lines | cmp - lines
	# A line may go on in the next member, and zeros may pad the last.
	{ head -c 1001 lines | gzip; gzip </dev/null; tail -c +1002 lines | gzip; head -c 700 /dev/zero; } >members
	bloomctl uniq -i members | cmp - lines
	printf 'a\0b\0a\0' | gzip >records
	bloomctl uniq -z -i records | cmp - <(printf 'a\0b\0')
	bloomctl create ./f
	bloomctl replace ./f packed
	bloomctl test ./f -i lines | cmp - lines
	gzip </dev/null >empty
	refused 'is empty' bloomctl replace ./f packed empty
}

test_a_cut_or_damaged_gzip_file_changes_nothing() {
	local size cut

	seq 100000 | gzip >whole
	size=$(stat -c %s whole)
	bloomctl add ./f old
	for cut in 3 10 $((size / 2)) $((size - 8)) $((size - 1)); do
		head -c "$cut" whole >part
		refused 'gzip file is cut short' bloomctl replace ./f part
		refused 'gzip file is cut short' bloomctl uniq -i part >printed
		seq "$(wc -l <printed)" | cmp - printed
	done
	{ head -c -8 whole; printf 1234; tail -c 4 whole; } >wrong-sum
	refused 'gzip file is damaged' bloomctl replace ./f wrong-sum
	{ cat whole; echo more; } >followed
	refused 'gzip file is damaged' bloomctl replace ./f followed
	same old "$(held ./f old 1)"
}

test_other_formats_are_refused_by_name() {
	local start

	for start in 'BZh91AY&SY' '\xfd7zXZ\0' '\x28\xb5\x2f\xfd' '\x04\x22\x4d\x18' 'PK\x03\x04'; do
		printf '%b\n' "$start" >packed
		refused 'it is compressed' bloomctl uniq -i packed
	done
	seq 3 >lines
	tar czf archive lines
	refused 'unpack it' bloomctl uniq -i archive
	refused 'zcat' bloomctl uniq < <(gzip <lines)
	printf '\xd4\xc3\xb2\xa1' | gzip >capture
	refused 'packet capture' bloomctl uniq -i capture
	bloomctl create ./f
	refused 'it is a filter' bloomctl uniq -i f
}

test_a_named_pipe_is_answered_as_it_is_written() {
	local pack

	mkfifo pipe
	for pack in cat gzip; do
		bloomctl uniq -i pipe >$pack.out &
		{
			echo a | $pack
			eventually grep -qs a $pack.out
			printf 'a\nb\n' | $pack
		} >pipe
		wait $!
		same $'a\nb' "$(<$pack.out)"
	done
}

run_tests "$@"
