import subprocess
import sys

import pytest


@pytest.fixture
def cli(tmp_path):
    """Run the command in an empty folder. It must end with `status`, and never in a traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "skyshrike", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
