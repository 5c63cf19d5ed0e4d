# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Commands and options come from each tool's --help, so that they cannot go stale.

_bloom_filters() {
	bloomctl list 2>/dev/null | awk 'NR > 1 { print $1 }'
}

_bloom_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "${COMP_WORDS[COMP_CWORD]}")
}

# A command starts an indented line, or follows the tool's name in a line of usage.
_bloom_commands() {
	"$1" --help 2>/dev/null | sed -nE 's/^(  |(Usage:| +) bloom[a-z-]* )([a-z][a-z-]*).*/\3/p' | uniq
}

# Options stand in a line of usage, or start an indented line with commas between them.
_bloom_options() {
	"$@" --help 2>/dev/null | grep -oE '^(Usage:| +) bloom.*|^ {2,6}(-[a-z-]+, )*--[a-z-]+' |
		grep -oE -e '--[a-z][a-z-]*' | sort -u
}

# Offer a command, an option or an option's value; $4 has more options. Fails for any other word.
_bloom_offer_from_help() {
	local word=$2 previous=$3

	if ((COMP_CWORD == 1)); then
		_bloom_offer "$(_bloom_commands "$1")"
	elif [[ $word == -* ]]; then
		_bloom_offer "$(_bloom_options "$1" "${COMP_WORDS[1]}")" "${4-}"
	else
		case $previous in
		--key) _bloom_offer text hex u32 u64 ip net flow biflow packet payload ;;
		--kind) _bloom_offer bits growing slots ;;
		--layout) _bloom_offer blocked classic ;;
		--hash) _bloom_offer jhash nh siphash ;;
		--ignore)
			_bloom_offer ip.{src,dst,addr,id} ipv6.{src,dst,addr,flow} {sctp,dccp}.port icmp.ident \
				tcp.{srcport,dstport,port,seq,ack,options} udp.{srcport,dstport,port}
			;;
		*) return 1 ;;
		esac
	fi
}

# With nothing to offer, bash offers files.
_bloomctl() {
	local command=${COMP_WORDS[1]} previous=$3

	_bloom_offer_from_help "$@" && return
	case $command:$previous in
	check:* | reload-modules:* | *:--file | *:--except | *:--interval | *:-i | *:--input | *:--output) ;;
	lend:--) _bloom_offer "$(compgen -c -- "$2")" ;;
	*:--add | *:--answers | *:--like | *:--replace | *:--force | *:--why | merge:* | stats:* | swap:* | \
		*:"$command" | test:-[vcqz] | uniq:-[dz])
		_bloom_offer "$(_bloom_filters)"
		;;
	esac
}

_bloom_pcap() {
	_bloom_offer_from_help "$@" "$(_bloom_options bloomctl create | grep -vxe --like -e --replace -e --force -e --help)" || true
}

_bloom_xdp() {
	_bloom_offer_from_help "$@" && return
	if [[ $3 == attach ]]; then
		_bloom_offer "$(_bloom_filters)"
	else
		_bloom_offer "$(ls /sys/class/net)"
	fi
}

_bloom_firewall() {
	_bloom_offer_from_help "$@" && return
	case ${COMP_WORDS[1]}:$3 in
	*:--dev) _bloom_offer "$(ls /sys/class/net)" ;;
	attach:attach | detach:detach) _bloom_offer "$(_bloom_filters)" ;;
	esac
}

complete -o default -F _bloom_firewall bloom-firewall
complete -o default -F _bloomctl bloomctl
complete -o default -F _bloom_pcap bloom-pcap
complete -F _bloom_xdp bloom-xdp
