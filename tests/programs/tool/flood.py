# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""flood.py MESSAGES SIZE QPS: write that many SENDs and their ACKs to standard output, as pcap."""
import struct
import sys

from packets import ETHERNET, ack, send

messages, size, qps = map(int, sys.argv[1:])
out = sys.stdout.buffer
out.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, ETHERNET))
for number in range(messages):
    psn, pair = divmod(number, qps)
    for offset, packet in enumerate((send(psn, size, 17 + 2 * pair), ack(psn, qpn=16 + 2 * pair))):
        time = divmod(2 * number + offset, 1000000)
        out.write(struct.pack("<IIII", *time, len(packet), len(packet)) + packet)
