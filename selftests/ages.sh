# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of saved windows. They move the time in a snapshot, so that none has to wait.

# pass_minutes FILE MINUTES: make it a snapshot that was saved that much earlier.
pass_minutes() {
	local saved shift

	bloomctl save "$(realpath "$1")" "$1"
	saved=$(($(od -An --endian=little -t d8 -j 96 -N 8 "$1") - $2 * 60 * 10 ** 9))
	for shift in {0..56..8}; do
		printf '%b' "\\0$(printf %o $((saved >> shift & 255)))"
	done >wall-time
	{ head -c 96 "$1"; cat wall-time; tail -c +105 "$1" | head -c -4; } >aged
	# gzip ends with the CRC-32 and the length.
	{ head -c 92 aged; tail -c +97 aged; } | gzip | tail -c 8 | head -c 4 >trailer
	cat aged trailer >"$1"
}

pass_hours() {
	pass_minutes "$1" $(($2 * 60))
}

# expect_ages_to_survive RELOAD: "RELOAD FILE" loads the file and saves it again.
# The steps fall between ticks, so any rounding would add up.
expect_ages_to_survive() {
	local kind window

	# In both, the first key lasts at least 8 hours and at most 9.
	for kind in slots:8h bits:270m; do
		window=${kind#*:} kind=${kind%:*}
		bloomctl create "./$kind" --kind "$kind" -n 1k --window "$window"
		bloomctl add "./$kind" old
		for _ in 1 2 3 4 5; do
			pass_minutes "$kind" 95
			"$1" "./$kind"
		done
		bloomctl add "./$kind" young
		same 'old young' "$(held "./$kind" old young)"
		# A clock that went back counts as no time, and takes no age away.
		pass_hours "$kind" -1000
		"$1" "./$kind"
		same 'old young' "$(held "./$kind" old young)"
		pass_minutes "$kind" 66
		"$1" "./$kind"
		same young "$(held "./$kind" old young)"
		pass_hours "$kind" 8
		"$1" "./$kind"
		same 0 "$(field "./$kind" set_bits)"
	done
}
