"""EBRB as a scikit-learn estimator."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from skyshrike.methods.ebrb.drafting import draft
from skyshrike.methods.ebrb.paper import draft_as_published
from skyshrike.methods.ebrb.parts import MOST_FEATURES_IN_GROUP
from skyshrike.methods.ebrb.predictor import BeliefRules
from skyshrike.methods.ebrb.sampling import Sample, draw_sample
from skyshrike.methods.ebrb.training import Objective
from skyshrike.methods.estimator import Estimator, Lesson
from skyshrike.methods.search import check_search, search

MOST_CELLS = 4_000_000  # in the sample, so that a wide table gives fewer rows
MOST_TUNED_BELIEFS = 1000  # more would swamp the search, so they stay as drafted


@dataclass(frozen=True)
class Settings:
    drafting: Literal["learned", "published"] = "learned"
    group_size: Annotated[int, Meta(ge=1, le=MOST_FEATURES_IN_GROUP)] = 12
    max_rows: Annotated[int, Meta(ge=1)] = 20_000
    optimiser: str = "p-cma-es"
    budget: int = 1000
    step: Annotated[float, Meta(gt=0, le=1)] = 0.01

    def __post_init__(self) -> None:
        check_search(self.optimiser, self.budget)


class EBRBClassifier(Estimator):
    """Evidential reasoning feeding a belief rule base, drafted from the rows and then tuned.

    Within a group each column votes alone, so one that matters only with another is missed.

    Parameters
    ----------
    drafting : "learned" groups, votes and rules, or the two groups and 20 rules as "published".
    group_size : the most columns in a group. Those that no group takes are ignored.
    max_rows : training looks at about this many rows, thinning out the commonest classes.
    optimiser, budget : the search that tunes weights and beliefs, and its evaluations.
    step : the first spread of P-CMA-ES.

    >>> model = EBRBClassifier().fit([[1.0], [2.0], [8.0], [9.0]], ["calm", "calm", "odd", "odd"])
    >>> model.predict([[0.5], [8.5]]).tolist()
    ['calm', 'odd']
    """

    method = "ebrb"
    presets = {
        "default": Settings(),
        "paper": Settings(drafting="published", group_size=9, budget=200 * 23, step=0.2),
    }

    def _learn(self, lesson: Lesson, settings: Settings) -> BeliefRules:
        most_rows = min(settings.max_rows, MOST_CELLS // len(lesson.schema.columns))
        sample = draw_sample(lesson.rows, lesson.labels, most_rows, lesson.random)
        if settings.drafting == "published":
            first = draft_as_published(
                sample, lesson.schema, group_size=settings.group_size, random=lesson.random
            )
        else:
            first = draft(
                sample, lesson.schema, group_size=settings.group_size, progress=lesson.progress
            )
        return _tuned(first, sample, lesson, settings)


def _tuned(first: BeliefRules, sample: Sample, lesson: Lesson, settings: Settings) -> BeliefRules:
    held = set()
    if settings.drafting == "learned":
        held.add("group_weights")  # an exponent other than 1 would double the cost of a row
        if first.rule_base.parameters().rule_beliefs.size > MOST_TUNED_BELIEFS:
            held.add("rule_beliefs")
    objective = Objective(
        first.rule_base,
        first.inputs(sample.rows),
        np.array(lesson.schema.classes)[sample.labels],
        sample.weights,
        held,
    )
    # P-CMA-ES alone takes a first step, and learns from beliefs as projected onto their simplex.
    projection: dict[str, Any] = {"step": settings.step, "simplices": objective.simplices}
    best = search(
        objective.losses,
        len(objective.start),
        optimiser=settings.optimiser,
        budget=settings.budget,
        random=lesson.random,
        progress=lesson.progress,
        stage="tuning the rules",
        start=objective.start,
        **(projection if settings.optimiser == "p-cma-es" else {}),
    )
    return replace(first, rule_base=objective.rule_base_at(best))
