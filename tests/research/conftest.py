import json
import sys

import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def _own_import_path(monkeypatch):
    """`compare --method module:Class` adds the current folder to it."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def results(command):
    return lambda *arguments: json.loads(command(*arguments, "--format", "json").out)


@pytest.fixture
def flows():
    """Three overlapping classes, with categories, gaps and infinities."""

    def make(rows=300, seed=0):
        random = np.random.default_rng(seed)
        kinds = random.choice(3, rows, p=[0.6, 0.3, 0.1])
        frame = pl.DataFrame(
            {
                "rate": 3 * kinds + random.normal(size=rows),
                "size": random.choice([40, 1500, np.nan, np.inf], rows, p=[0.5, 0.4, 0.05, 0.05]),
                "service": random.choice(["web", "dns", ""], rows),
                "label": np.array(["normal", "flood", "probe"])[kinds],
            }
        )
        return frame.fill_nan(None)

    return make
