"""Damaged input never crashes, hangs or makes a kernel read out of bounds."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.fuzz.targets import captures, logs
from tests.fuzz.trial import Trial

TRIALS = 8


def test_a_few_trials_of_every_target(tmp_path):
    """In a process of its own, as Numba reads the setting to check indices once, on import."""
    run = subprocess.run(
        [sys.executable, "-m", "tests.fuzz", "--trials", str(TRIALS), "--faults", tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert all("runs finished" in line for line in run.stdout.splitlines()), run.stdout


@pytest.mark.parametrize(
    ("target", "seed"),
    [(captures, 5143), (captures, 5986), (logs, 4103)],
    ids=["wild length in Kismet's rows", "wild length in Kismet's schema", "port past 64 bits"],
)
def test_trials_that_once_gave_a_traceback(target, seed, tmp_path):
    target.fuzz(Trial(seed, tmp_path, tally := Counter()))
    assert tally["runs finished"] + tally["runs refused"] > 0
