"""One trial's chance and folder, and what must hold of the product whatever it is given."""

import io
import json
import random
import warnings
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import polars as pl
import polars.selectors as cs
import pytest

from skyshrike import InputError
from skyshrike.cli import commands
from skyshrike.pipeline.features import Features
from skyshrike.pipeline.scan import Scan
from skyshrike.views.shards import Limits

CRAMPED = [Limits(flows=size, links=size, hosts=size, batch_packets=1000) for size in (1, 32)]


class Trial(random.Random):
    def __init__(self, seed, folder, tally):
        super().__init__(seed)
        self.folder, self.tally = folder, tally

    def one_in(self, count):
        return self.randrange(count) == 0

    def write(self, name, content, inputs=1):
        """A file that counts as so many `inputs`: one, or its damaged frames."""
        self.tally["inputs"] += inputs
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    @contextmanager
    def may_refuse(self):
        """The block may end in an InputError of one line. NumPy's warnings would reach the user."""
        with warnings.catch_warnings(record=True, action="always") as said:
            try:
                yield
                self.tally["runs finished"] += 1
            except InputError as error:
                check_line(str(error))
                self.tally["runs refused"] += 1
        for one in said:
            assert one.category is not RuntimeWarning, f"{one.filename}:{one.lineno}: {one.message}"

    def scan(self, paths, **options):
        scan = Scan(paths, threads=1, **options)
        for incident in scan:
            json.dumps(incident.to_dict(), allow_nan=False, ensure_ascii=False).encode()
            assert 0 <= incident.belief <= 1
            assert incident.start <= incident.end, incident
            self.tally["incidents"] += 1
        check_account(scan.summary)
        self.tally["frames read"] += sum(scan.summary.read.values())
        self.tally["frames skipped"] += sum(scan.summary.skipped.values())
        return scan.summary

    def view(self, paths, name, limits=None):
        parts = Features(paths, name, 1, limits)
        table = pl.concat(parts)
        check_account(parts.summary)
        assert not [one.name for one in table.select(~cs.float().is_finite()) if one.any()]
        assert "end" not in table or (table["end"] >= table["start"]).all()

    def read_traffic(self, paths, *views):
        """Scan it, and take one of `views`; at times with tables that overflow, or as a command."""
        limits = self.choice(CRAMPED) if self.one_in(4) else None
        summary = self.scan(paths, limits=limits)
        self.view(paths, self.choice(views), limits)
        if self.one_in(4):
            self.print_scan(paths)
        return summary

    def print_scan(self, path, *options):
        form = self.choice(["table", "csv", "json", "eve", "geojson"])
        report = ["--report", self.folder / "report.html"] * self.one_in(4)
        printed = self.command("scan", path, "--format", form, "--threads", 1, *report, *options)
        if form not in ("table", "csv"):
            for text in [printed] if form == "geojson" else printed.split("\n")[:-1]:
                strict_json(text)

    def command(self, *arguments):
        """What it printed, in which nothing may steer a terminal."""
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True)
        with redirect_stdout(out), redirect_stderr(io.StringIO()) as err:
            status = commands.run(list(map(str, arguments)))
        printed = out.buffer.getvalue().decode()
        assert "\x1b" not in printed + err.getvalue()
        if status:
            assert status == 2, err.getvalue()
            raise InputError(err.getvalue().splitlines()[-1])
        return printed


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def check_line(message):
    assert len(message.splitlines()) == 1, f"not one line: {message[:300]!r}"


def check_account(summary):
    assert sum(summary.read.values()) + sum(summary.skipped.values()) == summary.frames
    for problem in summary.problems:
        check_line(problem)
