import gzip
import os
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest

from skyshrike.methods.boosted.classifier import BoostedClassifier
from skyshrike.methods.model_file import save_model
from tests.tables.samples import as_text, flows, with_lines

TABLE = flows(300)


def fit(labels=TABLE["label"]):
    return BoostedClassifier(rounds=3).fit(TABLE.drop("label"), labels).model_


@pytest.fixture
def model(tmp_path):
    model = fit()
    save_model(model, tmp_path / "m")
    TABLE.write_csv(tmp_path / "flows.csv")
    return model


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_row_for_each_row_in_order(cli, model, tmp_path, out):
    rows = flows(90_000, seed=1).with_columns(pl.col("protocol").replace("udp", "sctp"))
    text = rows[:, ::-1].write_csv(separator=";", decimal_comma=True).upper()
    (tmp_path / "new").write_bytes(gzip.compress(f"Title\n{text}\n".encode(), 1))
    done = cli("predict", "m", "new", "--out", out)
    written = (pl.read_csv if out.endswith("csv") else pl.read_parquet)(tmp_path / out)
    assert written.to_dict(as_series=False) == {
        "prediction": model.predict(rows).tolist(),
        "belief": model.beliefs(rows).max(axis=1).tolist(),
    }
    assert "skipped 1 empty row (line 90003)" in done.stderr


def test_it_reads_a_pipe_and_loads_no_training_library(cli, model):
    verbose = os.environ | {"PYTHONVERBOSE": "1"}
    done = cli("predict", "m", "/dev/stdin", input=TABLE.write_csv(), env=verbose)
    assert len(done.stdout.splitlines()) == 1 + len(TABLE)
    assert "import 'polars'" in done.stderr
    assert not any(f"import '{name}'" in done.stderr for name in ("sklearn", "jax", "pandas"))


# A child's peak starts at its parent's, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "skyshrike", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_memory_is_level_at_ten_times_the_rows(model, tmp_path):
    packed = gzip.compress(flows(120_000).write_csv().encode(), 1)

    def peak(copies):
        (tmp_path / "big").write_bytes(packed * copies)
        command = [sys.executable, "-c", PEAK, "predict", "m", "big", "--out", "out.csv"]
        return int(subprocess.check_output(command, cwd=tmp_path))

    assert peak(10) < 1.25 * peak(1)


def test_a_class_cannot_run_in_a_spreadsheet(cli, model, tmp_path):
    save_model(fit(TABLE["label"].replace({"flood": "=1+1", "scan": "-1"})), tmp_path / "m")
    lines = cli("predict", "m", "flows.csv").stdout.splitlines()[1:]
    assert {line.split(",")[0] for line in lines} == {"'=1+1", "-1", "normal"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (as_text(TABLE.drop("gap_s")), "bad: it has no column 'gap_s', which the model needs"),
        (with_lines(as_text(TABLE), 200, "tcp,1,x,3,"), "line 201: 'x' in column 'total_bytes'"),
    ],
    ids=["missing column", "stray text"],
)
def test_a_bad_table_leaves_no_file(cli, model, tmp_path, text, complaint):
    (tmp_path / "bad").write_text(text)
    assert complaint in cli("predict", "m", "bad", "--out", "out.parquet", status=2).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"m", "flows.csv", "bad"}


def test_a_model_of_another_role_is_refused(cli, model, tmp_path):
    save_model(replace(model, card=replace(model.card, role="novelty")), tmp_path / "m")
    assert "its role is 'novelty'" in cli("predict", "m", "flows.csv", status=2).stderr
