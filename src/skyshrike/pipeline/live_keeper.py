"""Keeping the packets around each incident, within a budget of disk."""

import logging
import os
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from skyshrike.capture.clips import file_header, patterns_of, records_of, records_within
from skyshrike.capture.feeds import Piece
from skyshrike.capture.frames import FRAME
from skyshrike.errors import InputError
from skyshrike.incident import Incident
from skyshrike.times import NS_PER_S

BEFORE_S, AFTER_S = 10, 30
MOST_RECENT_BYTES = 128 << 20  # of frames in memory, from which a file's start comes
PIECE_OVERHEAD_BYTES = 1000
MOST_CLIPS = 32  # being written at once
FEWEST_FILES = 4  # that fit in the budget, so that one flood cannot push out all others
WRITE_EVERY_S = 0.2

_OURS = re.compile(r"skyshrike-[0-9a-f]{12}-\d+\.pcap")

log = logging.getLogger(__name__)


@dataclass
class _Clip:
    incident: Incident
    next_piece: int = 0
    sizes: dict[Path, int] = field(default_factory=dict)  # of its files, one for each link type


class Keeper:
    """Writes in a thread of its own, so that a slow disk costs kept packets and never incidents."""

    def __init__(self, folder: Path, budget_bytes: int) -> None:
        self._folder, self._budget_bytes = folder, budget_bytes
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise InputError(f"{folder}: cannot be written; keep packets in another folder")
        ours = [one for one in folder.iterdir() if _OURS.fullmatch(one.name) and _is_plain(one)]
        ours.sort(key=lambda path: path.stat().st_mtime_ns)
        self._sizes = {path: path.stat().st_size for path in ours}  # the oldest first
        self._recent: deque[tuple[int, Piece]] = deque()
        self._recent_bytes = self._pieces = self._passed_over = 0
        self._clips: dict[str, _Clip] = {}
        self._failure = ""
        self._lock, self._is_over = threading.Lock(), threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="skyshrike-keeper")
        records_of(np.empty(0, np.uint8), np.empty(0, FRAME), patterns_of([]))  # compiles it

    def __enter__(self) -> Self:
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._writer.join()
        if self._passed_over:
            log.warning(f"warning: too much was open to keep packets {self._passed_over:,} times")

    def overhear(self, piece: Piece) -> None:
        with self._lock:
            self._recent.append((self._pieces, piece))
            self._pieces += 1
            self._recent_bytes += _weight(piece)
            while self._recent_bytes > MOST_RECENT_BYTES:
                self._recent_bytes -= _weight(self._recent.popleft()[1])

    def note(self, incident: Incident) -> None:
        with self._lock:
            if incident.id in self._clips:
                self._clips[incident.id].incident = incident
            elif len(self._clips) < MOST_CLIPS:
                self._clips[incident.id] = _Clip(incident)
            else:
                self._passed_over += 1
                if self._passed_over == 1:
                    log.warning(f"warning: packets are kept for {MOST_CLIPS} incidents at most")

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._is_over.wait(WRITE_EVERY_S)
            with self._lock:
                clips = [(clip, clip.incident) for clip in self._clips.values()]
                first = min((clip.next_piece for clip, _ in clips), default=self._pieces)
                recent = [entry for entry in self._recent if entry[0] >= first] if clips else []
            for clip, incident in clips:
                self._extend(clip, incident, recent)
                with self._lock:
                    if incident is clip.incident and incident.status != "open":
                        del self._clips[incident.id]

    def _extend(self, clip: _Clip, incident: Incident, recent: list[tuple[int, Piece]]) -> None:
        start_ns = int(incident.start.timestamp() - BEFORE_S) * NS_PER_S
        end_ns = int(incident.end.timestamp() + AFTER_S) * NS_PER_S
        patterns = patterns_of(_parties(incident))
        for number, (data, frames, until_ns) in recent:
            if number < clip.next_piece or until_ns < start_ns:
                continue
            if frames["time"][0] > end_ns:  # unless a later revision says that it went on
                return
            clip.next_piece, frames = number + 1, frames[frames["time"] >= start_ns]
            for link_type in np.unique(frames["link_type"]).tolist():
                records = records_of(data, frames[frames["link_type"] == link_type], patterns)
                self._store(clip, link_type, records)

    def _store(self, clip: _Clip, link_type: int, records: np.ndarray) -> None:
        path = self._folder / f"skyshrike-{clip.incident.id}-{link_type}.pcap"
        header = b"" if path in clip.sizes else file_header(link_type)
        room = self._budget_bytes // FEWEST_FILES - sum(clip.sizes.values()) - len(header)
        records = records_within(records, room)
        if not len(records) or (not header and path not in self._sizes):
            return
        added = len(header) + len(records)
        clip.sizes[path] = clip.sizes.get(path, 0) + added
        try:
            if header and self._sizes.pop(path, None) is not None:  # the same traffic, replayed
                path.unlink(missing_ok=True)
            self._make_room(added, path)
            flags = (
                os.O_WRONLY | os.O_NOFOLLOW | (os.O_CREAT | os.O_EXCL if header else os.O_APPEND)
            )
            with os.fdopen(os.open(path, flags, 0o600), "wb") as file:
                self._sizes[path] = clip.sizes[path]
                file.writelines([header, records.data])
        except OSError as error:
            self._take_back(path, clip.sizes[path] - added)
            clip.sizes[path] = self._budget_bytes  # nothing may follow a gap
            if self._failure != error.strerror:
                log.warning(f"warning: {path}: {error.strerror}; packets are not being kept")
            self._failure = str(error.strerror)

    def _take_back(self, path: Path, whole_bytes: int) -> None:
        """What a failed write added, which would end in half a record."""
        with suppress(OSError):
            if path in self._sizes and _is_plain(path):
                self._sizes[path] = whole_bytes
                os.truncate(path, whole_bytes)
                if not whole_bytes:
                    path.unlink()

    def _make_room(self, added: int, but: Path) -> None:
        excess = sum(self._sizes.values()) + added - self._budget_bytes
        for path in [one for one in self._sizes if one != but] if excess > 0 else ():
            path.unlink(missing_ok=True)
            if (excess := excess - self._sizes.pop(path)) <= 0:
                return


def _parties(incident: Incident) -> list[str]:
    if incident.kind == "beacon-flood":  # its senders are invented
        return []
    named = incident.source, incident.target, incident.details.get("mac")
    return [*filter(None, named), *incident.details.get("macs", ())]


def _weight(piece: Piece) -> int:
    return piece.data.nbytes + piece.frames.nbytes + PIECE_OVERHEAD_BYTES


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
