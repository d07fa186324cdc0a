"""The C decides as the model does."""

import ctypes
import gzip
from dataclasses import replace
from decimal import Decimal
from math import ceil

import numpy as np
import polars as pl
import pytest

import skyshrike
from benchmarks.boards import BOARDS, SANITISED, STRICT, emulated_example, example, run
from skyshrike.export.fixed_point import FixedPoint
from skyshrike.methods.dbn_rules.predictor import RuleList
from skyshrike.methods.dbn_rules.tree import Fork, Question
from skyshrike.methods.ebrb.predictor import BeliefRules
from skyshrike.tables import read_table
from tests.export.models import (
    INTEGER_KINDS,
    KINDS,
    as_input,
    as_table,
    memorised,
    model_of,
    probes,
    written,
)
from tests.methods.tables import awkward_flows, quick

pytestmark = pytest.mark.usefixtures("compilers")


class Firmware:
    """Calls `model_predict` on a struct that it fills itself."""

    def __init__(self, model, folder, number=ctypes.c_double):
        run("gcc", *STRICT, "-O2", "-shared", "-fPIC", folder / "model.c", "-o", folder / "m.so")
        self.is_enum = [column.categories is not None for column in model.schema.columns]
        members = [ctypes.c_int if is_enum else number for is_enum in self.is_enum]
        answers = [ctypes.c_int] * 2 + [ctypes.c_float] * (model.card.method != "dbn-rules")
        self.row, self.predict = structure(members), ctypes.CDLL(folder / "m.so").model_predict
        self.predict.restype = structure(answers)

    def __call__(self, rows, unseen=0):
        """Give the classes, the rules and any beliefs."""
        verdicts = []
        for values in rows:
            members = [
                (int(value) + 1 if value >= 0 else unseen) if is_enum else value
                for value, is_enum in zip(values, self.is_enum, strict=True)
            ]
            verdict = self.predict(ctypes.byref(self.row(*members)))
            verdicts.append([getattr(verdict, name) for name, _ in verdict._fields_])
        return np.array(verdicts).T


def structure(types):
    fields = [(f"member_{at}", one) for at, one in enumerate(types)]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


def fired(predictor, rows):
    """Each row's rule, from 1."""
    if isinstance(predictor, RuleList):
        return predictor.fired(rows) + 1
    if not isinstance(predictor, BeliefRules):
        return predictor.gate.homes(predictor.encoding(rows)) + 1
    shares = predictor.rule_base.activations(predictor.inputs(rows))
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    return np.where(np.isnan(shares[:, 0]), 0, shares.argmax(axis=1) + 1)


@pytest.mark.parametrize("kind", KINDS)
def test_at_and_beside_every_edge(kind, tmp_path):
    model = model_of(kind)
    rows = np.vstack([probes(model, 4000), np.full(len(model.schema.columns), np.nan)])
    beliefs, firmware = model.predictor.beliefs(rows), Firmware(model, written(model, tmp_path))
    classes, rules, *belief = verdicts = firmware(rows.tolist())
    assert classes.tolist() == beliefs.argmax(axis=1).tolist()
    assert rules.tolist() == fired(model.predictor, rows).tolist()
    assert len(set(classes)) > 1 or kind == "one rule"
    if belief:
        np.testing.assert_allclose(belief[0], beliefs.max(axis=1), atol=2**-24, rtol=0)
    for outside_the_enum in (-1, 9999):
        assert (firmware(rows[:200].tolist(), outside_the_enum) == verdicts[:, :200]).all()


@pytest.mark.parametrize("kind", INTEGER_KINDS)
def test_integers_rounded_up_as_the_header_says(kind, tmp_path):
    model = model_of(kind)
    header = (written(model, tmp_path, is_integer=True) / "model.h").read_text()
    defined = dict(line.split()[1:3] for line in header.splitlines() if "_SCALE " in line)
    bits = 64 if "int64_t" in header else 32
    most = 2 ** (bits - 1) - 1

    def whole(value, column):
        if column.categories is not None:
            return value
        if np.isnan(value):
            return -most - 1
        scaled = Decimal(repr(value)) * int(defined[f"MODEL_{column.name.upper()}_SCALE"])
        return ceil(min(max(scaled, -most), most))

    rows = probes(model, 2000)
    firmware = Firmware(model, tmp_path, getattr(ctypes, f"c_int{bits}"))
    _, rules = firmware([list(map(whole, row, model.schema.columns)) for row in rows.tolist()])
    assert rules.tolist() == fired(model.predictor, rows).tolist()
    assert bits == (64 if kind == "wide rules" else 32)


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ([28.0, 1e5], FixedPoint(32, {0: 0})),
        ([0.025, -3.0], FixedPoint(32, {0: 3})),
        ([0.1 + 0.2], FixedPoint(64, {0: 17})),
    ],
)
def test_the_least_scale_that_keeps_the_thresholds(thresholds, expected):
    tree = 0
    for threshold in thresholds:
        tree = Fork(Question(0, threshold), tree, 0)
    assert FixedPoint.of(tree, ["x"]) == expected


def agrees(model, command, table):
    return run(*command, stdin=as_input(table)).splitlines() == model.predict(table).tolist()


@pytest.mark.parametrize(
    ("kind", "is_integer", "compiler"),
    [
        ("awkward rules", False, "gcc"),
        ("decimal rules", True, "gcc"),
        ("wide rules", True, "clang"),
        ("coded rules", False, "clang"),
        ("ebrb", False, "gcc"),
        ("link-shape", False, "clang"),
        ("flbs", False, "clang"),
        ("flbs as published", False, "gcc"),
    ],
)
def test_the_example_under_the_sanitisers(kind, is_integer, compiler, tmp_path):
    model = model_of(kind)
    command = example(written(model, tmp_path, is_integer=is_integer), compiler, *SANITISED)
    assert agrees(model, command, as_table(model, probes(model, 3000, seed=1)))


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("kind", ["awkward rules", "decimal rules", "link-shape", "flbs"])
def test_under_qemu(kind, board, tmp_path):
    model = model_of(kind)
    written(model, tmp_path, is_integer=kind in INTEGER_KINDS)
    command = emulated_example(tmp_path, BOARDS[board])
    assert agrees(model, command, as_table(model, probes(model, 500, seed=2)))


def test_a_tie_goes_to_the_first_class(tmp_path):
    model = model_of("link-shape")
    base = model.predictor.rule_base
    even = tuple(replace(rule, beliefs=(0.5, 0.5)) for rule in base.rules)
    model = replace(model, predictor=BeliefRules(replace(base, rules=even, otherwise=None)))
    classes, rules, beliefs = Firmware(model, written(model, tmp_path))(probes(model, 500).tolist())
    assert (set(classes), set(beliefs)) == ({0}, {0.5})
    assert 0 in rules  # some rows fire none
    assert rules.any()


def test_the_bundled_model_finds_the_demos_drone(command, demo_capture, tmp_path):
    command("export", "link-shape", "--out", "c")
    model, links = model_of("link-shape"), skyshrike.features(demo_capture, view="links")
    verdicts = run(*example(tmp_path / "c"), stdin=as_input(links[model.schema.names])).split()
    assert verdicts == model.predict(links).tolist()
    drones = {one.source for one in skyshrike.scan(demo_capture) if one.kind == "drone"}
    assert set(links.filter(pl.Series(verdicts) == "yes")["source"]) == drones


@pytest.mark.parametrize("method", ["dbn-rules", "ebrb", "flbs"])
def test_every_row_of_kdd_test(method, shared_data, tmp_path):
    folder = shared_data / "tables/nsl-kdd"
    table = read_table(folder / "KDDTrain+_20Percent.txt.gz")
    lesson = table.features[:3000], table.labels[:3000].to_numpy().astype(str)
    model = memorised(*lesson) if method == "dbn-rules" else quick(method).fit(*lesson).model_
    lines = gzip.decompress((folder / "KDDTest+.txt.gz").read_bytes()).splitlines()
    cut = b"\n".join(line.rsplit(b",", 2)[0] for line in lines)
    expected = model.predict(read_table(folder / "KDDTest+.txt.gz").features).tolist()
    assert run(*example(written(model, tmp_path)), stdin=cut).split() == expected


def test_default_belief_rules_turn_at_the_very_same_double(tmp_path):
    model = model_of("ebrb")
    low, high = probes(model, 600).clip(-1e6, 1e6).reshape(2, 300, -1)
    is_text = [column.categories is not None for column in model.schema.columns]
    high = np.where(np.isnan(low + high) | is_text, low, high)
    first = model.predictor.beliefs(low).argmax(axis=1)
    for _ in range(90):
        middle = (low + high) / 2
        is_low = (model.predictor.beliefs(middle).argmax(axis=1) == first)[:, np.newaxis]
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    rows = np.vstack([low, high])
    expected = model.predictor.beliefs(rows).argmax(axis=1)
    assert Firmware(model, written(model, tmp_path))(rows.tolist())[0].tolist() == expected.tolist()
    assert (expected[300:] != first).sum() > 50


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("method", ["ebrb", "flbs"])
@pytest.mark.parametrize("column", ["rate", "service", "constant", "empty_text"])
def test_a_table_of_one_column(column, method, preset, tmp_path):
    frame, labels = awkward_flows(60)
    model = quick(method, preset=preset, budget=0).fit(frame[[column]], labels == "normal").model_
    rows = probes(model, 100)
    classes, *_ = Firmware(model, written(model, tmp_path))(rows.tolist())
    assert classes.tolist() == model.predictor.beliefs(rows).argmax(axis=1).tolist()
    run("clang", *STRICT, "-fsyntax-only", tmp_path / "model.c", tmp_path / "example.c")
