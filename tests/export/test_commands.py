"""`export` and `distil` at the command line."""

import json
import math
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import polars as pl
import pytest

from benchmarks.boards import example, run
from skyshrike.methods.model_file import load_model, save_model
from tests.export.models import FIXTURES, KINDS, as_input, as_table, memorised, model_of, probes
from tests.methods.tables import flows, quick


@pytest.fixture
def teacher(tmp_path, request):
    frame, labels = flows()
    frame.with_columns(label=labels).write_csv(tmp_path / "flows.csv")
    model = quick(getattr(request, "param", "boosted")).fit(frame, labels).model_
    save_model(model, tmp_path / "teacher")
    return model


@pytest.mark.parametrize("teacher", ["boosted", "fused"], indirect=True)
def test_any_model_reaches_c_through_distil(command, compilers, teacher, tmp_path):
    refusal = command("export", "teacher", "--out", "c", status=2).err
    assert f"teacher: method {teacher.card.method} has no rules" in refusal
    assert "skyshrike distil" in refusal
    report = command("distil", "teacher", "flows.csv", "--max-rules", 8, "--out", "rules").out
    assert report.splitlines()[1].split()[:4] == ["rules", "features", "fidelity", "accuracy"]
    command("export", "rules", "--to", "C", "--out", "new/c")
    frame, _ = flows(seed=1)
    printed = run(*example(tmp_path / "new/c"), stdin=as_input(frame)).split()
    assert printed == load_model("rules").predict(frame).tolist()
    assert np.mean(teacher.predict(frame) == printed) > 0.97


def test_distil_scores_what_it_writes(command, teacher, tmp_path):
    frame, labels = flows(seed=1)
    labels[:60] = "normal"
    frame.with_columns(label=labels).write_csv(tmp_path / "test.csv")
    options = "--max-rules", 2, "--test", "test.csv", "--format", "json"
    said = command("distil", "teacher", "flows.csv", "--out", "rules", *options)
    report, given = json.loads(said.out), load_model("rules").predict(frame)
    assert (report["rules"], report["rows"]) == (2, len(frame))
    assert report["sizes"][-1]["fidelity"] == np.mean(given == teacher.predict(frame)) < 0.9
    assert report["sizes"][-1]["accuracy"] == np.mean(given == labels)
    assert report["teacher"]["accuracy"] == np.mean(teacher.predict(frame) == labels) < 1
    assert "no rule predicts 'scan'" in said.err


def test_a_table_of_a_few_categories_distils_and_predicts(command, tmp_path):
    (tmp_path / "few.csv").write_text("label,service\n" + "normal,http\nscan,ssh\n" * 30)
    command("train", "few.csv", "--method", "boosted", "--out", "teacher")
    said = command("distil", "teacher", "few.csv", "--out", "rules")
    assert said.out.startswith("Scored on 60 rows of few.csv:")
    assert "too few distinct rows to hold any out" in said.err
    predicted = pl.read_csv(command("predict", "rules", "few.csv").out.encode())
    assert predicted["prediction"].to_list() == ["normal", "scan"] * 30


def test_distil_needs_no_labels_and_no_jax(teacher, tmp_path):
    flows()[0].write_parquet(tmp_path / "bare.parquet")
    done = subprocess.run(
        [sys.executable, "-m", "skyshrike", "distil", "teacher", "bare.parquet", "--out", "rules"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[1].split() == ["rules", "features", "fidelity"]
    assert "numba" in done.stderr
    assert " jax" not in done.stderr
    assert load_model(tmp_path / "rules").predictor.support.sum() == 600


def test_distil_leaves_a_mat_files_test_rows_alone(command):
    rows = np.random.default_rng(0).random((300, 19))
    rows[:, -1] = rows[:, 0] > 0.5
    with h5py.File("uav.mat", "w") as file:
        file["data_tr"], file["data_te"] = rows[:100].T, rows[100:].T
    command("train", "uav.mat", "--method", "boosted", "--out", "teacher")
    command("distil", "teacher", "uav.mat", "--out", "rules")
    assert load_model("rules").predictor.support.sum() == 100


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["c", "json", "text"])
def test_the_same_model_gives_the_same_files(command, kind, form, tmp_path):
    save_model(model_of(kind), "m")
    for folder in "ab":
        command("export", "m", "--to", form, "--out", folder)
    first, second = (
        {one.name: one.read_text() for one in (tmp_path / at).iterdir()} for at in "ab"
    )
    assert first == second
    if form == "json":
        document = json.loads(first["model.json"], parse_constant=pytest.fail)
        assert [one["name"] for one in document["features"]] == model_of(kind).schema.names
    elif form == "text":
        assert first["model.txt"].splitlines() == model_of(kind).describe()
    else:
        assert first.keys() == {"model.c", "model.h", "example.c"}


def holds(condition, value):
    """As docs/gateway.md words it."""
    if "in" in condition or "not_in" in condition:
        return value in condition["in"] if "in" in condition else value not in condition["not_in"]
    if math.isnan(value) or "is_missing" in condition:
        return math.isnan(value) and condition.get("or_missing", True)
    is_above = "above" not in condition or value > condition["above"]
    return is_above and value <= condition.get("up_to", math.inf)


def test_another_program_can_apply_the_json(command, tmp_path):
    model = model_of("awkward rules")
    save_model(model, "m")
    command("export", "m", "--to", "json", "--out", ".")
    rules = json.loads((tmp_path / "model.json").read_text())["rules"]
    table = as_table(model, probes(model, 300))
    for row, expected in zip(table.iter_rows(named=True), model.predict(table), strict=True):
        met = [r for r in rules if all(holds(one, row[one["feature"]]) for one in r["when"])]
        assert [rule["prediction"] for rule in met] == [expected]


def test_the_c_states_every_rule_with_its_support(command, tmp_path):
    command("export", FIXTURES / "dbn-rules.safetensors", "--out", ".")
    source = " ".join((tmp_path / "model.c").read_text().replace(" * ", " ").split())
    rules = [line for line in model_of("dbn-rules").describe() if line.startswith("Rule")]
    assert rules
    assert all(f"/* {rule} */" in source and "confidence" in rule for rule in rules)


def test_a_threshold_that_integers_cannot_hold_is_refused(command, tmp_path):
    save_model(model_of("awkward rules"), "m")
    refusal = command("export", "m", "--integer", "--out", "c", status=2).err
    assert "'tiny'" in refusal
    assert "do not fit in 64 bits" in refusal
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("export absent --out c", "or link-shape for the bundled one"),
        ("export flows.csv --out c", "not a model file"),
        ("export baseline --out c", "works only in `scan --model`"),
        ("distil baseline flows.csv --out rules", "works only in `scan --model`"),
        ("export link-shape --integer --out c", "for --integer, make rules of it"),
        ("export link-shape --integer --to json --out c", "shape C only"),
        ("export link-shape --out flows.csv", "writes into a folder"),
        ("export link-shape --out c --prefix 2fast", "cannot start a name in C"),
        ("export link-shape --out c --prefix a;b", "cannot start a name in C"),
        ("export link-shape --out c --prefix _x", "cannot start a name in C"),
        ("export link-shape --out c --prefix INT", "names of the C library"),
        ("export model.h --out .", "also uses that file"),
        ("export long --out c", "past the limit of 4,095 bytes"),
        ("distil teacher flows.csv --out teacher", "also uses that file"),
        ("distil teacher flows.csv --out flows.csv", "also uses that file"),
        ("distil teacher flows.csv --out rules --max-rules 0", "--max-rules"),
        ("distil teacher flows.csv --out absent/rules", "name a place that can be written"),
        ("distil link-shape flows.csv --out rules", "no column 'video_kbit_per_s'"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    command, teacher, tmp_path, arguments, complaint
):
    save_model(replace(teacher, card=replace(teacher.card, role="baseline")), "baseline")
    save_model(memorised(pl.DataFrame({"x": [0, 1]}), ["a", "b" * 5000]), "long")
    shutil.copy(FIXTURES / "dbn-rules.safetensors", "model.h")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    [line] = command(*arguments.split(), status=2).err.splitlines()
    assert complaint in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
