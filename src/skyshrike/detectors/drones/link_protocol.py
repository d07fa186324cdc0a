"""Links that speak a drone's protocol."""

from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.drones.link import LinkDetector, link_account, link_summary
from skyshrike.incident import Severity
from skyshrike.times import NS_PER_S
from skyshrike.words import counted

ENOUGH_PACKETS = 3  # in an event; one or two may pass a toy's 8-bit checksum by chance
COMMAND_WORTH = 1000  # the incident describes the window with most control, which has a controller


class LinkProtocol(LinkDetector):
    """Packets have the framing and checksum of MAVLink, DJI DUML, Tello, Parrot or a toy.

    Misses encrypted links, and cannot tell a simulator or a MAVLink rover from an aircraft.
    """

    name = "link-protocol"

    def describe(self, row: Row) -> Account:
        reports, commands = row["protocol_reports"], row["protocol_commands"]
        protocol = row["protocol"] or "no known"  # edited rules may believe any window
        is_heard = reports > 0 or row["answers"] > 0
        if reports:
            senders = f"{reports:,} from the drone and {commands:,} from a controller"
        else:
            answer = "the drone answers" if is_heard else "the drone itself was not heard"
            senders = f"all from the controller; {answer}"
        return link_account(
            row,
            Severity.HIGH if is_heard else Severity.MEDIUM,
            link_summary(row, row["protocol"] or "unknown protocol"),
            f"{counted(reports + commands, 'packet')} with {protocol} framing "
            f"within {max((row['end'] - row['start']) / NS_PER_S, 1):.0f} s, {senders}",
            size=reports + COMMAND_WORTH * commands,
            support=row["protocol_packets"] / ENOUGH_PACKETS,
        )
