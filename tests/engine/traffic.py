"""Writing captures by hand, and reading them back as users do."""

import socket
import struct
from typing import NamedTuple

import polars as pl
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Ether

from skyshrike.pipeline.features import Features
from skyshrike.views.shards import Limits

SECOND = 10**9
MILLISECOND = 10**6
EPOCH = 1_700_000_000 * SECOND

ETHERNET, RAW_IP, RADIOTAP = 1, 101, 127
CLIENT, SERVER = "10.0.0.1", "10.0.0.2"
CLIENT_V6, SERVER_V6 = "fd00::1", "fd00::2"
CLIENT_MAC, SERVER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"
ENDS = "protocol", "source", "source_port", "target", "target_port"
COUNTS = "packets_out", "packets_back", "bytes_out", "bytes_back"


class Frame(NamedTuple):
    time: int  # nanoseconds since 1970
    data: bytes
    wire_bytes: int

    def snapped(self, length):
        return self._replace(data=self.data[:length])


def frame(time_s, packet):
    data = bytes(packet)
    return Frame(EPOCH + round(time_s * 1e6) * 1000, data, len(data))


def spaced(packets, gap_s=0.01):
    return [frame(gap_s * count, packet) for count, packet in enumerate(packets)]


def ether(**fields):
    """With both addresses given, since scapy would ask the network for a missing one."""
    return Ether(src=CLIENT_MAC, dst=SERVER_MAC, **fields)


def udp(payload=b"", port=40000, number=1, back=False, source=CLIENT, target=SERVER):
    """A raw IPv4 datagram to port 9000, made without scapy for tests that need thousands."""
    addresses, ports = [socket.inet_aton(source), socket.inet_aton(target)], [port, 9000]
    if back:
        addresses, ports = addresses[::-1], ports[::-1]
    header = struct.pack(">BxHH2xBB2x4s4s", 0x45, 28 + len(payload), number, 64, 17, *addresses)
    return header + struct.pack(">3H2x", *ports, 8 + len(payload)) + payload


def tcp(flags, payload=b"", back=False, ports=(40000, 80), **fields):
    source, target = (SERVER, CLIENT) if back else (CLIENT, SERVER)
    source_port, target_port = ports[::-1] if back else ports
    header = TCP(sport=source_port, dport=target_port, flags=flags, **fields)
    return IP(src=source, dst=target) / header / payload


def datagram(payload, **fields):
    return IP(src=CLIENT, dst=SERVER, **fields) / UDP(sport=40000, dport=9000) / payload


def connection():
    """Handshake, request, reply and an orderly close: five packets out, four back."""
    return [
        tcp("S", seq=100),
        tcp("SA", back=True, seq=500, ack=101),
        tcp("A", seq=101, ack=501),
        tcp("PA", b"q" * 30, seq=101, ack=501),
        tcp("PA", b"r" * 700, back=True, seq=501, ack=131),
        tcp("FA", seq=131, ack=1201),
        tcp("A", back=True, seq=1201, ack=132),
        tcp("FA", back=True, seq=1201, ack=132),
        tcp("A", seq=132, ack=1202),
    ]


CONNECTION = 6, CLIENT, 40000, SERVER, 80, 5, 4, 5 * 40 + 30, 4 * 40 + 700


def pcap(frames, link_type=RAW_IP, order="<", unit_ns=1000):
    magic = 0xA1B2C3D4 if unit_ns == 1000 else 0xA1B23C4D
    parts = [struct.pack(order + "IHH8xII", magic, 2, 4, 262144, link_type)]
    for time, data, wire_bytes in frames:
        times = time // SECOND, time % SECOND // unit_ns
        parts += [struct.pack(order + "4I", *times, len(data), wire_bytes), data]
    return b"".join(parts)


class Blocks(NamedTuple):
    """The blocks of pcapng, in one byte order."""

    order: str = "<"

    def block(self, kind, layout, *fields, data=b""):
        body = struct.pack(self.order + layout, *fields) + data + bytes(-len(data) % 4)
        length = struct.pack(self.order + "I", len(body) + 12)
        return struct.pack(self.order + "I", kind) + length + body + length

    def option(self, code, value):
        return struct.pack(self.order + "HH", code, len(value)) + value + bytes(-len(value) % 4)

    def section(self):
        return self.block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)

    def interface(self, link_type=RAW_IP, snap_bytes=0, resolution=6, offset_s=0, more=b""):
        options = (
            self.option(2, b"wlan0")
            + self.option(9, bytes([resolution]))
            + self.option(14, struct.pack(self.order + "q", offset_s))
            + more
            + self.option(0, b"")
        )
        return self.block(1, "H2xI", link_type, snap_bytes, data=options)

    def packet(self, frame, interface=0, units=None, options=b""):
        time = divmod(frame.time // 1000 if units is None else units, 1 << 32)
        lengths = len(frame.data), frame.wire_bytes
        data = frame.data + bytes(-len(frame.data) % 4) + options
        return self.block(6, "5I", interface, *time, *lengths, data=data)


def pcapng(frames, link_type=RAW_IP, order="<"):
    blocks = Blocks(order)
    return blocks.section() + blocks.interface(link_type) + b"".join(map(blocks.packet, frames))


def read(paths, view="flows", threads=1, **limits):
    """The view and the summary."""
    parts = Features(paths, view, threads, Limits(**limits))
    return pl.concat(parts).sort("start", maintain_order=True), parts.summary


def brief(flows):
    return flows.select(*ENDS, *COUNTS).rows()


def packets_in(flows):
    return (flows["packets_out"] + flows["packets_back"]).sum()
