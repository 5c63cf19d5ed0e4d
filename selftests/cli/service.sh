#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The service's script and bash completion. "make test-install" has them installed.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

filters() {
	CONFIGURATION_DIRECTORY=etc STATE_DIRECTORY=lib "$top/tools/package/filters" "$1"
}

test_declared_filters_come_back() {
	mkdir etc lib
	printf '\xef\xbb\xbf# A list\r\n--key ip  # one a line\r\n-n 1k' >etc/list.conf
	echo '-n 1k' >etc/hurt.conf
	echo '-n 1k --window 1h' >etc/window.conf
	filters start
	bloomctl add list 192.0.2.1
	filters start
	filters save
	same 'hurt.bloom list.bloom' "$(cd lib; echo *)"

	printf '%s\n' list hurt window | xargs -n 1 bloomctl destroy
	echo rubbish >lib/hurt.bloom
	echo '-n none' >etc/bad.conf
	says 'cannot start the filter of etc/bad.conf' 1 filters start >log
	same 192.0.2.1 "$(bloomctl test list 192.0.2.1)"
	same '0 rubbish' "$(field hurt set_bits) $(cat lib/hurt.bloom.damaged-*)"
	[[ $(<log) == 'hurt starts empty'* ]]
	same 3600000000000 "$(field window window_ns)"
}

# offers_of FUNCTION WORD...: what completion makes of the last.
offers_of() {
	COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) COMPREPLY=()
	"$1" "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

offers() {
	offers_of _bloomctl bloomctl "$@"
}

test_completion() {
	# shellcheck source=tools/package/completion.bash
	. "$top/tools/package/completion.bash"
	bloomctl create first -n 1
	same 'create clear' "$(offers c)"
	same first "$(offers info '')"
	same --window "$(offers create x --w)"
	same 'packet payload' "$(offers create x --key p)"
	same 'bits growing slots' "$(offers create x --kind '')"
	same 'jhash nh siphash' "$(offers create x --hash '')"
	same '' "$(offers save first '')$(offers uniq -i '')$(offers replace first '')"
	same first "$(offers replace '')"
	same first "$(offers stats first '')"
	same 'dedup study' "$(offers_of _bloom_pcap bloom-pcap '')"
	same '--windows --window' "$(offers_of _bloom_pcap bloom-pcap study --wi)"
	same 'attach detach status' "$(offers_of _bloom_xdp bloom-xdp '')"
}

run_tests "$@"
