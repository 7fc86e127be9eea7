# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The kernel's own users of RDMA: NVMe-oF and NFS.
# shellcheck source-path=SCRIPTDIR
. "$TOP/tests/slow/apps/lib/evidence.sh"
. "$TOP/tests/slow/apps/lib/nvme.sh"

time_limit 300

# write_tree FOLDER: files of awkward sizes, and a long directory.
write_tree() {
	local size

	mkdir -p "$1/many"
	for size in 0 1 1023 4096 4097 70001 1048577 6000003; do
		head -c "$size" /dev/urandom >"$1/$size"
	done
	for size in {1..100}; do
		echo "$size" >"$1/many/a-name-that-helps-to-fill-the-directory-$size"
	done
}

test_nvme_blocks() {
	local size

	expect_kernel_log 'resetting controller'
	truncate -s 4M disk
	nvme_serve disk "$SERVER_ADDR"
	nvme_attach "$SERVER_ADDR"
	assert_match "$(nvme discover -t rdma -a "$SERVER_ADDR" -s 4420)" "subnqn: +$NQN"
	for size in 4K 12K 128K 4M; do
		nvme_round "$size" 4M
		cmp data disk
		# This drains and replaces every QP.
		nvme reset "${DISK%n1}"
	done
	assert_counted "$SERVER_DEV" rx_bytes $((32 << 20))
}

test_nvme_file_system() {
	# A file in memory cannot do the WRITE ZEROES that ext4 asks for.
	modprobe brd rd_nr=1 rd_size=65536
	defer rmmod brd
	ln -s /dev/ram0 disk
	nvme_serve disk "$SERVER_ADDR"
	nvme_attach "$SERVER_ADDR"
	write_tree tree
	mkfs.ext4 -q "$DISK"
	mkdir mounted
	mount "$DISK" mounted
	cp -r tree mounted
	umount mounted
	e2fsck -fn disk
	mount "$DISK" mounted
	defer umount mounted
	diff -r tree mounted/tree
	assert_counted "$SERVER_DEV" rx_bytes 14000000
}

# The target takes two devices with the same node GUID for one.
on one test_nvme_on_twins
test_nvme_on_twins() {
	ip link add twin address "$(<"/sys/class/net/$SERVER_IF/address")" up type dummy
	ip address add 198.51.100.1/24 dev twin
	rdma link add sxrc1 type sxrc netdev twin
	wait_for_gid sxrc1 198.51.100.1
	truncate -s 4M disk
	nvme_serve disk 0.0.0.0
	nvme_attach "$SERVER_ADDR"
	assert_match "$(nvme discover -t rdma -a 198.51.100.1 -s 4420)" "subnqn: +$NQN"
	assert_counted sxrc1 rx_write_requests 1
}

nfs_serve() {
	modprobe -a nfsd rpcrdma
	mkdir -p exported /var/lib/nfs/v4recovery
	mount -t nfsd nfsd /proc/fs/nfsd
	defer umount /proc/fs/nfsd
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "$CLIENT_ADDR:$PWD/exported"
	defer exportfs -ua
	rpc.mountd --no-nfs-version 3
	rpc.nfsd --no-nfs-version 3 --rdma=20049 4
	defer rpc.nfsd 0
}

nfs_unmount() {
	! mountpoint -q mounted || umount -f mounted
}

nfs_mount() {
	nsenter "--net=$CLIENT_NETNS" mount -t nfs4 -o proto=rdma,port=20049 "$SERVER_ADDR:/" mounted
	assert_match "$(</proc/mounts)" 'mounted nfs4 [^ ]*proto=rdma'
}

on 'one veth+init veth+init+mtu=1500+loss=1' test_nfs
test_nfs() {
	nfs_serve
	write_tree tree
	mkdir mounted
	nfs_mount
	defer nfs_unmount
	cp -r tree mounted
	# A new mount has nothing cached.
	umount mounted
	diff -r tree exported/tree
	nfs_mount
	diff -r tree mounted/tree
	umount mounted
	assert_carried 7000000
	assert_counted "$CLIENT_DEV" rx_read_requests 1
	assert_counted "$CLIENT_DEV" rx_write_requests 1
}
