# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests in shell. A script defines test_* functions and calls run_tests. Each
# runs with "set -e" in an empty directory and, unless $isolation is emptied, in
# namespaces of its own, which take its filters and processes with them.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
isolation=(unshare --net --mount --pid --fork --kill-child --mount-proc)

# For a script that needs no module and no privilege. Its filters must be files.
without_guest() {
	isolation=()
	PATH=$top/build:$PATH
}

# In a $(...) the exit status may be lost, so this also leaves a mark for run_tests.
fail() {
	echo "$*" >&2
	[[ ! ${failure_mark-} ]] || : >"$failure_mark"
	exit 1
}

skip() {
	echo "$*"
	exit 4
}

# same EXPECTED ACTUAL
same() {
	[[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: expected '$1', got '${2:0:2000}'"
}

# exits STATUS COMMAND...
exits() {
	local status=0

	"${@:2}" || status=$?
	((status == $1)) || fail "line ${BASH_LINENO[0]}: '${*:2}' exited with $status, not $1"
}

# says PATTERN STATUS COMMAND...: and its standard error matches the glob *PATTERN*.
says() {
	local status=0 message line=${BASH_LINENO[0]}

	[[ ${FUNCNAME[1]-} != refused ]] || line=${BASH_LINENO[1]}
	{ message=$("${@:3}" 2>&1 >&3) || status=$?; } 3>&1
	[[ $status == "$2" && $message == *$1* ]] ||
		fail "line $line: '${*:3}' exited with $status and said: $message"
}

refused() {
	says "$1" 2 "${@:2}"
}

eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: never true: $*"
		sleep 0.1
	done
}

# unload_modules MODULE...: namespaces and BPF programs let go of them in the background.
unload_modules() {
	local module

	for module; do
		[[ ! -d /sys/module/$module ]] || eventually rmmod "$module" 2>/dev/null
	done
}

# found_or_not COMMAND...: for one that, like grep, exits with 1 if it finds nothing.
found_or_not() {
	"$@" || (($? == 1)) || fail "line ${BASH_LINENO[0]}: '$*' failed"
}

# held FILTER KEY...: those that it has, on one line.
held() {
	found_or_not bloomctl test "$@" | xargs
}

# field FILTER NAME...: from "bloomctl info". jq 1.6 would round 64-bit numbers, and takes
# twenty times as long to start as bloomctl, which shows under emulation.
field() {
	local json name values=()

	json=$(bloomctl info "$1" --json) || fail "no info on filter $1"
	for name in "${@:2}"; do
		[[ $json =~ \"$name\":[[:space:]]*(\"([^\"]*)\"|([^,\}[:space:]]+)) ]] || fail "no $name of filter $1"
		values+=("${BASH_REMATCH[2]}${BASH_REMATCH[3]}")
	done
	echo "${values[*]}"
}

# on_error STATUS LINE: the shell drops the status of a $(...) in an argument, so a command
# that fails there must fail the test itself. A writer whose reader had enough has not failed,
# and neither has a completion with nothing to offer.
on_error() {
	(($1 == 141 && BASH_SUBSHELL)) || [[ $- != *e* || $BASH_COMMAND == compgen\ * ]] ||
		fail "line $2: $BASH_COMMAND exited with $1"
}

run_tests() {
	local tests test output scratch

	if (($#)); then
		set -Eeuo pipefail
		shopt -s inherit_errexit
		trap 'on_error $? $LINENO' ERR
		cd "$(mktemp -d -p "${TEST_SCRATCH-}")"
		failure_mark=$PWD.failed
		"$1"
		[[ ! -e $failure_mark ]] || exit 1
		return
	fi

	# shellcheck source=/dev/null
	. "$top/build/linux/tools/testing/selftests/kselftest/ktap_helpers.sh"
	mapfile -t tests < <(compgen -A function test_)
	ktap_print_header
	ktap_set_plan ${#tests[@]}
	scratch=$(mktemp -d) || exit
	# Some tests act as another user.
	chmod 755 "$scratch"
	for test in "${tests[@]}"; do
		if output=$(TEST_SCRATCH=$scratch "${isolation[@]}" "$0" "$test" 2>&1 </dev/null); then
			ktap_test_pass "${test#test_}"
		elif [[ $? == 4 ]]; then
			ktap_test_skip "${test#test_}: ${output##*$'\n'}"
		else
			echo "# ${output//$'\n'/$'\n# '}"
			ktap_test_fail "${test#test_}"
		fi
	done
	rm -rf --one-file-system "$scratch"
	ktap_finished
}
