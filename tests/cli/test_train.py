import signal
import subprocess
import sys

import polars as pl
import pytest

from skyshrike import load_model
from tests.tables.samples import flows

# Ctrl-C comes from the model's own progress, so the test needs no clock.
INTERRUPTED = """
import signal, sys
from skyshrike.cli import main
from skyshrike.methods.progress import Progress

def report(self, stage, share):
    if share >= 0.1 and not self.is_stopping:
        for _ in range({presses}):
            signal.raise_signal(signal.SIGINT)

Progress.report = report
main()
"""


@pytest.fixture
def table(tmp_path):
    rows = flows(300).with_columns(src_ip=pl.lit("10.0.0.1"), sensor="by " + pl.col("label"))
    rows.rename({"label": "verdict"}).write_csv(tmp_path / "flows.csv")
    return "flows.csv"


def test_it_says_what_it_read_and_records_the_task(cli, table, tmp_path):
    done = cli("train", table, "--out", "m", "--label", "Verdict", "--task", "binary", "--seed", 7)
    assert "300 rows of 5 features" in done.stderr
    assert "dropped 'src_ip' (address)" in done.stderr
    assert "warning: column 'sensor' alone gives the label away" in done.stderr
    model = load_model(tmp_path / "m")
    card = model.card
    assert (card.method, card.task, card.label, card.seed) == ("fused", "binary", "verdict", 7)
    assert model.schema.classes == ("attack", "normal")


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_sample_with_one_row_of_each_attack_is_learned(command):
    labels = [*["normal"] * 5, *(f"attack {number}" for number in range(22))]
    flows(len(labels)).with_columns(label=pl.Series(labels)).write_csv("sample.csv")
    command("train", "sample.csv", "--out", "m", "--method", "boosted")
    assert set(load_model("m").schema.classes) == set(labels)


def test_the_search_takes_its_options(cli, table, tmp_path):
    search = "--method", "flbs", "--preset", "paper", "--optimiser", "Firefly", "--budget", 3
    cli("train", table, "--out", "m", "--label", "verdict", *search)
    settings = load_model(tmp_path / "m").card.settings
    assert (settings["preset"], settings["optimiser"], settings["budget"]) == (
        "paper",
        "firefly",
        3,
    )


def test_an_optimiser_with_no_budget_is_warned_of(cli, table):
    search = "--method", "flbs", "--optimiser", "firefly", "--budget", 0
    done = cli("train", table, "--out", "m", "--label", "verdict", *search)
    assert "--optimiser does nothing" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the exit status is POSIX's")
@pytest.mark.parametrize("presses", [1, 2])
def test_one_ctrl_c_keeps_the_model_and_two_discard_it(table, tmp_path, presses):
    script = INTERRUPTED.format(presses=presses)
    command = [sys.executable, "-c", script, "train", table, "--out", "m", "--label", "verdict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    if presses == 1:
        assert (done.returncode, "stopped early" in done.stdout) == (0, True)
        assert "known attacks: 10 trees" in "".join(load_model(tmp_path / "m").describe())
    else:
        assert done.returncode == 128 + signal.SIGINT
        assert [path.name for path in tmp_path.iterdir()] == [table]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--out", "absent/m"], "absent/m: No such file or directory"),
        (["--out", "."], "a model is written to a file"),
        (["--out", "flows.csv"], "this run also uses that file"),
        (["--out", "m", "--method", "bosted"], "did you mean 'boosted'"),
        (["--out", "m", "--budget", "5"], "fused has no search; leave out --budget"),
        (["--out", "m", "--false-alarm-rate", "5"], "write one percent as 0.01 or 1%"),
        (
            ["--out", "m", "--method", "boosted", "--false-alarm-rate", "1%"],
            "leave out --false-alarm-rate",
        ),
        (["--out", "m"], "flows.csv: no column of labels was found"),
        (["--out", "m", "--label", "src_ip"], "every row is '10.0.0.1'"),
    ],
)
def test_a_mistake_gets_one_line(cli, table, options, complaint):
    (line,) = cli("train", table, *options, status=2).stderr.splitlines()
    assert complaint in line


def test_a_pipe_gives_the_same_model(cli, table, tmp_path):
    """Its finer labels, which tell the types of attack, can be read only once."""
    options = "--label", "verdict", "--task", "binary", "--out"
    cli("train", table, *options, "file.model")
    with subprocess.Popen(["cat", tmp_path / table], stdout=subprocess.PIPE) as pipe:
        cli("train", "/dev/stdin", *options, "pipe.model", stdin=pipe.stdout)
    assert (tmp_path / "pipe.model").read_bytes() == (tmp_path / "file.model").read_bytes()
