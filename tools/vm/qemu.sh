# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck disable=SC2154 # The settings are tools/gcheap-vm's.
# Sourced by tools/gcheap-vm: the guest's initramfs and virtual hardware.

# Quotes each argument for the guest's shell, which lacks some of bash's forms.
quote()
{
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# write_job COMMAND...: prints the file that tells tools/vm/init what to do.
write_job()
{
	local environment=("PATH=$PATH:/usr/sbin:/sbin" "HOME=$HOME") name

	for name in $(compgen -e); do
		case $name in
		GCHEAP_* | LD_LIBRARY_PATH) environment+=("$name=${!name}") ;;
		esac
	done
	environment+=("GCHEAP_MODULE=$module" GCHEAP_SCRATCH=/dev/vda "GCHEAP_KERNEL=$kernel")

	echo "directory=$(quote "$directory") timeout=$timeout leak_check=$leak_check"
	# The shell is there because env would take a command with "=" in its name for a variable.
	# shellcheck disable=SC2016
	echo "set -- $(quote /usr/bin/env -i -C "$directory" "${environment[@]}" \
		/bin/sh -c 'exec "$@"' gcheap-vm "$@")"
}

# make_initramfs COMMAND...
make_initramfs()
{
	local root=$run/root

	mkdir -p "$root"/{bin,dev,drivers,etc,host,proc,run,sys,tmp}
	ln -s /bin/busybox "$root/bin/"
	ln -s "$top/tools/vm/init" "$root/"
	ln -s "$top/tools/vm/fstab" "$root/etc/"
	ln -s "$module" "$root/gcheap.ko"
	[[ $kernel == debug ]] || ln -s "$cache/distro/drivers"/* "$root/drivers/"
	write_job "$@" >"$root/job"
	(cd "$root" && find . | cpio --quiet -o -L -H newc -R 0:0) >"$run/initramfs"
}

# /dev/kvm can exist on a processor that cannot run a stock kernel under it.
has_kvm()
{
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# Sets the array qemu to the command that boots the guest from the directory $run.
describe_machine()
{
	local arguments=(
		console=ttyS0 loglevel=5 printk.devkmsg=on acpi=noirq reboot=t
		panic=-1 oops=panic panic_on_warn=1 no_timer_check tsc=reliable cryptomgr.notests
		${leak_check:+kmemleak=on} ${XARGS-}
	)
	local share=local,security_model=none,multidevs=remap port number=0

	qemu=(qemu-system-x86_64 -nodefaults -display none -nic none -no-reboot)
	if has_kvm; then
		qemu+=(-accel kvm -cpu host)
	else
		qemu+=(-accel "tcg,thread=multi" -cpu "${XCPU:-max}")
	fi
	qemu+=(
		-m "${memory}M" -smp "$cpus" -serial file:console
		-kernel "$cache/$kernel/vmlinux" -initrd initramfs -append "${arguments[*]}"
		-fsdev "$share,id=root,path=/,readonly=on"
		-device "virtio-9p-pci,fsdev=root,mount_tag=root"
		-fsdev "$share,id=directory,path=${directory//,/,,}"
		-device "virtio-9p-pci,fsdev=directory,mount_tag=directory"
		-drive "file=scratch,format=raw,if=virtio,cache=unsafe"
		# Without ioeventfd a write has reached its file when it returns, so none is lost.
		-device "virtio-serial-pci,max_ports=4,ioeventfd=off"
	)
	for port in stdout stderr verdict; do
		qemu+=(-chardev "file,id=$port,path=$port,append=on"
			-device "virtserialport,chardev=$port,nr=$((++number))")
	done
}
