# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck disable=SC2154 # The settings are tools/gcheap-vm's.
# Sourced by tools/gcheap-vm: the guest's virtual hardware, its saved state and its job.

# What the host allows for booting and shutting down, on top of the command's time limit.
boot_allowance=120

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
	echo "now=$EPOCHSECONDS"
	# The shell is there because env would take a command with "=" in its name for a variable.
	# shellcheck disable=SC2016
	echo "set -- $(quote /usr/bin/env -i -C "$directory" "${environment[@]}" \
		/bin/sh -c 'exec "$@"' gcheap-vm "$@")"
}

make_initramfs()
{
	local root=$run/root

	mkdir -p "$root"/{bin,dev,drivers,etc,host,job,proc,run,sys,tmp}
	ln -s /bin/busybox "$root/bin/"
	ln -s "$top/tools/vm/init" "$root/"
	ln -s "$top/tools/vm/fstab" "$root/etc/"
	[[ $kernel == debug ]] || ln -s "$cache/$kernel/drivers"/* "$root/drivers/"
	(cd "$root" && find . | cpio --quiet -o -L -H newc -R 0:0)
}

# /dev/kvm can exist on a processor that cannot run a stock kernel under it.
has_kvm()
{
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# describe_machine SERIAL: sets the array qemu to the command that starts the guest in $run.
describe_machine()
{
	local arguments=(
		console=ttyS0 loglevel=5 printk.devkmsg=on acpi=noirq reboot=t
		panic=-1 oops=panic panic_on_warn=1 no_timer_check tsc=reliable cryptomgr.notests
		${leak_check:+kmemleak=on}
	)
	local share=local,security_model=none,multidevs=remap port number=0

	qemu=(setpriv --pdeathsig TERM timeout --foreground -k 5 $((timeout + boot_allowance))
		env -C "$run" qemu-system-x86_64 -nodefaults -display none -nic none -no-reboot)
	if has_kvm; then
		qemu+=(-accel kvm -cpu host)
	else
		# Emulation runs "rep movsb" a byte at a time, and walks each page table in software.
		qemu+=(-accel "tcg,thread=multi" -cpu "max,erms=off,fsrm=off,la57=off")
	fi
	qemu+=(
		-m "${memory}M" -smp "$cpus" -serial file:console
		-kernel "$cache/$kernel/vmlinuz" -initrd "$saved.initramfs" -append "${arguments[*]}"
		# The guest is stopped while it is saved, but must not be when it is resumed.
		-global migration.store-global-state=off
		# Tells a resumed guest to reseed its random numbers.
		-device vmgenid
		-fsdev "$share,id=job,path=job,readonly=on"
		-device "virtio-9p-pci,fsdev=job,mount_tag=job"
		-fsdev "$share,id=root,path=/,readonly=on"
		-device "virtio-9p-pci,fsdev=root,mount_tag=root"
		-fsdev "$share,id=directory,path=${directory//,/,,}"
		-device "virtio-9p-pci,fsdev=directory,mount_tag=directory"
		-drive "id=scratch,file=scratch,format=raw,if=none,cache=unsafe"
		-device "virtio-blk-pci,drive=scratch,serial=$1"
		# Without ioeventfd a write has reached its file when it returns, so none is lost.
		-device "virtio-serial-pci,max_ports=4,ioeventfd=off"
	)
	for port in stdout stderr verdict; do
		qemu+=(-chardev "file,id=$port,path=$port,append=on"
			-device "virtserialport,chardev=$port,nr=$((++number))")
	done
}

clear_outputs()
{
	truncate -s 0 "$run"/{console,stdout,stderr,verdict}
}

# Prints what to tell QEMU's monitor, once the guest has booted or QEMU has gone.
order_saving()
{
	until [[ -s $run/verdict || -e $run/stopped ]]; do
		sleep 0.1
	done
	[[ -e $run/stopped ]] ||
		printf '%s\n' stop 'migrate_set_parameter max-bandwidth 100G' \
			'migrate "exec:cat >state"' 'info migrate' quit
}

boot_and_save()
{
	say "booting the $kernel kernel once; later runs resume from there"
	find "${saved%/*}" -type f -mtime +0 -delete
	make_initramfs >"$saved.initramfs"
	clear_outputs
	describe_machine booting
	order_saving | {
		"${qemu[@]}" -monitor stdio &>"$run/qemu" || :
		: >"$run/stopped"
	}
	check_log
	[[ $(<"$run/verdict") == ready && $(<"$run/qemu") == *'status: completed'* ]] ||
		fail "the guest did not boot: $(cat "$run/verdict" "$run/qemu")"
	mv "$run/state" "$saved.state"
}

# Sets saved to the name of the files that hold this machine as it was just after booting.
find_saved_guest()
{
	saved=$({
		echo "$kernel $memory $cpus $leak_check"
		stat -Lc '%s %Y' "$cache/$kernel/vmlinuz" "$(command -v qemu-system-x86_64)"
		# The guest has measured its clock against this boot of this host.
		cat /proc/sys/kernel/random/boot_id "$top"/tools/vm/{fstab,init,qemu.sh}
	} | sha256sum)
	saved=$cache/guests/${saved:0:16}
	once "$saved" booted boot_and_save
	touch "$saved".*
}
