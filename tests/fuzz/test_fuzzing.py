"""Damaged input never crashes, hangs or makes a kernel read out of bounds."""

import subprocess
import sys
from pathlib import Path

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
