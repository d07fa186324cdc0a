"""What the detectors of broadcasts share: how they describe a sender."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import polars as pl

from skyshrike.detectors.base import Account, Detector, Finding, Row
from skyshrike.detectors.drones.makers import maker_of
from skyshrike.incident import Severity
from skyshrike.views.radio.identification.claim import Scheme
from skyshrike.views.radio.influx import LEAST_FRAMES
from skyshrike.views.radio.senders import CARRIERS, FIX
from skyshrike.views.schema import Column
from skyshrike.words import counted

RADIO_DETAILS = "ssid", "channel", "signal_dbm"
CLAIMED_DETAILS = (
    "serial",
    "operator_id",
    "description",
    "latitude",
    "longitude",
    "altitude_m",
    "height_m",
    "operator_latitude",
    "operator_longitude",
)
SERIAL_MAKERS = {"1581": "DJI", "1588": "Parrot"}  # an ANSI/CTA-2063 serial starts with its maker


class BroadcastDetector(Detector):
    """An aircraft that identifies itself by one of `schemes`."""

    kind = "drone"
    view = "broadcasts"
    inputs = (
        Column("claims", "", "Frames with identification from the transmitter so far"),
        Column("sound_frames", "", "Those of them that were not damaged"),
    )
    schemes: ClassVar[dict[Scheme, str]]  # each with its name in words
    make: ClassVar[str | None] = None

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        rows = rows.filter(pl.col("schemes") & sum(self.schemes) != 0)
        return super().findings(rows) if len(rows) else iter(())

    def describe(self, row: Row) -> Account:
        mac, serial = row["transmitter"], row["serial"]
        ids = [one for one in (serial, row["second_id"]) if one]
        carriers = [name for bit, name in enumerate(CARRIERS) if row["carriers"] >> bit & 1]
        scheme = " and ".join(name for one, name in self.schemes.items() if row["schemes"] & one)
        maker = maker_of(mac)
        make = self.make or SERIAL_MAKERS.get((serial or "")[:4]) or (maker and maker.name)
        details = known_details(row, *CLAIMED_DETAILS, make=make, carriers=carriers)
        has_fix = row["latitude"] is not None
        where = f"at {row['latitude']:.5f}, {row['longitude']:.5f}" if has_fix else "no position"
        return Account(
            subject=mac,
            aliases=tuple(("serial", one) for one in ids),
            source=mac,
            target=None,
            severity=Severity.MEDIUM,
            summary=f"Drone broadcasting {scheme}: {serial or 'no serial'}, {where}",
            reason=f"{counted(row['claims'], 'frame')} of {scheme} from {mac}, "
            f"by {' and '.join(carriers)}",
            filter=announced_by(mac),
            details=details | ({"serials": ids} if len(ids) > 1 else {}),
            track=np.frombuffer(row["track"], FIX),
            side_effect_of=("remote-id-spoof",) if row["claims"] < LEAST_FRAMES else (),
            size=row["end"] * _completeness(row),
        )


def _completeness(row: Row) -> int:
    """The incident shows the latest report, but not that of an address that has said little yet."""
    return 1 + (row["serial"] is not None) + 2 * (row["latitude"] is not None)


def known_details(row: Row, *names: str, **more: Any) -> dict[str, Any]:
    details = {name: row[name] for name in (*names, *RADIO_DETAILS)}
    details |= {"mac": row["transmitter"], **more}
    return {name: value for name, value in details.items() if value is not None}


def announced_by(*macs: str) -> str:
    return " || ".join(
        f"wlan.ta == {mac} || btle.advertising_address == {mac}" for mac in dict.fromkeys(macs)
    )
