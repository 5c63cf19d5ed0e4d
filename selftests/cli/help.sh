#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For every tool that has a manual page, --help, the page and completion agree.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/package/completion.bash
. "$top/tools/package/completion.bash"

without_guest

tools() {
	basename -s .8 "$top"/tools/package/*.8
}

# The options that this leaves out are those of other programs.
page_of() {
	sed '/^\.SH FIREWALL RULES/,/^\.SH EXIT/d; /m bloom\|nsenter/d; s/\\-/-/g; s/\\f[BIRP]//g' "$top/tools/package/$1.8"
}

# offers TOOL WORD...: what completion makes of the last word.
offers() {
	local function

	function=$(complete -p "$1" | awk '{ print $(NF - 1) }')
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
	"$function" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	printf '%s\n' "${COMPREPLY[@]}"
}

# for_commands TOOL FUNCTION: call it with the tool and each of its commands.
for_commands() {
	local command

	for command in $(offers "$1" ''); do
		"$2" "$1" "$command"
	done
}

help_of() {
	"$@" --help
}

offered_options() {
	offers "$@" --
}

options_in() {
	grep -oE -e '--[a-z][a-z-]*' | grep -vxe --help | sort -u
}

# within WHAT LIST OTHER-LIST: every line of the first list is in the second.
within() {
	local missing

	[[ $2 ]] || fail "$1: there is nothing to compare"
	missing=$(comm -23 <(sort -u <<<"$2") <(sort -u <<<"$3") | xargs)
	[[ ! $missing ]] || fail "$1: $missing"
}

test_commands_agree() {
	local tool in_synopsis

	for tool in $(tools); do
		in_synopsis=$(page_of "$tool" | sed -nE "/^\.SH SYNOPSIS/,/^\.SH DESC/s/^$tool ([a-z-]+).*/\1/p")
		within "$tool's page lacks the commands" "$(offers "$tool" '')" "$in_synopsis"
		within "$tool's help lacks the commands" "$in_synopsis" "$(offers "$tool" '')"
	done
}

# The other tools may refer to the options of "bloomctl create", and need not repeat them.
test_options_agree() {
	local tool in_help in_page offered of_create

	of_create=$(bloomctl create --help | options_in)
	for tool in $(tools); do
		in_help=$(for_commands "$tool" help_of | options_in)
		in_page=$(page_of "$tool" | options_in)
		offered=$(for_commands "$tool" offered_options | options_in)
		[[ $tool != bloomctl ]] || within "bloomctl's page lacks" "$of_create" "$in_page"
		within "$tool's page lacks" "$in_help" "$in_page"$'\n'"$of_create"
		within "$tool's help lacks" "$in_page" "$in_help"$'\n'"$of_create"
		within "$tool's completion lacks" "$in_help" "$offered"$'\n'"$of_create"
		within "$tool's completion invents" "$offered" "$in_help"$'\n'"$of_create"
	done
}

test_the_manual_names_only_options_that_exist() {
	within 'bloomctl has no' "$(sed 's/curl --fail//; s/podman run --preserve-fds//' "$top/docs/bloomctl.md" | options_in)" \
		"$(for_commands bloomctl help_of | options_in)"
}

test_offered_values_are_taken_and_documented() {
	local option value

	for option in --key --kind --layout --hash; do
		for value in $(offers bloomctl plan $option ''); do
			bloomctl plan -n 1k $option "$value" >/dev/null
			within "the help lacks" "$value" "$(bloomctl plan --help | tr -cs a-z0-9 '\n')"
			within "the page lacks" "$value" "$(page_of bloomctl | tr -cs a-z0-9 '\n')"
		done
	done
}

run_tests "$@"
