#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl: tables, headings and comments, as people's files have them.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

# uniq_gives EXPECTED INPUT OPTION...: both as printf's formats. Standard error goes to "said".
# shellcheck disable=SC2059
uniq_gives() {
	local got

	got=$(printf -- "$2" | bloomctl uniq -n 99 "${@:3}" 2>said)
	[[ $got == "$(printf -- "$1")" ]] || fail "line ${BASH_LINENO[0]}: got '$got'"
}

# keeps_all INPUT OPTION...
keeps_all() {
	uniq_gives "$1" "$@"
}

said() {
	# shellcheck disable=SC2053
	[[ $(<said) == $1 ]] || fail "line ${BASH_LINENO[0]}: it said '$(<said)'"
}

test_the_first_line_decides_the_separator() {
	keeps_all '1\tOslo\n2\tSan Jose\n3\tSan Juan\n' --field 2
	said ''
	keeps_all 'Doe, A\t1\nDoe, B\t2\n' --field 1
	said '*line 1 splits more than one way, and tabs are taken*-t '"','"
	uniq_gives 'h1 /a\nh2 /b,c\n' 'h1 /a\nh1 /b,c\nh2 /b,c\n' --field 1
	said ''
	uniq_gives 'a;1,5\nb;2,5\n' 'a;1,5\nb;2,5\nc;1,5\n' --field 2
	uniq_gives 'h1 Agent (X11; Linux)\n' 'h1 Agent (X11; Linux)\nh1 Other\n' --field 1
	uniq_gives 'a,b\tc\nx,b\td\n' 'a,b\tc\nx,b\td\ny,b\tc\n' --field 2 -t ,
	said ''
	refused 'line 2*too few columns*commas*-t' bloomctl uniq --field 2 <<<$'a,1\nb 2' >/dev/null
	refused 'one ASCII character' bloomctl uniq --field 2 -t '||'
}

test_blanks_may_be_spaces_and_tabs_mixed() {
	uniq_gives '0\t\ta\n0 b\n' '0\t\ta\n0 b\n1\ta\n' --field 2
	uniq_gives '0\ta\n0 b\n' '0\ta\n0 b\n1\tb\n' --field 2
	said '*line 2*split at blanks'
	uniq_gives '0\ta\n1\t\tb\n' '0\ta\n1\t\tb\n2\t\tc\n' --field 2
	said '*line 2 has an empty cell*'
}

test_a_typed_key_shows_which_separator_is_right() {
	local line='drop 192.0.2.1 from x,192.0.2.2'

	bloomctl create ./f --key ip -n 99 -p 1e-9
	says 'splits more than one way*commas are taken' 0 bloomctl add ./f --field 2 <<<"$line"
	same 192.0.2.2 "$(bloomctl test ./f 192.0.2.{1..5})"
	same '' "$({
		bloomctl add ./f --field 2 -t ' ' <<<"$line"
		bloomctl add ./f --field 2 <<<$'; a list\nsome one;192.0.2.3'
		bloomctl add ./f --field 1 <<<'192.0.2.4 ; seen twice, at least'
	} 2>&1)"
	same 4 "$(bloomctl test -c ./f 192.0.2.{1..5})"
	refused "line 2: 'none' is not" bloomctl add ./f --field 2 <<<$'a,192.0.2.1\nb 192.0.2.5 c,none'
}

test_headings_and_several_fields() {
	local people='id,first name,last\n1,Al,Po\n2,A,lPo\n3,Al,Qi\n'

	uniq_gives "$people" "${people}4,Al,Po\n" --header --field 'first name,3'
	uniq_gives 'id\n1\nid\n' 'id\n1\nid\n1\n' --header
	keeps_all 'city\nSan Jose\nSan Juan\n' --header --field 1
	keeps_all 'full name\nAl Po\nAl Qi\n' --header --field 'full name'
	refused "line 1*no column named 'ip'" bloomctl uniq --header --field ip <<<'a,b'
	refused 'more than one' bloomctl uniq --header --field a <<<'a,a'
	refused 'write 2 or 2,3, or give --header' bloomctl uniq --field name
	refused 'numbered from 1' bloomctl uniq --field 0

	bloomctl create ./f --key ip -n 99 -p 1e-9
	refused 'line 1*give --header' bloomctl add ./f --field 1 <<<$'address,n\n192.0.2.1,1'
	bloomctl add ./f --header --field address <<<$'# a list\nn;address\n1;192.0.2.1'
	says 'looks like a key' 0 bloomctl add ./f --header <<<$'192.0.2.2\n192.0.2.3'
	same $'192.0.2.1\n192.0.2.3' "$(bloomctl test ./f 192.0.2.{1..3})"
	refused 'only text and flows' bloomctl add ./f --field 1,2

	bloomctl create ./flows --key flow -n 99 -p 1e-9
	bloomctl add ./flows --field 5,1,3,2,4 <<<'192.0.2.1,192.0.2.2,1,2,udp'
	bloomctl test -q ./flows 'udp 192.0.2.1 1 192.0.2.2 2'
}

# The pipe that is our standard output is empty.
was_read() {
	! read -rt 0 </dev/stdout
}

test_quoted_cells() {
	uniq_gives '1,"a\n\nb, ""c""\n"\n2,"d\ne"\n' '1,"a\n\nb, ""c""\n"\n2,"d\ne"\n1,f\n' --field 1
	uniq_gives '"a\nb",1\n"a\nc",2\n' '"a\r\nb",1\r\n"a\nc",2\n"a\nb",3\n' --field 1
	uniq_gives '"5"" disk",1\n' '"5"" disk",1\n5" disk,2\n' --field 1
	keeps_all '1\t"a\n2\t"b" c\n3\t"d\n' --field 1
	refused 'line 2*no quote ends*1 key was' bloomctl uniq --field 1 <<<$'1,a\n2,"b\n3,c' >/dev/null
	refused 'line 1*no quote ends' bloomctl uniq --field 1 < <(echo '1,"a'; yes b,c)
	same $'1,"a\nb"' "$({ echo '1,"a'; eventually was_read; printf 'b"\n1,c\n'; } | bloomctl uniq --field 1)"
}

test_a_heading_keeps_whole_records_together() {
	local table='n,"the\nnote"\n1,"a\n\nz"\n2,"b\n\nz"\n'

	uniq_gives "$table" "$table"'1,"a\r\n\r\nz"\r\n' --header
	keeps_all 'n;note\n1;"a\nz"\n2;"b\nz"\n' --header
	keeps_all 'note\n"a\nz"\n"b\nz"\n5" disk\n' --header
	uniq_gives '1,"a\nz"\n2,"b\n' '1,"a\nz"\n2,"b\nz"\n'
	refused 'line 2*no quote ends' bloomctl uniq --header <<<$'n,note\n1,"a' >/dev/null
}

test_slashes_start_a_comment() {
	bloomctl create ./f --key net
	printf '// 192.0.2.9\n192.0.2.1 // a, b\n192.0.2.2/31//c\n' | bloomctl add ./f
	printf ' // x,192.0.2.9\nhttp://a//b,192.0.2.4 // d\n' | bloomctl add ./f --field 2
	same "$(echo 192.0.2.{1..4})" "$(bloomctl test ./f 192.0.2.{0..9} | xargs)"
	uniq_gives '1 // a\n' '// b\n1 // a\n1\n' --key u32
	keeps_all '//a\n//b\n' --comments
}

test_every_line_gets_an_answer() {
	answers() {
		bloomctl test --answers "$@" | tr -d '\n'
	}

	bloomctl replace ./f --key net - <<<192.0.2.0/24
	printf '\n# c\nip,n\n192.0.2.1,"a\nb"\n\n,1\n::1,2\r\n192.0.2.2,3\n\n' >one
	printf 'ip\n192.0.2.3' >two
	same 000110001001 "$(answers ./f --header --field ip -i one -i two)"
	same 1001 "$(answers ./f 192.0.2.1 '' ::1 192.0.2.2)"
	same 101 "$(answers ./f --skip-bad <<<$'192.0.2.1\nbad\n192.0.2.2')"
	refused 'line 2' bloomctl test --answers ./f <<<$'192.0.2.1\nbad' >got
	same 1 "$(<got)"
	exits 1 bloomctl test --answers ./f ::1
	refused 'no -v' bloomctl test --answers -v ./f ::1

	seq 0 3 100000 | bloomctl replace ./words -
	seq 100000 | sed 's/.*7$//' >many
	awk '{ print $0 != "" && $0 % 3 == 0 }' many >expected
	bloomctl test --answers ./words -i many | cmp - expected
	same 1_0_0_ "$(printf '3\0\0004' | bloomctl test -z --answers ./words | tr '\0' _)"
}

test_empty_cells() {
	uniq_gives 'a,,x\nb,y\n' 'a,,x\nb,y\nc,\nd,""\n' --field 2
	uniq_gives 'a\t\tx\n' 'a\t\tx\nb\t\ty\n' --field 2 -t '\t'
	uniq_gives 'b,7\n' 'a,\nb,7\nc,,8\n' --field 2 --key u32
	said '*skipped 2 lines*empty'
}

test_comments_in_text() {
	bloomctl create ./f -n 99 -p 1e-9
	printf '# hosts\n0.0.0.0\tone.test # x, y\n#0.0.0.0 two.test\n::\t\tthree.test four.test\n' |
		bloomctl add ./f --comments --field 2
	printf 'five.test  # why\n  # six.test\n' | bloomctl add ./f --comments
	same 'one.test three.test five.test' "$(bloomctl test ./f {one,two,three,five,six}.test y | xargs)"
	same 3 "$(field ./f estimated_keys)"
}

test_uniq_prints_no_row_under_another_heading() {
	local heading

	printf 'n,k\n1,a\n2,b' >one.csv
	printf '\xef\xbb\xbf"N", k\r\n3,b\n4,c\n' >two.csv
	same $'n,k\n1,a\n2,b\n4,c' "$(bloomctl uniq --header --field k -i one.csv -i - <two.csv)"
	for heading in k,n 'n;k' n,k,more k; do
		printf '%s\nc,4\n' "$heading" >two.csv
		refused "'two.csv', line 1*not the heading that was printed" bloomctl uniq --header -i one.csv -i two.csv >out
		same $'n,k\n1,a\n2,b' "$(<out)"
	done

	printf 'k\tn\nb\t3\nc\t4\n' >two.tsv
	refused 'each file in turn' bloomctl uniq ./seen --header --field k -i one.csv -i two.tsv >out
	same $'k\tn\nc\t4' "$(bloomctl uniq ./seen --header --field k -i two.tsv)"
	same 4 "$(bloomctl test -c ./seen --header --field k -i one.csv -i two.tsv)"
}

test_several_files() {
	same $'a\na' "$(printf 'a\nb\na\na\n' | bloomctl uniq -d)"

	bloomctl create ./f --kind slots --key u32 -n 99
	seq 3 >good
	printf '4\nx\n' >bad
	refused "cannot open 'none'" bloomctl add ./f -i good -i none
	refused "'bad', line 2: 'x'*4 keys were added" bloomctl add ./f -i good -i bad
	same 3 "$(bloomctl test -c ./f -i good)"
	bloomctl remove ./f -i good
	same 4 "$(bloomctl test ./f {1..5})"
	refused 'no keys as arguments' bloomctl add ./f -i good 7
}

test_a_semicolon_hides_no_address() {
	local line

	bloomctl replace ./f --key net - <<<$'192.0.2.1 ; SBL1\n192.0.2.2;\n192.0.2.3 ; 192.0.2.9 told us\n192.0.2.4 # 192.0.2.9'
	bloomctl add ./f <<<'Smith; Sons:192.0.2.5-192.0.2.6'
	for line in '192.0.2.7;192.0.2.9' '"192.0.2.7";"192.0.2.9";"NO"' '192.0.2.7 ; ::1 # two' '192.0.2.7;0.0.0.0/0'; do
		refused "line 2*another address after its ';'*nothing was changed" bloomctl replace ./f - <<<$'::2\n'"$line"
		refused 'another address*0 keys were added' bloomctl add ./f "$line"
	done
	refused 'another address' bloomctl test ./f '192.0.2.7;192.0.2.1'
	bloomctl add ./f -t ';' --field 2 <<<'192.0.2.7;192.0.2.8'
	same "$(echo 192.0.2.{1..6} 192.0.2.8)" "$(bloomctl test ./f 192.0.2.{1..9} ::1 ::2 | xargs)"
}

test_hints_lead_the_right_way() {
	bloomctl create ./f --key ip -n 99
	refused 'has a port' bloomctl add ./f 192.0.2.1:80
	refused 'has a port' bloomctl add ./f '[2001:db8::1]:80'
	refused 'JSON' bloomctl add ./f <<<'{"ip": "192.0.2.1", "n": 1}'
	refused 'web page' bloomctl add ./f <<<'<h1>Not found</h1>'
	refused 'compressed' bloomctl add ./f < <(gzip <<<192.0.2.1)
	refused 'input is closed' sh -c 'bloomctl add ./f <&-'
	echo 192.0.2.1 >a.txt
	refused "'a.txt' is a file*-i" bloomctl uniq a.txt
	refused "'./a.txt' is a file*-i" bloomctl add ./a.txt

	bloomctl create ./hashes --key hex -n 99 -p 1e-9
	refused 'only some of its bytes*-t : --field 1' bloomctl add ./hashes a1b2c3:10
	refused 'only some of its bytes' bloomctl add ./hashes a1:b2c3
	bloomctl add ./hashes -t : --field 1 <<<$'a1b2c3:10\r'
	same a1:b2:c3 "$(bloomctl test ./hashes a1:b2:c3 a1b2c310)"
	bloomctl create ./feed --key payload:0:2 -n 99
	refused 'has 3 bytes*have 2' bloomctl add ./feed 010203
}

run_tests "$@"
