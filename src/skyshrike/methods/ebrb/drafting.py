"""A first rule base drawn from labelled rows, standing in for the expert who would write one."""

from collections.abc import Sequence
from itertools import cycle, islice, product

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Floats, Integers, Label
from skyshrike.methods.ebrb.parts import Feature, Group, Rule, check_range
from skyshrike.methods.ebrb.rule_base import MOST_RULES, RuleBase

GRADE_NAMES = {
    2: ("low", "high"),
    3: ("low", "middling", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "middling", "high", "very high"),
}
# A feature of weight near 1 would overrule the rest of its group.
FIRST_WEIGHTS = (0.001, 0.99)
# How many rows' worth of belief in the class shares each rule starts with.
PRIOR_ROWS = 0.02
# Beyond this, a value stands for infinity, and a step between references could overflow.
LARGEST_REFERENCE = 1e300


def draft(
    rows: Floats,
    labels: Integers,
    features: Sequence[str],
    classes: Sequence[Label],
    *,
    n_groups: int,
    n_grades: int,
    group_size: int,
) -> RuleBase:
    """Make one rule for each combination of grades. `labels` are positions in `classes`."""
    check_range("the number of rules, n_grades ** n_groups,", n_grades**n_groups, 1, MOST_RULES)
    targets = np.eye(len(classes))[labels]
    shares = tuple(targets.mean(axis=0).tolist())
    correlations = _correlations(rows, targets)
    groups = []
    for turn, columns in enumerate(_deal(correlations, n_groups, group_size)):
        members = []
        for column in columns:
            correlation = correlations[turn % len(correlations), column]
            references = _references(rows[:, column], labels, n_grades)
            # Features that move against each other would cancel, so turn them all one way.
            oriented = references if correlation > 0 else references[::-1]
            weight = float(np.clip(correlation**2, *FIRST_WEIGHTS))
            members.append(Feature(features[column], oriented, weight))
        groups.append(Group(f"group {turn + 1}", GRADE_NAMES[n_grades], tuple(members)))
    blank = RuleBase(tuple(groups), _grid(groups, shares), tuple(classes), shares, tuple(features))
    return _believe_rows(blank, rows, targets)


def _correlations(rows: Floats, targets: Floats) -> Floats:
    """Give [contrast, column]: rank correlations with the clearest contrasts between classes.

    Two classes have one contrast, the label itself.
    """
    ranks = np.array([_centred_ranks(column) for column in rows.T])
    by_class = ranks @ (targets / np.sqrt(targets.sum(axis=0)))
    contrasts = np.linalg.svd(by_class, full_matrices=False).Vh[: targets.shape[1] - 1]
    contrasts *= np.where(contrasts[:, -1:] < 0, -1, 1)  # so that "high" leans to the last class
    correlations = contrasts @ by_class.T
    correlations[:, ~ranks.any(axis=1)] = np.nan
    return correlations


def _centred_ranks(values: Floats) -> Floats:
    """Rank to mean 0 and length 1, with 0 for missing values and throughout a constant column."""
    ranks = np.zeros(len(values))
    finite = np.abs(values) < LARGEST_REFERENCE
    distinct, positions, counts = np.unique(values[finite], return_inverse=True, return_counts=True)
    if len(distinct) and not np.isclose(distinct[0], distinct[-1], rtol=1e-14, atol=1e-300):
        ranks[finite] = (counts.cumsum() - counts / 2 - counts.sum() / 2)[positions]
        ranks /= np.linalg.norm(ranks)
    return ranks


def _deal(correlations: Floats, n_groups: int, group_size: int) -> list[list[int]]:
    """Let the groups take turns at the strongest column left, each for its own contrast."""
    free = np.flatnonzero(~np.isnan(correlations[0])).tolist()
    if not free:
        raise InputError("every column is constant or missing; supply features that vary")
    groups: list[list[int]] = [[] for _ in range(min(n_groups, len(free)))]
    for turn in islice(cycle(range(len(groups))), min(len(free), n_groups * group_size)):
        strengths = np.abs(correlations[turn % len(correlations), free])
        groups[turn].append(free.pop(strengths.argmax()))
    return groups


def _references(values: Floats, labels: Integers, count: int) -> tuple[float, ...]:
    """Give the extremes and, between them, the cuts that best separate the classes."""
    finite = np.abs(values) < LARGEST_REFERENCE
    distinct, ranks = np.unique(values[finite], return_inverse=True)
    references = distinct[[0, -1]]
    if count > 2:
        # On ranks, because the tree works in float32 and cannot tell tiny values apart.
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=count - 1, random_state=0)
        nodes = tree.fit(ranks[:, np.newaxis], labels[finite]).tree_
        below = nodes.threshold[nodes.feature == 0].astype(int)
        references = np.union1d(references, (distinct[below] + distinct[below + 1]) / 2)
    while len(references) < count:  # the classes were apart after fewer cuts
        references = _halve_fullest_step(references, values[finite])
    return tuple(references.tolist())


def _halve_fullest_step(references: Floats, values: Floats) -> Floats:
    middles = (references[:-1] + references[1:]) / 2
    fullness = np.diff(np.searchsorted(np.sort(values), references))
    fullness[np.isin(middles, references)] = -1  # neighbouring floats have nothing between them
    return np.union1d(references, [middles[fullness.argmax()]])


def _grid(groups: Sequence[Group], beliefs: tuple[float, ...]) -> tuple[Rule, ...]:
    conditions = product(*([(group.name, grade) for grade in group.grades] for group in groups))
    return tuple(
        Rule(" and ".join(f"{name} is {grade}" for name, grade in when), dict(when), beliefs)
        for when in conditions
    )


def _believe_rows(rule_base: RuleBase, rows: Floats, targets: Floats) -> RuleBase:
    """Have each rule believe in the classes of the rows that fire it."""
    votes = rule_base.activations(rows).T @ targets + PRIOR_ROWS * targets.mean(axis=0)
    beliefs = votes / votes.sum(axis=1, keepdims=True)
    return rule_base.with_parameters(rule_base.parameters()._replace(rule_beliefs=beliefs))
