"""Damaged captures and frames never crash, hang or make a kernel read out of bounds."""

import os
import subprocess
import sys
from pathlib import Path

SEED = 1
HANG_S = 600


def test_damaged_input_with_every_index_checked(tmp_path):
    """Numba reads the setting once, on import, so this takes a process of its own."""
    run = subprocess.run(
        [sys.executable, "-m", "tests.engine.fuzzing", tmp_path, str(SEED)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=HANG_S,
    )
    assert run.returncode == 0, run.stderr
