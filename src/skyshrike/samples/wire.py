"""Packet descriptions as bytes, from the EtherType on, with valid checksums."""

import struct

from skyshrike.samples.packets import Packet, Protocol

IPV4 = 0x0800
IP_HEADER = struct.Struct("!BBHHHBBH8s")
TCP_HEADER = struct.Struct("!HHIIBBHHH")
UDP_HEADER = struct.Struct("!HHHH")
IP_CHECKSUM_AT, TCP_CHECKSUM_AT, UDP_CHECKSUM_AT, ICMP_CHECKSUM_AT = 10, 16, 6, 2
VERSION_AND_WORDS, DO_NOT_FRAGMENT, TTL = 0x45, 0x4000, 64


def typed_bytes(packet: Packet) -> bytes:
    """The EtherType and all that follows, which Ethernet and 802.11 carry alike."""
    if packet.protocol is Protocol.ARP:
        return Protocol.ARP.to_bytes(2) + packet.payload
    return IPV4.to_bytes(2) + ip_bytes(packet)


def ip_bytes(packet: Packet) -> bytes:
    addresses = packet.source.ip_bytes + packet.target.ip_bytes
    body = _transport_bytes(packet, addresses)
    length = IP_HEADER.size + len(body)
    header = IP_HEADER.pack(
        VERSION_AND_WORDS, 0, length, 0, DO_NOT_FRAGMENT, TTL, packet.protocol, 0, addresses
    )
    return _with_checksum(header, IP_CHECKSUM_AT) + body


def _transport_bytes(packet: Packet, addresses: bytes) -> bytes:
    if packet.protocol is Protocol.ICMP:
        return _with_checksum(packet.payload, ICMP_CHECKSUM_AT)
    ports = packet.source_port, packet.target_port
    if packet.protocol is Protocol.UDP:
        header = UDP_HEADER.pack(*ports, UDP_HEADER.size + len(packet.payload), 0)
        checksum_at = UDP_CHECKSUM_AT
    else:
        numbers = packet.sequence % 2**32, packet.acknowledged % 2**32
        words = TCP_HEADER.size // 4
        header = TCP_HEADER.pack(*ports, *numbers, words << 4, packet.flags, packet.window, 0, 0)
        checksum_at = TCP_CHECKSUM_AT
    body = header + packet.payload
    pseudo_header = addresses + struct.pack("!HH", packet.protocol, len(body))
    return _with_checksum(body, checksum_at, pseudo_header)


def _with_checksum(data: bytes, at: int, pseudo_header: bytes = b"") -> bytes:
    """RFC 1071. The ones' complement sum of 16-bit words is the remainder by 0xFFFF."""
    total = int.from_bytes(pseudo_header + data + bytes(len(data) % 2)) % 0xFFFF
    # Of the two zeros, only UDP must use 0xFFFF: there, 0 means that no checksum was taken.
    checksum = 0xFFFF - total if total or at == UDP_CHECKSUM_AT else 0
    return data[:at] + checksum.to_bytes(2) + data[at + 2 :]
