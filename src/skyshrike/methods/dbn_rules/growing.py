"""Growing a tree, and cutting it back."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.dbn_rules.questions import ask_category, ask_number
from skyshrike.methods.dbn_rules.splitting import Criterion, Split, best_split, bin_rows
from skyshrike.methods.dbn_rules.tree import Fork, Question, Tree, Walker, leaves, numbered

Path = tuple[bool, ...]  # the answers that lead to a node


class Sample:
    """Weighted rows, binned once for every tree that grows on them."""

    def __init__(self, rows: Floats, weights: Floats, is_categorical: np.ndarray) -> None:
        self.rows, self.weights = rows, weights
        self.binned = bin_rows(rows, is_categorical)
        # A column that has gaps gets none: each split learns where its gaps go.
        self.stand_ins = np.where(is_categorical, np.nan, [_median(values) for values in rows.T])

    def question(self, split: Split, members: Integers) -> Question:
        values = self.rows[members, split.column]
        left, right = values[split.is_left], values[~split.is_left]
        if self.binned.is_categorical[split.column]:
            return ask_category(split.column, left, right)
        return ask_number(split.column, left, right, self.stand_ins[split.column])

    def sums(self, tree: Tree, targets: Floats) -> Floats:
        """Give [leaf, target] for a tree whose leaves count from 0."""
        reached, size = Walker(tree)(self.rows), len(leaves(tree))
        return np.column_stack(
            [np.bincount(reached, self.weights * one, size) for one in targets.T]
        )

    def sizes(self, tree: Tree) -> Floats:
        return self.sums(tree, np.ones((len(self.rows), 1)))[:, 0]

    def means(self, tree: Tree, targets: Floats) -> Floats:
        return self.sums(tree, targets) / self.sizes(tree).clip(min=1)[:, np.newaxis]


def grow(
    sample: Sample,
    targets: Floats,
    criterion: Criterion,
    depth: int,
    is_enough: Callable[[int], bool] = lambda leaves: False,
) -> Tree:
    """Split the leaf that gains most, until none gains or `is_enough` leaves have grown."""
    tallies = np.column_stack([sample.weights, sample.weights[:, np.newaxis] * targets])
    questions: dict[Path, Question] = {}
    waiting: list[tuple[float, Path, Split, Integers]] = []

    def consider(path: Path, members: Integers) -> None:
        if len(path) < depth and (split := best_split(sample.binned, members, tallies, criterion)):
            heapq.heappush(waiting, (-split.gain, path, split, members))

    def assemble(path: Path) -> Tree:
        if path not in questions:
            return 0
        return Fork(questions[path], assemble((*path, True)), assemble((*path, False)))

    consider((), np.arange(len(targets)))
    while waiting and not is_enough(len(questions) + 1):
        _, path, split, members = heapq.heappop(waiting)
        question = questions[path] = sample.question(split, members)
        is_yes = question.holds(sample.rows[members, question.column])
        consider((*path, True), members[is_yes])
        consider((*path, False), members[~is_yes])
    return numbered(assemble(()))


class _Pruning(NamedTuple):
    leaves: int
    mistakes: float
    tree: Tree


def prune(tree: Tree, votes: Floats, most_leaves: int) -> Tree:
    """Of all the ways to cut a numbered tree to size, the one that outvotes the fewest rows.

    `votes` is [leaf, class]. A tree that is small enough stays whole.
    """
    if len(votes) <= most_leaves:
        return tree
    _, prunings = _prunings(tree, votes, most_leaves)
    return numbered(prunings[-1].tree)


def _prunings(tree: Tree, votes: Floats, most_leaves: int) -> tuple[Floats, list[_Pruning]]:
    """The tree's votes, and its best pruning of each size that beats all smaller ones."""
    if not isinstance(tree, Fork):
        return votes[tree], [_Pruning(1, float(votes[tree].sum() - votes[tree].max()), 0)]
    yes_votes, yes_prunings = _prunings(tree.yes, votes, most_leaves)
    no_votes, no_prunings = _prunings(tree.no, votes, most_leaves)
    total = yes_votes + no_votes
    prunings = [_Pruning(1, float(total.sum() - total.max()), 0)]
    pairs = [
        (yes.leaves + no.leaves, yes.mistakes + no.mistakes, yes.tree, no.tree)
        for yes in yes_prunings
        for no in no_prunings
        if yes.leaves + no.leaves <= most_leaves
    ]
    for size, mistakes, yes_tree, no_tree in sorted(pairs, key=lambda pair: pair[:2]):
        if mistakes < prunings[-1].mistakes:
            prunings.append(_Pruning(size, mistakes, Fork(tree.question, yes_tree, no_tree)))
    return total, prunings


def _median(values: Floats) -> float:
    """One of the values, or NaN if any is missing."""
    if np.isnan(values).any():
        return np.nan
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
