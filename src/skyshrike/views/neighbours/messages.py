"""The ARP and DHCP packets of a batch."""

from ipaddress import IPv4Address
from typing import NamedTuple

from skyshrike.stream.batches import NEIGHBOUR_HAND, Batch


class Message(NamedTuple):
    """The fields of a packet record that matter here."""

    kind: int
    content: int
    source_port: int
    vlan: int
    source_low: int
    target_low: int
    source_mac: int
    target_mac: int
    detail: int
    radio: int
    clock: int
    tick: int
    time: int
    input: int


def messages(batch: Batch) -> list[Message]:
    picks = batch.hands[NEIGHBOUR_HAND]
    if not len(picks):
        return []
    return list(map(Message._make, batch.packets[list(Message._fields)][picks].tolist()))


def ipv4_text(low: int) -> str:
    return str(IPv4Address(low & 0xFFFFFFFF))


def mac_text(mac: int) -> str:
    return mac.to_bytes(6).hex(":")
