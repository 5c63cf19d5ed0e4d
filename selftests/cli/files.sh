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
	refused 'line 1*not a JSON object*give --header' bloomctl uniq --field name <<<'id,name'
	refused 'numbered from 1' bloomctl uniq --field 0

	bloomctl create ./f --key ip -n 99 -p 1e-9
	refused 'line 1*give --header' bloomctl add ./f --field 1 <<<$'address,n\n192.0.2.1,1'
	bloomctl add ./f --header --field address <<<$'# a list\nn;address\n1;192.0.2.1'
	says 'looks like a key' 0 bloomctl add ./f --header <<<$'192.0.2.2\n192.0.2.3'
	same $'192.0.2.1\n192.0.2.3' "$(bloomctl test ./f 192.0.2.{1..3})"
	refused 'the two of a range' bloomctl add ./f --field 1,2,3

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
	uniq_gives '"a\r\nb",1\r\n"a\nc",2\n' '"a\r\nb",1\r\n"a\nc",2\n"a\nb",3\n' --field 1
	uniq_gives '"5"" disk",1\n' '"5"" disk",1\n5" disk,2\n' --field 1
	keeps_all '1\t"a\n2\t"b" c\n3\t"d\n' --field 1
	refused 'line 2*no quote ends*1 key was' bloomctl uniq --field 1 <<<$'1,a\n2,"b\n3,c' >/dev/null
	refused 'line 1*CR alone' bloomctl uniq --field 1 <<<$'1,a\r2,"b\nc"\r3,d'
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

# loads 'ADDRESS...' INPUT OPTION...: the list has these of 192.0.2.0 to 192.0.2.9, by their last numbers.
# shellcheck disable=SC2059
loads() {
	local got

	printf -- "$2" | bloomctl replace ./list --key net --force "${@:3}" - >/dev/null 2>said ||
		fail "line ${BASH_LINENO[0]}: $(<said)"
	got=$(held ./list 192.0.2.{0..9})
	[[ ${got//192.0.2./} == "$1" ]] || fail "line ${BASH_LINENO[0]}: it has '$got'"
}

test_columns_come_before_comments() {
	loads '1 2 3' 'ticket,ip\n#1,192.0.2.1\n# a note\nT2,192.0.2.2\n;3,192.0.2.3 # why\n' --header --field ip
	loads '1 2' 'ticket,note,ip\n#1,"a\nb",192.0.2.1\n#2,,192.0.2.2\n' --header --field 3
	loads '1 2' 'Dam #2,192.0.2.1\n#x,192.0.2.9\nAgent (X11; Linux),192.0.2.2 ; seen\n' --field 2
	loads '1 2' '/a#b (X11; Linux) 192.0.2.1\n/c #2 d 192.0.2.2 # e\n' --field 4
	loads 1 'ip count\n# note\n192.0.2.1 7\n' --header --field ip
	loads '1 2' '192.0.2.1;SBL1\n192.0.2.2#why\n'
	refused "'192.0.2.1;192.0.2.2' is not" bloomctl add ./list --field 2 -t , <<<'a,192.0.2.1;192.0.2.2'

	keeps_all 'u/#a\nu/#b\n' --comments
	uniq_gives 'n,url\n1,u/#a\n2,u/#b\n' '# today\nn,url\n1,u/#a\n2,u/#b\n3,u/#a # again\n' --comments --header --field url
	keeps_all 'name,n\nDam #1,7\nDam #2,7\n#3,7\n' --comments --header --field name
	keeps_all 'name,n\nDam #1,7\nDam #2,7\n#3,7\n' --comments --header
	uniq_gives '1,"a #1"\n2,"a #2" # b\n' '1,"a #1"\n2,"a #2" # b\n3,"a #2"\n' --comments --field 2
}

test_a_quote_counts_only_at_the_start_of_a_cell() {
	uniq_gives 'said "wait\t27"\ta\nx\t28"\tb\n' 'said "wait\t27"\ta\nx\t28"\tb\ny\t27"\tc\n' --field 2
	uniq_gives 'a "b,c" d,1\n' 'a "b,c" d,1\na "b,e" f,2\n' --field 1 -t ,
	uniq_gives '"a\t5" disk\t1\n' '"a\t5" disk\t1\nb\tc\t1\n' --field 3
	uniq_gives 'h "GET /a b" 200\n' 'h "GET /a b" 200\nh "GET /" 200\n' --field 3
}

# ambiguous LINE INPUT OPTION...
ambiguous() {
	refused "line $1: *quote*rows of their own*--multiline" bloomctl uniq "${@:3}" < <(printf %b "$2") >/dev/null
}

test_stray_quotes_swallow_no_rows() {
	local rows='id,title,shelf\n1,"opens,A\n2,b,B\n1,c,C\n3,27",D\n'

	uniq_gives 'id\tt\n1\t"opens\n2\tb\n3\t27"\n' 'id\tt\n1\t"opens\n2\tb\n1\tc\n3\t27"\n' --header --field id
	said '*line 2 opens a quote*taken as text*'
	ambiguous 2 "$rows" --header --field id
	ambiguous 2 "$rows" --header --field id -t ,
	ambiguous 2 "$rows" --header
	ambiguous 2 "$rows" --field 1 --skip-bad
	keeps_all "$rows" --header --field id --multiline
	said ''
	keeps_all '1\t"a\n1\tb"\n' --field 1 --multiline

	ambiguous 1 '1,"opens\n2,27"\n' --field 1
	ambiguous 1 '1;"opens\r\n\r\n2;27"\r\n' --field 1 --key u32
	ambiguous 1 '1|"opens\n2|27"\n' --field 1 -t '|'
	ambiguous 1 '1, "opens\n2, 27"\n' --field 1
	ambiguous 1 '"1,a\n2,b"\n' --field 1
	# A row between the quotes is short, or a comment, or has prose.
	ambiguous 2 '0,z,Z\n1,"opens,A\n2,b\n3,27",C\n' --field 1
	ambiguous 2 '0,z\n1,"opens\n# b\n2,b, c\n3,27"\n' --field 1
	# The quotes are in different columns, or one is in a comment.
	ambiguous 2 'n,t,s\n1,"opens,A\n2,27"\n' --header --field n
	ambiguous 2 '0,z\n1,"opens\n27",b\n' --field 1
	ambiguous 1 '1,"opens\n27",b\n3,c\n' --field 1
	ambiguous 2 'n,t,s\n# so,"opens\n1,a,A\n2,b,27"\n' --header --field n --key u32
}

test_real_cells_of_several_lines_need_no_option() {
	local record

	for record in '1,"Main St\nOslo, Norway"' '1,"a\nb",x' '1,"a,b\nc",x' '1,"a, b\nc, d\ne, f",x' \
		'1,"a\nb,\nc,\nd"' '"a,\nb\nc",1' '1,"paid\n1,000\nin all"' '1,"a\nb","c\nd"' '1,"said ""a""\n"' '1\t"a\nb"\tx'; do
		uniq_gives "$record\n" "$record\n$record\n" --field 1
		[[ $(<said) != *quote* ]] || fail "$(<said)"
	done
	uniq_gives '1,"a\nb",x\n2,c,y\n' '1,"a\nb",x\n2,c,y\n1,d,z\n' --field 1
	uniq_gives '"a, b\nc",1\n' '"a, b\nc",1\nd,1\n' --field 2
	uniq_gives 'n,t,s\n1,"a\nb,c\nd,e,f\ng",x\n' 'n,t,s\n1,"a\nb,c\nd,e,f\ng",x\n1,h,y\n' --header --field n
}

test_a_record_that_is_too_long_is_refused_after_the_keys_before_it() {
	refused 'line 2*within 256 MiB*1 key was' bloomctl uniq --field 1 >out < <(
		printf '1,a\n2,"'
		yes "$(printf %01000d 0)" | head -c 270M
		printf '"\n3,c\n'
	)
	same 1,a "$(<out)"
}

test_a_record_of_many_reads_passes_unchanged() {
	{ printf '1,"'; seq -f $'%g\r' 300000; printf '"\r\n2,b\r\n'; } >table
	cat table table | bloomctl uniq --field 2 | cmp - table
	refused 'line 300003*too few' bloomctl uniq --field 2 < <(cat table; echo x) >/dev/null
}

test_headings_are_found() {
	local above rows='a,192.0.2.1\nb,192.0.2.2\n'

	for above in 'NAME,IP' 'sep=,\nname,ip' 'Report\n,\n\nname,ip' 'Bad ip list\nname,ip' '# the ip list\nname,ip' \
		'###\n# Feed #\n# name,ip\r' '#name,ip\n#\n# each ip is bad' '# Columns: name,ip\nname,ip' '#,ip' '; name, "Ip"'; do
		loads '1 2' "$above\n$rows# END\n" --header --field ip
	done
	loads '1 2' "Report\nname,ip\n$rows" --header --field ip
	said '*line 2*skipped 1 line above its heading'
	loads '1 2' "# name,ip\n$rows" --header --field 2
	loads 1 'sep=|\na,b|ip\nc,d|192.0.2.1\n' --header --field ip
	loads 1 '# name ip\na 192.0.2.1\n' --header --field ip
	uniq_gives '# n,type\n1,type\n#2,b\n' '# Feed\n# n,type\n1,type\n#2,b\n3,b\n# END\n' --header --field type
	keeps_all 'n k\n' --header --field k
	uniq_gives '#tag\n#a\n#b\n' '#tag\n#a\n#b\n#a\n' --header --field '#tag'
	refused "no column named 'tag'" bloomctl uniq --header --field tag <<<$'#tag\n#a'

	loads 2 'IP,ip\n192.0.2.1,192.0.2.2\n' --header --field ip
	said '*line 1 has two columns that fit*'
	refused "line 2*more than one column named 'ip'" bloomctl add ./list --header --field ip <<<$'Report\nIP,Ip'
	refused "line 1*no column named 'ip'" bloomctl add ./list --header --field ip < <(yes a,b)
	refused "line 2*no column named 'ip'" bloomctl add ./list --header --field ip <<<$'# the ip list\na,192.0.2.1'
}

test_zeek_logs() {
	local log='#separator \\x09\n#path\tconn\n#fields\tts\tid.orig_h\n#types\ttime\taddr\n1\t192.0.2.1\n#close\tnow\n'

	loads '1 2' "$log#fields\tid.orig_h\tts\n192.0.2.2\t2\n" --header --field id.orig_h
	uniq_gives '#fields\tts\tid.orig_h\n1\t192.0.2.1\n' "$log$log" --header --field id.orig_h
	uniq_gives '#fields\tts\tid.orig_h\n1\t192.0.2.1\n' "$log" --header --field 2
	refused "line 3*no column named 'ip'" bloomctl uniq --header --field ip < <(printf %b "$log")
}

test_the_rest_of_the_line() {
	uniq_gives '  1  ls\n  2  git add\n 10  git push\n' '  1  ls\n  2  git add\n 10  git push\n 11  ls\n' --field 2-
	uniq_gives '1,"a","b"\n2,"a","c"\n' '1,"a","b"\n2,"a","c"\n3,"a","b"\n' --field 2-
	uniq_gives 'a 1 x y\nb 2 x y\n' 'a 1 x y\nb 2 x y\na 3 x y\n' --field 1,3-
	refused 'only the last' bloomctl uniq --field 2-,1
	refused 'numbers below' bloomctl uniq --field 3,2-
	refused 'numbered from 1' bloomctl uniq --field 0-
}

test_ranges_in_two_columns_and_netmasks() {
	loads '1 2 3 8' '192.0.2.1,192.0.2.3,AA\n2001:db8::,2001:db8::ff,BB\n"192.0.2.8","192.0.2.8",CC\n' --field 1,2
	same 2001:db8::ff "$(held ./list 2001:db8::{ff,100})"
	loads '4 5' 'to\tfrom\n192.0.2.5\t192.0.2.4\n' --header --field from,to
	loads '0 1 4 5 6 7 9' '192.0.2.0 31\n192.0.2.4 255.255.255.252\n192.0.2.9 255.255.255.255\n' --field 1,2
	loads '' '240.0.0.0,255.255.255.255\n' --field 1,2
	same 250.1.1.1 "$(held ./list 250.1.1.1)"
	loads '4 5 6 7' '192.0.2.4/255.255.255.252\n'
	refused netmask bloomctl add ./list 192.0.2.0/255.0.255.0
	refused netmask bloomctl add ./list 192.0.2.0/0.0.0.255
	refused netmask bloomctl add ./list 2001:db8::/255.255.0.0
	refused 'give --field 1,2' bloomctl add ./list <<<192.0.2.1,192.0.2.3,AA
	refused 'give --field 2,3' bloomctl add ./list <<<AA,192.0.2.1,192.0.2.3
	refused 'ends before it starts' bloomctl add ./list --field 1,2 <<<192.0.2.3,192.0.2.1
	refused 'does not end with a whole address' bloomctl add ./list --field 1,2 <<<192.0.2.3,
	refused 'quarter of IPv4' bloomctl add ./list --field 1,2 <<<0.0.0.0,255.255.255.255
}

test_the_output_of_md5sum() {
	echo a >'back\slash'
	echo b >'new file'
	md5sum <'back\slash' | bloomctl replace ./f --key hex --field 1 -
	same "$(md5sum 'new file')" "$(md5sum 'back\slash' 'new file' | bloomctl test -v ./f --field 1)"
}

test_the_hint_for_digests() {
	printf '%032X:3\r\n' 10 11 >hashes
	says 'look like digests*--key hex' 0 bloomctl replace ./a -t : --field 1 hashes
	says '--key net' 0 bloomctl replace ./b -t : --field 1 hashes - <<<word:1
}

test_json_lines() {
	local line

	loads '1 2' '{"src": {"ip": "192.0.2.1"}}\n\n{"src.ip": "192.0.2.2"}\n{"src": {"ip": null}}\n' --field src.ip
	said '*skipped 1 line*empty'
	loads '1 2' '{"a": "192.0.2.1", "b": "192.0.2.2"}\n' --field a,b
	uniq_gives '{"n": 7}\n' '{"n": 7}\n{"n": "0x7"}\n' --field n --key u32
	keeps_all '{"n": 18446744073709551615}\n{"n": 0.10000000000000001}\n{"n": 0.1}\n' --field n
	for line in '{"b": 1}' '{"a": null}' '{"a": 1' '{"a": 1} {"a": 2}' '[1]' '{"a": 18446744073709551616}' '{"a": "\ud800"}'; do
		refused 'line 2*--skip-bad*1 key was' bloomctl uniq --field a <<<$'{"a": 0}\n'"$line" >/dev/null
		uniq_gives '{"a": 0}\n{"a": 3}\n' '{"a": 0}\n'"${line/\\/\\\\}"'\n{"a": 3}\n' --field a --skip-bad
	done
	refused 'line 1*is JSON*name a member' bloomctl uniq --field 2 --skip-bad <<<'{"a": "x, y", "b": 1}'
	refused 'line 1*is JSON*name a member' bloomctl uniq --field 2 -t , <<<'{"a": "x, y", "b": 1}'
	refused 'JSON*without --header' bloomctl uniq --header --field a <<<'{"a": 1}'
	refused 'JSON*jq' bloomctl uniq --field a <<<'[{"a": 1}]'
	keeps_all '{a},1\n{b},2\n' --field 2
}

# json-c makes one value of many that it cannot hold. A line may also have that value in its own right.
test_another_member_does_not_hide_a_value_that_json_cannot_hold() {
	local line

	for line in '{"a": 18446744073709551616, "b": 18446744073709551615}' '{"a": 184467440737095516150}' \
		'{"a": -9223372036854775809, "b": -9223372036854775808}' \
		'{"a": [18446744073709551615, 18446744073709551616]}'; do
		refused 'beyond 64 bits' bloomctl uniq --field a <<<"$line"
	done
	for line in '{"a": "\ud800", "b": "\ufffd"}' '{"a": "\uFFFD\udc00"}' $'{"a": "\\ud800", "b": "\xef\xbf\xbd"}'; do
		refused 'cannot be decoded' bloomctl uniq --field a <<<"$line"
	done
	keeps_all '{"a": [18446744073709551615], "b": 18446744073709551616}\n{"a": [-9223372036854775808]}\n' --field a
	keeps_all '{"a": "\\ufffd", "b": "\\ud800"}\n{"a": "x\\uFFfd"}\n{"a": "\\t\xef\xbf\xbd"}\n' --field a
	keeps_all '{"\xef\xbf\xbd": "\\ufffd"}\n' --field $'\xef\xbf\xbd'
}

test_multiline_needs_no_other_option() {
	local separator

	for separator in ',' ';' '\t'; do
		keeps_all "1$separator\"a\nfoo\"\n2$separator\"b\nfoo\"\n" --multiline
	done
	uniq_gives '0\n\n1,"a\n\nz"\n2,"b\n\nz"\n' '0\n\n1,"a\n\nz"\n2,"b\n\nz"\n1,"a\r\n\r\nz"\r\n0\n' --multiline
	keeps_all '1|"a\nfoo"\n2|"b\nfoo"\n' --multiline -t '|'
	refused 'line 2*no quote ends' bloomctl uniq --multiline <<<$'1,a\n2,"b' >/dev/null
	refused '--multiline*--field' bloomctl uniq --multiline --key u32
	refused '--multiline*blanks' bloomctl uniq --multiline -t ' '
	refused '--multiline*blanks' bloomctl uniq --multiline -t ' ' --field 2
	refused '--multiline*JSON' bloomctl uniq --multiline --field name
}

# too_wide LINE INPUT OPTION...
too_wide() {
	refused "line $1: *more columns than the heading*--ragged" bloomctl uniq --header "${@:3}" < <(printf %b "$2") >/dev/null
}

test_a_row_that_is_wider_than_the_heading_is_bad() {
	local rows='id,k\n1,a\n2,Smith, J\n3,Smith, K\n'

	too_wide 3 "$rows" --field k
	too_wide 3 "$rows" --field 2
	too_wide 3 "$rows" --field id,k
	too_wide 3 "${rows//,/\\t}" --field k
	too_wide 3 "${rows//,/|}" --field k -t '|'
	too_wide 2 'k;n\nSmith; J;1\n' --field 1
	too_wide 2 'k\nSmith, J\n' --field k
	too_wide 2 'full name\nSmith, J\n' --field 1
	too_wide 2 'id,k\n1,a,,b\n' --field k
	too_wide 2 'id,k\n1,Main St, #4\n' --field k
	too_wide 2 'id,k\nDam #1,Smith, J # why\n' --field k --comments
	uniq_gives 'id,k\n1,a\n2,Smith, J\n' "$rows" --header --field k --ragged
	uniq_gives 'id,k\n1,a\n3,b\n' 'id,k\n1,a\n2,Smith, J\n3,b\n' --header --field k --skip-bad
	said '*skipped 1 bad line*'

	keeps_all "$rows" --header --field 2-
	keeps_all "$rows" --header
	keeps_all "$rows" --header --field id --key u32
	keeps_all 'id,k\n1,a,\n2,b, ,""\r\n3,"Smith, J"\n4,"c,\nd"\n' --header --field k
	keeps_all 'id,k\n1,a # x, y\n2,b,# x, y\n3,c, # x\n' --header --field k --comments
	keeps_all 'id,k\n1,a # x, y\n2 # x, y, z\n' --header --field id --comments
	keeps_all 'pid command\n1 sleep 5\n2 ls -l, -a\n' --header --field pid
	keeps_all 'Daily report\n1,a,x\n2,b,y\n' --header --field 2
}

test_a_nul_does_not_end_the_name_of_a_member() {
	keeps_all '{"a":1,"a\\u0000x":5}\n{"a":2,"a\\u0000x" :5}\n' --field a
	keeps_all '{"o":{"a":1,"a\\u0000":5}}\n{"o":{"a":2,"a\\u0000":5}}\n' --field o.a
	keeps_all '{"a":{"n\\u0000x":1}}\n{"a":{"n\\u0000y":1}}\n' --field a
	keeps_all '{"\\"":0,"a\\\\u0000":1}\n{"\\"":0,"a\\\\u0000":2}\n' --field 'a\u0000'
	refused "no member 'a'" bloomctl uniq --field a <<<'{"a\u0000x":5}'
	bloomctl add ./f --field a <<<'{"\u0000":0,"a":"x\u0000y"}'
	printf 'x\0y\n' | bloomctl test -q ./f
}

# shellcheck disable=SC2094,SC2129
test_the_output_is_not_an_input() {
	seq 3 >list
	seq 4 5 >other
	ln list link
	bloomctl add ./f -i list
	cp f before
	refused "'link' is also the output" bloomctl uniq ./new -i other -i link >>list
	refused 'standard input is also the output' bloomctl uniq <list >>list
	refused 'standard input is also the output' bloomctl uniq -i - <list >>list
	refused 'also the output' bloomctl test ./f -i list >>list
	refused 'also the output' bloomctl test ./f --answers -i list >>list
	refused "'./f' is also the output" bloomctl uniq ./f -i other >>f
	cmp f before
	[[ ! -e new ]]

	bloomctl test -q ./f -i list >>list
	bloomctl test ./f 2 <list >>list
	bloomctl uniq </dev/null >/dev/null
	same '1 2 3 2' "$(xargs <list)"
}

run_tests "$@"
