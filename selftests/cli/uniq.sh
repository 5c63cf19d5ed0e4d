#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bloomctl uniq loses no line in silence to a small filter, a kill or another writer.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/sharing.sh
. "$top/selftests/sharing.sh"

without_guest

test_it_needs_no_size_and_outgrows_a_wrong_one() {
	seq 200000 >lines
	cat lines lines | bloomctl uniq --seed 1 2>said | cmp - lines
	bloomctl uniq -n 20 --seed 1 -i lines 2>>said | cmp - lines
	same '' "$(<said)"
}

test_a_fixed_filter_stops_before_lines_are_lost() {
	local fixed taken

	seq 20000 >lines
	for fixed in '--kind bits' '--kind bits --key u32' '--kind slots' '--layout classic' '--bits-per-key 40'; do
		# shellcheck disable=SC2086
		bloomctl create ./f $fixed -n 2k --seed 1
		exits 2 bloomctl uniq ./f <lines >printed 2>said
		taken=$(wc -l <printed)
		((taken >= 2000 && taken < 2400))
		seq "$taken" | cmp - printed
		[[ $(<said) == *"is full"*"from '$((taken + 1))' on ($taken lines"* ]]
		bloomctl test ./f <lines | cmp - printed
		bloomctl uniq ./f <printed | cmp - /dev/null
		rm f
	done
	refused 'is full' bloomctl uniq --bits 40000 --hashes 14 --seed 1 <lines >/dev/null
	cat lines lines | bloomctl uniq --kind bits -n 20k --seed 1 | cmp - lines
	bloomctl uniq --kind bits -n 20k -p 0.1 <lines >/dev/null
}

test_a_filter_that_add_overfilled_is_refused() {
	bloomctl create ./f --kind bits -n 10
	seq 20000 | bloomctl add ./f 2>/dev/null
	refused "is full*from 'new' on" bloomctl uniq ./f <<<new
}

test_an_empty_line_is_a_line() {
	printf '\na\n\nb\n\na\n' >lines
	bloomctl uniq -i lines | cmp - <(awk '!seen[$0]++' lines)
	bloomctl uniq -d -i lines | cmp - <(awk 'seen[$0]++' lines)
	printf 'a\r\n\r\nb\r\n\r\n' | bloomctl uniq ./f | cmp - <(printf 'a\r\n\r\nb\r\n')
	bloomctl uniq ./f -i lines | cmp - /dev/null
	printf '\xef\xbb\xbf' | bloomctl uniq | cmp - /dev/null
	printf '1\n\n2\n' | bloomctl uniq --key u32 | cmp - <(seq 2)
}

test_a_file_that_exists_needs_no_capacity() {
	same a "$(bloomctl uniq ./f --window 1h -n 100 <<<a)"
	same b "$(bloomctl uniq ./f --window 1h <<<$'a\nb')"
	refused 'another --window' bloomctl uniq ./f --window 2h <<<c
	refused '-n' bloomctl uniq ./new --window 1h <<<c
	bloomctl create ./bits --kind bits -n 100
	same a "$(bloomctl uniq ./bits --kind bits <<<a)"
}

test_uniqs_share_an_output() {
	uniqs_share_an_output ./f
}

test_a_blocked_uniq_holds_nobody_up_and_a_kill_loses_nothing() {
	a_blocked_uniq_holds_nobody_up_and_a_kill_loses_nothing ./f
}

test_a_kill_at_any_write_loses_no_line() {
	a_kill_at_any_write_loses_no_line ./f
}

test_private_uniqs_splice_no_lines_either() {
	long_lines 1 1000 >first
	long_lines 1001 2000 >second
	{ bloomctl uniq <first & bloomctl uniq <second; wait $!; } | dd bs=1000 status=none | sort -n | cmp - <(cat first second)
}

# The socket polls as ready, and then takes only a part of the first line.
test_an_output_that_stalls_within_a_line_holds_nobody_up() {
	printf '%060000d\n' 1 2 3 >lines
	python3 - <<-'END' >printed
	import select, socket, subprocess, sys
	ours, theirs = socket.socketpair()
	theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
	uniq = subprocess.Popen(["bloomctl", "uniq", "./f", "-i", "lines"], stdout=theirs)
	theirs.close()
	select.select([ours], [], [])
	subprocess.run(["bloomctl", "add", "./f", "other"], check=True, timeout=100)
	sys.stdout.write(ours.makefile().read())
	sys.exit(uniq.wait())
	END
	cmp printed lines
	same '3 other' "$(bloomctl test -c ./f -i lines) $(held ./f other)"
}

test_copies_in_one_batch_are_printed_once() {
	awk 'BEGIN { srand(1); for (i = 0; i < 50000; i++) print int(rand() * 20000) }' >lines
	bloomctl uniq ./text -i lines | cmp - <(awk '!seen[$0]++' lines)
	bloomctl uniq ./numbers --key u32 -i lines | cmp - <(awk '!seen[$0]++' lines)
}

test_a_line_that_was_cut_short_is_taken_back() {
	seq -f %099.0f 20000 >lines
	bloomctl create ./f -n 1k
	# The limit on the size of files falls within a line.
	echo 1 >printed
	refused 'File too large' prlimit --fsize=1500000 bloomctl uniq ./f <lines >>printed
	bloomctl uniq ./f <lines >>printed
	tail -n +2 printed | cmp - lines
}

# The first uniq pauses just before it takes its piece back, and the second writes in that pause.
test_taking_a_piece_back_spares_the_lines_of_others() {
	seq -f %099.0f 20 >lines
	bloomctl create ./f -n 1k
	exits 2 strace -o calls -e trace=ftruncate -e inject=ftruncate:delay_enter=1s -P "$PWD/printed" \
		prlimit --fsize=1050 bloomctl uniq ./f <lines >>printed 2>/dev/null &
	eventually grep -qs ftruncate calls
	bloomctl uniq <<<other >>printed
	wait $!
	same "$(head -n 10 lines; echo other)" "$(<printed)"
}

is_stopped() {
	[[ $(<"/proc/$1/stat") == *') T '* ]]
}

test_ctrl_z_leaves_the_output_to_others() {
	local stopped

	seq 200000 >lines
	mkfifo pipe
	exec 3<>pipe
	set -m
	bloomctl uniq ./f <lines >pipe &
	stopped=$!
	set +m
	# shellcheck disable=SC2064
	trap "kill -9 $stopped" EXIT
	eventually grep -qw $stopped /proc/locks
	eventually grep -q poll /proc/$stopped/wchan
	kill -TSTP $stopped
	eventually is_stopped $stopped
	exits 1 grep -E "POSIX.* $stopped " /proc/locks
}

# The write of "b" is delayed until the window has forgotten "a", which had tested as present.
test_a_line_that_expires_during_the_write_is_not_recorded_unprinted() {
	# shellcheck disable=SC2094
	{ echo a; eventually test -s printed; printf 'a\nb\n'; } |
		strace -o /dev/null -P "$PWD/printed" -e inject=writev:delay_enter=1500ms:when=2 \
		bloomctl uniq ./f --window 1s --refresh -n 100 >printed
	same $'a\na\nb' "$(sort printed)"
}

# The window forgets "a" while "b" is written, and uniq is killed at any write after that.
test_a_kill_loses_no_line_that_expired_during_the_write() {
	# shellcheck disable=SC2094
	{ echo a; eventually test -s printed; printf 'a\nb\n'; eventually bloomctl test -q ./f b; (echo c) || true; } |
		exits 137 strace -o /dev/null -P "$PWD/printed" -e inject=writev:signal=KILL:when=3 \
		-e inject=fcntl:delay_enter=2500ms:when=4 bloomctl uniq ./f --window 2s -n 100 >printed
	same $'a\nb' "$(<printed)"
	same a "$(bloomctl uniq ./f <<<a)"
}

test_a_signal_leaves_only_whole_lines_in_a_full_pipe() {
	local command signal blocked

	seq -f %099.0f 20000 >lines
	bloomctl add ./f -i lines
	mkfifo pipe
	for command in uniq 'test ./f'; do
		for signal in TERM KILL; do
			# shellcheck disable=SC2086
			bloomctl $command <lines >pipe &
			blocked=$!
			exec 4<pipe
			eventually grep -qE 'poll|pipe_write' /proc/$blocked/wchan
			kill -$signal $blocked
			exits $((128 + $(kill -l $signal))) wait $blocked
			cat <&4 >printed
			exec 4<&-
			[[ -s printed ]]
			head -n "$(wc -l <printed)" lines | cmp - printed
		done
	done
}

run_tests "$@"
