"""ARP cache poisoning."""

from socket import inet_ntoa

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import sent_by
from skyshrike.incident import Severity
from skyshrike.views.neighbours import claims
from skyshrike.words import counted


class ArpClaims(Detector):
    """A station tells others that it has addresses which are not its own.

    Misses one that only answers requests, for an address whose owner is never heard.
    """

    name = "arp-claims"
    kind = "arp-spoof"
    needs = (Kind.ARP,)
    view = "claims"
    inputs = claims.MEASURES

    def describe(self, row: Row) -> Account:
        claimed = [inet_ntoa(address.to_bytes(4)) for address in row["claimed"] if address]
        station = row["station"]
        signs = (
            (row["pushes"], f"{counted(row['pushes'], 'answer')} that nobody asked for"),
            (row["takeovers"], f"{counted(row['takeovers'], 'claim')} to another's address"),
            (row["crossed"], "two hosts each told that it is the other"),
            (not station, "each from a new MAC address"),
        )
        return Account(
            subject=station or claimed[0],
            source=station,
            target=row["victim"],
            severity=Severity.HIGH,
            summary=f"ARP spoofing: poses as {', '.join(claimed)}",
            reason="; ".join(words for count, words in signs if count),
            filter=f"arp && {sent_by(station)}"
            if station
            else f"arp.src.proto_ipv4 == {claimed[0]}",
            details={"claimed": claimed},
            size=row["rounds"],
        )
