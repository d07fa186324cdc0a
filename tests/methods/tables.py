"""Small generated tables, and settings under which every method learns them quickly."""

import numpy as np
import polars as pl

from skyshrike.methods.catalogue import METHODS

_NET = {"budget": 0, "pretraining_epochs": 1, "epochs": 40, "learning_rate": 0.03}
QUICK = {
    "ebrb": {"budget": 40},
    "mfsosae": _NET | {"widths": (16,), "selection_budget": 20, "kept_share": 1.0},
    "drl-bwo": _NET | {"widths": (16,)},
    "flbs": {"budget": 20, "clusters": 8},
    "dbn-rules": _NET,
    "boosted": {"rounds": 20},
    "fused": {"rounds": 20},
}


def quick(method, **settings):
    return METHODS[method].estimator_class()(**QUICK.get(method, {}) | settings)


def flows(count=600, seed=0):
    """Give a frame and its labels. Only `rate` marks a flood, and only `ports` a scan."""
    random = np.random.default_rng(seed)
    labels = random.choice(["normal", "flood", "scan"], count, p=[0.5, 0.3, 0.2])
    frame = pl.DataFrame(
        {
            "duration": random.uniform(0, 60, count),
            "rate": random.normal(np.where(labels == "flood", 900, 100), 20),
            "service": random.choice(["dns", "http", "ssh"], count),
            "ports": random.integers(1, 6, count) + 40 * (labels == "scan"),
        }
    )
    return frame, labels


def awkward_flows(count=600, seed=0):
    """The same among columns that are constant, empty, infinite, huge, tiny or all different."""
    frame, labels = flows(count, seed)
    random = np.random.default_rng([seed, 1])
    labels[0] = "rare"
    return frame.with_columns(
        constant=7,
        empty=pl.lit(None, pl.Float64),
        empty_text=pl.lit(None, pl.String),
        gaps=random.choice([0.0, 1.0, np.nan], count),
        infinite=random.choice([-np.inf, 0.0, 1.0, np.inf], count),
        huge=random.choice([-1e308, 0.0, 1e308], count),
        tiny=random.choice([0.0, 5e-324, 1e-310], count),
        almost_constant=random.choice([0.3, 0.1 + 0.2], count),
        flag=random.random(count) < 0.5,
        name=pl.Series([f"host {seed} {row}" for row in range(count)]),
    ), labels
