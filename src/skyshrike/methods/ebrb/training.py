"""Tuning a rule base's weights and beliefs with P-CMA-ES."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyshrike.errors import InputError
from skyshrike.kernels.jit import kernel
from skyshrike.methods.arrays import Floats, as_floats, as_rows, as_sample_weights
from skyshrike.methods.ebrb.inference import (
    Layout,
    Parameters,
    Tile,
    judge,
    match,
    new_tile,
    starts,
)
from skyshrike.methods.ebrb.parts import LEAST_WEIGHT
from skyshrike.methods.ebrb.rule_base import RuleBase
from skyshrike.optimisers.projected_cma import ProjectedCMA, population_size, project_onto_simplex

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
    objective = Objective(rule_base, rows, labels, sample_weight)
    size = len(objective.start)
    budget = generations * population_size(size)
    search = ProjectedCMA(
        size, budget, random_state, objective.start, step=step, simplices=objective.simplices
    )
    return objective.rule_base_at(search.minimise(objective.losses))


class Objective:
    """A rule base's squared error, over the unit cube of its parameters but those `held`."""

    def __init__(
        self,
        rule_base: RuleBase,
        rows: Any,
        labels: ArrayLike,
        sample_weight: ArrayLike | None = None,
        held: Collection[str] = (),
    ) -> None:
        self._rule_base = rule_base
        self._rows = as_rows(rows, rule_base.features)
        self._targets = _targets(rule_base, labels, len(self._rows))
        self._weights = as_sample_weights(sample_weight, len(self._rows))
        self._tile = new_tile(rule_base.layout, len(rule_base.classes), len(self._rows))
        self._own = rule_base.parameters()._asdict()
        free = {name: part for name, part in self._own.items() if name not in held}
        self.start = np.concatenate([part.ravel() for part in free.values()])
        if len(self.start) > MOST_PARAMETERS:
            raise InputError(
                f"{len(self.start)} parameters to tune is over {MOST_PARAMETERS}; use fewer rules"
            )
        self._places = {
            name: first + np.arange(part.size).reshape(part.shape)
            for (name, part), first in zip(
                free.items(), starts([part.size for part in free.values()]), strict=False
            )
        }
        self.simplices = self._places.get("rule_beliefs")

    def losses(self, points: Floats) -> Floats:
        errors, population = np.zeros(len(points)), self._decode(points)
        layout = self._rule_base.layout
        _add_errors(
            layout, population, self._rows, self._targets, self._weights, self._tile, errors
        )
        return errors

    def rule_base_at(self, point: Floats) -> RuleBase:
        population = self._decode(point[np.newaxis])
        return self._rule_base.with_parameters(Parameters(*(part[0] for part in population)))

    def _decode(self, points: Floats) -> Parameters:
        parts = {}
        for name, own in self._own.items():
            if name not in self._places:
                parts[name] = np.broadcast_to(own, (len(points), *own.shape))
            elif name == "rule_beliefs":  # only P-CMA-ES keeps to the simplex by itself
                parts[name] = project_onto_simplex(points[:, self._places[name]])
            else:
                parts[name] = points[:, self._places[name]].clip(LEAST_WEIGHT, 1 - LEAST_WEIGHT)
        return Parameters(**{name: as_floats(part) for name, part in parts.items()})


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
