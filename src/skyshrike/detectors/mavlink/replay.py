"""Recorded messages, sent again."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.mavlink import base
from skyshrike.views.schema import Column


class MavlinkReplay(base.MavlinkDetector):
    """An old order or signed frame comes again, or old telemetry interrupts the live stream.

    Misses a copy within 6 s, which a redundant link also delivers, and unsigned telemetry of
    another flight that replaces the live stream for good, which looks like a reboot.
    """

    name = "mavlink-replay"
    kind = "mavlink-replay"
    view = "orders"
    inputs = (
        *base.ORDER_INPUTS,
        Column("signed", "", "1 if it has a signature that is not known to be bad"),
        Column("rewound", "", "1 if the autopilot's uptime went back without a reboot"),
    )

    def describe(self, row: Row) -> Account:
        signs = (
            (row["copy_age_s"], f"the same frame was heard {row['copy_age_s']:,.0f} s before"),
            (row["stale_s"], f"it was signed {row['stale_s']:,.0f} s before its sender's newest"),
            (row["forked"], "that sender's own sequence numbers carry on without it"),
            (row["second_sender"] and not row["forked"], "another station was in charge first"),
            (row["rewound"], "the autopilot's uptime went back, though it did not reboot"),
        )
        reason = "; ".join(words for holds, words in signs if holds)
        return base.order_account(row, "MAVLink replay", reason)
