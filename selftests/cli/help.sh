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
	"$1" --fill-manual <"$top/tools/package/$1.8" |
		sed '/^\.SH FIREWALL RULES/,/^\.SH EXIT/d; /^\.SH EXAMPLE/,/^\.SH EXIT/d; /m bloom\|nsenter/d; s/\\-/-/g; s/\\f[BIRP]//g'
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

test_options_agree() {
	local tool in_help in_page offered

	for tool in $(tools); do
		in_help=$(for_commands "$tool" help_of | options_in)
		in_page=$(page_of "$tool" | options_in)
		offered=$(for_commands "$tool" offered_options | options_in)
		within "$tool's page lacks" "$in_help" "$in_page"
		within "$tool's help lacks" "$in_page" "$in_help"
		within "$tool's completion lacks" "$in_help" "$offered"
		within "$tool's completion invents" "$offered" "$in_help"
	done
}

test_every_tool_has_a_version_and_a_whole_page() {
	local tool

	for tool in $(tools); do
		same "$tool $(sed -n 's/^PACKAGE_VERSION=//p' "$top/dkms.conf")" "$("$tool" --version)"
		refused "no command 'x'" "$tool" x
		page_of "$tool" >page
		exits 1 grep @ page
	done
}

test_an_option_of_another_command_is_refused() {
	refused "no option '--json'" bloom-xdp detach --json none0
	refused "no option '--to'" bloom-xdp status --to none0
	refused "no option '--mark'" bloom-firewall detach none --mark 1
	refused "no option '--output'" bloom-firewall restore --output out none
	refused "no option '--csv'" bloom-pcap dedup --csv none -w out
	refused "no option '--prometheus'" bloomctl info --prometheus ./none
}

test_arguments_are_counted() {
	refused 'too few arguments' bloom-xdp attach none
	refused 'too few arguments' bloomctl replace ./none
	refused 'too few arguments' bloomctl lend none --
	refused 'too many arguments' bloomctl uniq ./a ./b
	refused 'too many arguments' bloomctl swap a b c
	refused 'too many arguments' bloom-firewall status none
}

test_help_has_common_options_first_and_packet_options_where_they_apply() {
	[[ $(bloomctl create --help) == *'  -n, --capacity'*'  --hashes'*'  --vlan'* ]]
	[[ $(bloomctl uniq --help) == *'  -d, --repeated'*'  --field'*'  --seed'* ]]
	[[ $(bloomctl uniq --help) != *--across-nat* ]]
}

test_completion_follows_the_arguments() {
	same 'packet payload' "$(offers bloomctl plan --key = p | xargs)"
	same lo "$(offers bloom-xdp attach --to x pkts l | grep -x lo)"
	same lo "$(offers bloom-firewall attach bad --dev l | grep -x lo)"
	same '' "$(offers bloom-xdp status --output l)"
}

test_the_manual_names_only_options_that_exist() {
	within 'bloomctl has no' "$(sed 's/curl --fail//; s/podman run --preserve-fds//' "$top"/docs/{data,input,filters}.md | options_in)" \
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
