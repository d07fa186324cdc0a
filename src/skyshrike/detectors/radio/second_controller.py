"""A second controller on a drone's link."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.radio.network import network_details
from skyshrike.detectors.wording import involving
from skyshrike.incident import Severity
from skyshrike.views.air import controls
from skyshrike.words import counted

COMMAND_WORTH = 1_000_000  # commands say more than frames do, and name IP addresses


class SecondController(Detector):
    """Another station joins a drone's network, or another host commands it, while one holds it.

    Misses one that copies the controller's addresses, or that waits under a made-up address until
    the controller has left. Takes a spectator's phone on the drone's network for a hijacker.
    """

    name = "second-controller"
    kind = "link-hijack"
    needs = (Kind.IP, Kind.STATION)
    view = "controls"
    inputs = controls.MEASURES

    def describe(self, row: Row) -> Account:
        drone, holder, rival, protocol = (row[x] for x in ("drone", "holder", "rival", "protocol"))
        if rival == holder:  # it has copied the controller's IP address
            rival = row["rival_mac"] or rival
        sent = counted(row["rival_frames"], f"{protocol} command" if protocol else "frame")
        if row["contested"]:
            verb, when = "joins", f"while {holder} was still sending"
        else:
            verb = "takes over"
            fate = "was driven off" if row["forced"] else "fell silent"
            when = f"from {row['handover_s']:.1f} s after {holder} {fate}"
        return Account(
            subject=row["drone_mac"] or drone,
            source=rival,
            target=drone,
            severity=Severity.MEDIUM,
            summary=f"Link hijack: {rival} {verb} the link of {holder}",
            reason=f"{sent} to {drone} {when}",
            filter=involving(drone, row["rival"]),
            details=network_details(
                row, controller=holder, mac=row["rival_mac"], protocol=protocol
            ),
            size=row["rival_frames"] * (COMMAND_WORTH if protocol else 1),
            needs_drone=True,
            network=(row["ssid"], row["drone_mac"]) if row["ssid"] else None,
        )
