# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of filters in files, in cli/, share with those of named filters, in named/.

# filled NAME FIRST LAST [OPTION...]
filled() {
	bloomctl create "$1" --kind bits -n 5k -p 1e-9 --seed 1 "${@:4}"
	seq "$2" "$3" | bloomctl add "$1"
}

count() {
	seq 3000 | found_or_not bloomctl test -c "$1"
}

# altered OFFSET BYTES: the file "good" with these bytes, on standard output.
altered() {
	cp good altered
	printf %b "$2" | dd of=altered bs=1 seek="$1" conv=notrunc status=none
	cat altered
}

# forged OFFSET BYTES: and with a header checksum to match, which gzip also makes.
forged() {
	altered "$@" | head -c 92 >header
	cat header
	gzip <header | tail -c 8 | head -c 4
	tail -c +97 good
}
