#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install, make uninstall and make deb.
# Needs: usual host plain
# shellcheck disable=SC2317 # The tests are called through check.
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

stage="$scratch/a stage"
prefix=$scratch/prefix
root=$stage$prefix

installs_under_destdir_and_prefix()
{
	local file

	mkdir -p "$root/lib"
	echo other >"$root/lib/libother.so"
	(umask 077 && make_here install DESTDIR="$stage" PREFIX="$prefix")
	[[ ! -e $prefix && ! $(find "$stage" ! -type d ! -path "$root/*") ]]
	for file in bin/gcheapctl include/gcheap{,_collectors}.h lib/libgcheap.{a,so,so.0} \
		lib/gcheap/libgc.so.1 lib/udev/rules.d/60-gcheap.rules \
		share/man/man1/gcheapctl.1 share/man/man7/gcheap.7; do
		[[ -s $root/$file ]]
	done
	[[ ! $(find "$root" -name '*userfault*') ]]
	[[ $(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --variable=libdir gcheap) == "$prefix/lib" ]]
	[[ ! $(find "$root" -type f ! -name libother.so ! -perm -o=r) ]]
	[[ $(readelf -d "$root"/bin/* "$root"/lib/{,gcheap/}lib*.so.*) != *"$build"* ]]
}

# exports LIBRARY PATTERN
exports()
{
	local symbols

	[[ $(objdump -p "$root/lib/$1") =~ SONAME\ +([^[:space:]]+) && ${BASH_REMATCH[1]} == "${1##*/}" ]]
	symbols=$(nm -Dj --defined-only "$root/lib/$1")
	[[ $symbols && $(grep -cvE "$2" <<<"$symbols") == 0 ]]
}

headers_stand_alone()
{
	local header

	for header in "$root"/include/*.h; do
		[[ $header == */gcheap_inline.h ]] ||
			cc -std=c11 -Wall -Wextra -Werror -fsyntax-only -I"$root/include" -x c "$header"
	done
}

manual_pages_format_cleanly()
{
	local page

	cd "$root/share/man"
	for page in man?/*; do
		[[ ! $(groff -t -man -ww -z -Tutf8 "$page" 2>&1) ]]
	done
}

module_source_builds()
{
	local source=("$root"/src/gcheap-*)

	grep -qx "PACKAGE_VERSION=\"${source[0]##*-}\"" "${source[0]}/dkms.conf"
	diff -r "$top/uapi" "${source[0]}/uapi"
	cp -r "${source[0]}" module
	"$top/tools/vm/kernel" distro
	env -u O MAKEFLAGS= make -s -j"$(nproc)" -C "${XDG_CACHE_HOME:-$HOME/.cache}/gcheap/distro/build" \
		M="$scratch/module" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	[[ -s module/gcheap.ko ]]
}

uninstall_removes_only_its_own()
{
	make_here uninstall DESTDIR="$stage" PREFIX="$prefix"
	[[ $(find "$stage" ! -type d -o -name '*gcheap*') == "$root/lib/libother.so" ]]
	make_here uninstall DESTDIR="$stage" PREFIX="$prefix"
}

# udev's rules.d has the name of a dependency file.
make_works_after_installing_into_the_build_directory()
{
	make_here install-udev O="$scratch/build" PREFIX="$scratch/build/x"
	make_here install-udev O="$scratch/build" DESTDIR="$scratch/build/obj"
	make_here clean O="$scratch/build"
	[[ ! -e $scratch/build ]]
}

a_changed_header_is_noticed()
{
	[[ $(make_here -n -W userlib/quantity.h "$build/lib/libgcheap.a") == *userlib/quantity.c* ]]
	[[ $(make_here -n -W userlib/quantity.h "$build/lib/libgcheap.a") != *userlib/util.c* ]]
}

# holds PACKAGE PATTERN
holds()
{
	[[ $(dpkg-deb -c "$build/deb/$1"_*.deb) == *./usr/$2* ]]
}

packages_are_built()
{
	make_here deb
	holds gcheap-dkms 'src/gcheap-*/dkms.conf'
	holds gcheap-dkms lib/udev/rules.d/60-gcheap.rules
	holds libgcheap0 lib/libgcheap.so.0
	holds libgcheap0 lib/gcheap/libgc.so.1
	holds gcheap-dkms 'src/gcheap-*/uapi/gcheap_collectors.h'
	holds libgcheap-dev include/gcheap_collectors.h
	holds libgcheap-dev lib/pkgconfig/gcheap.pc
	holds gcheap-tools bin/gcheapctl
	[[ $(dpkg-deb -f "$build"/deb/gcheap-tools_*.deb Depends) == *liburing2* ]]
	[[ $(dpkg-deb -I "$build"/deb/gcheap-dkms_*.deb postinst) == *dkms/common.postinst* ]]
	[[ $(dpkg-deb -I "$build"/deb/libgcheap0_*.deb shlibs) != *'libgc 1'* ]]
}

check "install honours DESTDIR and PREFIX" installs_under_destdir_and_prefix
check "libgcheap exports only its interface" exports libgcheap.so.0 '^gch_'
check "libgcheap-uring exports only its interface" exports libgcheap-uring.so.0 '^gch_'
check "libgc exports only libgc's interface" exports gcheap/libgc.so.1 '^GC_'
check "the installed headers stand alone" headers_stand_alone
check "the manual pages format cleanly" manual_pages_format_cleanly
check "the installed module source builds" module_source_builds
check "uninstall removes only its own files" uninstall_removes_only_its_own
check "make works after installing into the build directory" \
	make_works_after_installing_into_the_build_directory
check "a changed header is noticed" a_changed_header_is_noticed
check "the Debian packages are built" packages_are_built
finish
