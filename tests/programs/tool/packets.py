# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Packets and capture files, laid out from the specifications and sharing no code with sxrc."""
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
SACK = struct.pack(">IHH", 0x60000007, 2, 4) + (0b1010).to_bytes(16, "big")
HELLO = struct.pack(">IQ", 3, 0x99)
DATA = b"hello"


def headers(size: int, ipv6: bool, ident: int, masked: bool, back: bool, port: int,
            source_port: int = 50000, tos: int = 0) -> bytes:
    """IP and UDP, as they are sent or as the ICRC sees them."""
    ones = -1 if masked else 0
    hops = ones & 0xFF or 64
    ends = (b"\2", b"\1") if back else (b"\1", b"\2")
    udp = struct.pack(">HHHH", source_port, port, 8 + size, ones & 0xFFFF)
    if ipv6:
        prefix = b"\x20\x01\x0d\xb8" + bytes(11)
        return (struct.pack(">IHBB", 6 << 28 | ones & 0xFFFFFFF, 8 + size, 17, hops)
                + prefix + ends[0] + prefix + ends[1] + udp)
    return (struct.pack(">BBHHHBBH", 0x45, ones & 0xFF | tos, 28 + size, ident, 0x4000, hops, 17,
                        ones & 0xFFFF) + b"\xc0\0\2" + ends[0] + b"\xc0\0\2" + ends[1] + udp)


def roce(opcode: int, body: bytes, psn: int = 7, qpn: int = 17, ipv6: bool = False,
         ident: int = 0, back: bool = False, source_port: int = 50000, ask: bool = False,
         becn: bool = False) -> bytes:
    pad = -len(body) % 4
    packet = struct.pack(">BBHII", opcode, pad << 4, 0xFFFF, becn << 30 | qpn, ask << 31 | psn)
    packet += body + bytes(pad)
    covered = (b"\xff" * 8 + headers(len(packet) + 4, ipv6, ident, True, back, 4791, source_port)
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


def frame(opcode: int, body: bytes, psn: int, qpn: int, back: bool = False,
          source_port: int = 50000, tos: int = 0, becn: bool = False) -> bytes:
    """From 192.0.2.1 to 192.0.2.2, or back. The last packet of a message asks for an ACK."""
    packet = roce(opcode, body, psn % (1 << 24), qpn, back=back, source_port=source_port,
                  ask=opcode & 0x1F in (2, 4, 8, 10), becn=becn)
    return ethernet(headers(len(packet), False, 0, False, back, 4791, source_port, tos) + packet)


def send(psn: int, size: int = 100, qpn: int = 17, **options: int) -> bytes:
    return frame(0x04, bytes(size), psn, qpn, **options)


def ack(psn: int, syndrome: int = 0x1F, qpn: int = 16, **options: int) -> bytes:
    return frame(0x11, struct.pack(">I", syndrome << 24), psn, qpn, back=True, **options)


class Pcapng:
    """Makes the blocks of one section."""

    def __init__(self, order: str = "<") -> None:
        self.order = order

    def block(self, kind: int, layout: str, *values: int, rest: bytes = b"") -> bytes:
        body = struct.pack(self.order + layout, *values) + rest + bytes(-len(rest) % 4)
        length = struct.pack(self.order + "I", len(body) + 12)
        return struct.pack(self.order + "I", kind) + length + body + length

    def section(self, major: int = 1) -> bytes:
        return self.block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, major, 0, -1)

    def interface(self, link: int, options: dict[int, bytes] | None = None, snap: int = 0) -> bytes:
        rest = b"".join(struct.pack(self.order + "HH", code, len(value)) + value
                        + bytes(-len(value) % 4) for code, value in (options or {}).items())
        return self.block(1, "HHI", link, 0, snap, rest=rest)

    def packet(self, interface: int, ticks: int, data: bytes) -> bytes:
        return self.block(6, "IIIII", interface, ticks >> 32, ticks & 0xFFFFFFFF, len(data),
                          len(data), rest=data)
