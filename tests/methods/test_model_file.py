import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from skyshrike.errors import InputError
from skyshrike.methods import model_file
from skyshrike.methods.catalogue import METHODS
from skyshrike.methods.ebrb.predictor import model_of
from skyshrike.methods.ebrb.rule_file import read_rules
from skyshrike.methods.model import Card
from skyshrike.methods.model_file import load_model, save_model
from tests.methods.published import FIXTURES, published_model
from tests.methods.tables import awkward_flows, flows, quick

FORMAT_1 = FIXTURES / "format-1"  # from scripts/format_fixtures.py
EBRB = FORMAT_1 / "ebrb.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize(
    "rule_base", [published_model(), *read_rules(FIXTURES / "rules.toml").values()]
)
def test_a_rule_base_and_its_card_survive_the_round_trip(path, rule_base):
    card = Card("ebrb", "drone-shape", features_version=3, settings={"step": 0.2}, seed=7)
    save_model(model_of(rule_base, card), path)
    loaded = load_model(path)
    assert (loaded.predictor.rule_base, loaded.card) == (rule_base, card)
    row = np.ones(len(rule_base.features))
    assert loaded.explain(row).beliefs == rule_base.explain(row).beliefs


@pytest.mark.parametrize("method", METHODS)
def test_format_1_still_opens(method):
    model = load_model(FORMAT_1 / f"{method}.safetensors")
    expected = json.loads((FORMAT_1 / f"{method}.json").read_text())
    assert model.beliefs(expected["rows"]) == pytest.approx(np.array(expected["beliefs"]), abs=1e-5)


def test_another_process_writes_the_same_bytes_without_heavy_imports(path):
    script = """
import sys
import skyshrike.methods.ebrb.rule_file, skyshrike.methods.ebrb.training
from skyshrike.methods.model_file import load_model, save_model
save_model(load_model(sys.argv[1]), sys.argv[2])
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script, EBRB, path], text=True).split()
    # Numba itself imports SciPy's empty top level to check its version.
    heavy = {"sklearn", "scipy.sparse", "scipy.linalg", "scipy.stats", "pandas", "lightgbm", "jax"}
    assert not heavy & set(modules)
    assert path.read_bytes() == EBRB.read_bytes()


def assert_refused(path, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load_model(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_every_flipped_or_cut_file_is_refused(path):
    content = EBRB.read_bytes()
    for at in range(0, len(content), 13):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            path.write_bytes(damaged)
            assert_refused(path, "damaged|another program|newer")


def test_foreign_files_are_refused(path):
    assert_refused(path, "No such file")
    assert_refused(path.parent, "Is a directory")
    path.write_bytes(pickle.dumps({"weights": [1.0]}))
    assert_refused(path, "not a model file")
    save_file({"weights": np.ones(3)}, path)
    assert_refused(path, "another program's")


def test_a_huge_file_is_refused_unread(path):
    with path.open("wb") as file:
        file.truncate(model_file.MOST_BYTES + 1)
    assert_refused(path, "over 1 GiB")


def test_an_empty_array_of_endless_rows_is_refused(path):
    model = load_model(FORMAT_1 / "dbn-rules-paper.safetensors")
    coder = model.predictor.coder
    last = coder.layers[-1]._replace(bias=np.empty((1 << 40, 0)))
    rules = replace(model.predictor, coder=replace(coder, layers=(*coder.layers[:-1], last)))
    save_model(replace(model, predictor=rules), path)
    assert_refused(path, "damaged")


def test_a_card_that_could_not_be_printed_as_json_is_refused(path):
    save_model(model_of(published_model(), Card("ebrb", settings={"step": np.inf})), path)
    assert_refused(path, "damaged")


def test_a_later_versions_file_asks_for_an_upgrade(path, monkeypatch):
    save_model(model_of(published_model(), Card("future")), path)
    assert_refused(path, "upgrade skyshrike")
    with monkeypatch.context() as later_version:
        later_version.setattr(model_file, "FORMAT", 2)
        save_model(model_of(published_model(), Card("ebrb")), path)
    assert_refused(path, "upgrade skyshrike")


def test_other_programs_can_read_the_card():
    with safe_open(EBRB, framework="numpy") as file:
        assert json.loads(file.metadata()["skyshrike"])["card"]["method"] == "ebrb"


@pytest.mark.parametrize("method", METHODS)
def test_a_sound_checksum_does_not_excuse_parts_that_do_not_fit(path, method):
    model = load_model(FORMAT_1 / f"{method}.safetensors")
    schema, typical = model.schema, model.typical
    for changes in (
        {"schema": replace(schema, columns=schema.columns[:1]), "typical": typical[:, :1]},
        {"schema": replace(schema, classes=schema.classes[:2]), "typical": typical[:2]},
        {"schema": replace(schema, classes=("a", "a", "b"))},
        {"schema": replace(schema, columns=schema.columns[:1] * 4)},
        {"typical": typical.T},
        {"typical": typical + 1000},
        {"predictor": {}},
    ):
        save_model(replace(model, **changes), path)
        assert_refused(path, "damaged|is defined")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("left_child", "0"),
        ("right_child", "99"),
        ("right_child", "-99"),
        ("split_feature", "4"),
        ("split_feature", "-1"),
        ("decision_type", "1"),
        ("leaf_value", "nan"),
        ("leaf_value", "0 0"),
        ("threshold", "many"),
    ],
)
def test_trees_that_would_crash_lightgbm_never_reach_it(path, field, value):
    model = load_model(FORMAT_1 / "boosted.safetensors")
    text = model.predictor.text.tobytes().decode()
    text = re.sub(rf"\n{field}=\S+", f"\n{field}={value}", text, count=1)
    trees = replace(model.predictor, text=np.frombuffer(text.encode(), np.uint8))
    save_model(replace(model, predictor=trees), path)
    assert_refused(path, "damaged")


def test_checked_trees_predict_as_lightgbms_own_text_does():
    table = awkward_flows()[0]
    labels = np.where(table["service"].to_numpy() == "dns", "dns", flows()[1])
    model = quick("boosted").fit(table, labels).model_
    text = model.predictor.text.tobytes().decode()
    assert "cat_threshold" in text
    original = lightgbm.Booster(model_str=text)
    assert np.array_equal(model.beliefs(table), original.predict(model.schema.rows(table)))


def test_centres_that_only_an_explanation_reads_are_checked_too(path):
    model = load_model(FIXTURES / "format-1/flbs-paper.safetensors")
    gate = replace(model.predictor.gate, centres=model.predictor.gate.centres.astype(np.uint8))
    save_model(replace(model, predictor=replace(model.predictor, gate=gate)), path)
    assert_refused(path, "damaged")
