# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Synthetic captures, for the tests of both of bloom-pcap's commands.

US=1000 MS=1000000

# capture FILE [LINKTYPE [ns]]: see capture.c.
capture() {
	"$top/build/capture" "${@:2}" >"$1"
}

# 30,000 packets, 10 us apart. Three in four come again: after 20 us, 400 us or 3 ms.
traffic() {
	awk -v us=$US 'BEGIN {
		split("20 400 3000", delays)
		for (i = 1; i <= 30000; i++) {
			print 10 * i * us, i, 8 + i % 100
			if (i % 4)
				print (10 * i + delays[i % 4] + i % 4) * us, i, 8 + i % 100
		}
	}' | sort -n
}
