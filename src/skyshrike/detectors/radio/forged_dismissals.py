"""Deauthentication and disassociation floods."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.radio.network import named, network_details
from skyshrike.incident import Severity
from skyshrike.times import NS_PER_S
from skyshrike.views.air import dismissals
from skyshrike.words import counted


class ForgedDismissals(Detector):
    """Stations are told again and again to leave a network, with no cause that can be heard.

    Misses a single frame after each reconnection that copies the access point's strength or
    sequence numbers, and frames more than ten seconds apart.
    """

    name = "forged-dismissals"
    kind = "deauth-flood"
    needs = (Kind.STATION,)
    view = "dismissals"
    inputs = dismissals.MEASURES

    def describe(self, row: Row) -> Account:
        bssid, client = row["bssid"], None if row["to_all"] else row["station"]
        count = row["unexplained"]
        noun = "disassociation" if 2 * row["disassociations"] > count else "deauthentication"
        seconds = max((row["end"] - row["start"]) / NS_PER_S, 1)
        signs = (
            (count, f"{counted(count, noun)} within {seconds:.0f} s, with no cause heard"),
            (row["to_all"], "sent to every station"),
            (row["each_way"], "in the names of both sides"),
            (row["forged"], f"{row['forged']:,} that the named sender cannot have sent"),
        )
        return Account(
            subject=bssid,
            source=None,  # the frames bear their victims' addresses
            target=client or bssid,
            severity=Severity.MEDIUM,
            summary=f"{noun.capitalize()} flood: {client or 'every station'} "
            f"is driven off {named(row['ssid'], bssid)}",
            reason="; ".join(words for is_shown, words in signs if is_shown),
            filter=f"wlan.fc.type_subtype in {{10, 12}} && wlan.addr == {bssid}",
            details=network_details(
                row,
                bssid=bssid,
                clients=[client] if client else [],
                frames=row["frames"],
                reason_code=row["reason"],
            ),
            size=count,
            victims=(bssid, client) if client else (bssid,),
            network=(row["ssid"], bssid),
        )
