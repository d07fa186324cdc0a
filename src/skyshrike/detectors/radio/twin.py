"""What the evil-twin detectors share: the view that they read, and how they name a twin."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.radio.network import BEACONS, named, network_details
from skyshrike.incident import Severity


class TwinDetector(Detector):
    kind = "evil-twin"
    needs = (Kind.STATION,)
    view = "twins"


def twin_account(row: Row, genuine: list[str], reason: str) -> Account:
    """An account of the row's access point as a copy of the `genuine` ones."""
    twin, ssid = row["address"], row["ssid"]
    addresses = ", ".join(dict.fromkeys([twin, *genuine]))
    return Account(
        subject=ssid or twin,
        source=twin,
        target=genuine[0],
        severity=Severity.MEDIUM,
        summary=f"Evil twin: {twin} poses as {named(ssid, genuine[0])}",
        reason=reason,
        filter=f"{BEACONS} && wlan.ta in {{{addresses}}}",
        details=network_details(row, bssid=twin, genuine=genuine, signal_dbm=row["signal"]),
        size=row["beacons"],
        victims=tuple(genuine),
        network=(ssid, genuine[0]),
    )
