// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the fields of an event mean, under the keys that event.c gives them.

/** @typedef {[name: string, meaning: string | ((fields: Fields) => string)]} FieldHelp */

/** @type {[RegExp, string][]} */
const OPERATIONS = [
	[/^CNP/, "A congestion notification: a switch marked this QP's packets, so it should slow down."],
	[/^RDM_OPEN/, "Opens a flow of reliable datagrams, or confirms one."],
	[/^HELLO/, "Tells another sxrc device which extensions this one has. It belongs to no QP."],
	[/_SACK/, "Says which packets are held beyond a gap, so that only the missing ones are sent again."],
	[/ATOMIC_ACK/, "Answers an atomic with the word's earlier value."],
	[/_N?AC?K$/, "Answers requests. Its syndrome says whether they were taken."],
	[/READ_REQUEST/, "Asks for the peer's memory. It takes one PSN for each packet of the response."],
	[/READ_RESPONSE/, "Carries the data that a READ asked for."],
	[/ATOMIC_WRITE/, "Stores eight bytes as one."],
	[/WRITE/, "Puts data at an address that the sender chose."],
	[/SEND/, "Puts data into the next receive that the peer has posted."],
	[/FETCH_ADD/, "Adds to a word of the peer's, in one step."],
	[/COMPARE_SWAP/, "Replaces a word of the peer's if it has a given value, in one step."],
	[/FLUSH/, "Asks that earlier WRITEs become visible or persistent."],
	[/FIRST/, "It is the first packet of its message."],
	[/MIDDLE/, "It is neither the first packet of its message nor the last."],
	[/LAST/, "It is the last packet of its message."],
];

/** @type {(fields: Fields) => string} */
function explainOpcode({opcode}) {
	const matches = OPERATIONS.filter(([pattern]) => pattern.test(opcode)).map(([, text]) => text);

	return [matches[0], ...matches.filter(text => text.startsWith("It is"))].join(" ");
}

/** @type {Record<string, string>} */
const NAKS = {
	"rnr": "Receiver not ready: no receive was posted. The sender waits, and tries again.",
	"sequence": "A packet is missing. The sender goes back to this PSN.",
	"invalid": "The request is not allowed, or has the wrong length. Both QPs fail.",
	"access": "The rkey does not allow the access. Both QPs fail.",
	"operation": "The responder failed for a reason of its own.",
	"invalid-rd": "There is no such SRQ in the XRC domain. Both QPs fail.",
};

/** @type {Record<string, string>} */
const CM_MESSAGES = {
	REQ: "Request: asks to connect, and describes the sender's QP.",
	REP: "Reply: accepts the connection, and describes the sender's QP.",
	RTU: "Ready to use: confirms the reply.",
	REJ: "Reject: refuses the connection, or abandons it.",
	MRA: "The message has arrived, and its answer will take a while.",
	DREQ: "Disconnect request.",
	DREP: "Disconnect reply.",
	SIDR_REQ: "Asks which datagram QP serves a port.",
	SIDR_REP: "Names the datagram QP that serves a port.",
	LAP: "Proposes an alternate path.",
	APR: "Answers the proposal of an alternate path.",
};

/**
 * A packet's fields by header, in their order on the wire.
 * @type {Record<string, Record<string, FieldHelp>>}
 */
const PACKET_HEADERS = {
	"Base transport header (BTH)": {
		opcode: ["Opcode", explainOpcode],
		psn: ["PSN", ({opcode, nak}) => nak ? "The packet that is refused, or expected." :
			SACK.test(opcode) ? "The first packet that is missing. All before it are done." :
			opcode.startsWith("HELLO") ? "Not used." :
			RESPONSE.test(opcode) ? "The request that this answers. All before it are done too." :
			"The packet sequence number. Each packet takes the next, so a gap shows a loss."],
		dest_qp: ["Destination QP", "The QP that it is for. A connection's packets do not name their sender."],
		ack_request: ["AckReq", "The sender wants an ACK for this packet."],
		solicited: ["Solicited", "Wakes a receiver that waits only for solicited completions."],
		becn: ["BECN", "Packets that went the other way were marked, so their sender should slow down."],
		pkey: ["P_Key", "The partition. 65535 is the default one."],
	},
	"XRC header (XRCETH)": {
		srq: ["SRQ", "The shared receive queue, and so the process, that it is for."],
	},
	"Datagram header (DETH)": {
		qkey: ["Q_Key", "Must be the receiving QP's, or the datagram is dropped."],
		src_qp: ["Source QP", ({qkey}) => qkey ? "The QP that sent it." :
			"Not in the packet: rdma_cm's messages named it."],
	},
	"Reliable datagram headers": {
		base_psn: ["Base PSN", "Everything before this is settled."],
		cookie: ["Cookie", "Names the flow between these two QPs."],
	},
	"Flush header (FETH)": {
		placement: ["Placement", "1 is visible to all, 2 is persistent."],
		level: ["Level", "0 is the given range, 1 is the whole region."],
	},
	"Remote memory (RETH or AtomicETH)": {
		va: ["Address", "Where in the peer's memory region the access begins."],
		rkey: ["rkey", "Names the region. The peer checks its bounds and rights."],
		dma_length: ["Length", "The bytes in the whole access, over all its packets."],
		operand: ["Operand", "What is added or stored."],
		compare: ["Compare", "The swap happens only if the word has this value."],
	},
	"Acknowledgement (AETH)": {
		nak: ["NAK", ({nak}) => NAKS[nak] ?? "The datagram was refused."],
		syndrome: ["Syndrome", "Below 32 it is an ACK. From 32 it is an RNR NAK with its delay, and from 96 a NAK."],
		msn: ["MSN", "How many whole messages the responder has finished."],
		original: ["Original", "The word's value before the atomic."],
	},
	"sxrc's own headers": {
		held: ["Held", "How many packets with data wait for the gap to be filled."],
		reach: ["Reach", "How many PSNs there are from the missing one to the last that is held."],
		features: ["Features", "1 is selective repair, and 2 is ECN."],
		nonce: ["Nonce", "Ties a reply to its OPEN or HELLO."],
		bitmap: ["Bitmap", ({opcode}) => SACK.test(opcode) ? "Bit i says that the PSN plus i is held." :
			"Bit i says that the base PSN plus i was delivered."],
	},
	"Connection manager": {
		cm: ["Message", ({cm}) => CM_MESSAGES[cm]],
		reason: ["Reason", "Why the connection is refused."],
		reason_code: ["Code", "The reason, as rdma_cm gives it in the event's status."],
		port: ["Port", "What the listener is bound to. It is no TCP or UDP port."],
		service_id: ["Service ID", "Names the listener."],
		service: ["Service", "The type of the QPs."],
		local_qp: ["Local QP", "The sender's QP, which becomes the peer's dest_qp_num."],
		start_psn: ["Starting PSN", "Where one direction's PSNs begin. Linux gives the one that it expects."],
		mtu: ["Path MTU", "The most payload in one packet."],
		retry_cnt: ["Retries", "How often to send again without an answer."],
		rnr_retry: ["RNR retries", "How often the peer tries again after an RNR NAK. 7 is for ever."],
		local_id: ["Local ID", "The sender's name for this connection."],
		remote_id: ["Remote ID", "The peer's name for it."],
	},
	"Payload": {
		imm: ["Immediate", "Four bytes that go into the receiver's completion."],
		invalidate: ["Invalidate", "An rkey that the receiver is to revoke."],
		bytes: ["Bytes", "The data in this packet, without headers and padding."],
		icrc: ["ICRC", "A checksum of all that routers leave alone. Checking it takes the whole packet."],
		cut_before: ["Cut before", "The capture lacks this header and all after it."],
		malformed: ["Malformed", "Why the packet cannot be read."],
	},
	"Network": {
		from: ["Source", "The sender's address, which is its GID."],
		to: ["Destination", "The receiver's."],
		source_port: ["UDP source", "Only spreads connections over the network's paths."],
		ecn_marked: ["ECN mark", "A switch on the way was congested."],
		roce_v1: ["RoCEv1", "It has a GRH in place of IP and UDP, and cannot be routed."],
		via: ["Via", "VLANs and tunnels, from the outside in."],
	},
};

/** @type {Record<string, FieldHelp>} */
const EVENT_FIELDS = {
	event: ["Event", "What the device did."],
	qp: ["QP", "Where it happened."],
	frame: ["Frame", "Its number in the capture, as in Wireshark."],
	interface: ["Interface", "Which of the capture's interfaces saw it."],
	interface_name: ["Name", "What the capture calls that interface."],
	action: ["Fault", "What a rule of \"sxrc fault\" did to the packet."],
	opcode: ["Opcode", "The kind of work request."],
	bytes: ["Bytes", "The length of the whole message."],
	wr_id: ["wr_id", "The program's own name for the request, which its completion repeats."],
	srq: ["SRQ", "The XRC shared receive queue that it concerns."],
	status: ["Status", "What the program finds in its completion."],
	timer: ["Timer", "The wait that has ended."],
	packets: ["Window", "How many packets all QPs together may have on their way to this peer."],
	round_trip_ns: ["Round trip", "Its mean, in nanoseconds. It is 0 until one has been timed."],
	bits_per_second: ["Rate", "That of a window of full packets in each round trip."],
	from: ["Old state", "RESET, INIT, RTR and RTS lead up to sending."],
	to: ["New state", "A QP can receive from RTR on, and send in RTS. In ERR it only flushes."],
	reason: ["Reason", "Its name in \"sxrc why\"."],
	events: ["Lost", "So many events came faster than they were read."],
};
