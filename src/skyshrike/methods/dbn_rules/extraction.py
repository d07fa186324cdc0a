"""Rules that imitate a teacher: input trees, an output tree, and the two chained into one.

A teacher is any model's answers on some rows. The true labels play no part.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import polars as pl

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.dbn_rules.chaining import InputTree, chain
from skyshrike.methods.dbn_rules.growing import Sample, grow, prune
from skyshrike.methods.dbn_rules.predictor import RuleList
from skyshrike.methods.dbn_rules.settings import Settings
from skyshrike.methods.dbn_rules.splitting import Criterion
from skyshrike.methods.dbn_rules.tree import Tree, leaves, numbered, relabelled
from skyshrike.methods.progress import Progress
from skyshrike.methods.schema import Column

OVERGROWTH = 8  # leaves grown for each rule allowed, since a weak split may lead to a strong one
ENLARGEMENT = 1.25  # of several input trees, for as long as their chain fits
LEAD = 1e-6  # the least by which a rule's belief in its own class exceeds the others


class Summary(NamedTuple):
    """What one input tree learns to predict."""

    values: Floats  # [row, value]
    are_shares: bool = False  # each row sums to 1, so splits can go by information gain


class Answers(NamedTuple):
    beliefs: Floats  # [row, class]
    summaries: Sequence[Summary] = ()  # of a network's layers; without any, the beliefs serve


@dataclass(frozen=True)
class Limits:
    max_rules: int
    depth: int = Settings.depth
    leaf_rows: int = Settings.leaf_rows


@dataclass(frozen=True)
class Extraction:
    """`rules` gives the class that `output_tree` gives for the predictions of `input_trees`."""

    input_trees: tuple[InputTree, ...]
    output_tree: Tree
    rules: RuleList


def extract(
    rows: Floats,
    columns: Sequence[Column],
    answers: Answers,
    limits: Limits,
    progress: Progress,
    *,
    on_true_summaries: bool = False,
) -> Extraction:
    """The output tree learns from the input trees' predictions, unless `on_true_summaries`."""
    firsts, counts = _distinct(rows)
    is_categorical = np.array([column.categories is not None for column in columns])
    sample, beliefs = Sample(rows[firsts], counts, is_categorical), answers.beliefs[firsts]
    votes = np.eye(beliefs.shape[1])[beliefs.argmax(axis=1)]
    summaries = [
        Summary(values[firsts], are_shares)
        for values, are_shares in answers.summaries or [Summary(answers.beliefs, are_shares=True)]
    ]
    grown = [_grow_input_tree(sample, summary, limits, progress) for summary in summaries]

    def chained(sizes: Sequence[int]) -> Extraction:
        input_trees, seen = [], []
        for whole, summary, size in zip(grown, summaries, sizes, strict=True):
            tree = prune(whole, sample.sums(whole, votes), size)
            input_trees.append(InputTree(tree, sample.means(tree, summary.values)))
            seen.append(summary.values if on_true_summaries else input_trees[-1](sample.rows))
        output_tree = _grow_output_tree(np.hstack(seen), counts, votes, limits)
        rules = _rate(chain(input_trees, output_tree), sample, votes, beliefs)
        return Extraction(tuple(input_trees), output_tree, rules)

    candidates = _within_cap(chained, len(grown), limits.max_rules)
    return max(candidates, key=lambda one: one.rules.confidence @ one.rules.support)


def _within_cap(
    chained: Callable[[Sequence[int]], Extraction], trees: int, max_rules: int
) -> Iterator[Extraction]:
    """Several input trees may share the rules evenly, or one of them may take them all."""
    size = 2
    while trees > 1 and size < max_rules:
        if len((even := chained([size] * trees)).rules.support) > max_rules:
            break
        yield even
        size = ceil(size * ENLARGEMENT)
    for favoured in range(trees):
        yield chained([max_rules if at == favoured else 1 for at in range(trees)])


def _distinct(rows: Floats) -> tuple[Integers, Floats]:
    """Where each distinct row first stands, and how often it occurs."""
    frame = pl.DataFrame(rows, orient="row")
    groups = frame.with_row_index().group_by(frame.columns).agg(pl.min("index"), pl.len())
    firsts, counts = groups.select("index", "len").sort("index").to_numpy().T
    return firsts.astype(np.int64), counts.astype(np.float64)


def _grow_input_tree(sample: Sample, summary: Summary, limits: Limits, progress: Progress) -> Tree:
    def is_enough(size: int) -> bool:
        most = limits.max_rules * (1 if progress.is_stopping else OVERGROWTH)
        progress.report("extracting rules", min(size / most, 1))
        return size >= most

    criterion = Criterion(summary.are_shares, float(limits.leaf_rows))
    return grow(sample, summary.values, criterion, limits.depth, is_enough)


def _grow_output_tree(summaries: Floats, counts: Floats, votes: Floats, limits: Limits) -> Tree:
    sample = Sample(summaries, counts, np.zeros(summaries.shape[1], np.bool_))
    criterion = Criterion(by_information=True, least_weight=float(limits.leaf_rows))
    tree = grow(sample, votes, criterion, limits.depth)
    return relabelled(tree, sample.sums(tree, votes).argmax(axis=1).tolist())


def _rate(chained: Tree, sample: Sample, votes: Floats, beliefs: Floats) -> RuleList:
    """Number the rules from the most used, and measure each against the teacher."""
    order = np.argsort(-sample.sizes(numbered(chained)), kind="stable")
    tree, verdicts = relabelled(chained, order.argsort().tolist()), np.array(leaves(chained))[order]
    own_class = np.arange(len(verdicts)), verdicts
    support, shares = sample.sizes(tree), sample.means(tree, beliefs)
    shares[support == 0] = 1 / beliefs.shape[1]
    shares[own_class] = shares.max(axis=1) + LEAD
    return RuleList(
        tree,
        shares=shares / shares.sum(axis=1, keepdims=True),
        support=support.astype(np.int64),
        confidence=sample.means(tree, votes)[own_class],
        stand_ins=sample.stand_ins,
    )
