"""Tuning a rule base's weights and beliefs with P-CMA-ES."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyshrike.errors import InputError
from skyshrike.kernels.jit import kernel
from skyshrike.methods.arrays import Floats, as_floats, as_rows, as_sample_weights
from skyshrike.methods.ebrb.inference import Layout, Parameters, Tile, judge, match, new_tile
from skyshrike.methods.ebrb.parts import LEAST_WEIGHT
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.optimisers.projected_cma import ProjectedCMA, population_size

# The search keeps a square matrix of this side, and factors it in every generation.
MOST_PARAMETERS = 3000


def tune(
    rule_base: RuleBase,
    rows: Any,
    labels: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    generations: int = 200,
    step: float = 0.2,
    random_state: int | None = 0,
) -> RuleBase:
    """Lower the squared error of the beliefs, starting from the rule base's own parameters.

    `labels` are the rule base's classes, or their positions (so 0 and 1, or False and True, for
    no and yes). References and `otherwise` stay as they are.
    """
    rows = as_rows(rows, rule_base.features)
    targets = _targets(rule_base, labels, len(rows))
    weights = as_sample_weights(sample_weight, len(rows))
    tile = new_tile(rule_base.layout, len(rule_base.classes), len(rows))
    own = rule_base.parameters()

    def losses(points: Floats) -> Floats:
        errors = np.zeros(len(points))
        _add_errors(rule_base.layout, _decode(points, own), rows, targets, weights, tile, errors)
        return errors

    start = np.concatenate([part.ravel() for part in own])
    if len(start) > MOST_PARAMETERS:
        raise InputError(
            f"{len(start)} parameters to tune is over {MOST_PARAMETERS}; use fewer rules"
        )
    beliefs_at = np.arange(len(start))[-own.rule_beliefs.size :].reshape(own.rule_beliefs.shape)
    budget = generations * population_size(len(start))
    search = ProjectedCMA(len(start), budget, random_state, start, step=step, simplices=beliefs_at)
    best = _decode(search.minimise(losses)[np.newaxis], own)
    return rule_base.with_parameters(Parameters(*(part[0] for part in best)))


def _targets(rule_base: RuleBase, labels: ArrayLike, rows: int) -> Floats:
    """Give [class, row]: 1 at each row's own class."""
    labels = np.asarray(labels)
    if labels.shape != (rows,):
        raise InputError(f"give one label for each of the {rows} rows, not shape {labels.shape}")
    given, classes = set(labels.tolist()), rule_base.classes
    for names in (classes, range(len(classes))):
        if given <= set(names):
            return as_floats([labels == name for name in names])
    raise InputError(f"labels must all be among {classes}, or all be positions in it")


def _decode(points: Floats, like: Parameters) -> Parameters:
    """Cut points of the unit cube into a population's parameters."""
    *weights, beliefs = np.split(points, np.cumsum([part.size for part in like[:-1]]), axis=1)
    bounded = [as_floats(part.clip(LEAST_WEIGHT, 1 - LEAST_WEIGHT)) for part in weights]
    return Parameters._make([*bounded, as_floats(beliefs.reshape(-1, *like.rule_beliefs.shape))])


@kernel
def _add_errors(
    layout: Layout,
    population: Parameters,
    rows: Floats,
    targets: Floats,
    weights: Floats,
    tile: Tile,
    errors: Floats,
) -> None:
    """Add up each candidate's weighted squared error, matching each tile once for them all."""
    lanes = len(tile.weights)
    for first in range(0, len(rows), lanes):
        match(layout, rows[first : first + lanes], tile)
        weight = weights[first : first + lanes]
        for candidate in range(len(errors)):
            parameters = Parameters(
                population.feature_weights[candidate],
                population.group_weights[candidate],
                population.rule_weights[candidate],
                population.rule_beliefs[candidate],
            )
            judge(layout, parameters, tile)
            total = 0.0
            for label in range(len(targets)):
                target = targets[label][first:]
                for lane in range(len(weight)):
                    error = tile.masses[label, lane] - target[lane]
                    if error == error:  # a row that fires no rule says nothing of any candidate
                        total += weight[lane] * error * error
            errors[candidate] += total
