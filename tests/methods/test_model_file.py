import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from skyshrike.errors import InputError
from skyshrike.methods import EBRBClassifier, model_file
from skyshrike.methods.model_file import load_model, save_model
from tests.methods.published import FIXTURES, published_model

# Written once, from generated rows of three classes. Never write it again: it stands for the
# files that users already have.
FORMAT_1 = FIXTURES / "format-1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def test_a_rule_base_and_its_card_survive_the_round_trip(path):
    model = published_model()
    save_model(model, path, role="drone-shape", features_version=3, settings={"step": 0.2}, seed=7)
    loaded = load_model(path)
    assert loaded.predictor == model
    assert loaded.card == model_file.ModelCard(
        1, "ebrb", "drone-shape", 3, model.features, {"step": 0.2}, 7
    )


@pytest.mark.parametrize("classes", [["a", "b", "c"], [3, 5], [False, True], [1.0, 2.0]])
def test_a_saved_estimator_gives_the_same_verdicts(path, classes):
    rows = np.random.default_rng(0).random((60, 3)) * [1, 0, 1]
    labels = np.array(classes)[(rows[:, 0] * len(classes)).astype(int)]
    estimator = EBRBClassifier(generations=3).fit(rows, labels)
    estimator.save(path)
    loaded = load_model(path)
    assert np.array_equal(loaded.beliefs(rows), estimator.predict_proba(rows))
    assert repr(loaded.predict(rows)) == repr(estimator.predict(rows))
    assert loaded.explain(rows[0]) == estimator.explain(rows[0])


def test_format_1_still_opens():
    model = load_model(FORMAT_1)
    expected = json.loads(FORMAT_1.with_suffix(".json").read_text())
    assert model.beliefs(expected["rows"]) == pytest.approx(np.array(expected["beliefs"]))
    assert model.predict(expected["rows"]).tolist() == ["quiet", "video", "flood"]


def test_another_process_writes_the_same_bytes_without_heavy_imports(path, tmp_path):
    script = """
import sys
import skyshrike.methods.ebrb.rule_file
from skyshrike.methods.model_file import load_model, save_model
save_model(load_model(sys.argv[1]).predictor, sys.argv[2])
print(*sys.modules)
"""
    command = [sys.executable, "-c", script, FORMAT_1, tmp_path / "other"]
    modules = subprocess.check_output(command, text=True).split()
    # Numba itself imports SciPy's empty top level to check its version.
    assert not {"sklearn", "scipy.linalg", "scipy.stats", "pandas", "polars"} & set(modules)
    save_model(load_model(FORMAT_1).predictor, path)
    assert path.read_bytes() == (tmp_path / "other").read_bytes()


def assert_refused(path, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load_model(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


def test_every_flipped_or_cut_file_is_refused(path):
    content = FORMAT_1.read_bytes()
    for at in range(0, len(content), 7):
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


@pytest.mark.parametrize(("name", "value"), [("FORMAT", 2), ("METHOD", "future")])
def test_a_later_versions_file_asks_for_an_upgrade(path, monkeypatch, name, value):
    with monkeypatch.context() as later_version:
        later_version.setattr(model_file, name, value)
        save_model(published_model(), path)
    assert_refused(path, "upgrade skyshrike")


def test_other_programs_can_read_the_card():
    with safe_open(FORMAT_1, framework="numpy") as file:
        assert json.loads(file.metadata()["skyshrike"])["method"] == "ebrb"
