"""What every kind of receiver does, and the ways in which it can fail."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import ClassVar

from skyshrike.delivery.address import Address
from skyshrike.delivery.parcel import Parcel
from skyshrike.health import Health

CONNECT_S, ANSWER_S = 5, 30

Answer = tuple[int, str | None]  # a parcel's place in its batch, and why it was refused for good


class Cause(Enum):
    ABSENT = auto()
    BUSY = auto()
    SETUP = auto()  # waiting will not help until someone mends a token, a path or a certificate
    DOUBT = auto()  # something in the batch may be to blame
    CONTENT = auto()  # the receiver blames something in the batch


class DeliveryError(Exception):
    def __init__(self, cause: Cause, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.cause, self.wait_s = cause, wait_s


class Receiver(ABC):
    """Making one only checks its settings. One thread then calls it."""

    kind: ClassVar[str]
    most_in_batch: ClassVar[int] = 1
    wants_heartbeat: ClassVar[bool] = False  # or else hears of health only when the state changes
    address: Address
    token = ""  # a credential that is not part of the URL

    def __str__(self) -> str:
        return f"{self.kind} {self.address}"

    @abstractmethod
    def deliver(self, parcels: Sequence[Parcel]) -> Iterator[Answer]:
        """Answer for every parcel, or raise DeliveryError or OSError part of the way."""

    def report(self, health: Health) -> None:
        return

    def close(self) -> None:
        return

    def idle(self) -> None:
        """Called every second or so, to keep a connection alive."""
        return
