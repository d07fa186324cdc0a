"""Handing incidents to every receiver that was named, and the account at the end."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic, sleep

from skyshrike.delivery.catalogue import RECEIVERS
from skyshrike.delivery.outbox import Outbox
from skyshrike.delivery.parcel import parcel
from skyshrike.delivery.receiver import Cause, Receiver
from skyshrike.delivery.route import Route
from skyshrike.delivery.spool import spool_folder
from skyshrike.errors import InputError, within
from skyshrike.health import Health
from skyshrike.incident import Incident
from skyshrike.words import counted

LIVE_DRAIN_S = 5
# A file scan waits for as long as the receiver makes progress.
MOST_FAILING_S, MOST_STALLED_S = 5, 65
POLL_S = 0.02

log = logging.getLogger(__name__)


class Courier:
    """Neither method waits for a receiver."""

    def __init__(self, routes: Sequence[Route]) -> None:
        self._routes = routes
        self.spools = [route.outbox.path for route in routes]

    def send(self, incident: Incident) -> None:
        """Once this returns, the incident survives the process being killed."""
        packed = parcel(incident)
        for route in self._routes:
            route.outbox.put(packed)
            route.wake()

    def report(self, health: Health) -> None:
        for route in self._routes:
            route.report(health)


@contextmanager
def delivering(
    *, spool: Path | None = None, is_live: bool = False, **urls: str
) -> Iterator[Courier]:
    """`urls` are by the names of RECEIVERS.

    Unless `is_live`, leaving the block raises InputError if any incident was not accepted.
    """
    receivers = [_receiver(kind, url) for kind, url in urls.items()]
    routes = [_route(receiver, spool_folder(spool), is_live) for receiver in receivers]
    for route in routes:
        route.start()
    is_patient = False
    try:
        yield Courier(routes)
        is_patient = not is_live
    finally:
        _drain(routes, is_patient)
        failures = [failure for route in routes if (failure := _account(route, is_patient))]
    if failures:
        raise InputError(". ".join(failures))


def _receiver(kind: str, url: str) -> Receiver:
    with within(f"--{kind}"):
        return resolve_name(f"skyshrike.delivery.{RECEIVERS[kind].place}")(url)


def _route(receiver: Receiver, folder: Path, is_live: bool) -> Route:
    outbox = Outbox(folder, receiver, is_live)
    for path, length in outbox.strays().items():
        log.warning(
            f"warning: {path} holds {counted(length, 'incident')} for {receiver} under another"
            f" path or credential; delete it, or to send them, rename it to {outbox.path.name}"
            " once this run has ended"
        )
    return Route(receiver, outbox)


def _drain(routes: Sequence[Route], is_patient: bool) -> None:
    began = monotonic()
    try:
        for route in routes:
            route.wake()
        while not all(_is_over(route, began, is_patient) for route in routes):
            sleep(POLL_S)
    finally:
        for route in routes:
            route.stop()


def _is_over(route: Route, began: float, is_patient: bool) -> bool:
    now = monotonic()
    if route.is_idle and route.outbox.own.isdisjoint(route.outbox.waiting()):
        return True
    if route.error and route.error.cause == Cause.SETUP:
        return True
    if not is_patient:
        return now - began > LIVE_DRAIN_S
    failing_s = now - max(route.failing_since or now, began)
    return failing_s > MOST_FAILING_S or now - max(route.worked_at, began) > MOST_STALLED_S


def _account(route: Route, must_deliver: bool) -> str | None:
    """Say what became of the incidents, unless that is a failure, which is returned."""
    route.join(timeout=1)
    outbox = route.outbox
    outbox.make_safe()
    waiting = outbox.waiting()
    refused = outbox.own_refusals() if must_deliver else route.refused
    lost = len(outbox.memory.waiting())
    if not route.is_alive():  # else it is stuck in a request, and may yet settle that
        outbox.close()
    parts = [f"delivered {counted(route.delivered, 'record')}"]
    if refused:
        parts.append(f"{refused:,} refused")
    if losses := outbox.losses():
        parts.append(f"{losses} dropped from the full spool")
    if lost:
        parts.append(f"{lost:,} lost, as the spool could not be written")
    if waiting:
        parts.append(f"{len(waiting):,} not delivered, kept in {outbox.path} for the next run")
    line = f"{route.receiver}: {'; '.join(parts)}"
    if waiting or lost:
        line += f": {route.error or 'no answer in time'}"
    if must_deliver and (refused or not outbox.own.isdisjoint(waiting)):
        return line
    log.log(logging.WARNING if parts[1:] else logging.INFO, line)
    return None
