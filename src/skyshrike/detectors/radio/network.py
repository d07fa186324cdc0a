"""How the radio detectors name a network."""

from typing import Any

from skyshrike.detectors.base import Row

BEACONS = "wlan.fc.type_subtype == 8"


def named(ssid: str | None, bssid: str) -> str:
    """
    >>> named("Office", "02:00:00:00:00:01"), named(None, "02:00:00:00:00:01")
    ('"Office" (02:00:00:00:00:01)', '02:00:00:00:00:01')
    """
    return f'"{ssid}" ({bssid})' if ssid else bssid


def network_details(row: Row, **more: Any) -> dict[str, Any]:
    """Without what was not heard."""
    details = {"ssid": row["ssid"], "channel": row["channel"], **more}
    return {name: value for name, value in details.items() if value is not None}
