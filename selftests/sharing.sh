# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Tests of uniqs that share a filter or an output, for files in cli/ and named filters in named/.
# Each takes the name of a filter that it creates.

# long_lines FIRST LAST: their lengths range from a few bytes to twelve times PIPE_BUF.
long_lines() {
	awk -v first="$1" -v last="$2" 'BEGIN {
		for (filler = "x"; length(filler) < 50000; filler = filler filler);
		for (i = first; i <= last; i++) print i substr(filler, 1, i % 7 ? i % 100 : i * 7919 % 50000)
	}'
}

# two_uniqs FILTER OTHER: of the files "first" and "second", at once.
two_uniqs() {
	bloomctl uniq "$1" <first &
	bloomctl uniq "$2" <second
	wait $!
}

# A filter's lock cannot keep the writers apart when each has its own filter.
uniqs_share_an_output() {
	{ seq -f 'a%.0f' 20000; long_lines 1 1000; } >first
	{ long_lines 1001 2000; seq -f 'b%.0f' 20000; } >second
	sort first second >expected
	bloomctl create "$1"
	bloomctl create "$1.other"
	two_uniqs "$1" "$1.other" | dd bs=1000 status=none | sort | cmp - expected
	bloomctl clear "$1"
	bloomctl clear "$1.other"
	two_uniqs "$1" "$1.other" >printed
	sort printed | cmp - expected
	bloomctl clear "$1"
	cat first >>second
	two_uniqs "$1" "$1" | sort | cmp - expected
}

is_recorded() {
	bloomctl test -q "$@"
}

# The first uniq has more to print than its pipe holds, and nobody reads that until it is killed.
a_blocked_uniq_holds_nobody_up_and_a_kill_loses_nothing() {
	local input blocked

	seq 100000 >short
	long_lines 1 1000 >long
	for input in short long; do
		bloomctl create --replace "$1"
		mkfifo "$input.pipe"
		bloomctl uniq "$1" <$input >"$input.pipe" &
		blocked=$!
		exec 4<"$input.pipe"
		eventually is_recorded "$1" "$(head -n 1 $input)"
		timeout 100 bloomctl uniq "$1" <$input >second
		kill -KILL $blocked
		exits 137 wait $blocked
		sort - second <&4 | cmp - <(sort $input)
	done
}

a_kill_at_any_write_loses_no_line() {
	local nth

	seq 30000 >lines
	for nth in 1 2 3; do
		bloomctl create --replace "$1"
		exits 137 strace -o /dev/null -e inject=writev:signal=KILL:when=$nth bloomctl uniq "$1" <lines >printed
		bloomctl uniq "$1" <lines >>printed
		sort -nu printed | cmp - lines
	done
}
