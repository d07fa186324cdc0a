"""DHCP starvation."""

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import sent_by
from skyshrike.incident import Severity
from skyshrike.views.neighbours import leases
from skyshrike.words import counted


class DhcpRequests(Detector):
    """Addresses are asked for on behalf of many clients that do not exist.

    In a capture filtered down to DHCP, a real crowd of new clients looks the same.
    """

    name = "dhcp-requests"
    kind = "dhcp-starvation"
    view = "leases"
    inputs = leases.MEASURES

    def describe(self, row: Row) -> Account:
        clients, sender = counted(row["clients"], "new client"), row["sender"]
        forged = f"; {row['forged']:,} in the name of another station" if row["forged"] else ""
        return Account(
            subject=row["vlan"],
            source=sender,
            target=row["server"],
            severity=Severity.HIGH,
            summary=f"DHCP starvation: {row['clients_per_s']:,.1f} new clients/s",
            reason=f"at its peak, {clients} asked for an address "
            f"and {row['silent']:,} never used one{forged}",
            filter=f"dhcp && {sent_by(sender)}" if sender else "dhcp",
            details={"new_clients": row["clients"]},
            size=row["clients"],
        )
