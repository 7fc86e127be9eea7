# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Find sxrc's own parts, in a checkout or an installation, and build the module
# for the guest's kernel. Installed files are found relative to this one, so the
# tree works wherever it is unpacked.

# Set SOURCE, and the search paths PRODUCT_PATH and PRODUCT_LIBS.
product_locate() {
	local bindir libdir

	if [[ -e $HERE/layout ]]; then
		{ read -r SOURCE && read -r bindir && read -r libdir; } <"$HERE/layout"
		SOURCE=$(realpath -m "$HERE/$SOURCE")
		libdir=$(realpath -m "$HERE/$libdir")
		PRODUCT_PATH=$(realpath -m "$HERE/$bindir")
		PRODUCT_LIBS=$libdir:$libdir/libibverbs
		BUILD=
	else
		SOURCE=$(realpath "$HERE/../..")
		BUILD=$(cd "$SOURCE" && realpath -m "${SXRC_BUILD:-build}")
		PRODUCT_PATH=$BUILD/bin:$BUILD/tests
		PRODUCT_LIBS=$BUILD/lib
	fi
}

# Print the folder in which the module is built for the selected kernel.
product_module_folder() {
	local digest

	if [[ $BUILD ]]; then
		echo "$BUILD/$KERNEL_RELEASE"
		return
	fi
	digest=$({
		echo "$SOURCE $KERNEL_ROOT"
		find "$SOURCE" -type f -print0 | sort -z | xargs -0 cat
	} | sha256sum)
	echo "$CACHE/modules/$KERNEL_RELEASE-${digest:0:16}"
}

product_build_modules() {
	local output

	[[ -e $KERNEL_BUILD/Makefile ]] ||
		die "$KERNEL_BUILD is no kernel build tree; give --module"
	output=$(product_module_folder)
	[[ -e $output/kernel/sxrc.ko ]] ||
		say "building the module for Linux $KERNEL_RELEASE (once)"
	MAKEFLAGS='' "$HERE/build-modules" "$SOURCE" "$KERNEL_BUILD" "$output" -s >&2 ||
		die "the module does not build for Linux $KERNEL_RELEASE"
	mapfile -t OPT_MODULES < <(find "$output" -name '*.ko')
}

# Bring everything up to date, and leave the modules to offer in OPT_MODULES.
product_prepare() {
	product_locate
	if [[ $BUILD && -w $SOURCE ]]; then
		mkdir -p "$BUILD"
		MAKEFLAGS='' flock "$BUILD" make -s -C "$SOURCE" "-j$(nproc)" \
			BUILD="${SXRC_BUILD:-build}" user >&2 ||
			die "the provider and tools do not build"
	fi
	[[ ${#OPT_MODULES[@]} == 0 && -z $OPT_NO_MODULE ]] || return 0
	if [[ -e $SOURCE/kernel/Kbuild ]]; then
		product_build_modules
	elif [[ -z $OPT_BARE ]]; then
		die "the module's source is missing from $SOURCE"
	fi
}

# Print modprobe rules that load OPT_MODULES by name and by alias.
product_modprobe_rules() {
	local file name needs

	for file in "${OPT_MODULES[@]}"; do
		name=$(modinfo -F name "$file")
		needs=$(modinfo -F depends "$file")
		cp "$file" "$RUN/$name.ko"
		echo "install $name ${needs:+/sbin/modprobe -a ${needs//,/ } &&}" \
			"/sbin/insmod /run/sxrc-run/$name.ko \$CMDLINE_OPTS"
		modinfo -F alias "$file" | sed "s/.*/alias & $name/"
	done
}
