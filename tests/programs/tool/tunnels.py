# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Have scapy wrap one packet in everything that the decoder knows, and in some that it does not.

tunnels.txt gets the layers that each frame of tunnels.pcap should be said to have.
"""
import struct
import zlib

from scapy.contrib.erspan import ERSPAN_II, ERSPAN_III, ERSPAN_PlatformSpecific
from scapy.contrib.geneve import GENEVE, GeneveOptions
from scapy.contrib.roce import BTH
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrFragment
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from scapy.packet import Packet, Raw

from packets import ETHERNET, write


def ether(**fields: int) -> Packet:
    return Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02", **fields)


def roce_v1() -> bytes:
    """scapy 2.5 has no RoCEv1, so this follows the specification's rule for the ICRC."""
    def grh(first_word: int, hops: int) -> bytes:
        gid = bytes(10) + b"\xff\xff\xc0\0\2"
        return struct.pack(">IHBB", first_word, 80, 0x1B, hops) + gid + b"\1" + gid + b"\2"

    packet = PACKET[28:-4]
    covered = b"\xff" * 8 + grh(0x6FFFFFFF, 0xFF) + packet[:4] + b"\xff" + packet[5:]
    return (bytes(ether(type=0x8915)) + grh(0x61212345, 64) + packet
            + struct.pack("<I", zlib.crc32(covered)))


TRANSPORT = UDP(sport=50000, dport=4791) / BTH(opcode=4, dqpn=17, psn=7) / Raw(bytes(64))
PACKET = bytes(IP(src="192.0.2.1", dst="192.0.2.2") / TRANSPORT)
FRAME = bytes(ether(type=0x800)) + PACKET
OUTER4 = IP(src="198.51.100.1", dst="198.51.100.2")
OUTER6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
ERSPAN2 = GRE(proto=0x88BE, seqnum_present=1) / ERSPAN_II(ver=1, session_id=5)
VXLAN42 = UDP(sport=50001, dport=4789) / VXLAN(flags=8, vni=42)

TUNNELS = [
    ("GRE", GRE(proto=0x800) / PACKET),
    ("GRE", GRE(proto=0x6558, chksum_present=1, key_present=1, seqnum_present=1) / FRAME),
    ("ERSPAN I", GRE(proto=0x88BE) / FRAME),
    ("ERSPAN II session 5", ERSPAN2 / FRAME),
    ("ERSPAN II session 5", ERSPAN2 / (FRAME + b"FCS!")),
    ("ERSPAN III session 6 ingress", GRE(proto=0x22EB) / ERSPAN_III(session_id=6) / FRAME),
    ("ERSPAN III session 6 egress", GRE(proto=0x22EB, seqnum_present=1)
     / ERSPAN_III(session_id=6, d=1, o=1) / ERSPAN_PlatformSpecific() / FRAME),
    ("VXLAN 42", VXLAN42 / FRAME),
    ("VXLAN 43", UDP(sport=50001, dport=8472) / VXLAN(flags=8, vni=43) / FRAME),
    ("Geneve 44", UDP(sport=50001, dport=6081) / GENEVE(vni=44, proto=0x6558) / FRAME),
    ("Geneve 45", UDP(sport=50001, dport=6081)
     / GENEVE(vni=45, proto=0x800, options=[GeneveOptions(data=bytes(8))]) / PACKET),
    ("IP in IP", IP(PACKET)),
    ("ERSPAN II session 5, VLAN 9, VXLAN 42",
     ERSPAN2 / ether() / Dot1Q(vlan=9) / OUTER4 / VXLAN42 / FRAME),
]
FORMS = [(via, ether() / outer / tunnel) for outer in (OUTER4, OUTER6) for via, tunnel in TUNNELS]
FORMS += [
    ("GRE", ether() / OUTER6 / IPv6ExtHdrDestOpt(nh=47) / GRE(proto=0x800) / PACKET),
    ("VLAN 1, VLAN 2, VLAN 3",
     ether() / Dot1AD(vlan=1) / Dot1Q(vlan=2) / Dot1Q(vlan=3, prio=3, type=0x800) / PACKET),
    ("VLAN 4", ether(type=0x9100) / Dot1Q(vlan=4, type=0x800) / PACKET),
]
write("tunnels", ETHERNET, [bytes(frame) for _, frame in FORMS])
with open("tunnels.txt", "w") as file:
    file.writelines(via + "\n" for via, _ in FORMS)

V1 = roce_v1()
write("v1", ETHERNET, [V1, bytes(ether() / OUTER4 / ERSPAN2 / V1), V1[:-5] + b"!" + V1[-4:]])

# A mirror that truncates, and one whose frames are too large for the way to the collector.
write("partial", ETHERNET, [bytes(ether() / datagram) for datagram in (
    OUTER4 / ERSPAN2 / FRAME[:64], *fragment(OUTER4 / ERSPAN2 / FRAME, 96))])

write("invalid", ETHERNET, [bytes(ether() / network / PACKET[20:]) for network in (
    IP(src="192.0.2.1", dst="192.0.2.2", proto=17, options=[IPOption_NOP()] * 4),
    OUTER6 / IPv6ExtHdrDestOpt(nh=17))])

write("mixed", ETHERNET, [bytes(frame) for frame in (
    FRAME,
    ether(type=0x806) / bytes(28), ether(type=0x88CC) / bytes(28),
    ether(type=0x8808) / bytes(46),
    ether() / OUTER4 / TCP(), ether() / OUTER4 / TCP(), ether() / OUTER4 / ICMP(),
    *(ether() / OUTER6 / UDP(dport=port) for port in range(1, 6)),
    ether() / OUTER6 / IPv6ExtHdrFragment(nh=17, offset=100) / bytes(8),
    ether() / OUTER4 / GRE(proto=0x88BE, seqnum_present=1) / ERSPAN_II(ver=9) / FRAME,
    ether() / OUTER4 / VXLAN42 / (ether(type=0x806) / bytes(28)),
    ether(type=0x800) / bytes(20),
)])
