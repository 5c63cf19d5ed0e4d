#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# selftests/examples notices an example that has gone stale.
# shellcheck disable=SC2016
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

without_guest

# verdict COMMENT LINE...: on a page with one block.
verdict() {
	printf '%s\n' "$1" '```console' "${@:2}" '```' >page.md
	found_or_not "$top/selftests/examples" page.md | sed -nE 's/^(ok|not ok) 1 page.md:[0-9]+/\1/p'
}

test_true_examples_pass() {
	same ok "$(verdict '' '$ x=3' '$ seq $x |' '  tac' 3 2 1 '$ cat <<E' '> a  (b)*' '> E' 'a (b)*')"
	same ok "$(verdict '' '$ seq 10 15' 10 ... 1... 15 ...)"
	same ok "$(verdict '' '$ echo no >&2; false  # exits with 1' no)"
	same ok "$(verdict $'<!-- setup:\necho a >file\n-->' '$ cat file' a)"
	same ok "$(verdict '<!-- numbers vary -->' '$ echo took 0.25 s' 'took 12 s')"
}

test_stale_examples_fail() {
	same 'not ok' "$(verdict '' '$ echo a' b)"
	same 'not ok' "$(verdict '' '$ echo a')"
	same 'not ok' "$(verdict '' '$ true' a)"
	same 'not ok' "$(verdict '' '$ echo abc' a.c)"
	same 'not ok' "$(verdict '' '$ seq 3' 1...3)"
	same 'not ok' "$(verdict '' '$ echo 1' 2)"
	same 'not ok' "$(verdict '<!-- numbers vary -->' '$ echo 1 ms' '1 s')"
	same 'not ok' "$(verdict '' '$ false' ...)"
	same 'not ok' "$(verdict '' '$ true  # exits with 2')"
	same 'not ok' "$(verdict '' '$ exit')"
	same 'not ok' "$(verdict '' 'no command')"
	same 'not ok' "$(verdict '<!-- setup: false -->' '$ true')"
	exits 1 "$top/selftests/examples" page.md
	exits 1 "$top/selftests/examples" missing.md
}

test_blocks_that_do_not_run_here_are_no_pass() {
	same 'ok # SKIP it needs a tap' "$(verdict '<!-- not run: it needs a tap -->' '$ false')"
	same '' "$(verdict '' '$ sudo true')$(verdict '<!-- root -->' '$ true')"
}

run_tests "$@"
