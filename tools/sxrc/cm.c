// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cm.h"
#include "words.h"

#define MAD_SIZE		256
#define MAD_HEADER_SIZE		24
#define MAD_BASE_VERSION	1
#define MAD_CLASS_CM		7
#define ATTRIBUTE_REQ		0x10

/* rdma_cm's service IDs are this prefix, a protocol's byte, and a port. */
#define IP_SERVICE_PREFIX	1

#define OF(type)	BIT(CM_##type)
#define ANSWERS		(OF(MRA) | OF(REJ) | OF(REP) | OF(RTU) | OF(DREQ) | OF(DREP) | OF(LAP) | OF(APR))

/* A field is @width bits, the first of which is @bit bits into that byte after the MAD header. */
static const struct location {
	u16 types;
	u8 field, byte, bit, width;
} locations[] = {
	{ OF(REQ) | ANSWERS,	  CM_LOCAL_ID,	  0, 0, 32 },
	{ ANSWERS,		  CM_REMOTE_ID,	  4, 0, 32 },
	{ OF(REQ) | OF(SIDR_REQ), CM_SERVICE_ID,  8, 0, 64 },
	{ OF(REQ),		  CM_QPN,	 32, 0, 24 },
	{ OF(REQ),		  CM_SERVICE,	 43, 5, 2 },
	{ OF(REQ),		  CM_PSN,	 44, 0, 24 },
	{ OF(REQ),		  CM_RETRY_CNT,	 47, 5, 3 },
	{ OF(REQ),		  CM_MTU,	 50, 0, 4 },
	{ OF(REQ),		  CM_RNR_RETRY,	 50, 5, 3 },
	{ OF(REJ),		  CM_REASON,	 10, 0, 16 },
	{ OF(REP),		  CM_QPN,	 12, 0, 24 },
	{ OF(REP),		  CM_QPN,	 16, 0, 24 },	/* an XRC target's is here instead */
	{ OF(REP),		  CM_PSN,	 20, 0, 24 },
	{ OF(REP),		  CM_RNR_RETRY,	 27, 0, 3 },
	{ OF(SIDR_REP),		  CM_QPN,	  8, 0, 24 },
};

static void read_field(struct cm_message *message, const struct location *at, const u8 *body,
		       u32 size)
{
	u32 bytes = DIV_ROUND_UP(at->bit + at->width, 8);
	u64 value;

	if (!(at->types & BIT(message->type)) || at->byte + bytes > size)
		return;
	value = get_be(body + at->byte, bytes) >> (8 * bytes - at->bit - at->width);
	if (!message->values[at->field])
		message->values[at->field] = value & (U64_MAX >> (64 - at->width));
	message->present |= BIT(at->field);
}

void cm_parse(struct cm_message *message, const struct sxrc_packet *p, const u8 *payload, u32 size)
{
	u64 *values = message->values;
	u32 index;

	if (p->dest_qpn != SXRC_GSI_QPN || sxrc_packet_info(p)->service != SXRC_UD ||
	    p->length != MAD_SIZE || size < MAD_HEADER_SIZE ||
	    payload[0] != MAD_BASE_VERSION || payload[1] != MAD_CLASS_CM)
		return;
	index = get_unaligned_be16(payload + 16) - ATTRIBUTE_REQ;
	if (index > CM_APR - CM_REQ)
		return;

	*message = (struct cm_message) { .type = CM_REQ + index };
	for (size_t i = 0; i < ARRAY_SIZE(locations); i++)
		read_field(message, &locations[i], payload + MAD_HEADER_SIZE, size - MAD_HEADER_SIZE);

	if (cm_has(message, CM_MTU))
		values[CM_MTU] = 128 << values[CM_MTU];
	if (values[CM_SERVICE_ID] >> 24 == IP_SERVICE_PREFIX) {
		values[CM_PORT] = (u16)values[CM_SERVICE_ID];
		message->present ^= BIT(CM_SERVICE_ID) | BIT(CM_PORT);
	}
}

static const struct names types = NAMES([CM_REQ] = "REQ", "MRA", "REJ", "REP", "RTU", "DREQ",
					"DREP", "SIDR_REQ", "SIDR_REP", "LAP", "APR");

const char *cm_type_name(enum cm_type type)
{
	return name_of(&types, type);
}

/* 2 is RD, which nobody implements. 3 means an extension, and XRC is the only one. */
enum sxrc_service cm_service(const struct cm_message *request)
{
	u64 value = request->values[CM_SERVICE];

	return value == 1 ? SXRC_UC : value == 3 ? SXRC_XRC : SXRC_RC;
}

static const struct reason {
	const char *name, *text;
} reasons[] = {
	[0]  = { "unknown",		"the reason is not a known one" },
	[1]  = { "no-qp",		"no QP is available" },
	[2]  = { "no-eec",		"no end-to-end context is available" },
	[3]  = { "no-resources",	"resources are short" },
	[4]  = { "timeout",		"it stopped waiting for an answer" },
	[5]  = { "unsupported",		"the request is not supported" },
	[6]  = { "bad-id",		"it knows no connection with that ID" },
	[7]  = { "bad-instance",	"the IDs do not belong together" },
	[8]  = { "no-listener",		"nothing listens there" },
	[9]  = { "bad-service",		"it does not offer that type of QP" },
	[10] = { "stale",		"it still has an earlier connection to that QP" },
	[11] = { "no-rd-channel",	"the RD channel does not exist" },
	[12] = { "bad-gid",		"it does not accept the GID" },
	[13] = { "bad-lid",		"it does not accept the LID" },
	[14] = { "bad-sl",		"it does not accept the service level" },
	[15] = { "bad-traffic-class",	"it does not accept the traffic class" },
	[16] = { "bad-hop-limit",	"it does not accept the hop limit" },
	[17] = { "bad-rate",		"it does not accept the packet rate" },
	[18 ... 23] = { "bad-alternate-path", "it does not accept the alternate path" },
	[24] = { "cm-redirect",		"another port's connection manager is responsible" },
	[25] = { "port-redirect",	"another port should be used" },
	[26] = { "bad-mtu",		"it does not accept the path MTU" },
	[27] = { "too-many-reads",	"it cannot serve that many READs and atomics at once" },
	[28] = { "refused",		"the program refused it" },
	[29] = { "bad-rnr-retry",	"it does not accept the RNR retry count" },
	[30] = { "duplicate-id",	"the connection's ID is in use" },
	[31] = { "bad-version",		"it does not know this version of the protocol" },
	[32] = { "bad-flow-label",	"it does not accept the flow label" },
	[33] = { "bad-alternate-path",	"it does not accept the alternate path" },
	[35] = { "bad-vendor-option",	"it does not support a vendor's option" },
};

static const struct reason *find_reason(u32 reason)
{
	return &reasons[reason < ARRAY_SIZE(reasons) && reasons[reason].name ? reason : 0];
}

const char *cm_reason_name(u32 reason)
{
	return find_reason(reason)->name;
}

const char *cm_reason_text(u32 reason)
{
	return find_reason(reason)->text;
}
