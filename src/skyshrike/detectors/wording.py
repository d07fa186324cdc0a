"""Phrases and Wireshark display filters that several detectors use."""

from typing import Any

from skyshrike.decode.records import ICMP, ICMPV6, SCTP, TCP, UDP
from skyshrike.views.hosts.view import ARP
from skyshrike.words import is_mac

PROTOCOLS = {ICMP: "ICMP", TCP: "TCP", UDP: "UDP", ICMPV6: "ICMPv6", SCTP: "SCTP", ARP: "ARP"}
WITH_PORTS = TCP, UDP, SCTP


def service(protocol: int, port: int) -> str:
    """
    >>> service(6, 22), service(1, 0), service(47, 0)
    ('TCP port 22', 'ICMP', 'IP protocol 47')
    """
    name = PROTOCOLS.get(protocol, f"IP protocol {protocol}")
    return f"{name} port {port}" if protocol in WITH_PORTS else name


def involving(*addresses: str | None) -> str:
    """A filter for the packets that have all of the addresses.

    >>> involving("10.0.0.1", None, "fe80::1")
    'ip.addr == 10.0.0.1 && ipv6.addr == fe80::1'
    """
    return " && ".join(
        f"{'wlan' if is_mac(address) else 'ipv6' if ':' in address else 'ip'}.addr == {address}"
        for address in addresses
        if address
    )


def sent_by(mac: str) -> str:
    return f"(eth.src == {mac} || wlan.sa == {mac} || sll.src.eth == {mac})"


def to_service(protocol: int, port: int) -> str:
    return f"{PROTOCOLS[protocol].lower()}.port == {port}"


def flow_details(row: dict[str, Any]) -> dict[str, Any]:
    """One of the event's flows, to look it up by in other tools."""
    names = "protocol", "source", "source_port", "target", "target_port"
    return {} if row["protocol"] == ARP else {"flow": {name: row[name] for name in names}}
