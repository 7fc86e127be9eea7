#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Check a capture of XRC traffic with scapy: its opcodes, and every ICRC."""

import argparse
import collections
import sys
import zlib

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.packet import Packet, raw
from scapy.utils import rdpcap

XRC_OPCODES = range(0xA0, 0xB8)
HELLO = 0xC8
# rdma_cm's datagrams, HELLO and its reply, each with its QP.
BESIDE_TRAFFIC = ((0x64, 1), (HELLO, 0), (0xC9, 0))


def ipv6_icrc(packet: Packet) -> bytes:
    """scapy computes the ICRC only over IPv4, so mask its IPv6 fields here."""
    masked = packet[IPv6].copy()
    masked.tc = 0xFF
    masked.fl = 0xFFFFF
    masked.hlim = 0xFF
    masked[UDP].chksum = 0xFFFF
    masked[BTH].fecn = 1
    masked[BTH].becn = 1
    masked[BTH].resv6 = 0x3F
    return zlib.crc32(b"\xff" * 8 + raw(masked)[:-4]).to_bytes(4, "little")


def icrc_is_correct(packet: Packet) -> bool:
    expected = packet[BTH].compute_icrc(b"") if IP in packet else ipv6_icrc(packet)
    return packet[BTH].icrc.to_bytes(4, "big") == expected


def problems(packets: list[Packet], arguments: argparse.Namespace) -> list[str]:
    found = []
    seen: collections.Counter[int] = collections.Counter()
    for number, packet in enumerate(packets, 1):
        bth = packet[BTH]
        seen[bth.opcode] += 1
        if (IPv6 in packet) != arguments.ipv6:
            found.append(f"packet {number} has the wrong IP version")
        if not icrc_is_correct(packet):
            found.append(f"packet {number} has a wrong ICRC")
        if bth.opcode not in XRC_OPCODES and (bth.opcode, bth.dqpn) not in BESIDE_TRAFFIC:
            found.append(f"packet {number} has opcode {bth.opcode:#x}, which is not XRC")

    # Only the segmentation of a block gives a RoCEv2 packet a UDP checksum. Out of a
    # veth, a HELLO tries one.
    checksummed = sum(packet[UDP].chksum != 0 and packet[BTH].opcode != HELLO
                      for packet in packets)
    if checksummed < arguments.checksummed or (checksummed and not arguments.checksummed):
        found.append(f"{checksummed} packets have a UDP checksum")

    print(", ".join(f"{count} of {opcode:#x}" for opcode, count in sorted(seen.items())))
    return found + [f"no packet has opcode {opcode:#x}"
                    for opcode in arguments.opcodes if not seen[opcode]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture")
    parser.add_argument("--ipv6", action="store_true", help="expect IPv6, not IPv4")
    parser.add_argument("--opcodes", nargs="+", required=True, type=lambda text: int(text, 16),
                        help="opcodes that must occur, in hexadecimal")
    parser.add_argument("--checksummed", type=int, default=0,
                        help="at least this many must have a UDP checksum; otherwise none may")
    arguments = parser.parse_args()

    found = problems([packet for packet in rdpcap(arguments.capture) if BTH in packet], arguments)
    for problem in found[:20]:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
