# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced after common.sh: fetches Debian's source packages, and configures a kernel's source.

# A calling make's variables, O= above all, mean something else to the kernel's Makefile.
unset MAKEFLAGS MFLAGS MAKELEVEL O KDIR CC CFLAGS CPPFLAGS LDFLAGS

# Where this machine's apt finds Debian.
mirror()
{
	# shellcheck disable=SC2016 # apt expands the field.
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | awk 'NR == 1' | grep . ||
		die "apt knows no Debian archive: this needs Debian, after 'apt-get update'"
}

# private_apt TOOL ARG...: runs an apt tool on the lists in ./apt, leaving the machine's alone.
private_apt()
{
	"$1" -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "${@:2}"
}

# list_archive deb|deb-src DIR SUITE...: makes DIR afresh, enters it, and fetches the suites' lists.
list_archive()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg uri suite

	uri=$(mirror)
	rm -rf "$2"
	mkdir -p "$2/apt/lists/partial"
	cd "$2" || return
	for suite in "${@:3}"; do
		echo "$1 [signed-by=$keyring] $uri $suite main"
	done >apt/sources.list
	quietly private_apt apt-get update --error-on=any
}

# list_sources DIR SUITE...
list_sources()
{
	list_archive deb-src "$@"
}

# source_versions PACKAGE: oldest first.
source_versions()
{
	private_apt apt-cache showsrc --only-source "$1" | awk '$1 == "Version:" { print $2 }' |
		sort -V
}

# unpack_source PACKAGE VERSION DIR [TAR_OPTION...]: leaves out Debian's patches, which make the
# kernel export symbols that upstream does not.
unpack_source()
{
	quietly private_apt apt-get source --download-only --only-source "$1=$2"
	rm -rf "$3"
	mkdir -p "$3"
	tar -xf "$1"_*.orig.tar.?z -C "$3" --strip-components=1 "${@:4}"
	rm "$1"_*
}

# configure_kernel FILE: makes ./build for ./src, with the file's options on top of tinyconfig.
configure_kernel()
{
	# Otherwise only large drivers would bring these in.
	sed -i '/^config GCHEAP_GUEST$/,$d' src/Kconfig
	printf '%s\n' 'config GCHEAP_GUEST' '	def_bool y' \
		'	select '{VHOST_TASK,MMU_NOTIFIER,MAPPING_DIRTY_HELPERS} >>src/Kconfig
	quietly make -C src O="$PWD/build" tinyconfig
	quietly src/scripts/kconfig/merge_config.sh -m -O build build/.config "$1"
	quietly make -C build olddefconfig
}
