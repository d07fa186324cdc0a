"""Twins that copy the address as well as the name."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from skyshrike.detectors.base import Account, Finding, Row
from skyshrike.detectors.radio.network import named
from skyshrike.detectors.radio.twin import TwinDetector, twin_account
from skyshrike.views.air import twins

SAME_CLOCK_S = 2


class ClonedTwin(TwinDetector):
    """Beacons from one address alternate between two clocks, channels or kinds of protection.

    Misses a copy that follows the original's clock on its channel, or whose original is not heard.
    """

    name = "cloned-twin"
    inputs = twins.CLONE_MEASURES

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        # A row starts with the original, and the attack with the copy.
        return super().findings(rows.with_columns(start="clone_start", end="clone_end"))

    def describe(self, row: Row) -> Account:
        address, channels = row["address"], {row["channel"], row["clone_channel"]} - {None}
        signs = (
            (row["clock_gap_s"] > SAME_CLOCK_S, f"clocks {row['clock_gap_s']:,.0f} s apart"),
            (len(channels) > 1, f"channels {' and '.join(map(str, sorted(channels)))}"),
            (row["security"] != row["clone_security"], "different protection"),
        )
        differences = ", ".join(words for is_shown, words in signs if is_shown)
        reason = f"its beacons alternate {row['alternations']:,} times between two radios"
        return replace(
            twin_account(row, [address], f"{reason}: {differences}"),
            source=None,  # it bears its victim's address
            summary=f"Evil twin: a second radio beacons as {named(row['ssid'], address)}",
        )
