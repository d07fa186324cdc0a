"""Writing to a pipe or terminal in a thread, as its reader may stop reading."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from skyshrike.words import counted

MOST_BYTES = 32_000_000
PATIENCE_S = 1  # for room, so that a replay does not outrun a reader that is at work

log = logging.getLogger(__name__)


class Backlog:
    """Once full, it drops whole records until the reader has taken half of it."""

    def __init__(self, write: Callable[[bytes], None], place: str) -> None:
        self.dropped_lines = 0
        self._write, self._place = write, place
        self._records: deque[bytes] = deque()
        self._bytes, self._is_dropping = 0, False
        self._change = threading.Condition()
        threading.Thread(target=self._keep_writing, name=place, daemon=True).start()

    def add(self, record: bytes) -> None:
        with self._change:
            was_dropping = self._is_dropping
            if was_dropping:
                self._is_dropping = self._bytes > MOST_BYTES // 2
            else:
                self._is_dropping = not self._change.wait_for(self._has_room, PATIENCE_S)
            if self._is_dropping:
                self.dropped_lines += record.count(b"\n")
            else:
                self._records.append(record)
                self._bytes += len(record)
                self._change.notify_all()
        if self._is_dropping and not was_dropping:
            log.warning(f"warning: {self._place} is not being read; new lines are dropped")
        elif was_dropping and not self._is_dropping:
            so_far = counted(self.dropped_lines, "line")
            log.warning(f"warning: {self._place} is being read again; {so_far} dropped so far")

    def wait(self, most_s: float) -> bool:
        """Whether all is written by then."""
        with self._change:
            return self._change.wait_for(lambda: not self._records, most_s)

    def _has_room(self) -> bool:
        return self._bytes < MOST_BYTES

    def _keep_writing(self) -> None:
        while True:
            with self._change:
                self._change.wait_for(lambda: self._records)
            self._write(self._records[0])
            with self._change:
                self._bytes -= len(self._records.popleft())
                self._change.notify_all()
