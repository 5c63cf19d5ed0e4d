# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

_bloom_filters() {
	bloomctl list 2>/dev/null | awk 'NR > 1 { print $1 }'
}

_bloom_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "${COMP_WORDS[COMP_CWORD]}")
}

_bloom_options() {
	"$@" --help 2>/dev/null | awk '/^ +-/ { print $1 ~ /^--/ ? $1 : $2 }'
}

# Commands and options come from the help, and more options from $4. Fails if the word
# is none of them, nor a value.
_bloom_offer_from_help() {
	local word=$2 previous=$3

	if ((COMP_CWORD == 1)); then
		_bloom_offer "$("$1" --help | awk '/^  / { print $1 }')"
	elif [[ $word == -* ]]; then
		_bloom_offer "$(_bloom_options "$1" "${COMP_WORDS[1]}")" "${4-}"
	else
		case $previous in
		--key) _bloom_offer text hex u32 u64 ip net flow biflow packet payload ;;
		--kind) _bloom_offer bits growing slots ;;
		--layout) _bloom_offer blocked classic ;;
		--hash) _bloom_offer jhash nh siphash ;;
		*) return 1 ;;
		esac
	fi
}

# With nothing to offer, bash offers files.
_bloomctl() {
	local command=${COMP_WORDS[1]} previous=$3

	_bloom_offer_from_help "$@" && return
	case $command:$previous in
	check:* | *:--file | *:--except | *:--interval | *:-i | *:--input) ;;
	lend:--) _bloom_offer "$(compgen -c -- "$2")" ;;
	*:--add | *:--answers | *:--like | *:--replace | *:--force | merge:* | stats:* | swap:* | *:"$command" | \
		test:-[vcqz] | uniq:-[dz])
		_bloom_offer "$(_bloom_filters)"
		;;
	esac
}

_bloom_pcap() {
	_bloom_offer_from_help "$@" "$(_bloom_options bloomctl create | grep -vxe --like)" || true
}

_bloom_xdp() {
	case $COMP_CWORD:${COMP_WORDS[1]}:$2 in
	1:*) _bloom_offer attach detach status ;;
	*:attach:-*) _bloom_offer --count-only --generic --test --src --dst ;;
	2:attach:*) _bloom_offer "$(_bloom_filters)" ;;
	*) _bloom_offer "$(ls /sys/class/net)" ;;
	esac
}

complete -o default -F _bloomctl bloomctl
complete -o default -F _bloom_pcap bloom-pcap
complete -F _bloom_xdp bloom-xdp
