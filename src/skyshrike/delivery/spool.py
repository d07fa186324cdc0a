"""One receiver's queue, in a SQLite file that several processes may share."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_state_path

from skyshrike.delivery.parcel import Parcel

MOST_BATCH_BYTES = 4_000_000
MOST_REFUSALS = 10_000
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 8000000;
PRAGMA synchronous = NORMAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS parcels (
    number INTEGER PRIMARY KEY AUTOINCREMENT, is_latest DEFAULT 1, may_drop,
    sensor, id, revision, rank, body, UNIQUE (sensor, id, revision)
);
CREATE INDEX IF NOT EXISTS dropping ON parcels (is_latest, rank, number) WHERE may_drop;
CREATE TABLE IF NOT EXISTS refusals (number INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS droppable AS SELECT 0 AS bytes;
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON parcels BEGIN
    UPDATE droppable SET bytes = bytes + length(new.body) WHERE new.may_drop;
    UPDATE parcels SET is_latest = 0
    WHERE sensor = new.sensor AND id = new.id AND revision < new.revision AND is_latest;
END;
CREATE TRIGGER IF NOT EXISTS changed AFTER UPDATE OF body ON parcels BEGIN
    UPDATE droppable
    SET bytes = bytes + length(new.body) * new.may_drop - length(old.body) * old.may_drop;
END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON parcels WHEN old.may_drop BEGIN
    UPDATE droppable SET bytes = bytes - length(old.body);
END;
COMMIT;
"""
ADD = """
INSERT INTO parcels (may_drop, sensor, id, revision, rank, body) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (sensor, id, revision) DO UPDATE
SET body = excluded.body, rank = excluded.rank, may_drop = may_drop AND excluded.may_drop
"""
NUMBER = "SELECT number FROM parcels WHERE sensor = ? AND id = ? AND revision = ?"
EXCESS = """
SELECT number, is_latest FROM parcels WHERE (SELECT bytes FROM droppable) > ? AND number = (
    SELECT number FROM parcels WHERE may_drop ORDER BY is_latest, rank, number LIMIT 1
)
"""
AMONG = "number IN (SELECT value FROM json_each(?))"


def spool_folder(named: Path | None) -> Path:
    return named or user_state_path("skyshrike") / "spool"


class Spool:
    """A parcel that has been put survives the process; after `flush`, a power cut too.

    Any method raises sqlite3.Error if the disk is full, or another process holds the file
    for over `wait_s`.
    """

    def __init__(self, path: Path | str, most_bytes: int, wait_s: float) -> None:
        self.superseded = self.dropped = 0  # by this object, to stay within `most_bytes`
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._settled: dict[int, bool] = {}  # those not yet deleted, and whether each was refused
        self._db = sqlite3.connect(path, isolation_level="IMMEDIATE", check_same_thread=False)
        self._db.executescript(f"{SCHEMA} PRAGMA busy_timeout = {wait_s * 1000:.0f}")

    def put(self, parcel: Parcel, may_drop: bool) -> int:
        """Return its number, which rises with each parcel that was not already waiting."""
        with self._transaction() as db:
            db.execute(ADD, (may_drop, *parcel))  # RETURNING would need SQLite 3.35
            [(number,)] = db.execute(NUMBER, (parcel.sensor, parcel.id, parcel.revision))
            were_latest = []
            while may_drop and (gone := db.execute(EXCESS, [self._most_bytes]).fetchone()):
                db.execute("DELETE FROM parcels WHERE number = ?", gone[:1])
                were_latest.append(gone[1])
        self.dropped += were_latest.count(True)
        self.superseded += were_latest.count(False)
        return number

    def oldest(self, most: int, but: Collection[int] = ()) -> dict[int, Parcel]:
        query = f"SELECT number, {', '.join(Parcel._fields)} FROM parcels WHERE NOT {AMONG}"
        batch: dict[int, Parcel] = {}
        room = MOST_BATCH_BYTES
        with self._transaction() as db:
            skipped = json.dumps([*but, *self._settled])
            rows = db.execute(f"{query} ORDER BY number LIMIT ?", (skipped, most))
            for number, *fields in rows:
                room -= len(fields[-1])
                if batch and room < 0:
                    break
                batch[number] = Parcel(*fields)
            rows.close()
        return batch

    def settle(self, were_refused: dict[int, bool]) -> None:
        """Even if the disk is too full to delete them now, they are not handed out again."""
        with self._lock:
            self._settled |= were_refused
        if not self._settled:
            return
        with self._transaction() as db:
            db.execute(f"DELETE FROM parcels WHERE {AMONG}", [json.dumps([*self._settled])])
            refused = [[number] for number, was_refused in self._settled.items() if was_refused]
            if refused:
                db.executemany("REPLACE INTO refusals VALUES (?)", refused)
                stale = "SELECT number FROM refusals ORDER BY number DESC LIMIT -1 OFFSET ?"
                db.execute(f"DELETE FROM refusals WHERE number IN ({stale})", [MOST_REFUSALS])
        with self._lock:
            self._settled.clear()

    def waiting(self) -> set[int]:
        with self._transaction() as db:
            found = {number for (number,) in db.execute("SELECT number FROM parcels")}
            return found - self._settled.keys()

    def refused(self) -> set[int]:
        """The latest that were refused, whichever process offered them."""
        with self._transaction() as db:
            found = {number for (number,) in db.execute("SELECT number FROM refusals")}
            return found | {number for number, was_refused in self._settled.items() if was_refused}

    def flush(self) -> None:
        with self._transaction() as db:
            db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._db:
            yield self._db
