"""Each page's `sh` and `python` examples run in order, beside the files that they speak of.

Those that need root, a radio, a server or minutes are fenced as `shell` and `py`.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import skyshrike
from skyshrike.cli.commands import app
from tests.conftest import missing
from tests.docs import desk
from tests.docs.manual import PAGES, ROOT, Example, examples, name
from tests.tables.samples import flows


def lines(example):
    joined = re.sub(r"\\\n|<<'END'\n(?s:.*?)\nEND", " ", example.text)
    return [line for line in joined.splitlines() if shlex.split(line, comments=True)]


def steps(page):
    for example in examples(page):
        if example.file_name or example.language == "python":
            yield example
        elif example.language == "sh":
            yield from (Example("sh", line) for line in lines(example))


# The examples of CONTRIBUTING.md change the source; see test_extending.py.
WITH_STEPS = [page for page in PAGES if page.name != "CONTRIBUTING.md" and any(steps(page))]


@pytest.fixture(scope="module")
def stocked(tmp_path_factory, demo_capture):
    desk.stock(folder := tmp_path_factory.mktemp("desk"), demo_capture)
    return folder


@pytest.mark.parametrize("page", WITH_STEPS, ids=name)
def test_the_examples_run(page, stocked, command, tmp_path, monkeypatch):
    shutil.copytree(stocked, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    table = flows(150)
    names = {"skyshrike": skyshrike, "table": table.drop("label"), "labels": table["label"]}
    for step in steps(page):
        if step.file_name:
            step.save_in(tmp_path)
        elif step.language == "python":
            exec(compile(step.text, name(page), "exec"), names)
        else:
            run(step.text, command)


def run(line, command):
    program, *arguments = shlex.split(line, comments=True)
    if program == "skyshrike" and not re.search(r"[|<>&*$]", line):
        command(*arguments)  # in this process, which spares it the imports
        return
    for compiler in {program, *arguments} & {"cc", "arm-none-eabi-gcc"}:
        if not shutil.which(compiler):
            missing(f"{compiler} is not installed")
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", line], capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


def test_commands_that_are_not_run_have_real_options():
    checked = 0
    for page in PAGES:
        for example in examples(page):
            for line in lines(example) if example.language == "shell" else ():
                for words in re.findall(r"(?<!system )(?<!-u )\bskyshrike ([^|#>&)]+)", line):
                    assert_known(shlex.split(words), f"{name(page)}: {line}")
                    checked += 1
    assert checked > 10


def assert_known(words, where):
    command = typer.main.get_command(app)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    assert command.name != typer.main.get_command(app).name, where
    known = {option for one in command.params for option in [*one.opts, *one.secondary_opts]}
    assert {word for word in words if word.startswith("--")} <= known, where


def test_the_readme_shows_real_output(command):
    shown = next(one.text for one in examples(ROOT / "README.md") if not one.language)
    assert set(shown.splitlines()) <= set(command("demo").out.splitlines())
