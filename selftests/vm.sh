#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# tools/vm/run behaves like a local command.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

isolation=()

test_everything_passes_through() {
	trap 'rm -rf "$PWD"' EXIT
	head -c 300000 /dev/urandom >input
	cat >script <<-'EOF'
		cat
		printf '%s|' "$PWD" "$GREETING" "$@" >/dev/stderr
		touch written "$0"
		! touch /etc/written 2>/dev/null && exit 7
	EOF
	# shellcheck disable=SC2016
	GREETING=hello says "$PWD|hello|a  b||\$HOME'|" 7 \
		"$top/tools/vm/run" sh script 'a  b' '' '$HOME'\' <input >output
	cmp input output
	[[ ! -e written ]]
}

run_tests "$@"
