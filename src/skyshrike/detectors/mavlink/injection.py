"""Orders that do not come from the station in charge."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.mavlink import base
from skyshrike.incident import Severity
from skyshrike.views.schema import Column


class MavlinkInjection(base.MavlinkDetector):
    """A second sender gives orders, or orders lack a good signature on a signed link.

    On an unsigned link it misses a sender that keeps up heartbeats like a second ground station and
    gives ordinary orders, and one that silences the real station and takes on its numbers.
    """

    name = "mavlink-injection"
    kind = "mavlink-injection"
    view = "orders"
    inputs = (
        *base.ORDER_INPUTS,
        Column("danger", "", "1 if it removes a safeguard; 2 if it would bring an aircraft down"),
        Column("armed", "", "1 if the vehicle is armed"),
        Column("greets", "", "1 if its sender sends heartbeats"),
        Column("introduced_s", "s", "Since the first of them"),
        Column("practised", "", "1 if its sender has given orders before"),
        Column("late_s", "s", "How long after the vehicle its sender was first heard"),
        Column("onboard", "", "1 if its sender has the vehicle's system id"),
        Column("unsigned", "", "1 if it is unsigned, and the link is signed before and after it"),
        Column("forgeries", "", "Its sender's signatures in 5 s that none of the site's keys made"),
        Column("keyed", "", "1 if the link has had good signatures"),
    )

    def describe(self, row: Row) -> Account:
        is_second = row["second_sender"] and not row["forked"]
        signs = (
            (row["forgeries"], "none of the site's keys made its signature"),
            (row["unsigned"], "it is unsigned on a signed link"),
            (row["forked"], "that sender's own sequence numbers carry on without it"),
            (is_second, "another station was in charge first"),
            (row["is_order"] and not row["greets"], "its sender sends no heartbeat"),
            (row["greets"], f"its sender's heartbeats began {row['introduced_s']:.0f} s before"),
            (row["armed"], "the vehicle is armed"),
        )
        may_be_neighbour = row["forgeries"] and not (row["keyed"] or row["second_sender"])
        return base.order_account(
            row,
            "MAVLink injection",
            "; ".join(words for holds, words in signs if holds),
            Severity.LOW if may_be_neighbour else None,
        )
