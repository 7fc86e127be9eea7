# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Write captures of connections with known fates. Their frames are 10 us apart."""
import struct

from packets import (AETH, ATOMICETH, ETHERNET, HELLO, RDM, RETH, SACK, Pcapng, ack, frame, send,
                     write)

DETH = struct.pack(">II", 0x80010000, 1)
REQ, REJ, REP, RTU, DREQ, DREP = 0x10, 0x12, 0x13, 0x14, 0x15, 0x16


def cm(attribute: int, local: int, remote: int, rest: bytes = b"", back: bool = False) -> bytes:
    mad = struct.pack(">BBBBIQHHIII", 1, 7, 2, 3, 0, 1, attribute, 0, 0, local, remote) + rest
    return frame(0x64, DETH + mad.ljust(256, b"\0"), 0, 1, back=back)


def req(local: int, qpn: int, xrc: bool = False) -> bytes:
    return cm(REQ, local, 0, struct.pack(">Q16xI7xBIHBB", 0x0106 << 16 | 7471, qpn << 8, 6 * xrc,
                                         1000 << 8 | 6, 0xFFFF, 3 << 4 | 5, xrc))


def rep(local: int, remote: int, qpn: int, xrc: bool = False) -> bytes:
    numbers = (0, qpn << 8) if xrc else (qpn << 8, 0)
    return cm(REP, local, remote, struct.pack(">4xIII3xB", *numbers, 2000 << 8, 4 << 5), back=True)


def rej(remote: int, reason: int) -> bytes:
    return cm(REJ, 0, remote, struct.pack(">HH", 0, reason), back=True)


def read(psn: int, offset: int) -> bytes:
    return frame(0x0C, struct.pack(">QII", offset, 1, 768 - offset), psn, 17)


def response(opcode: int, psn: int) -> bytes:
    return frame(opcode, (b"" if opcode == 0x0E else AETH) + bytes(256), psn, 16, back=True)


CNP = frame(0x81, bytes(16), 0, 16, back=True, source_port=0)
STORIES = {
    "cm": [req(1, 16), rep(2, 1, 17), cm(RTU, 1, 2), send(2000), ack(2000), cm(DREQ, 1, 2),
           cm(DREP, 2, 1, back=True)],
    # Ports and PSNs are alike and the replies cross, so only the messages tell who is whose.
    "crossed": [req(1, 16), req(3, 18), rep(4, 3, 17), rep(2, 1, 19), send(0, 10, 19),
                send(0, 20, 17), ack(0, qpn=18), ack(0, qpn=16)],
    "reused": [req(1, 16), rep(2, 1, 17), send(9), ack(9), req(3, 16), rep(4, 3, 17), send(5, 7),
               ack(5)],
    "xrc": [req(1, 16, xrc=True), rep(2, 1, 17, xrc=True)],
    "rejected": [req(1, 16), rej(1, 8)],
    "lone-rej": [rej(1, 28)],
    "unanswered": [req(1, 16)] * 3,
    "ports": [send(0, 10, 19, source_port=1), send(0, 20, 17, source_port=2),
              ack(0, qpn=18, source_port=2), ack(0, qpn=16, source_port=1)],
    "psns": [send(50, 10, 19, source_port=1), send(9000, 20, 17, source_port=2),
             ack(9000, qpn=18, source_port=3), ack(50, qpn=16, source_port=4)],
    "ambiguous": [send(0, 10, 19), send(0, 20, 17), ack(0, qpn=18), ack(0, qpn=16)],
    "uc": [frame(0x24, bytes(8), 0, 17), frame(0x24, bytes(4), 5, 16, back=True)],
    "ud": [frame(0x64, DETH[:4] + struct.pack(">I", 16) + bytes(8), 0, 17)] * 2,
    "rdm": [frame(0xC0, RDM + bytes(8), 7, 17)] * 2
    + [frame(0xC3, RDM[:4] + struct.pack(">I", 17) + RDM[8:] + b"\x62\0\0\0", 7, 33, back=True)],
    # The PSNs wrap, and the capture is from behind the point of loss.
    "loss": [send(-2), ack(-2), send(0), ack(-1, 0x60), send(-1), send(0), ack(0), send(1, tos=3),
             CNP, CNP, ack(1)],
    # PSNs 1 and 3 are lost after the point of capture, and the capture ends before 3 is repaired.
    "repair": [frame(0xC8, HELLO, 0, 0), frame(0xC9, HELLO, 0, 0, back=True),
               *map(send, range(4)), send(4, tos=3), frame(0xC6, SACK, 1, 16, back=True), send(1),
               frame(0xC6, SACK, 3, 16, back=True)],
    "becn": [frame(0xC0, RDM + bytes(8), 7, 17),
             frame(0xC2, RDM[:4] + struct.pack(">I", 17) + RDM[8:] + bytes(16), 7, 33, back=True,
                   becn=True)],
    "read": [read(0, 0), response(0x0D, 0), read(1, 256), response(0x0D, 1), response(0x0F, 2),
             frame(0x14, ATOMICETH, 3, 17), frame(0x12, AETH + bytes(8), 3, 16, back=True)],
    "rnr": [send(0), ack(0, 0x20 | 14), send(0), ack(0, 0x20), send(0), ack(0)],
    "starved": [send(0), ack(0, 0x21), send(0), ack(0, 0x21)],
    "access": [send(0), ack(0), frame(0x06, RETH + bytes(256), 1, 17), frame(7, bytes(256), 2, 17),
               send(3), ack(1, 0x62), ack(3, 0x61)],
    "silence": [send(0), ack(0)] + [send(1), send(2)] * 4,
    "recovered": [send(0), ack(0)] + [send(1)] * 4 + [ack(1), send(2)],
    "doubled": [packet for psn in range(5) for packet in [send(psn)] * 2 + [ack(psn)] * 2],
}
for name, frames in STORIES.items():
    write(name, ETHERNET, frames)

# One connection as both its hosts saw it. PSN 1 is lost between them, 100 us each way.
ng = Pcapng()
SEEN = [(0, 0, send(0)), (1, 100, send(0)), (1, 110, ack(0)), (0, 210, ack(0)), (0, 300, send(1)),
        (0, 900, send(1)), (1, 1000, send(1)), (1, 1010, ack(1)), (0, 1110, ack(1))]
with open("two-hosts.pcap", "wb") as file:
    file.write(ng.section() + ng.interface(ETHERNET) * 2 + b"".join(ng.packet(*p) for p in SEEN))
