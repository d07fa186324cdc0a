"""Extraction from made-up teachers, which need no network."""

import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skyshrike.methods.dbn_rules.extraction import Answers, Limits, Summary, extract
from skyshrike.methods.dbn_rules.tree import Fork, Walker, forks
from skyshrike.methods.progress import Progress
from skyshrike.methods.schema import draw_schema
from tests.methods.dbn_rules.reading import read_rules

CLASSES = ("a", "b", "c")
SERVICES = ["dns", "ftp", "http", "ntp", "smtp", "ssh"]


def extracted(frame, beliefs, limits, summaries=(), **options):
    schema = draw_schema(frame, CLASSES)
    rows, answers = schema.rows(frame), Answers(beliefs, summaries)
    return schema, extract(rows, schema.columns, answers, limits, Progress(), **options)


def certain(labels):
    return np.eye(len(CLASSES))[np.asarray(labels, int)]


def rule_texts(frame, labels):
    schema, extraction = extracted(frame, certain(labels), Limits(8))
    lines = extraction.rules.describe(schema)
    return {match[1] for line in lines if (match := re.match(r"Rule \d+: (.+) \(support", line))}


def tangled(layers, seed):
    """A table of every kind of value, and a teacher with that many layers that uses them all."""
    random, count = np.random.default_rng(seed), 800
    frame = pl.DataFrame(
        {
            "size": random.integers(0, 1500, count),
            "rate": random.normal(0, 1e-3, count),
            "gaps": np.where(random.random(count) < 0.3, np.nan, random.random(count)),
            "ends": random.choice([-np.inf, -1e308, 0, 5e-324, 1e308, np.inf], count),
            "service": random.choice([*SERVICES, None], count).tolist(),
        }
    )
    ranks = frame.select(pl.all().rank("dense").fill_null(0).pipe(lambda rank: rank / rank.max()))
    means = np.sin(ranks.to_numpy() @ random.normal(0, 2, (frame.width, layers)))
    beliefs = certain(np.digitize(means.mean(axis=1), [-0.2, 0.2]))
    return frame, beliefs, [Summary(layer[:, np.newaxis]) for layer in means.T]


def probes(tree, schema, seed):
    """Rows at and beside every threshold, with missing, infinite and unseen values."""
    random, count = np.random.default_rng(seed), 1500
    columns = {"service": random.choice([*SERVICES, "unseen", None], count).tolist()}
    for at, name in enumerate(schema.names[:-1]):
        cuts = np.array([fork.question.up_to for fork in forks(tree) if fork.question.column == at])
        beside = [*np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf)]
        columns[name] = random.choice([*cuts, *beside, *[np.nan, np.inf, -np.inf] * 2], count)
    return pl.DataFrame(columns)


def test_rules_read_like_rules():
    grid = list(product(SERVICES, [0, 28, 29, 1032, 1033, 9000]))
    frame = pl.DataFrame(grid * 2, ["service", "src_bytes"], orient="row")
    is_mail_or_web = frame["service"].is_in(["http", "smtp"])
    labels = np.where(is_mail_or_web, 1 + frame["src_bytes"].is_between(29, 1032).to_numpy(), 0)
    assert rule_texts(frame, labels) == {
        "if service not in {http, smtp} then a",
        "if service in {http, smtp} and src_bytes <= 28 then b",
        "if service in {http, smtp} and 28 < src_bytes <= 1032 then c",
        "if service in {http, smtp} and src_bytes > 1032 then b",
    }


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, np.nan], [0, 0, 1], {"if x is not missing then a", "if x is missing then b"}),
        ([1, 2, np.nan], [0, 1, 0], {"if (x <= 1 or missing) then a", "if x > 1 then b"}),
        ([1, 2, np.nan], [0, 1, 1], {"if x <= 1 then a", "if (x > 1 or missing) then b"}),
        ([1, 2, np.inf], [0, 0, 1], {"if x <= 2 then a", "if x > 2 then b"}),
        ([-np.inf, 1, 2], [0, 1, 1], {"if x <= 0 then a", "if x > 0 then b"}),
        ([2**40, 2**40 + 1], [0, 1], {f"if x <= {2**40} then a", f"if x > {2**40} then b"}),
        (["p", "q", None], [0, 0, 1], {"if x in {p, q} then a", "if x not in {p, q} then b"}),
        ([1, 2, 3], [2, 2, 2], {"always c"}),
    ],
)
def test_odd_values_get_plain_rules(values, labels, expected):
    assert rule_texts(pl.DataFrame({"x": values * 2}, strict=False), labels * 2) == expected


def test_a_missing_number_counts_as_the_median_where_training_had_none():
    frame = pl.DataFrame({"x": np.arange(100)})
    schema, extraction = extracted(frame, certain(np.digitize(frame["x"], [45, 55])), Limits(8))
    assert extraction.rules.trace(np.array([np.nan]), schema) == [
        "Rule 3: if 44 < x <= 54 then b (support 10, confidence 100.00%)",
        "A missing number counts as its median: x = 50.",
    ]


@pytest.mark.parametrize("on_true_summaries", [False, True])
@pytest.mark.parametrize(("layers", "max_rules"), [(1, 1), (1, 40), (2, 80), (3, 300)])
def test_printed_rules_cover_every_row_once_and_equal_the_chained_trees(
    layers, max_rules, on_true_summaries
):
    frame, beliefs, summaries = tangled(layers, seed=max_rules)
    schema, extraction = extracted(
        frame, beliefs, Limits(max_rules, depth=5), summaries, on_true_summaries=on_true_summaries
    )
    rules, table = extraction.rules, probes(extraction.rules.tree, schema, seed=layers)
    assert len(extraction.input_trees) == layers
    assert len(rules.support) <= max_rules
    assert max_rules == 1 or all(len(one.means) > 2 for one in extraction.input_trees)

    rows = schema.rows(table)
    means = np.hstack([input_tree(rows) for input_tree in extraction.input_trees])
    chained = Walker(extraction.output_tree)(means)
    assert np.array_equal(rules.beliefs(rows).argmax(axis=1), chained)

    met_by = read_rules(rules.describe(schema))
    for row, fired, label in zip(table.to_dicts(), rules.fired(rows), chained, strict=True):
        [rule] = met_by(row)
        assert (int(rule["number"]), rule["verdict"]) == (fired + 1, CLASSES[label])


def test_support_and_confidence_count_the_training_rows_with_their_repeats():
    frame, beliefs, _ = tangled(1, seed=0)
    repeated = np.random.default_rng(0).integers(len(frame), size=2000)
    frame, taught = frame[repeated], np.array(CLASSES)[beliefs[repeated].argmax(axis=1)]
    schema, extraction = extracted(frame, beliefs[repeated], Limits(10))
    met_by, agreements = read_rules(extraction.rules.describe(schema)), {}
    for row, label in zip(frame.to_dicts(), taught, strict=True):
        [rule] = met_by(row)
        agreements.setdefault(rule, []).append(rule["verdict"] == label)
    assert len(agreements) == 10
    for rule, agreed in agreements.items():
        assert int(rule["support"].replace(",", "")) == len(agreed)
        assert float(rule["confidence"]) == pytest.approx(100 * np.mean(agreed), abs=0.006)
    assert (np.diff(extraction.rules.support) <= 0).all()


def test_beliefs_keep_the_teachers_doubt():
    beliefs = np.repeat([[0.5, 0.3, 0.2], [0.7, 0.2, 0.1], [0.1, 0.1, 0.8]], 2, axis=0)
    _, extraction = extracted(pl.DataFrame({"x": [0, 0, 1, 1, 2, 2]}), beliefs, Limits(8))
    expected = np.array([[0.6, 0.25, 0.15], [0.1, 0.1, 0.8]])
    assert extraction.rules.beliefs(np.array([[0.0], [2.0]])) == pytest.approx(expected, abs=1e-5)


def test_input_trees_split_as_scikit_learns_do():
    random = np.random.default_rng(0)
    rows = random.integers(0, 200, (600, 4)).astype(float)[random.integers(600, size=2000)]
    means = np.sin(rows @ random.normal(0, 0.01, 4))
    labels = np.digitize(means, [-0.5, 0.5])
    frame, limits = pl.DataFrame(rows), Limits(8, depth=3, leaf_rows=30)
    [by_error], [by_information] = (
        extracted(frame, certain(labels), limits, summaries)[1].input_trees
        for summaries in ([Summary(means[:, np.newaxis])], ())
    )
    same = {"max_depth": 3, "min_samples_leaf": 30}
    regressor = DecisionTreeRegressor(random_state=0, **same).fit(rows, means)
    classifier = DecisionTreeClassifier(criterion="entropy", random_state=0, **same)
    assert by_error(rows)[:, 0] == pytest.approx(regressor.predict(rows))
    assert by_information(rows) == pytest.approx(classifier.fit(rows, labels).predict_proba(rows))


def test_the_cap_keeps_the_most_faithful_part_of_the_tree():
    frame, beliefs, _ = tangled(1, seed=3)
    schema, whole = extracted(frame, beliefs, Limits(16, depth=4))
    rows, taught = schema.rows(frame), beliefs.argmax(axis=1)

    def every_pruning(tree, inside):
        """Each one's leaves and agreeing rows."""
        yield 1, np.bincount(taught[inside]).max()
        if isinstance(tree, Fork):
            is_yes = Walker(Fork(tree.question, 1, 0))(rows) == 1
            sides = (
                every_pruning(tree.yes, inside & is_yes),
                every_pruning(tree.no, inside & ~is_yes),
            )
            yield from (np.add(yes, no) for yes, no in product(*sides))

    prunings = list(every_pruning(whole.input_trees[0].tree, np.ones(len(rows), bool)))
    for cap in (2, 3, 5, 8):
        _, capped = extracted(frame, beliefs, Limits(cap, depth=4))
        best = max(agreeing for leaves, agreeing in prunings if leaves <= cap)
        assert (capped.rules.beliefs(rows).argmax(axis=1) == taught).sum() == best


def test_a_sparse_tail_is_cut_closely_among_many_values():
    values = np.concatenate([np.zeros(50_000), np.arange(1.0, 5001)])
    _, extraction = extracted(pl.DataFrame({"x": values}), certain(values > 4900), Limits(2))
    assert extraction.rules.tree.question.threshold == pytest.approx(4900, abs=5)


def test_a_stopped_extraction_still_gives_rules():
    frame, beliefs, _ = tangled(1, seed=0)
    schema = draw_schema(frame, CLASSES)
    rows, stopped = schema.rows(frame), Progress(is_stopping=True)
    rules = extract(rows, schema.columns, Answers(beliefs), Limits(32), stopped).rules
    assert 8 < len(rules.support) <= 32
    assert rules.confidence @ rules.support / len(rows) > beliefs.mean(axis=0).max() + 0.1
