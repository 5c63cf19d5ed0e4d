# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The cache of downloads and kernel builds, which all checkouts share.

shopt -s inherit_errexit
# shellcheck disable=SC2034
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${BLOOM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bloom}

die() {
	echo "${0##*/}: $*" >&2
	exit 125
}

# cached NAME COMMAND...: print the directory of entry NAME. If there is none
# yet, COMMAND fills it first, running inside it.
cached() {
	local dir=$cache/$1
	shift

	mkdir -p "$cache"
	(
		flock 9
		[[ ! -e $dir/.complete ]] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"$@" </dev/null >&2
		touch .complete
	) 9>"$dir.lock"
	echo "$dir"
}

# apt with package lists of its own: no root is needed, and the lists are new
# enough to name kernels that the mirrors still carry.
private_apt() {
	local program=$1
	shift

	"$program" -qq -o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache=$PWD/apt" \
		-o "APT::Sandbox::User=$(id -un)" "${apt_options[@]}" "$@"
}
apt_options=()

update_lists() {
	mkdir -p apt/partial
	private_apt apt-get update
}

# extract DEB...: into ./root. Installing a kernel would change /boot.
extract() {
	local deb

	for deb; do
		dpkg -x "$deb" root
		rm "$deb"
	done
}

# unpack PACKAGE...
unpack() {
	echo "Downloading $* into $PWD"
	private_apt apt-get download "$@"
	extract ./*.deb
}

# The mirror that this machine gets Debian from.
debian_mirror() {
	update_lists
	# shellcheck disable=SC2016
	private_apt apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
		sed -n 1p
	rm -rf apt
}

# use_release CODENAME: have private_apt take packages from that Debian release alone.
use_release() {
	local mirror

	mirror=$(debian_mirror)
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
	touch status
	apt_options+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Status=$PWD/status" -o "APT::Default-Release=$1")
}
