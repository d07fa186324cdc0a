"""Drone links."""

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Row
from skyshrike.detectors.drones.link import LinkDetector
from skyshrike.incident import Severity


class LinkProtocol(LinkDetector):
    name = "link-protocol"
    needs = (Kind.IP, Kind.PROTECTED)

    def describe(self, row: Row) -> Account:
        return self.account(row, Severity.MEDIUM, "Drone link", "protocol")
