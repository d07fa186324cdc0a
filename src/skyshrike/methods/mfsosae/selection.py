"""Feature selection: moths look for a small mask on which a decision tree does well."""

from functools import cache

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from skyshrike.methods.arrays import Floats
from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.mfsosae.settings import Settings
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.search import search
from skyshrike.methods.threads import in_parallel

MOTHS = 20
SAMPLE_ROWS = 20_000
HELD_SHARE = 0.25
TREE_DEPTH = 12
ACCURACY_WEIGHT = 0.99  # the rest rewards dropping features
LEAST_QUOTA = 8  # so that `kept_share` does not starve a narrow table

Mask = tuple[int, ...]  # the kept columns, in order


def select_features(lesson: Lesson, settings: Settings) -> Mask:
    """Keeps every feature of a table too small to judge a mask by."""
    count, random, progress = len(lesson.schema.columns), lesson.random, lesson.progress
    everything = tuple(range(count))
    quota = max(int(settings.kept_share * count), LEAST_QUOTA) if settings.kept_share else 0
    if not settings.selection_budget or quota >= count or not (parts := _tree_examples(lesson)):
        return everything
    (training, validation), seed = parts, int(random.integers(2**32))

    def tree_on(mask: Mask) -> DecisionTreeClassifier:
        tree = DecisionTreeClassifier(max_depth=TREE_DEPTH, random_state=seed)
        return tree.fit(training.inputs[:, mask], training.labels)

    @cache
    def fitness(mask: Mask) -> float:
        if not mask or progress.is_stopping:
            return 0.0
        accuracy = tree_on(mask).score(validation.inputs[:, mask], validation.labels)
        return ACCURACY_WEIGHT * accuracy + (1 - ACCURACY_WEIGHT) * (1 - len(mask) / count)

    best = search(
        lambda moths: -np.array(in_parallel(fitness, [_mask(moth, quota) for moth in moths])),
        count,
        optimiser=settings.selector,
        budget=settings.selection_budget,
        random=random,
        progress=progress,
        stage="selecting features",
        start=_ranked(tree_on(everything).feature_importances_) if settings.warm_start else None,
        population=MOTHS,
    )
    return _mask(best, quota) or (int(best.argmax()),)


def _tree_examples(lesson: Lesson) -> tuple[Examples, Examples] | None:
    # The logarithm keeps a long-tailed column's small values apart in float32.
    encoding = fit_encoding(
        lesson.rows, lesson.schema, scaling="range", categories="codes", logged=True
    )
    sample = Examples(encoding(lesson.rows), lesson.labels).sample(SAMPLE_ROWS, lesson.random)
    return sample.hold_out(HELD_SHARE, lesson.random)


def _mask(moth: Floats, quota: int) -> Mask:
    """The `quota` highest coordinates, or without a quota those above a half."""
    kept = np.argsort(-moth, kind="stable")[:quota] if quota else np.flatnonzero(moth > 0.5)
    return tuple(sorted(kept.tolist()))


def _ranked(importances: Floats) -> Floats:
    """A moth that keeps the more important half."""
    return (importances.argsort(kind="stable").argsort() + 1) / len(importances)
