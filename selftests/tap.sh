# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Running test programs so that none can fail unseen.

# program NAME COMMAND...: pass on its TAP, and fail it unless it kept to its plan.
program() {
	local output status=0 began=$SECONDS planned results

	output=$("${@:2}" 2>&1 </dev/null) || status=$?
	echo "$output"
	planned=$(sed -n 's/^1\.\.\([0-9]*\).*/\1/p' <<<"$output")
	results=$(grep -cE '^(not )?ok ' <<<"$output" || true)
	if [[ $planned != "$results" ]] || { ((status)) && [[ $output != *$'\nnot ok '* ]]; }; then
		echo "not ok - exit status $status, after $results of ${planned:-no} planned tests"
	fi
	echo "== $1, $((SECONDS - began)) s"
}

# check NAME COMMAND...: one test, which passes if COMMAND does.
check() {
	local output began=$SECONDS result=ok

	output=$("${@:2}" 2>&1 </dev/null) || result='not ok'
	[[ ! $output ]] || echo "# ${output//$'\n'/$'\n# '}"
	echo "$result - $1"
	echo "== $1, $((SECONDS - began)) s"
}
