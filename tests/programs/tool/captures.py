# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Write captures for the decoder's tests into the current folder."""
import struct

from packets import (AETH, ATOMICETH, COOKED, COOKED2, DATA, ETHERNET, HELLO, MACS, RAW, RDM, RETH,
                     SACK, WIFI, WORD, XRCETH, Pcapng, ethernet, ip, roce, write)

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
    0xC5: RDM + struct.pack(">Q", 0x88), 0xC6: SACK, 0xC7: SACK, 0xC8: HELLO, 0xC9: HELLO,
}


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
    write("extensions", ETHERNET, [ethernet(ip(packet)) for packet in (
        roce(0xC6, SACK), roce(0xC8, HELLO + DATA, qpn=0), roce(0xC2, BODIES[0xC2], becn=True))])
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
    write("cuts", ETHERNET, [])
    with open("cuts.pcap", "ab") as file:
        whole = ethernet(ip(roce(0xAB, BODIES[0xAB])))
        for size in range(len(whole) + 1):
            file.write(struct.pack("<IIII", 1, 0, size, len(whole)) + whole[:size])


def write_pcapng() -> None:
    little, big = Pcapng("<"), Pcapng(">")
    raw = [ip(roce(0x04, DATA, psn=psn)) for psn in range(4)]
    start = little.section() + little.interface(RAW)
    good = start + little.packet(0, 0, raw[0])
    files = {
        "sections": (
            little.section() + little.interface(ETHERNET, {2: b"eth0"}, snap=1500)
            + little.interface(RAW, {9: b"\x09", 2: b"\x1b[2J\xff"}) + little.interface(WIFI)
            + little.packet(0, 1_000_001, ethernet(raw[0])) + little.block(4, "I", 0)
            + little.packet(1, 1_800_000_000_123_456_789, raw[1]) + little.packet(2, 0, bytes(40))
            + big.section() + big.interface(RAW, {9: b"\x8a", 14: struct.pack(">q", 100)})
            + big.packet(0, 1024 + 512, raw[2])
            + big.block(2, "HHIIII", 0, 0, 0, 2048, len(raw[3]), len(raw[3]), rest=raw[3])),
        "simple": start + little.block(3, "I", len(raw[0]), rest=raw[0]),
        "markup": (little.section()
                   + little.interface(RAW, {2: b"</script><img src=x onerror='window.harmed=1'>\"\\"})
                   + little.packet(0, 0, raw[0])),
        "bad-interface": good + little.packet(1, 0, raw[1]),
        "bad-lengths": good + little.packet(0, 0, raw[1])[:-4] + bytes(4),
        "bad-short": good + struct.pack("<III", 6, 8, 8),
        "bad-huge": good + struct.pack("<III", 6, 1 << 30, 0),
        "bad-frame": good + little.block(6, "IIIII", 0, 0, 0, 1000, 1000),
        "bad-option": good + little.block(1, "HHIHH", RAW, 0, 0, 2, 100),
        "bad-clock": good + little.interface(RAW, {9: b"\x7f"}),
        "bad-version": good + little.section(major=2),
        "bad-many": good + little.interface(RAW) * 1024,
        "bad-end": good + good[:20],
    }
    for name, content in files.items():
        with open(name + ".pcapng", "wb") as file:
            file.write(content)


main()
write_pcapng()
