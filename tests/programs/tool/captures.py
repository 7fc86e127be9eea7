# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Write captures for the decoder's tests into the current folder.

Packets are laid out here from the specification, sharing no code with sxrc.
"""
import struct
import zlib

ETHERNET, RAW, COOKED, COOKED2, WIFI = 1, 101, 113, 276, 105
MACS = bytes(12)

XRCETH = struct.pack(">I", 0x0A0B0C)
RETH = struct.pack(">QII", 0x1122334455667788, 0xAABBCCDD, 4096)
ATOMICETH = struct.pack(">QIQQ", 0x1122334455667788, 0xAABBCCDD, 0x55, 0x66)
AETH = struct.pack(">I", 0x1F000007)
WORD = struct.pack(">I", 0x01020304)
RDM = struct.pack(">IIIQ", 0x11223344, 33, 1 << 24 | 99, 0xC00C1E)
DATA = b"hello"

BODIES = {
    0xA0: XRCETH + DATA, 0xA1: XRCETH + DATA, 0xA2: XRCETH + DATA,
    0xA3: XRCETH + WORD + DATA, 0xA4: XRCETH + DATA, 0xA5: XRCETH + WORD + DATA,
    0xA6: XRCETH + RETH + DATA, 0xA7: XRCETH + DATA, 0xA8: XRCETH + DATA,
    0xA9: XRCETH + WORD + DATA, 0xAA: XRCETH + RETH + DATA,
    0xAB: XRCETH + RETH + WORD + DATA, 0xAC: XRCETH + RETH,
    0xAD: AETH + DATA, 0xAE: DATA, 0xAF: AETH + DATA, 0xB0: AETH + DATA,
    0xB1: AETH, 0xB2: AETH + struct.pack(">Q", 0x77),
    0xB3: XRCETH + ATOMICETH, 0xB4: XRCETH + ATOMICETH,
    0xB6: XRCETH + WORD + DATA, 0xB7: XRCETH + WORD + DATA,
    0xBC: XRCETH + struct.pack(">I", 0x11) + RETH, 0xBD: XRCETH + RETH + bytes(8),
    0xC0: RDM + DATA, 0xC1: RDM + WORD + DATA, 0xC2: RDM + (5).to_bytes(16, "big"),
    0xC3: RDM + struct.pack(">I", 0x64 << 24), 0xC4: RDM + struct.pack(">Q", 0x88),
    0xC5: RDM + struct.pack(">Q", 0x88),
}


def headers(size: int, ipv6: bool, ident: int, masked: bool, back: bool, port: int) -> bytes:
    """IP and UDP, as they are sent or as the ICRC sees them."""
    ones = -1 if masked else 0
    hops = ones & 0xFF or 64
    ends = (b"\2", b"\1") if back else (b"\1", b"\2")
    udp = struct.pack(">HHHH", 50000, port, 8 + size, ones & 0xFFFF)
    if ipv6:
        prefix = b"\x20\x01\x0d\xb8" + bytes(11)
        return (struct.pack(">IHBB", 6 << 28 | ones & 0xFFFFFFF, 8 + size, 17, hops)
                + prefix + ends[0] + prefix + ends[1] + udp)
    return (struct.pack(">BBHHHBBH", 0x45, ones & 0xFF, 28 + size, ident, 0x4000, hops, 17,
                        ones & 0xFFFF) + b"\xc0\0\2" + ends[0] + b"\xc0\0\2" + ends[1] + udp)


def roce(opcode: int, body: bytes, psn: int = 7, qpn: int = 17, ipv6: bool = False,
         ident: int = 0, back: bool = False) -> bytes:
    pad = -len(body) % 4
    packet = struct.pack(">BBHII", opcode, pad << 4, 0xFFFF, qpn, psn) + body + bytes(pad)
    covered = (b"\xff" * 8 + headers(len(packet) + 4, ipv6, ident, True, back, 4791)
               + packet[:4] + b"\xff" + packet[5:])
    return packet + struct.pack("<I", zlib.crc32(covered))


def ip(payload: bytes, ipv6: bool = False, back: bool = False, port: int = 4791) -> bytes:
    return headers(len(payload), ipv6, 0, False, back, port) + payload


def ethernet(datagram: bytes) -> bytes:
    return MACS + (b"\x86\xdd" if datagram[0] >> 4 == 6 else b"\x08\x00") + datagram


def write(name: str, link: int, frames: list[bytes], snap: int = 65535) -> None:
    with open(name + ".pcap", "wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link))
        for number, frame in enumerate(frames):
            kept = frame[:snap]
            file.write(struct.pack("<IIII", 1, 10 * number, len(kept), len(frame)) + kept)


def main() -> None:
    send = roce(0x04, DATA)
    write("ethernet", ETHERNET, [ethernet(ip(send)) + b"trailer"])
    write("vlan", ETHERNET, [MACS + b"\x88\xa8\0\1\x81\0\0\2\x08\0" + ip(send)])
    write("cooked", COOKED, [bytes(14) + b"\x08\0" + ip(send)])
    write("cooked2", COOKED2, [b"\x08\0" + bytes(18) + ip(send)])
    write("raw", RAW, [ip(send)])
    write("ipv6", ETHERNET, [ethernet(ip(roce(0x04, DATA, ipv6=True), ipv6=True))])
    write("wifi", WIFI, [bytes(40)])
    write("other", ETHERNET, [ethernet(ip(send, port=53))])
    write("opcodes", ETHERNET, [ethernet(ip(roce(*item))) for item in BODIES.items()])
    write("flawed", ETHERNET, [ethernet(ip(packet)) for packet in (
        send.replace(b"hello", b"jello"), roce(0x1F, DATA), roce(0xAA, XRCETH), b"")])
    write("snapped", ETHERNET, [ethernet(ip(roce(0x04, bytes(100)))),
                                ethernet(ip(roce(0x0A, RETH + DATA)))], snap=60)

    batch = b"".join(roce(opcode, bytes(size), psn=(0xFFFFFF + i) % (1 << 24), ident=i)
                     for i, (opcode, size) in enumerate(((0, 256), (1, 256), (2, 9))))
    write("batch", ETHERNET, [ethernet(ip(batch))])

    exchange = [ethernet(ip(send)), ethernet(ip(roce(0x11, AETH, qpn=16, back=True), back=True))]
    write("exchange", ETHERNET, exchange)
    write("long", ETHERNET, exchange * 200)


main()
