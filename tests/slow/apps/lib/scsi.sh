# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The kernel's SCSI target, serving a file by SRP or iSER, and initiators for it.

TARGET=/sys/kernel/config/target
BACKSTORE=$TARGET/core/fileio_0/disk
IQN=iqn.2003-01.org.example:disk

# make_group FOLDER...: in configfs, until the test ends.
make_group() {
	local folder

	for folder; do
		mkdir "$folder"
		defer rmdir "$folder"
	done
}

# link_group TO FROM
link_group() {
	ln -s "$1" "$2/link"
	defer rm "$2/link"
}

# load MODULE [PARAMETER...]
load() {
	modprobe "$@"
	defer wait_until 10 rmmod "$1"
}

# The target's core complains unless it has a folder for its state.
load_target() {
	mkdir -p /etc/target
	load "$@"
}

# scsi_serve FILE TARGET: make the file LUN 0 of that target's first portal group.
scsi_serve() {
	allow_kernel_log 'MODE SENSE: unimplemented page'
	modprobe target_core_file
	[[ -d $TARGET ]] || mount -t configfs config /sys/kernel/config
	make_group "${BACKSTORE%/*}" "$BACKSTORE"
	echo "fd_dev_name=$(realpath "$1"),fd_dev_size=$(stat -c %s "$1")" >"$BACKSTORE/control"
	echo 1 >"$BACKSTORE/enable"
	make_group "$TARGET/${2%/*}" "$TARGET/$2"{,/tpgt_1{,/lun/lun_0}}
	link_group "$BACKSTORE" "$TARGET/$2/tpgt_1/lun/lun_0"
}

scsi_find_disk() {
	for DISK in /dev/sd?; do
		[[ ! -b $DISK ]] || return 0
	done
	return 1
}

# Sets DISK.
scsi_await_disk() {
	modprobe sd_mod
	wait_until 30 scsi_find_disk || fail "no disk appeared"
}

# srp_serve FILE DEVICE ADDRESS
srp_serve() {
	local gid port group

	load_target ib_srpt srpt_service_guid=1
	gid=$(<"/sys/class/infiniband/$2/ports/1/gids/0")
	port=srpt/${gid#fe80:0000:0000:0000:}
	group=$TARGET/$port/tpgt_1
	scsi_serve "$1" "$port"
	# Over rdma_cm, the target names a session after its own address.
	make_group "$group/acls/$3"{,/lun_0}
	link_group "$group/lun/lun_0" "$group/acls/$3/lun_0"
	echo 5555 >"$TARGET/srpt/discovery_auth/rdma_cm_port"
	echo 1 >"$group/enable"
}

# srp_attach DEVICE SERVER-ADDRESS [WRAPPER...]: the wrapper enters the device's namespace.
srp_attach() {
	load ib_srp
	"${@:3}" tee "/sys/class/infiniband_srp/srp-$1-1/add_target" >/dev/null \
		<<<"id_ext=1,ioc_guid=1,dest=$2:5555"
	scsi_await_disk
}

# iser_serve FILE ADDRESS
iser_serve() {
	local group=$TARGET/iscsi/$IQN/tpgt_1

	load_target ib_isert
	scsi_serve "$1" "iscsi/$IQN"
	echo 0 | tee "$group"/attrib/{authentication,demo_mode_write_protect} >/dev/null
	echo 1 >"$group/attrib/generate_node_acls"
	make_group "$group/np/$2:3260"
	echo 1 >"$group/np/$2:3260/iser"
	echo 1 >"$group/enable"
}

# iser_attach ADDRESS
iser_attach() {
	local node=(iscsiadm -m node -T "$IQN" -p "$1" -I iser)

	load ib_iser
	echo InitiatorName=iqn.2003-01.org.example:client >initiator
	iscsid -i "$PWD/initiator"
	"${node[@]}" -o new
	defer "${node[@]}" -o delete
	"${node[@]}" --login
	scsi_await_disk
}

# This needs iscsid, which does not outlive the test, so it cannot be deferred.
iser_detach() {
	iscsiadm -m node -T "$IQN" --logout
}
