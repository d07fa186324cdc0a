"""Searching a net's settings by brief trials, then training the winner in full."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from skyshrike.methods.arrays import Floats
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.nets.examples import Examples
from skyshrike.methods.nets.layers import Activation, Layer
from skyshrike.methods.nets.loop import Plan
from skyshrike.methods.nets.settings import NetSettings
from skyshrike.methods.progress import Progress
from skyshrike.methods.search import search
from skyshrike.methods.threads import in_parallel

VALIDATION_SHARE = 0.1

Layers = tuple[Layer, ...]
Settings = TypeVar("Settings", bound=NetSettings)


@dataclass(frozen=True)
class Course(Generic[Settings]):
    """Everything that one net is trained with."""

    settings: Settings
    classes: int
    training: Examples
    validation: Examples | None  # for early stopping
    random: np.random.Generator
    progress: Progress
    room: int = 0

    def pretraining(self, rate: float) -> Plan:
        return Plan(self.settings.pretraining_epochs, self.settings.batch, rate, room=self.room)

    def fine_tuning(self) -> Plan:
        chosen = self.settings
        return Plan(
            chosen.epochs,
            chosen.batch,
            chosen.learning_rate,
            patience=chosen.patience,
            is_annealed=chosen.anneal,
            least_steps=chosen.least_steps,
            room=self.room,
        )


def train_tuned(
    teach: Callable[[Course[Settings]], Layers],
    activation: Activation,
    inputs: np.ndarray,
    lesson: Lesson,
    settings: Settings,
) -> Layers:
    """A table too small to validate on gets neither a search nor early stopping."""
    random, progress = lesson.random, lesson.progress
    examples = Examples(inputs, lesson.labels)
    course = Course(settings, len(lesson.schema.classes), examples, None, random, progress)
    parts = examples.hold_out(VALIDATION_SHARE, random)
    if parts is None:
        return teach(course)
    training, validation = parts
    if settings.patience:
        course = replace(course, training=training, validation=validation)
    if not settings.budget or progress.is_stopping:
        return teach(course)

    sample = training.sample(settings.trial_rows, random)
    trials = _Trials(teach, activation, replace(course, training=sample), validation)
    refitted = teach(replace(course, settings=trials.winner()))
    if progress.is_stopping and trials.best.error < validation.error(refitted, activation):
        return trials.best.net
    return refitted


class _Result(NamedTuple):
    error: float = 1.0
    net: Layers = ()


class _Trials(Generic[Settings]):
    """Candidates share one seed, so that luck decides less, and one padded shape."""

    def __init__(
        self,
        teach: Callable[[Course[Settings]], Layers],
        activation: Activation,
        course: Course[Settings],
        validation: Examples,
    ) -> None:
        self._teach, self._activation = teach, activation
        self._course, self._validation = course, validation
        self._seed = course.random.integers(2**63)
        self._start = [dial.start_position for dial in course.settings.dials()]
        self._tried = 0
        self.best = _Result()

    def winner(self) -> Settings:
        settings = self._course.settings
        best = search(
            self._losses,
            len(self._start),
            optimiser=settings.optimiser,
            budget=settings.budget,
            random=self._course.random,
            progress=self._course.progress,
            stage="tuning",
            start=self._start,
            population=settings.population,
        )
        return self._settings_at(best)

    def _losses(self, points: Floats) -> list[float]:
        results = in_parallel(self._try, list(points))
        self.best = min(self.best, *results, key=lambda result: result.error)
        return [self._loss(point, one.error) for point, one in zip(points, results, strict=True)]

    def _loss(self, point: Floats, error: float) -> float:
        """Among many candidates one wins by luck, so the start must be beaten clearly."""
        if not np.allclose(point, self._start):
            return error
        standard_error = np.sqrt(error * (1 - error) / len(self._validation.labels))
        return error - self._course.settings.head_start * standard_error

    def _try(self, point: Floats) -> _Result:
        course, settings = self._course, self._settings_at(point)
        if course.progress.is_stopping:
            return _Result()
        course.progress.report("tuning", self._tried / settings.budget)
        self._tried += 1
        brief = replace(
            course,
            settings=replace(settings, epochs=settings.trial_epochs),
            validation=None,
            random=np.random.default_rng(self._seed),
            progress=_Unheard(course.progress),
            room=settings.widest,
        )
        net = self._teach(brief)
        return _Result(self._validation.error(net, self._activation), net)

    def _settings_at(self, point: Floats) -> Settings:
        settings = self._course.settings
        pairs = zip(settings.dials(), point, strict=True)
        return settings.turned_to([dial.value(position) for dial, position in pairs])


class _Unheard(Progress):
    """A trial hears a request to stop, but its stages would only make the bar flicker."""

    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer = outer

    def report(self, stage: str, share: float) -> None:
        self.is_stopping = self._outer.is_stopping
