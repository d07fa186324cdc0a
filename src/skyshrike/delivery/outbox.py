"""Where one receiver's incidents wait: on disk, or in memory while the disk fails."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from skyshrike.delivery.parcel import Parcel
from skyshrike.delivery.receiver import Receiver
from skyshrike.delivery.spool import Spool
from skyshrike.errors import InputError
from skyshrike.files import NO_ROOM
from skyshrike.words import counted

MOST_DISK_BYTES = 256_000_000
MOST_MEMORY_BYTES = 16_000_000
LIVE_WAIT_S, PATIENT_WAIT_S = 0.05, 30  # for another process to finish writing
MOVED_AT_ONCE = 500

log = logging.getLogger(__name__)


class Outbox:
    """Live incidents may be dropped to stay within bounds. A file's never are."""

    def __init__(self, folder: Path, receiver: Receiver, is_live: bool) -> None:
        place, credentials = receiver.address.fingerprint(receiver.token)
        self._stem = f"{receiver.kind}-{place}"
        self.path = folder / f"{self._stem}-{credentials}.sqlite"
        self.own: set[int] = set()  # the numbers of a file scan's parcels
        self._is_live, self._is_disk_failing = is_live, False
        self.turn = FileLock(self.path.with_suffix(".lock"), mode=0o600)  # to deliver from disk
        with self._naming_faults():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "opening.lock", mode=0o600):  # SQLite won't wait to start a log
                self.path.touch(mode=0o600)
                wait_s = LIVE_WAIT_S if is_live else PATIENT_WAIT_S
                self._intake = Spool(self.path, MOST_DISK_BYTES, wait_s)
            # Each thread has its own connection, so that a scan never waits for a flush.
            self.disk = Spool(self.path, MOST_DISK_BYTES, PATIENT_WAIT_S)
        self.memory = Spool(":memory:", MOST_MEMORY_BYTES, 0)

    def put(self, parcel: Parcel) -> None:
        if not self._is_live:
            with self._naming_faults():
                self.own.add(self._intake.put(parcel, may_drop=False))
            return
        try:
            self._intake.put(parcel, may_drop=True)
        except sqlite3.Error as error:
            self.memory.put(parcel, may_drop=True)
            self.tell_fault(error)

    def waiting(self) -> set[int]:
        """The numbers of the parcels on disk, whichever run put them there."""
        with self._naming_faults():
            return self.disk.waiting()

    def own_refusals(self) -> int:
        with self._naming_faults():
            return len(self.own & self.disk.refused())

    def make_safe(self) -> None:
        """Move what is in memory to the disk, and flush that."""
        try:
            while held := self.memory.oldest(MOVED_AT_ONCE):
                for number, parcel in held.items():
                    self.disk.put(parcel, may_drop=True)
                    self.memory.settle({number: False})
                    self._is_disk_failing = False
            self.disk.flush()
        except sqlite3.Error as error:
            self.tell_fault(error)

    def tell_fault(self, error: sqlite3.Error | OSError) -> None:
        if not self._is_disk_failing and "locked" not in str(error):
            self._is_disk_failing = True
            meanwhile = ". Until then, incidents wait in memory" if self._is_live else ""
            log.error(f"{self._fault(error)}{meanwhile}")

    def losses(self) -> str:
        spools = self._intake, self.disk, self.memory
        counts = (
            (sum(spool.superseded for spool in spools), "superseded revision"),
            (sum(spool.dropped for spool in spools), "incident"),
        )
        return " and ".join(counted(count, noun) for count, noun in counts if count)

    def strays(self) -> dict[Path, int]:
        """The queues for the same host under another path or credential, and their lengths."""
        lengths = {}
        for path in {*self.path.parent.glob(f"{self._stem}-*.sqlite")} - {self.path}:
            with suppress(sqlite3.Error), closing(Spool(path, MOST_DISK_BYTES, 0)) as spool:
                lengths[path] = len(spool.waiting())
        return {path: length for path, length in lengths.items() if length}

    def close(self) -> None:
        for spool in (self._intake, self.disk, self.memory):
            spool.close()

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise InputError(self._fault(error)) from error

    def _fault(self, error: sqlite3.Error | OSError) -> str:
        cause = error.strerror if isinstance(error, OSError) else str(error)
        if type(error) is sqlite3.DatabaseError:  # and no subclass: the file is damaged
            remedy = "move the file away"
        elif isinstance(error, OSError) and error.errno not in NO_ROOM:
            remedy = "make its folder writable"
        else:
            remedy = "free some space"
        return f"{self.path}: cannot use the spool: {cause}; {remedy} or name another --spool"
