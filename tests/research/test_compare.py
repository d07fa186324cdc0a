import json
import re
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from skyshrike.methods.catalogue import METHODS

TREE = "sklearn.tree:DecisionTreeClassifier"
DUMMY = "sklearn.dummy:DummyClassifier"
OWN = """
class Optimist:
    def fit(self, X, y):
        print("fitting")
    def predict(self, X):
        return ["normal"] * len(X)

class Broken(Optimist):
    def fit(self, X, y):
        raise RuntimeError("no luck")

class Numbering(Optimist):
    def predict(self, X):
        return [0] * len(X)

class Interrupted(Optimist):
    def fit(self, X, y):
        raise KeyboardInterrupt
"""


@pytest.fixture(autouse=True)
def _files(command, flows):
    flows().write_csv("flows.csv")
    Path("own.py").write_text(OWN)
    yield
    sys.modules.pop("own", None)


def methods(*names):
    return [word for name in names for word in ("--method", name)]


def test_every_method_runs_by_default(results, flows):
    flows(60).write_csv("few.csv")
    found = results("compare", "few.csv", "--seeds", 1)
    assert found["failures"] == {}
    assert list(found["methods"]) == list(METHODS)


def test_saved_predictions_give_the_printed_figures(results, flows):
    linear = "sklearn.linear_model:LogisticRegression"  # takes no text, gap or infinity itself
    found = results("compare", "flows.csv", *methods("boosted", linear), "--out", "new/saved")
    assert json.loads(Path("new/saved/results.json").read_text()) == found
    predictions, splits = (
        pl.read_csv(f"new/saved/{name}.csv") for name in ("predictions", "splits")
    )
    assert predictions["seed", "row"].equals(splits.filter(side="test")["seed", "row"])
    assert predictions["label"].equals(flows()["label"][predictions["row"]])
    for name, figures in found["methods"].items():
        by_seed = predictions.group_by("seed").agg((pl.col(name) == pl.col("label")).mean())
        assert len(by_seed) == 3
        assert figures["accuracy"] == pytest.approx(by_seed[name].mean())
        assert figures["accuracy"] > 0.7  # always saying normal gives 0.6
        assert figures["fit_s"] > 0


def test_a_run_repeats(command):
    for folder in "ab":
        command(
            "compare", "flows.csv", *methods("sklearn.tree:ExtraTreeClassifier"), "--out", folder
        )
    assert Path("a/predictions.csv").read_text() == Path("b/predictions.csv").read_text()


def test_duplicates_do_not_reward_memorising(results):
    random = np.random.default_rng(0)
    noise = pl.DataFrame({"x": random.random(200), "label": random.choice(["normal", "dos"], 200)})
    pl.concat([noise] * 5).write_csv("noise.csv")
    found = results("compare", "noise.csv", *methods(TREE))
    assert found["methods"][TREE]["accuracy"] < 0.65
    assert [split["test_rows_in_training"] for split in found["splits"]] == [0, 0, 0]


@pytest.mark.parametrize("column", ["sortie", "flight_id"])  # the second is not a feature
def test_a_group_stays_on_one_side(command, flows, column):
    flows().with_columns((pl.int_range(300) % 10).alias(column)).write_csv("flights.csv")
    command("compare", "flights.csv", *methods(TREE), "--group", column.upper(), "--out", "saved")
    sides = pl.read_csv("saved/splits.csv").group_by("seed", pl.col("row") % 10)
    assert sides.agg(pl.n_unique("side"))["side"].to_list() == [1] * 30


def test_a_test_table_is_matched_by_name_and_its_overlap_stated(command, flows):
    test = pl.concat([flows(80, seed=1), flows().head(20)])
    test = test.with_columns(pl.col("label").str.to_uppercase())
    test.select(reversed(test.columns)).rename(str.title).write_csv("test.csv")
    printed = command(
        "compare", "flows.csv", "--test", "test.csv", *methods(TREE), "--out", "saved"
    )
    assert "Training rows: 300. Test rows: 100, of which 20 also stand in training" in printed.out
    copied = pl.read_csv("saved/predictions.csv").filter(pl.col("row") >= 80)
    assert copied[TREE].to_list() == flows()["label"].head(20).to_list() * 3


def test_swapped_unsw_files_are_warned_of(command, flows):
    flows(82_332).write_parquet("a.parquet")
    flows(175_341, seed=1).write_parquet("b.parquet")
    printed = command("compare", "a.parquet", "--test", "b.parquet", *methods(DUMMY), "--seeds", 1)
    assert "swapped" in printed.err
    assert "Training rows: 82,332. Test rows: 175,341" in printed.out


def test_failures_spare_the_other_methods(results):
    found = results("compare", "flows.csv", *methods("own:Broken", "own:Optimist", "own:Numbering"))
    assert found["failures"] == {
        "own:Broken": "RuntimeError: no luck",
        "own:Numbering": "predict must give one of the training labels for each row",
    }
    optimist = found["methods"]["own:Optimist"]
    assert (optimist["detection_rate"], optimist["false_alarm_rate"]) == (0, 0)


def test_ctrl_c_keeps_what_has_finished(command):
    chosen = methods(TREE, "own:Interrupted", DUMMY)
    printed = command("compare", "flows.csv", *chosen, "--out", "saved", status=130)
    assert TREE in printed.out
    assert pl.read_csv("saved/predictions.csv").columns == ["seed", "row", "label", TREE]


def test_saved_labels_are_not_formulas(command, flows):
    labels = pl.col("label").replace({"flood": "=1+1", "probe": "-1"})
    flows().with_columns(labels).write_csv("odd.csv")
    command("compare", "odd.csv", *methods(TREE), "--out", "saved")
    assert set(pl.read_csv("saved/predictions.csv")[TREE]) == {"normal", "-1", "'=1+1"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["flows.csv", *methods("bosted")], "did you mean 'boosted'"),
        (["flows.csv", *methods("nowhere:Thing")], "No module named 'nowhere'"),
        (["flows.csv", *methods("pathlib:Path")], "cannot fit and predict"),
        (["flows.csv", *methods("own:Broken")], "no method finished"),
        (["flows.csv", "--group", "pilot"], "unknown --group column 'pilot'"),
        (["flows.csv", "--group", "size", "--test", "flows.csv"], "give one of them"),
        (["flows.csv", "--test", "narrow.csv"], "no column 'rate'"),
        (["flows.csv", "--test", "bare.csv"], "no column of labels"),
        (["calm.csv"], "every row is 'normal'"),
        (["measured.csv"], "60 rows have 60 different labels"),
        (["pair.csv"], "too few distinct rows"),
    ],
)
def test_mistakes_are_named(command, flows, arguments, message):
    flows().drop("rate").write_csv("narrow.csv")
    flows().drop("label").write_csv("bare.csv")
    flows().filter(label="normal").write_csv("calm.csv")
    flows(60).with_columns(label=np.arange(60) / 7).write_csv("measured.csv")
    Path("pair.csv").write_text("x,label\n1.5,normal\n2.5,dos\n")
    assert re.search(message, command("compare", *arguments, status=2).err)
