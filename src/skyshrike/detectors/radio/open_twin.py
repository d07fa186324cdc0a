"""Open copies of protected networks."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.radio.twin import TwinDetector, twin_account
from skyshrike.views.air import twins


class OpenTwin(TwinDetector):
    """An open access point appears under the name of one that needs a key.

    Misses a twin that is protected too, and one that was there first and claims a long uptime.
    """

    name = "open-twin"
    inputs = twins.NAMESAKE_MEASURES

    def describe(self, row: Row) -> Account:
        genuine = row["namesake_address"]
        age = "appeared later" if row["late"] else f"has run for only {row['uptime_s']:,.0f} s"
        return twin_account(row, [genuine], f"it is open while {genuine} needs a key, and {age}")
