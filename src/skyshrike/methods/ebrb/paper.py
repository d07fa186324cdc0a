"""The rule base that the paper starts from: two groups, of four and five grades, and 20 rules."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.stats import rankdata

from skyshrike.methods.arrays import Floats, Integers
from skyshrike.methods.ebrb.indicators import LARGEST_REFERENCE, LEAST_STEP
from skyshrike.methods.ebrb.parts import LEAST_WEIGHT, Feature, Group, Rule
from skyshrike.methods.ebrb.predictor import BeliefRules
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.methods.ebrb.sampling import Sample
from skyshrike.methods.schema import Schema

FOUR_GRADES = ("very low", "low", "high", "very high")
FIVE_GRADES = ("very low", "low", "middling", "high", "very high")

# The references and starting weights that Xie et al. print.
PRINTED = (
    Group(
        "timing",
        FOUR_GRADES,
        (
            Feature("iat_mean_s", (8.7e-05, 0.0002635, 0.002741, 36.1423), 0.1213),
            Feature("iat_std_s", (5.69e-05, 0.0003492, 0.006328, 342.2272), 0.1499),
            Feature("iat_median_s", (1e-06, 0.0001155, 0.00035, 0.8174), 0.1349),
            Feature("iat_mad_s", (1.69e-13, 9.04e-05, 0.0001586, 0.5551), 0.1507),
            Feature("iat_skewness", (-0.3775, 1.806, 4.735, 9.702), 0.0166),
            Feature("iat_kurtosis", (-1.9807, 1.69, 8.917, 93.0596), 0.0313),
            Feature("iat_max_s", (0.000327, 0.002944, 0.08582, 3423.2), 0.1777),
            Feature("iat_min_s", (0.0, 0.000108, 0.000178, 0.0054), 0.0708),
            Feature("iat_rms_s", (0.00013694, 0.0007815, 0.01213, 342.4245), 0.1469),
        ),
    ),
    Group(
        "size",
        FIVE_GRADES,
        (
            Feature("size_mean_bytes", (65.0, 87.37, 104.6, 1393.0, 1668.1), 0.0859),
            Feature("size_std_bytes", (0.5628, 33.91, 35.92, 37.7, 694.2856), 0.0811),
            Feature("size_median_bytes", (62.0, 138.0, 1476.0, 1596.0, 1676.0), 0.0945),
            Feature("size_mad_bytes", (0.0, 20.76, 47.44, 105.3, 1002.2), 0.2499),
            Feature("size_skewness", (-9.702, -0.8598, 0.03941, 0.7602, 9.702), 0.0209),
            Feature("size_kurtosis", (-2.0199, -1.836, -1.436, -0.6021, 93.0597), 0.195),
            Feature("size_max_bytes", (68.0, 138.0, 153.0, 1476.0, 1676.0), 0.0724),
            Feature("size_min_bytes", (62.0, 222.0, 288.0, 320.0, 1632.0), 0.1181),
            Feature("size_rms_bytes", (65.0692, 95.73, 112.5, 1446.0, 1669.3), 0.082),
        ),
    ),
)


def draft_as_published(
    sample: Sample, schema: Schema, *, group_size: int, random: np.random.Generator
) -> BeliefRules:
    """A table of the paper's own 18 columns gets its printed groups. Beliefs start at random."""
    is_printed = set(schema.names) == {one.name for group in PRINTED for one in group.features}
    groups = PRINTED if is_printed else _new_groups(sample, schema.names, group_size)
    conditions = product(*([(group.name, grade) for grade in group.grades] for group in groups))
    rules = tuple(
        Rule(
            " and ".join(f"{name} is {grade}" for name, grade in when),
            dict(when),
            tuple(random.dirichlet(np.ones(len(schema.classes))).tolist()),
        )
        for when in conditions
    )
    return BeliefRules(RuleBase(groups, rules, schema.classes, features=tuple(schema.names)))


def _new_groups(sample: Sample, names: Sequence[str], size: int) -> tuple[Group, ...]:
    """Cut the columns that vary in two, in order. Of too many, keep the most telling."""
    known = [values[np.abs(values) < LARGEST_REFERENCE] for values in sample.rows.T]
    varying = [at for at, values in enumerate(known) if _references(values, FIVE_GRADES)]
    if not varying:
        return (Group("group 1", FOUR_GRADES, (Feature(names[0], (0.0, 1.0, 2.0, 3.0)),)),)
    varying.sort(key=lambda at: -_separation(sample.rows[:, at], sample.labels))
    halves = np.array_split(sorted(varying[: 2 * size]), min(len(varying), 2))
    return tuple(
        _group(f"group {number}", grades, {names[at]: known[at] for at in half})
        for number, grades, half in zip((1, 2), (FOUR_GRADES, FIVE_GRADES), halves, strict=False)
    )


def _group(name: str, grades: tuple[str, ...], columns: dict[str, Floats]) -> Group:
    """Weights start as shares of the columns' coefficients of variation."""
    scaled = [(values - values.min()) / np.ptp(values) for values in columns.values()]
    variations = np.array([values.std() / values.mean() for values in scaled])
    weights = np.maximum(variations / variations.sum(), LEAST_WEIGHT).tolist()
    features = tuple(
        Feature(column, _references(values, grades), weight)
        for (column, values), weight in zip(columns.items(), weights, strict=True)
    )
    return Group(name, grades, features)


def _references(values: Floats, grades: Sequence[str]) -> tuple[float, ...]:
    """Give evenly spaced quantiles, of the distinct values if any tie; none for a constant."""
    for population in (values, np.unique(values)) if len(values) else ():
        references = np.quantile(population, np.linspace(0, 1, len(grades)))
        if (np.diff(references) >= LEAST_STEP).all():
            return tuple(references.tolist())
    return ()


def _separation(values: Floats, labels: Integers) -> float:
    """Give the share of the variance in rank that lies between the classes."""
    ranks = rankdata(values, nan_policy="omit")
    ranks = np.nan_to_num(ranks - np.nanmean(ranks))
    return float(np.sum(np.bincount(labels, ranks) ** 2 / np.bincount(labels)) / np.sum(ranks**2))
