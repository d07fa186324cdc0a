"""Counting a row once that is given twice, as when logs overlap or lie beside their copies."""

import numpy as np

from skyshrike.flowlogs.ordering import taken
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.recent import UNSEEN, new_recent, recall
from skyshrike.times import NS_PER_S

REMEMBERED_ROWS = 1 << 14  # they come in time order, so a copy is close behind


class Duplicates:
    def __init__(self) -> None:
        self.count = 0
        self._recent = new_recent(REMEMBERED_ROWS)

    def without(self, rows: np.ndarray) -> np.ndarray:
        picks = np.empty(len(rows), np.int64)
        kept = _pick_new(self._recent, rows, picks)
        self.count += len(rows) - kept
        return rows if kept == len(rows) else taken(rows, picks[:kept])


@inline
def _fingerprint(row: Record) -> int:
    ports = widen(row.protocol) << 32 | widen(row.source_port) << 16 | row.target_port
    source, target = mix(row.source_high, row.source_low), mix(row.target_high, row.target_low)
    out, back = mix(mix(source, ports), row.bytes_out), mix(mix(target, row.end), row.bytes_back)
    return mix(mix(out, row.start), back)


@kernel
def _pick_new(recent: np.ndarray, rows: np.ndarray, picks: np.ndarray) -> int:
    kept = 0
    for at in range(len(rows)):
        row = rows[at]
        # Where times are whole seconds, rows that are alike may well be different flows.
        if row.start % NS_PER_S == 0 or recall(recent, _fingerprint(row), row.start)[1] == UNSEEN:
            picks[kept] = at
            kept += 1
    return kept
