"""The rows of flow logs in time order: of all of them at once, or as they are written."""

import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

import numpy as np

from skyshrike.capture.inputs import PathLike, open_input, position_in
from skyshrike.errors import InputError
from skyshrike.flowlogs.arrivals import Arrivals
from skyshrike.flowlogs.files import whole_blocks
from skyshrike.flowlogs.log import Cells, Log
from skyshrike.flowlogs.ordering import in_order, replayed
from skyshrike.flowlogs.records import FIRST_TICK, LOGGED
from skyshrike.flowlogs.tails import FileTail, PipeTail, is_rotated_copy
from skyshrike.pipeline.threads import read_ahead
from skyshrike.tables.content import is_plain
from skyshrike.times import NS_PER_S

POLL_S = 0.25
LOOK_S = 2  # between looks for new logs in a folder
MOST_FOLLOWED = 200  # as each holds a file open
BLOCKS_AHEAD = 4
MOST_BATCH_ROWS = 32_768  # larger batches are no faster, and each takes fresh memory
MOST_WAITING = 500_000  # late rows; beyond that the clock is put forward

Tail = FileTail | PipeTail
notices = logging.getLogger(__name__)


class Rows(NamedTuple):
    records: np.ndarray  # by rising tick
    now: int  # no earlier than their last tick; later rows have this tick or a later one


class Feed:
    def __init__(self, logs: list[Log], batch_rows: int, reads_ahead: bool) -> None:
        self.logs = logs
        self.names = [log.input.name for log in logs]
        self.is_stopped = False
        self.given_up = 0  # logs that there was no room to follow
        self._tails: dict[Log, Tail] = {}
        self._batch_rows, self._reads_ahead = min(batch_rows, MOST_BATCH_ROWS), reads_ahead

    def whole(self) -> Iterator[Rows]:
        return self._sorted(self._found_in(self.logs))

    def following(self, given: Sequence[PathLike]) -> Iterator[Rows]:
        """The clock is the latest time in the logs, and goes on by the wall's between rows."""
        arrivals = Arrivals(given, (log.input for log in self.logs))
        try:
            self._open_tails([log for log in self.logs if not _is_copy(log, self.logs)], arrivals)
            yield from self.whole()
            yield from self._live(arrivals)
        finally:
            self._let_go(list(self._tails))

    def _live(self, arrivals: Arrivals) -> Iterator[Rows]:
        waiting = np.empty(0, LOGGED)
        latest, set_at = self._latest_tick(), monotonic()
        now, is_ending, looked_at = latest, False, set_at
        while not is_ending:
            self._let_go([log for log, tail in self._tails.items() if _is_spent(log, tail)])
            is_ending = self.is_stopped or not (self._tails or arrivals.places)
            found = self._found_in(list(self._tails))
            if monotonic() - looked_at >= LOOK_S:
                found, looked_at = chain(found, self._found_in(self._new(arrivals))), monotonic()
            is_idle = True
            for records in _records(found):
                waiting, is_idle = replayed(waiting, records, now), False
                if self._latest_tick() > latest + monotonic() - set_at:
                    latest, set_at = self._latest_tick(), monotonic()
                now = max(now, latest)
                waiting = yield from self._due(waiting, now)
            now = max(now, latest + int(monotonic() - set_at))
            if is_ending or len(waiting) > MOST_WAITING:
                latest = now = int(waiting["tick"].max(initial=now))
                set_at = monotonic()
            waiting = yield from self._due(waiting, now)
            if is_idle and not is_ending:
                sleep(POLL_S)

    def _due(self, waiting: np.ndarray, now: int) -> Generator[Rows, None, np.ndarray]:
        """Returns the rows that are not."""
        due, later = np.split(waiting, [np.searchsorted(waiting["tick"], now, side="right")])
        for at in range(0, len(due), self._batch_rows):
            yield _batch(due[at : at + self._batch_rows])
        yield Rows(due[:0], now)
        return later

    def _latest_tick(self) -> int:
        return max(log.last_time for log in self.logs) // NS_PER_S + FIRST_TICK

    def _sorted(self, found: Iterable[tuple[Log, Cells]]) -> Iterator[Rows]:
        found = read_ahead(found, BLOCKS_AHEAD) if self._reads_ahead else found
        return map(_batch, in_order(_records(found), self._batch_rows))

    def _found_in(self, logs: Iterable[Log]) -> Iterator[tuple[Log, Cells]]:
        for log in (one for one in logs if not one.damage):
            tail = self._tails.get(log)
            with _reading(log):
                yield from ((log, one) for one in (_new_in(log, tail) if tail else _all_of(log)))

    def _new(self, arrivals: Arrivals) -> Iterator[Log]:
        entries = arrivals.look({log.input.name for log in self._tails})
        logs = [Log(entry, number) for number, entry in enumerate(entries, len(self.logs))]
        self.logs += logs
        self.names += [entry.name for entry in entries]
        self._open_tails(logs, arrivals)
        for log, tail in self._tails.items() if logs else ():
            if isinstance(tail, FileTail) and _is_copy(log, self._tails):
                tail.has_successors = False
        yield from logs
        for log in logs:  # they have been read by now
            if log not in self._tails:
                _warn_of_damage(log)

    def _open_tails(self, logs: list[Log], arrivals: Arrivals) -> None:
        for log in logs:
            with _reading(log):
                if log.input.size_bytes is None:
                    self._tails[log] = PipeTail(log.input.name)
                elif _may_grow(log):
                    self._tails[log] = FileTail(log.input.name, arrivals.openings)
                    self._make_room()

    def _make_room(self) -> None:
        files = {log: tail for log, tail in self._tails.items() if isinstance(tail, FileTail)}
        if len(files) > MOST_FOLLOWED:
            self._let_go([min(files, key=lambda log: files[log].heard_at)])
            self.given_up += 1
            if self.given_up == 1:
                notices.warning(
                    "warning: of over %d logs, those that changed longest ago are not followed",
                    MOST_FOLLOWED,
                )

    def _let_go(self, logs: list[Log]) -> None:
        for log in logs:
            self._tails.pop(log).close()
            _warn_of_damage(log)


def _warn_of_damage(log: Log) -> None:
    """At once, as the closing account may be weeks away."""
    if log.damage and not log.input.named:
        notices.warning("warning: %s: %s", log.input.name, log.damage)


def _may_grow(log: Log) -> bool:
    with Path(log.input.name).open("rb") as file:
        return is_plain(file)


def _is_copy(log: Log, among: Iterable[Log]) -> bool:
    is_file = log.input.size_bytes is not None
    return is_file and any(is_rotated_copy(log.input.name, one.input.name) for one in among)


def _all_of(log: Log) -> Iterator[Cells]:
    with open_input(log.input.name, log.input.origin) as file:
        for block in whole_blocks(file):
            log.position = position_in(file)
            yield from log.cells(block, is_last=False)
            if log.is_over:
                return
        yield from log.cells(b"", is_last=True)


def _new_in(log: Log, tail: Tail) -> Iterator[Cells]:
    for block in tail.blocks():
        yield from log.cells(block, tail.is_over)
        if log.is_over:
            return


def _is_spent(log: Log, tail: Tail) -> bool:
    """Only on a pipe does conn.log yet follow another of Zeek's logs."""
    return log.is_over or tail.is_over or (log.is_other and isinstance(tail, FileTail))


def _batch(records: np.ndarray) -> Rows:
    return Rows(records, int(records["tick"][-1]))


def _records(found: Iterable[tuple[Log, Cells]]) -> Iterator[np.ndarray]:
    for log, cells in found:
        with _reading(log):
            yield log.records(cells)


@contextmanager
def _reading(log: Log) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.fail(InputError(f"cannot be read: {error.strerror}"))
    except InputError as error:
        log.fail(error)
