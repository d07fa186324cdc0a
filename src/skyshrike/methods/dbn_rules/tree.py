"""A decision tree, and the kernel that walks it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf

import numpy as np

from skyshrike.kernels.jit import kernel
from skyshrike.methods.arrays import Floats, Integers, as_floats
from skyshrike.methods.dbn_rules.conditions import Condition, Interval, Membership, Region, narrowed
from skyshrike.methods.schema import Column

NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("column", np.int32),
        ("yes", np.int32),  # a node, or the complement (~) of a leaf
        ("no", np.int32),
        ("is_categorical", np.bool_),
        ("takes_missing", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Question:
    """Is the value one of `categories`, or at most `threshold`? With neither: is it there?"""

    column: int
    threshold: float | None = None
    categories: tuple[int, ...] = ()
    takes_missing: bool = False  # never with categories

    @property
    def up_to(self) -> float:
        return inf if self.threshold is None else self.threshold

    def suits(self, columns: Sequence[Column]) -> bool:
        if not 0 <= self.column < len(columns):
            return False
        if (known := columns[self.column].categories) is None:
            return not self.categories
        return bool(self.categories) and all(0 <= code < len(known) for code in self.categories)

    def holds(self, values: Floats) -> np.ndarray:
        if self.categories:
            return np.isin(values, self.categories)
        return np.where(np.isnan(values), self.takes_missing, values <= self.up_to)

    def divide(self, region: Region) -> tuple[Region, Region]:
        """The parts of `region` that answer yes and no."""
        yes: Condition
        no: Condition
        if codes := frozenset(self.categories):
            yes, no = Membership(codes), Membership(codes, is_negated=True)
        else:
            yes = Interval(up_to=self.up_to, takes_missing=self.takes_missing)
            no = Interval(above=self.up_to, takes_missing=not self.takes_missing)
        return narrowed(region, self.column, yes), narrowed(region, self.column, no)


@dataclass(frozen=True)
class Fork:
    question: Question
    yes: "Fork | int"
    no: "Fork | int"


Tree = Fork | int  # a leaf is its answer: a class, or a place in some table


def forks(tree: Tree) -> Iterator[Fork]:
    if isinstance(tree, Fork):
        yield tree
        yield from forks(tree.yes)
        yield from forks(tree.no)


def leaves(tree: Tree) -> list[int]:
    return [*leaves(tree.yes), *leaves(tree.no)] if isinstance(tree, Fork) else [tree]


def regions(tree: Tree, within: Region) -> list[Region]:
    """What leads to each leaf."""
    if not isinstance(tree, Fork):
        return [within]
    yes, no = tree.question.divide(within)
    return [*regions(tree.yes, yes), *regions(tree.no, no)]


def relabelled(tree: Tree, answers: Iterable[int]) -> Tree:
    """The same questions, with other leaves."""
    answers = iter(answers)
    if isinstance(tree, Fork):
        return Fork(tree.question, relabelled(tree.yes, answers), relabelled(tree.no, answers))
    return next(answers)


def numbered(tree: Tree) -> Tree:
    return relabelled(tree, count())


class Walker:
    """A tree laid out in arrays. Call it on rows for the leaf that each reaches."""

    def __init__(self, tree: Tree) -> None:
        questions = [fork.question for fork in forks(tree)]
        codes = max((max(one.categories, default=0) for one in questions), default=0) + 1
        self._nodes = np.zeros(len(questions), NODE)
        self._is_listed = np.zeros((len(questions), codes), np.bool_)
        self._root = self._lay_out(tree, count())

    def __call__(self, rows: Floats) -> Integers:
        reached = np.empty(len(rows), np.int64)
        _walk(as_floats(rows), self._nodes, self._is_listed, self._root, reached)
        return reached

    def _lay_out(self, tree: Tree, places: Iterator[int]) -> int:
        if not isinstance(tree, Fork):
            return ~tree
        at, asked = next(places), tree.question
        yes, no = self._lay_out(tree.yes, places), self._lay_out(tree.no, places)
        is_categorical = bool(asked.categories)
        self._nodes[at] = asked.up_to, asked.column, yes, no, is_categorical, asked.takes_missing
        self._is_listed[at, list(asked.categories)] = True
        return at


@kernel
def _walk(
    rows: Floats, nodes: np.ndarray, is_listed: np.ndarray, root: int, reached: Integers
) -> None:
    for row in range(len(rows)):
        at = root
        while at >= 0:
            node = nodes[at]
            value = rows[row, node.column]
            if node.is_categorical:
                is_yes = 0 <= value < is_listed.shape[1] and is_listed[at, int(value)]
            else:
                is_yes = node.takes_missing if np.isnan(value) else value <= node.threshold
            at = node.yes if is_yes else node.no
        reached[row] = ~at
