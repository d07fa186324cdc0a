"""Small tables whose right reading is known."""

import numpy as np
import polars as pl


def flows(rows=60, seed=0):
    """Floods send many packets, and scans few; the classes overlap in every single column."""
    random = np.random.default_rng(seed)
    kinds = np.resize(["normal", "flood", "scan"], rows)
    packets = np.select([kinds == "flood", kinds == "scan"], [60, 5], 30)
    return pl.DataFrame(
        {
            "protocol": random.choice(["tcp", "udp"], rows),
            "packet_count": (packets + random.integers(0, 40, rows)).astype(float),
            "total_bytes": random.integers(100, 3_000_000, rows).astype(float),
            "gap_s": random.integers(1, 3000, rows) / 1000,
            "label": kinds,
        }
    )


def as_text(table, separator=",", number=lambda value: f"{value:.10g}", cell=str):
    rows = [table.columns, *table.rows()]
    cells = [[cell(number(one) if isinstance(one, float) else one) for one in row] for row in rows]
    return "".join(separator.join(row) + "\n" for row in cells)


def with_lines(text, at, *lines):
    """`text` with `lines` put in after its first `at`."""
    old = text.splitlines()
    return "\n".join([*old[:at], *lines, *old[at:]]) + "\n"
