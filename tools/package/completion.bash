# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Each tool says from its own tables what the next word may be. With nothing to offer, bash offers files.

_bloom() {
	local offers word words

	offers=$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	case $offers in
	NAME | OTHER) offers=$(bloomctl list 2>/dev/null | awk 'NR > 1 { print $1 }') ;;
	DEV) offers=$(ls /sys/class/net) ;;
	COMMAND) offers=$(compgen -c -- "$2") ;;
	[[:upper:]]*) offers= ;;
	esac
	# compgen -W would expand a device's name, which may hold $( ).
	read -rd '' -a words <<<"$offers" || true
	COMPREPLY=()
	for word in "${words[@]}"; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$word")
	done
}

complete -o default -F _bloom bloomctl bloom-firewall bloom-pcap bloom-xdp
