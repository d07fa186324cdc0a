"""What a live run has given out, kept so that a restarted sensor can carry on from there."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from skyshrike.delivery.parcel import parcel
from skyshrike.incident import Incident

MOST_ENDED = 10_000  # whose last revisions are remembered
INTERRUPTED = {"interrupted": "the sensor was restarted while this was open"}

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS told (number INTEGER PRIMARY KEY, id UNIQUE, revision, open_record);
"""

log = logging.getLogger(__name__)


def carried_on(
    revisions: Iterable[Incident], folder: Path, run: object, is_kept: bool = True
) -> Iterator[Incident]:
    """First the end of what the like `run` left open when it was killed, and then the revisions.

    An id that comes again, as in a replay, goes on from its last revision, so that it still wins.
    Unless `is_kept`, a run that comes to its end is forgotten.
    """
    path = folder / "open" / f"{hashlib.sha256(repr(run).encode()).hexdigest()[:16]}.sqlite"
    try:
        journal = _Journal(path)
    except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
        _warn(path, error)
        yield from revisions
        return
    with closing(journal.db):
        for incident in chain(journal.endings, map(journal.renumbered, revisions)):
            # In this order, a kill between the two steps leaves nothing open for good.
            if incident.status == "open":
                journal.note(incident, parcel(incident).body)
                yield incident
            else:
                yield incident
                journal.note(incident, None)
    if not is_kept:
        journal.path.unlink(missing_ok=True)


class _Journal:
    def __init__(self, path: Path) -> None:
        for folder in path.parents[1], path.parent:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path, self.db = _open_unused(path)
        self._has_failed = False
        left_open = self.db.execute("SELECT open_record FROM told WHERE open_record NOTNULL")
        self.endings = [_ended(msgspec.json.decode(one, type=Incident)) for (one,) in left_open]
        self._earlier = dict(self.db.execute("SELECT id, revision FROM told"))
        self._earlier |= {one.id: one.revision for one in self.endings}

    def renumbered(self, incident: Incident) -> Incident:
        return replace(incident, revision=self._earlier.get(incident.id, 0) + incident.revision)

    def note(self, incident: Incident, record: bytes | None) -> None:
        try:
            with self.db as db:
                row = incident.id, incident.revision, record
                number = db.execute("REPLACE INTO told VALUES (NULL, ?, ?, ?)", row).lastrowid or 0
                stale = "number < ? AND open_record IS NULL"
                db.execute(f"DELETE FROM told WHERE {stale}", [number - MOST_ENDED])
        except sqlite3.Error as error:
            if not self._has_failed:
                _warn(self.path, error)
            self._has_failed = True


def _ended(left: Incident) -> Incident:
    details = left.details | INTERRUPTED
    return replace(left, revision=left.revision + 1, status="closed", details=details)


def _warn(path: Path, error: Exception) -> None:
    """A full disk must not stop the watch."""
    log.warning(
        f"warning: {path}: {getattr(error, 'strerror', error)}, so a restart cannot close what is"
        " open; delete the file, or name another --spool"
    )


def _open_unused(path: Path) -> tuple[Path, sqlite3.Connection]:
    """Two runs that are alike and at the same time get a file each."""
    path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=0)
    try:
        db.executescript(_SCHEMA)
    except sqlite3.Error as error:
        db.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return _open_unused(path.with_stem(f"{path.stem}+"))
    return path, db
