"""One radio that poses as a swarm."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.identity.sender import announced_by
from skyshrike.incident import Severity
from skyshrike.views.radio.roster import PLACES
from skyshrike.views.schema import Column


class ClaimedSerials(Detector):
    """One radio sends several ids of the same type.

    Misses a forger that gives each aircraft its own address and BSSID.
    """

    name = "claimed-serials"
    kind = "remote-id-spoof"
    view = "claimed-ids"
    needs = (Kind.STATION, Kind.BLUETOOTH)
    inputs = (
        Column("serials", "", f"Ids of one type from the radio in 20 s, up to {PLACES}"),
        Column("repeated_serials", "", "Those of them that were heard more than once"),
    )

    def describe(self, row: Row) -> Account:
        radio, count = row["radio"], f"{row['serials']}{'+' * (row['serials'] == PLACES)}"
        reason, packets = f"{radio} sent {count} ids of one type", announced_by(radio)
        if row["transmitter"] != radio:
            reason = f"{count} ids in beacons that share the BSSID {radio} and one sequence counter"
            packets = f"wlan.bssid == {radio}"
        return Account(
            subject=radio,
            aliases=(row["transmitter"],),
            source=radio,
            target=None,
            severity=Severity.HIGH,
            summary=f"Remote ID spoofing: {count} serials from one transmitter",
            reason=reason,
            filter=packets,
            details={"serials": [row["serial"]]},
            size=row["serials"],
        )
