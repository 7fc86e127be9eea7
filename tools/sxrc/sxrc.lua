-- SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
--
-- A Wireshark dissector for the RoCEv2 packets that Wireshark does not know:
-- XRC, and sxrc's reliable datagrams, SACKs and HELLOs. All others go to its own dissector.
--
--	tshark -X lua_script:sxrc.lua -r FILE -Y 'sxrc.srqn == 2'
--
-- kernel/wire/opcode.c is the authority for the layouts.

local ROCE_PORT, BTH_SIZE, ICRC_SIZE = 4791, 12, 4

local sxrc = Proto("sxrc", "RoCEv2 XRC and sxrc extensions")

-- Each opcode's name, and the headers after its BTH.
local opcodes = {}

local function define(code, name, ...)
	opcodes[code] = { name = name, headers = { ... } }
end

local function request(code, name, ...)
	define(0xa0 + code, "XRC_" .. name, "XRCETH", ...)
end

local function response(code, name, ...)
	define(0xa0 + code, "XRC_" .. name, ...)
end

local function datagram(code, name, ...)
	define(0xc0 + code, "RDM_" .. name, "DETH", "RDMETH", ...)
end

request(0x00, "SEND_FIRST")
request(0x01, "SEND_MIDDLE")
request(0x02, "SEND_LAST")
request(0x03, "SEND_LAST_IMM", "ImmDt")
request(0x04, "SEND_ONLY")
request(0x05, "SEND_ONLY_IMM", "ImmDt")
request(0x06, "WRITE_FIRST", "RETH")
request(0x07, "WRITE_MIDDLE")
request(0x08, "WRITE_LAST")
request(0x09, "WRITE_LAST_IMM", "ImmDt")
request(0x0a, "WRITE_ONLY", "RETH")
request(0x0b, "WRITE_ONLY_IMM", "RETH", "ImmDt")
request(0x0c, "READ_REQUEST", "RETH")
response(0x0d, "READ_RESPONSE_FIRST", "AETH")
response(0x0e, "READ_RESPONSE_MIDDLE")
response(0x0f, "READ_RESPONSE_LAST", "AETH")
response(0x10, "READ_RESPONSE_ONLY", "AETH")
response(0x11, "ACK", "AETH")
response(0x12, "ATOMIC_ACK", "AETH", "AtomicAckETH")
request(0x13, "COMPARE_SWAP", "AtomicETH")
request(0x14, "FETCH_ADD", "AtomicETH")
request(0x16, "SEND_LAST_INV", "IETH")
request(0x17, "SEND_ONLY_INV", "IETH")
request(0x1c, "FLUSH", "FETH", "RETH")
request(0x1d, "ATOMIC_WRITE", "RETH")
datagram(0, "SEND")
datagram(1, "SEND_IMM", "ImmDt")
datagram(2, "ACK", "Bitmap")
datagram(3, "NAK", "AETH")
datagram(4, "OPEN", "Nonce")
datagram(5, "OPENED", "Nonce")
define(0xc6, "RC_SACK", "AETH", "Held", "Bitmap")
define(0xc7, "XRC_SACK", "AETH", "Held", "Bitmap")
define(0xc8, "HELLO", "Features", "Nonce")
define(0xc9, "HELLO_REPLY", "Features", "Nonce")

local opcode_names = {}
for code, opcode in pairs(opcodes) do
	opcode_names[code] = opcode.name
end

local fields = {}

-- A field of @size bytes, @offset bytes into its header.
local function field(offset, size, name, label, radix, values, mask)
	local kind = size > 8 and "bytes" or "uint" .. 8 * size

	fields[name] = fields[name] or
		ProtoField[kind]("sxrc." .. name, label, radix, values, mask)
	return { offset = offset, size = size, field = fields[name] }
end

local DEC, HEX = base.DEC, base.HEX

local headers = {
	BTH = {
		size = BTH_SIZE,
		field(0, 1, "opcode", "Opcode", HEX, opcode_names),
		field(1, 1, "solicited", "Solicited event", DEC, nil, 0x80),
		field(1, 1, "pad", "Pad count", DEC, nil, 0x30),
		field(2, 2, "pkey", "P_Key", HEX),
		field(4, 1, "becn", "BECN", DEC, nil, 0x40),
		field(5, 3, "dest_qp", "Destination QP", DEC),
		field(8, 1, "ack_request", "Acknowledge request", DEC, nil, 0x80),
		field(9, 3, "psn", "PSN", DEC),
	},
	XRCETH = { size = 4, field(1, 3, "srqn", "XRC SRQ", DEC) },
	DETH = {
		size = 8,
		field(0, 4, "qkey", "Q_Key", HEX),
		field(5, 3, "src_qp", "Source QP", DEC),
	},
	RDMETH = {
		size = 12,
		field(0, 1, "version", "Version", DEC),
		field(1, 3, "base_psn", "Base PSN", DEC),
		field(4, 8, "cookie", "Flow cookie", HEX),
	},
	FETH = {
		size = 4,
		field(3, 1, "level", "Selectivity level", DEC, nil, 0x30),
		field(3, 1, "placement", "Placement type", HEX, nil, 0x0f),
	},
	RETH = {
		size = 16,
		field(0, 8, "va", "Virtual address", HEX),
		field(8, 4, "rkey", "R_Key", HEX),
		field(12, 4, "dma_length", "DMA length", DEC),
	},
	AtomicETH = {
		size = 28,
		field(0, 8, "va"),
		field(8, 4, "rkey"),
		field(12, 8, "operand", "Swap or add data", HEX),
		field(20, 8, "compare", "Compare data", HEX),
	},
	AETH = {
		size = 4,
		field(0, 1, "syndrome", "Syndrome", HEX),
		field(1, 3, "msn", "MSN", DEC),
	},
	AtomicAckETH = { size = 8, field(0, 8, "original", "Original data", HEX) },
	ImmDt = { size = 4, field(0, 4, "imm", "Immediate data", HEX) },
	IETH = { size = 4, field(0, 4, "invalidate", "R_Key to invalidate", HEX) },
	Held = {
		size = 4,
		field(0, 2, "held", "Packets held", DEC),
		field(2, 2, "reach", "Reach", DEC),
	},
	Features = {
		size = 4,
		field(0, 4, "features", "Features", HEX),
		field(0, 4, "features.selective", "Selective repair", DEC, nil, 0x1),
		field(0, 4, "features.ecn", "ECN", DEC, nil, 0x2),
	},
	Nonce = { size = 8, field(0, 8, "nonce", "Nonce", HEX) },
	Bitmap = { size = 16, field(0, 16, "bitmap", "PSNs that have arrived") },
}

fields.payload = ProtoField.bytes("sxrc.payload", "Payload")
fields.icrc = ProtoField.uint32("sxrc.icrc", "Invariant CRC", HEX)
sxrc.fields = fields

local too_short = ProtoExpert.new("sxrc.too_short", "The packet ends within its headers",
	expert.group.MALFORMED, expert.severity.ERROR)
sxrc.experts = { too_short }

-- Returns where the next header starts, or nil if this one is cut short.
local function add_header(tree, tvb, offset, name)
	local header = headers[name]

	if offset + header.size > tvb:len() then
		tree:add_proto_expert_info(too_short)
		return nil
	end
	local subtree = tree:add(tvb(offset, header.size), name)
	for _, part in ipairs(header) do
		subtree:add(part.field, tvb(offset + part.offset, part.size))
	end
	return offset + header.size
end

local function summary(tvb, opcode)
	local text = ("%s QP=%d PSN=%d"):format(opcode.name, tvb(5, 3):uint(), tvb(9, 3):uint())

	if opcode.headers[1] == "XRCETH" then
		return text .. " SRQ=" .. tvb(BTH_SIZE + 1, 3):uint()
	elseif opcode.headers[2] == "Held" then
		return text .. " Held=" .. tvb(BTH_SIZE + 4, 2):uint()
	elseif opcode.headers[1] == "AETH" and tvb(BTH_SIZE, 1):bitfield(1, 2) ~= 0 then
		return text .. (" NAK=0x%02x"):format(tvb(BTH_SIZE, 1):uint())
	end
	return text
end

local udp_ports = DissectorTable.get("udp.port")
local built_in = udp_ports:get_dissector(ROCE_PORT)

function sxrc.dissector(tvb, pinfo, root)
	local opcode = tvb:len() > 0 and opcodes[tvb(0, 1):uint()]

	if not opcode then
		return built_in and built_in:call(tvb, pinfo, root) or 0
	end

	pinfo.cols.protocol = "RoCEv2"
	pinfo.cols.info = opcode.name
	local tree = root:add(sxrc, tvb())
	local offset = add_header(tree, tvb, 0, "BTH")
	for _, name in ipairs(opcode.headers) do
		offset = offset and add_header(tree, tvb, offset, name)
	end
	if not offset then
		return tvb:len()
	end
	pinfo.cols.info = summary(tvb, opcode)

	local icrc_at = tvb:reported_len() - ICRC_SIZE
	local payload_end = math.min(icrc_at - tvb(1, 1):bitfield(2, 2), tvb:len())
	if payload_end > offset then
		tree:add(fields.payload, tvb(offset, payload_end - offset))
	end
	if icrc_at >= offset and icrc_at + ICRC_SIZE <= tvb:len() then
		tree:add(fields.icrc, tvb(icrc_at, ICRC_SIZE))
	end
	return tvb:len()
end

udp_ports:add(ROCE_PORT, sxrc)
