"""The network, and the rules that the estimator draws from it."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from skyshrike import InputError, load_model
from skyshrike.methods import DBNRulesClassifier
from skyshrike.methods.dbn_rules.tree import Fork, Question, Walker
from skyshrike.methods.model_file import save_model
from skyshrike.methods.nets.layers import Layer
from skyshrike.tables import read_table
from tests.methods.dbn_rules.reading import read_rules
from tests.methods.tables import flows

TABLE, LABELS = flows()
FRESH, _ = flows(seed=1)
ROWS, GROUPS = make_blobs(900, n_features=41, centers=3, random_state=0)
KDD_DRAW = {  # rows to train and to test
    "normal": (7000, 4000),
    "DoS": (7670, 4180),
    "Probe": (2600, 1400),
    "R2L": (700, 400),
    "U2R": (30, 20),
}


@pytest.fixture(scope="module")
def default():
    return DBNRulesClassifier().fit(TABLE, LABELS)


@pytest.fixture(scope="module")
def paper():
    return DBNRulesClassifier(preset="paper", hidden_layers=2).fit(ROWS, GROUPS)


def test_the_paper_has_its_widths_and_an_input_tree_for_each_hidden_layer(paper):
    assert paper.network_.coder.widths == [41, 34, 12]
    assert [tree.means.shape[1] for tree in paper.extraction_.input_trees] == [1, 1]
    assert paper.score(ROWS, GROUPS) > 0.95


def test_the_papers_input_trees_predict_layer_means_from_the_codes(paper):
    codes = outputs = paper.network_.coder(ROWS)
    input_trees = paper.extraction_.input_trees
    for layer, input_tree in zip(paper.network_.dense[:-1], input_trees, strict=True):
        outputs = np.maximum(outputs @ layer.weights + layer.bias, 0)
        means = outputs.mean(axis=1)
        assert input_tree(codes)[:, 0] == pytest.approx(means, abs=0.1 * float(np.ptp(means)))
    chained = Walker(paper.extraction_.output_tree)(np.hstack([one(codes) for one in input_trees]))
    assert np.array_equal(paper.predict(ROWS), chained)


def test_the_papers_form_runs_from_its_file_without_jax(paper, tmp_path):
    script = """
import json, sys
sys.modules.update(dict.fromkeys(["sklearn", "jax", "optax"]))  # importing them now fails
import skyshrike
model, rows = skyshrike.load_model(sys.argv[1]), json.load(sys.stdin)
beliefs = [model.beliefs([row])[0].tolist() for row in rows]
print(json.dumps([beliefs, model.explain(rows[0]).rules]))
"""
    paper.save(tmp_path / "model")
    command = [sys.executable, "-c", script, tmp_path / "model"]
    printed = subprocess.check_output(command, input=json.dumps(ROWS.tolist()), text=True)
    one_by_one, (rule, note) = json.loads(printed)
    assert np.array_equal(one_by_one, paper.predict_proba(ROWS))
    assert " if code_" in rule or " < code_" in rule
    assert "41-34-12" in note


def test_the_default_names_the_planted_causes(default):
    lines = default.model_.describe()
    assert default.n_rules_ == sum(line.startswith("Rule ") for line in lines) == 3
    assert not any("duration" in line or "service" in line for line in lines)
    met_by = read_rules(lines)
    assert [met_by(row)[0]["verdict"] for row in FRESH.to_dicts()] == default.predict(
        FRESH
    ).tolist()
    assert default.explain(FRESH[0]).rules[0] == met_by(FRESH.row(0, named=True))[0].string


def test_rules_follow_the_network_where_it_is_wrong():
    noise = np.random.default_rng(0).permutation(LABELS)
    model = DBNRulesClassifier(epochs=5, max_rules=600, leaf_rows=1).fit(TABLE, noise)
    assert np.array_equal(model.predict(TABLE), model.network_predict(TABLE))
    assert model.score(TABLE, noise) < 0.7


@pytest.mark.parametrize(("columns", "classes"), [(1000, 3), (41, 50)])
def test_learns_wide_tables_and_many_classes(columns, classes):
    rows, labels = make_blobs(1500, n_features=columns, centers=classes, random_state=0)
    model = DBNRulesClassifier(epochs=20, pretraining_epochs=1).fit(rows[:1000], labels[:1000])
    assert np.mean(model.network_predict(rows[1000:]) == labels[1000:]) > 0.95
    assert model.score(rows[1000:], labels[1000:]) > 0.85


def test_the_swarm_finds_widths_that_reconstruct_better():
    """Each layer's error counts alike, and codes are easier to reconstruct than these inputs."""
    rows = np.random.default_rng(0).integers(0, 2, (300, 41))
    model = DBNRulesClassifier(budget=20, dbn_layers=2, epochs=1).fit(rows, rows[:, 0])
    inputs, first, *others = model.network_.coder.widths
    assert inputs - 2 * inputs // 3 <= first <= inputs
    assert len(others) == 2


@pytest.mark.parametrize(
    "damage",
    [
        {"tree": Fork(Question(4, 1.0), 0, Fork(Question(1, 1.0), 1, 2))},
        {"tree": Fork(Question(-1, 1.0), 0, Fork(Question(1, 1.0), 1, 2))},
        {"tree": Fork(Question(2, categories=(3,)), 0, Fork(Question(1, 1.0), 1, 2))},
        {"tree": Fork(Question(2, 1.0), 0, Fork(Question(1, 1.0), 1, 2))},
        {"tree": Fork(Question(1, 1.0), 0, Fork(Question(1, 2.0), 1, -2))},
        {"shares": np.ones((3, 2))},
        {"shares": np.full((3, 3), np.nan)},
        {"stand_ins": np.ones(1)},
    ],
)
def test_a_file_whose_rules_do_not_fit_is_refused(default, damage, tmp_path):
    model = default.model_
    save_model(replace(model, predictor=replace(model.predictor, **damage)), tmp_path / "model")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")


def test_a_file_whose_network_does_not_fit_is_refused(paper, tmp_path):
    rules = paper.model_.predictor
    coder = replace(rules.coder, layers=(Layer(np.ones((41, 5)), np.ones(12)),))
    save_model(replace(paper.model_, predictor=replace(rules, coder=coder)), tmp_path / "model")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")


def test_rules_track_the_network_on_the_papers_draws_of_kdd99(shared_data):
    table = read_table(shared_data / "tables/kdd99/kddcup.data_10_percent.gz", task="category")
    labels, figures = table.labels.to_numpy(), []
    for seed in range(2):
        random, train, test = np.random.default_rng(seed), [], []
        for name, (to_train, to_test) in KDD_DRAW.items():
            drawn = random.choice((table.labels == name).arg_true(), to_train + to_test, False)
            train += drawn[:to_train].tolist()
            test += drawn[to_train:].tolist()
        model = DBNRulesClassifier(random_state=seed).fit(table.features[train], labels[train])
        rules, network = (
            ask(table.features[test]) for ask in (model.predict, model.network_predict)
        )
        figures.append([rules == network, rules == labels[test], network == labels[test]])
        assert model.n_rules_ <= 64
    fidelity, accuracy, network_accuracy = np.mean(figures, axis=(0, 2))
    assert fidelity > 0.99
    assert accuracy > max(0.99, network_accuracy - 0.005)
