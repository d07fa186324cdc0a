"""Compiled code is kept, but never used once it is stale or damaged."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import skyshrike

KERNEL = """
{}
from skyshrike.kernels.jit import kernel


@kernel
def answer():
    return {}
"""
PROGRAM = """
from skyshrike.tiny.answer import answer
print(answer(), "compiled" if answer.stats.cache_misses else "loaded")
"""


class Copy:
    """The package with one more kernel, whose result comes from two imports away."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        unwanted = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(skyshrike.__file__).parent, folder / "skyshrike", ignore=unwanted)
        (folder / "skyshrike/tiny").mkdir()
        self.write("__init__", "")
        self.write("far", "VALUE = 1")
        self.write("near", "from skyshrike.tiny.far import VALUE")
        self.write("answer", KERNEL.format("from skyshrike.tiny.near import VALUE", "VALUE"))

    def write(self, module, source):
        (self.folder / f"skyshrike/tiny/{module}.py").write_text(source)

    def run(self, **settings):
        paths = {"PYTHONPATH": str(self.folder), "SKYSHRIKE_CACHE": str(self.cache)}
        command = [sys.executable, "-B", "-c", PROGRAM]
        run = subprocess.run(command, env=os.environ | paths | settings, capture_output=True)
        assert run.returncode == 0, run.stderr.decode()
        return run.stdout.decode().strip()


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_kernel_is_loaded_until_something_that_it_imports_changes(copy):
    assert copy.run() == "1 compiled"
    copy.write("unrelated", "VALUE = 3")
    assert copy.run() == "1 loaded"
    assert copy.run(NUMBA_BOUNDSCHECK="1") == "1 compiled"
    copy.write("far", "VALUE = 2")
    assert copy.run() == "2 compiled"


def test_every_form_of_import_is_followed(copy):
    copy.write("near", "import skyshrike.tiny.nearer as nearer\nVALUE = nearer.VALUE")
    copy.write("nearer", "from . import (\n    middle,\n)\nVALUE = middle.VALUE")
    copy.write("middle", "if True:\n    from ..tiny.far import VALUE")
    assert copy.run() == "1 compiled"
    copy.write("far", "VALUE = 2")
    assert copy.run() == "2 compiled"


def test_a_damaged_file_is_compiled_again_and_replaced(copy):
    copy.run()
    (stored,) = copy.cache.iterdir()
    sound = stored.read_bytes()
    third = len(sound) // 3
    for damaged in (b"", sound[:third], sound[:third] + bytes(200) + sound[third + 200 :]):
        stored.write_bytes(damaged)
        assert copy.run() == "1 compiled"
    assert copy.run() == "1 loaded"


def test_compiling_removes_only_kernels_that_have_long_been_unused(copy):
    copy.run()
    (used,) = copy.cache.iterdir()
    unused, foreign = copy.cache / f"skyshrike.gone.kernel-{'0' * 32}", copy.cache / "skyshrike.db"
    for path in used, unused, foreign:
        path.touch()
        os.utime(path, (0, 0))
    assert copy.run() == "1 loaded"
    copy.write("far", "VALUE = 2")
    assert copy.run() == "2 compiled"
    assert [path.exists() for path in (used, unused, foreign)] == [True, False, True]


def test_a_folder_that_cannot_be_written_only_costs_time(copy):
    copy.cache.write_text("a file in the way stops even the superuser")
    assert copy.run() == "1 compiled"


def test_two_runs_that_compile_at_once_leave_one_sound_file(copy):
    with ThreadPoolExecutor() as pool:
        assert all(run.result()[0] == "1" for run in [pool.submit(copy.run) for _ in range(2)])
    assert len(list(copy.cache.iterdir())) == 1
    assert copy.run() == "1 loaded"
