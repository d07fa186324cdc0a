"""What keeps start-up short, checked without a clock."""

import os
import re


def imported(done):
    return set(re.findall(r"^import time:.*\| +([\w.]+)$", done.stderr, re.MULTILINE))


def test_help_imports_no_heavy_library(cli):
    done = cli("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "typer" in imported(done)
    assert imported(done).isdisjoint({"numba", "numpy", "polars", "rich"})


def test_a_scan_imports_no_training_library(cli, demo_capture):
    cli("scan", demo_capture)  # compiling may import more
    done = cli("scan", demo_capture, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "numba" in imported(done)
    assert "compiling" not in done.stderr
    heavy = {"jax", "lightgbm", "pandas", "scipy.linalg", "scipy.stats", "sklearn"}
    assert imported(done).isdisjoint(heavy)
    assert imported(done).isdisjoint({"jinja2", "matplotlib", "pymavlink", "pyulog"})


def test_the_first_run_says_that_it_compiles(cli, demo_capture, tmp_path):
    done = cli("scan", demo_capture, env=os.environ | {"SKYSHRIKE_CACHE": str(tmp_path / "cache")})
    assert done.stderr.count("compiling") == 1
    assert "3 incidents" in done.stderr


def test_help_names_arguments_as_they_are_typed(command):
    assert "[OPTIONS] INPUT...\n" in (text := command("scan", "--help").out)
    assert "\n  INPUT  Captures," in text
    assert "[OPTIONS] [NAME]\n" in command("station", "link", "--help").out
