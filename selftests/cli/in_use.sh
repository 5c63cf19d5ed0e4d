#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Files in use: syncing, conversion, kills, limits, and other programs that meddle with them.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

files() {
	shopt -s dotglob
	echo *
}

# holds FILTER COUNT: it has all the numbers up to that.
holds() {
	same "$2" "$(seq "$2" | found_or_not bloomctl test -c "$1")"
}

# A command that only has the rights of its files' owner, even if we are root.
as_owner() {
	if ((EUID)); then "$@"; else setpriv --bounding-set -all --inh-caps -all "$@"; fi
}

# start COMMAND...: it reads what we write to descriptor 4, until "finish".
start() {
	rm -f input printed said
	mkfifo input
	"$@" <input >printed 2>said &
	started=$!
	exec 4>input
}

# finish STATUS PATTERN: of what it said.
finish() {
	exec 4>&-
	exits "$1" wait "$started"
	# shellcheck disable=SC2053
	[[ $(<said) == $2 ]] || fail "line ${BASH_LINENO[0]}: it said '$(<said)'"
}

# feed FILTER KEY: to the writer that was started, and wait until it is in.
feed() {
	echo "$2" >&4
	eventually bloomctl test -q "$1" "$2"
}

# Nothing is synced until the input has ended, and then a failure to sync fails the command.
test_a_command_that_exits_with_0_has_synced() {
	local command syncs=fsync,fdatasync,msync

	bloomctl create ./f --kind slots -n 1k
	bloomctl create ./g --like ./f
	bloomctl add ./g other
	for command in 'add ./f' 'remove ./f' 'uniq ./f' 'uniq -d ./f' 'merge ./f ./g' 'clear ./f' \
		'replace --force ./f -' 'create --replace ./f' 'create ./new' 'save ./f saved'; do
		# shellcheck disable=SC2086
		strace -o calls -e trace=read,$syncs bloomctl $command <<<key
		[[ $(tail -n 2 calls) == *sync\(*' = 0'*'exited with 0'* ]] || fail "$command ends with $(tail -n 2 calls)"
		rm -f new
		# shellcheck disable=SC2086
		refused 'Input/output error' strace -o calls -e inject=$syncs:error=EIO bloomctl $command <<<key
	done
}

# usage_of FIELD COMMAND...: from its struct rusage.
usage_of() {
	python3 -c 'import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
print(getattr(usage, sys.argv[1]))
sys.exit(status != 0)' "$@"
}

test_one_key_costs_only_its_pages() {
	bloomctl create ./f -n 10M
	bloomctl add ./f first
	ln f same
	(($(usage_of ru_oublock bloomctl add ./f key) * 512 < 100000))
	(($(usage_of ru_oublock bloomctl add ./f key) * 512 < 10000))
	[[ f -ef same ]]
	dd if=f iflag=nocache count=0 status=none
	(($(usage_of ru_majflt bloomctl test -q ./f key) < 100))
	(($(usage_of ru_majflt bloomctl add ./f another) < 100))
	# This limit counts private memory, but not a shared mapping.
	same key "$(prlimit --data=10000000 bloomctl test ./f key other)"
}

test_snapshots_are_read_without_write_access() {
	local golden

	mkdir shelf
	for golden in "$top"/selftests/golden/{,format-3/}*.bloom; do
		install -m 400 "$golden" shelf/f
		chmod 500 shelf
		as_owner bloomctl info shelf/f >/dev/null
		found_or_not as_owner bloomctl test -q shelf/f 192.0.2.1
		as_owner bloomctl save shelf/f copy
		refused 'Permission denied' as_owner bloomctl add shelf/f 192.0.2.1
		chmod 600 shelf/f
		refused 'directory' as_owner bloomctl add shelf/f 192.0.2.77
		chmod 700 shelf
		cmp shelf/f "$golden"
	done
	bloomctl add shelf/in-use key
	chmod -R a-w shelf
	same key "$(as_owner bloomctl test shelf/in-use key)"
	chmod 700 shelf
}

# The kernel made these files, so the keys that they should have do not come from this program.
test_the_first_write_converts_a_snapshot_whole() {
	local golden

	for golden in "$top"/selftests/golden/*.bloom; do
		[[ $golden != *window* ]] || continue
		install -m 640 "$golden" f
		bloomctl uniq ./f <"$top/selftests/golden/keys" | cmp - /dev/null
		cmp f "$golden"
		bloomctl add ./f new 2>/dev/null
		exits 1 cmp -s f "$golden"
		exits 1 bloomctl test -v ./f -i "$top/selftests/golden/keys" -i - <<<new
		same "640 f" "$(stat -c %a f) $(files)"
		bloomctl check f
	done
	for golden in "$top"/selftests/golden/format-[34]/*net.bloom; do
		cp "$golden" f
		bloomctl merge ./f "$golden"
		bloomctl save ./f - | cmp - "$golden"
	done
}

test_racing_writers_convert_a_snapshot_once() {
	local writer pids

	for _ in {1..20}; do
		seq 100 | bloomctl replace ./f -n 100k --force - >/dev/null
		bloomctl save ./f f
		pids=()
		for writer in {101..106}; do
			bloomctl add ./f "$writer" &
			pids+=($!)
		done
		for writer in "${pids[@]}"; do
			wait "$writer"
		done
		holds ./f 106
	done
}

test_a_save_onto_the_file_itself_loses_no_key() {
	local writer

	bloomctl create ./f -n 3M
	seq 3000000 | bloomctl add ./f &
	writer=$!
	for _ in {1..5}; do
		bloomctl save ./f f 2>said || grep -q 'has a writer' said
	done
	wait $writer
	holds ./f 3000000
}

# Only a snapshot will do for an older release, and a writer would not leave it one.
test_a_save_onto_a_file_that_has_a_writer_fails() {
	bloomctl create ./f
	ln f link
	start bloomctl add ./f
	feed ./f a
	refused 'has a writer' bloomctl save ./f f
	refused 'has a writer' bloomctl save ./f link
	bloomctl save ./f copy
	finish 0 ''
	bloomctl save ./f f
	cmp f copy
}

test_the_next_save_removes_what_a_killed_one_left() {
	bloomctl add ./f a
	bloomctl save ./f copy
	exits 137 strace -o /dev/null -e inject=/rename:signal=KILL bloomctl save ./f copy
	same 3 "$(find . -type f | wc -l)"
	bloomctl save ./f copy
	same 'copy f' "$(files)"
}

test_a_reader_takes_a_stream() {
	bloomctl add ./f a
	bloomctl save ./f snapshot
	same 'a a' "$(held /dev/stdin a b <f) $(held /dev/stdin a b < <(cat snapshot))"
}

test_a_running_reader_sees_adds_and_replacements() {
	answer() {
		echo "$1" >&"${READER[1]}"
		read -r line <&"${READER[0]}"
		same "$2" "$line"
	}
	local line

	bloomctl create ./empty -n 100
	bloomctl save ./empty f
	coproc READER { exec bloomctl test --answers ./f; }
	answer 1 0
	bloomctl add ./f 1
	answer 1 1
	seq 50000 | bloomctl add ./f
	answer 50000 1
	bloomctl replace --force ./f - <<<new
	answer 1 0
	answer new 1
	bloomctl clear ./f
	answer new 0
}

test_a_running_writer_follows_a_replacement() {
	local command

	for command in add uniq; do
		bloomctl create --replace ./f
		start bloomctl $command ./f
		feed ./f a
		bloomctl replace ./f - <<<b
		feed ./f c
		refused 'has a writer' bloomctl save ./f f
		feed ./f d
		finish 0 ''
		same 'b c d' "$(held ./f a b c d)"

		start bloomctl $command ./f
		feed ./f e
		bloomctl create --replace ./f --key u32
		echo f >&4
		finish 2 '*another key type*'
		same 0 "$(field ./f set_bits)"
	done
}

test_a_running_uniq_notices_that_others_filled_the_filter() {
	bloomctl create ./f --kind bits -n 1k
	start bloomctl uniq ./f
	feed ./f a
	seq 200000 | bloomctl add ./f 2>/dev/null
	echo new >&4
	finish 2 "*is full*from 'new' on*"
}

test_a_writer_does_not_undo_mv_or_rm() {
	local command

	for command in add uniq; do
		bloomctl create --replace ./seen
		bloomctl add ./new precious
		cp new expected
		start bloomctl $command ./seen
		feed ./seen a
		mv new seen
		# It stops at its next line, and does not wait for the end of its input.
		echo b >&4
		eventually test -s said
		finish 2 "*'./seen' was removed, or another file took its name*"
		cmp seen expected
		exits 1 grep b printed

		start bloomctl $command ./seen
		feed ./seen c
		rm seen
		finish 2 "*'./seen' was removed*"
		[[ ! -e seen ]]
	done
}

test_a_busy_writer_does_not_undo_mv() {
	bloomctl create ./seen -n 1k
	bloomctl add ./new precious
	cp new expected
	seq 30000000 | bloomctl add ./seen 2>said &
	eventually bloomctl test -q ./seen 5000
	mv new seen
	exits 2 wait $!
	cmp seen expected
}

test_replace_does_not_overwrite_what_took_the_name() {
	bloomctl add ./f a
	start bloomctl replace ./f -
	# This is more than a pipe holds, so replace has opened the filter by the end of it.
	seq 100000 >&4
	echo precious >text
	mv text f
	finish 2 '*another file took its name*'
	same precious "$(<f)"
}

test_a_link_is_followed_once() {
	echo precious >text
	bloomctl create ./empty -n 100
	bloomctl save ./empty f
	ln -s f link
	start bloomctl uniq ./link
	feed ./f first
	ln -sf text link
	seq 20000 >&4
	finish 0 ''
	same precious "$(<text)"
	holds ./f 20000
}

# acl FILE [HEX]: print it, or set it.
acl() {
	python3 -c 'import os, sys
name = "system.posix_acl_access"
if sys.argv[2:]:
    os.setxattr(sys.argv[1], name, bytes.fromhex(sys.argv[2]))
print(os.getxattr(sys.argv[1], name).hex())' "$@"
}

test_every_write_keeps_the_acl() {
	# user::rw-, user:12:rw-, group::---, mask::rw-, other::---
	local command wanted=0200000001000600ffffffff020006000c00000004000000ffffffff10000600ffffffff20000000ffffffff

	bloomctl create ./g -n 1k
	bloomctl save ./g f
	acl f $wanted || skip 'this file system has no ACLs'
	seq 5000 >lines
	for command in 'add ./f a' 'merge ./f ./g' 'uniq ./f -i lines' 'clear ./f' 'replace ./f lines' 'create --replace ./f'; do
		# shellcheck disable=SC2086
		bloomctl $command >/dev/null
		same "$wanted 660" "$(acl f) $(stat -c %a f)"
	done
}

# stops_at_a_limit PATTERN LIMIT: uniq has recorded what it printed, short of one batch, and nothing else.
stops_at_a_limit() {
	local recorded

	bloomctl create ./f -n 1k
	refused "$1" prlimit "$2" bloomctl uniq ./f < <(seq 20000000) > >(cat >printed)
	wait $!
	recorded=$(bloomctl test -c ./f <printed)
	((recorded > 10000 && $(wc -l <printed) - recorded <= 8192))
	holds ./f "$recorded"
	exits 1 bloomctl test ./f $((recorded + 1))
	refused "$1" prlimit "$2" bloomctl add ./f < <(seq 20000000)
	seq $((recorded + 10000)) | bloomctl uniq ./f | cmp - <(seq $((recorded + 1)) $((recorded + 10000)))
}

test_short_of_memory_uniq_forgets_nothing() {
	stops_at_a_limit memory --as=40000000
}

test_a_size_limit_stops_growth() {
	stops_at_a_limit "'./f': File too large*none after" --fsize=2000000
}

test_a_file_that_is_cut_short_gives_an_error() {
	local command size

	for size in 0 20000; do
		for command in add uniq 'test --answers'; do
			rm -f f
			bloomctl create ./f -n 1M
			# shellcheck disable=SC2086
			start bloomctl $command ./f
			echo a >&4
			if [[ $command == add ]]; then
				eventually bloomctl test -q ./f a
			else
				eventually test -s printed
			fi
			truncate -s $size f
			# It may have met the cut already, and gone.
			seq 1000 >&4 || true
			finish 2 "*'./f'*cut short*"
		done
	done
	refused truncated bloomctl test ./f a
	refused truncated bloomctl add ./f a
	says truncated 1 bloomctl check f
}

# Kill each command at each of its calls that changes a file, until it has no more of them.
test_a_kill_loses_no_key_and_leaves_no_other_file() {
	local command call nth

	seq 5000 >lines
	seq 100 | bloomctl replace ./start - >/dev/null
	bloomctl save ./start start
	mkdir disk
	for command in 'add disk/f -i lines' 'replace disk/f lines' 'save disk/f disk/f'; do
		for call in write pwrite64 fallocate ftruncate fsync fdatasync msync linkat flock; do
			for ((nth = 1; ; nth++)); do
				cp start disk/f
				# shellcheck disable=SC2086
				(strace -o /dev/null -e inject=$call:signal=KILL:when=$nth bloomctl $command; exit) &>/dev/null && break
				same 137 $?
				same f "$(ls -A disk)"
				holds disk/f 100
				bloomctl add disk/f -i lines
				holds disk/f 5000
			done
		done
	done
}

# A new file needs a name of its own for an instant, since only a rename can replace another.
test_the_next_writer_removes_what_a_kill_at_the_rename_left() {
	local command renames=rename,renameat,renameat2

	bloomctl add ./f a
	bloomctl save ./f f
	for command in 'add ./f b' 'clear ./f' 'replace ./f -'; do
		# shellcheck disable=SC2086
		exits 137 strace -o /dev/null -e inject=$renames:signal=KILL bloomctl $command <<<b
		bloomctl add ./f c
		same 'a c f' "$(held ./f a b c) $(files)"
	done
}

run_tests "$@"
