// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's one port: its attributes, its GIDs and its standard counters. */
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "verbs/verbs.h"

/* Where a performance-management MAD's attribute starts within its data. */
#define PMA_DATA_OFFSET 40

/*
 * Every rate that is a lane's speed times a width, down to 2.5 Gbit/s. Where there
 * is a choice it avoids 2X and NDR, which Open MPI and older NCCL do not know.
 */
static const struct {
	u32 mbps;
	u16 speed;
	u8 width;
} rates[] = {
	{ 1200000, IB_SPEED_NDR,   IB_WIDTH_12X },
	{  800000, IB_SPEED_NDR,   IB_WIDTH_8X },
	{  600000, IB_SPEED_HDR,   IB_WIDTH_12X },
	{  400000, IB_SPEED_HDR,   IB_WIDTH_8X },
	{  300000, IB_SPEED_EDR,   IB_WIDTH_12X },
	{  200000, IB_SPEED_HDR,   IB_WIDTH_4X },
	{  168000, IB_SPEED_FDR,   IB_WIDTH_12X },
	{  120000, IB_SPEED_FDR10, IB_WIDTH_12X },
	{  112000, IB_SPEED_FDR,   IB_WIDTH_8X },
	{  100000, IB_SPEED_EDR,   IB_WIDTH_4X },
	{   80000, IB_SPEED_FDR10, IB_WIDTH_8X },
	{   60000, IB_SPEED_DDR,   IB_WIDTH_12X },
	{   56000, IB_SPEED_FDR,   IB_WIDTH_4X },
	{   50000, IB_SPEED_HDR,   IB_WIDTH_1X },
	{   40000, IB_SPEED_FDR10, IB_WIDTH_4X },
	{   30000, IB_SPEED_SDR,   IB_WIDTH_12X },
	{   28000, IB_SPEED_FDR,   IB_WIDTH_2X },
	{   25000, IB_SPEED_EDR,   IB_WIDTH_1X },
	{   20000, IB_SPEED_DDR,   IB_WIDTH_4X },
	{   14000, IB_SPEED_FDR,   IB_WIDTH_1X },
	{   10000, IB_SPEED_FDR10, IB_WIDTH_1X },
	{    5000, IB_SPEED_DDR,   IB_WIDTH_1X },
	{       0, IB_SPEED_SDR,   IB_WIDTH_1X },
};

/* ib_get_eth_speed() would log a warning for each query of a dummy interface. */
static void query_interface(struct sxrc_port *port, struct ib_port_attr *attr)
{
	struct ethtool_link_ksettings settings = {};
	u32 mbps = 0;
	int i = 0;

	rtnl_lock();
	attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	if (port->ndev && netif_running(port->ndev))
		attr->phys_state = port->active ? IB_PORT_PHYS_STATE_LINK_UP :
						  IB_PORT_PHYS_STATE_POLLING;
	if (port->ndev && !__ethtool_get_link_ksettings(port->ndev, &settings) &&
	    settings.base.speed != (u32)SPEED_UNKNOWN)
		mbps = settings.base.speed;
	attr->state = port->active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->active_mtu = ib_mtu_int_to_enum(port->mtu);
	rtnl_unlock();

	while (mbps < rates[i].mbps)
		i++;
	attr->active_speed = rates[i].speed;
	attr->active_width = rates[i].width;
}

static int sxrc_query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	struct sxrc_device *dev = to_sxrc_device(ibdev);
	struct sxrc_counts total;

	sxrc_stats_total(dev, &total);
	*attr = (struct ib_port_attr) {
		.max_mtu = IB_MTU_4096,
		.gid_tbl_len = SXRC_MAX_GIDS,
		.ip_gids = true,
		.port_cap_flags = IB_PORT_CM_SUP,
		.max_msg_sz = SXRC_MAX_MESSAGE,
		.bad_pkey_cntr = min_t(u64, total.values[SXRC_COUNT_DROP_PKEY], U32_MAX),
		.qkey_viol_cntr = min_t(u64, total.values[SXRC_COUNT_DROP_QKEY], U32_MAX),
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
	};
	query_interface(&dev->port, attr);
	return 0;
}

static int sxrc_get_port_immutable(struct ib_device *ibdev, u32 port_num,
				   struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->gid_tbl_len = SXRC_MAX_GIDS;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer sxrc_get_link_layer(struct ib_device *ibdev, u32 port_num)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int sxrc_query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = SXRC_DEFAULT_PKEY;
	return 0;
}

static int sxrc_add_gid(const struct ib_gid_attr *attr, void **context)
{
	*context = sxrc_port_add_gid(&to_sxrc_device(attr->device)->port, attr);
	return *context ? 0 : -ENOMEM;
}

static int sxrc_del_gid(const struct ib_gid_attr *attr, void **context)
{
	sxrc_port_del_gid(*context);
	return 0;
}

/* The narrow counters stop at their maximum, and data counts in 4-byte words. */
static void fill_counters(struct ib_pma_portcounters *pma, const u64 *n)
{
	u64 errors = n[SXRC_COUNT_DROP_MALFORMED] + n[SXRC_COUNT_DROP_ICRC];
	u64 discards = n[SXRC_COUNT_DROP_NO_ROUTE] + n[SXRC_COUNT_DROP_MTU];

	pma->port_rcv_errors = cpu_to_be16(min_t(u64, errors, U16_MAX));
	pma->port_xmit_discards = cpu_to_be16(min_t(u64, discards, U16_MAX));
	pma->port_rcv_constraint_errors = min_t(u64, n[SXRC_COUNT_DROP_PKEY], U8_MAX);
	pma->port_xmit_data = cpu_to_be32(min_t(u64, n[SXRC_COUNT_TX_BYTES] / 4, U32_MAX));
	pma->port_rcv_data = cpu_to_be32(min_t(u64, n[SXRC_COUNT_RX_BYTES] / 4, U32_MAX));
	pma->port_xmit_packets = cpu_to_be32(min_t(u64, n[SXRC_COUNT_TX_PACKETS], U32_MAX));
	pma->port_rcv_packets = cpu_to_be32(min_t(u64, n[SXRC_COUNT_RX_PACKETS], U32_MAX));
}

static void fill_wide_counters(struct ib_pma_portcounters_ext *pma, const u64 *n)
{
	pma->port_xmit_data = cpu_to_be64(n[SXRC_COUNT_TX_BYTES] / 4);
	pma->port_rcv_data = cpu_to_be64(n[SXRC_COUNT_RX_BYTES] / 4);
	pma->port_xmit_packets = cpu_to_be64(n[SXRC_COUNT_TX_PACKETS]);
	pma->port_rcv_packets = cpu_to_be64(n[SXRC_COUNT_RX_PACKETS]);
}

/* The core reads ports/1/counters/ in sysfs by sending us these queries. */
static int sxrc_process_mad(struct ib_device *ibdev, int flags, u32 port_num,
			    const struct ib_wc *wc, const struct ib_grh *grh,
			    const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			    u16 *out_pkey_index)
{
	void *data = out->data + PMA_DATA_OFFSET;
	struct sxrc_counts total;

	/* What comes from the network is left to the core's own agents. */
	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	sxrc_stats_total(to_sxrc_device(ibdev), &total);
	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		((struct ib_class_port_info *)data)->capability_mask =
			IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		fill_counters(data, total.values);
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
		fill_wide_counters(data, total.values);
	else
		return IB_MAD_RESULT_SUCCESS;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops sxrc_port_ops = {
	.add_gid = sxrc_add_gid,
	.del_gid = sxrc_del_gid,
	.get_link_layer = sxrc_get_link_layer,
	.get_port_immutable = sxrc_get_port_immutable,
	.process_mad = sxrc_process_mad,
	.query_pkey = sxrc_query_pkey,
	.query_port = sxrc_query_port,
};
