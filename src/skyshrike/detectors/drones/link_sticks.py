"""Stick frames in a protocol that no decoder knows."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.drones.link import LinkDetector, link_account, link_summary
from skyshrike.incident import Severity
from skyshrike.words import counted

ENOUGH_PACKETS = 25  # in an event: a full window of the slowest sticks


class LinkSticks(LinkDetector):
    """A steady stream of nearly constant packets holds neighbouring values at half their range.

    Misses sticks that rest at zero or are packed across bytes, and takes a networked joystick or
    a model car for a drone.
    """

    name = "link-sticks"
    reliability = 0.7

    def describe(self, row: Row) -> Account:
        packets, per_s = row["stick_packets"], row["stick_per_s"]
        return link_account(
            row,
            Severity.MEDIUM,
            link_summary(row, "unknown protocol", control_per_s=per_s),
            f"{counted(packets, 'packet')} at {per_s:.0f}/s hold centred values, as sticks at rest "
            f"do; on average {row['stick_changes']:.1f} bytes change from one to the next",
            size=packets,
            support=packets / ENOUGH_PACKETS,
        )
