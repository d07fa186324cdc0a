"""A trained FLBS: clusters, a naive Bayes model for each, and how their answers combine."""

from dataclasses import dataclass

import numpy as np

from skyshrike.methods.arrays import Floats, Integers, check_within
from skyshrike.methods.encoding import Encoding
from skyshrike.methods.flbs.gate import Gate
from skyshrike.methods.flbs.naive_bayes import NaiveBayes
from skyshrike.methods.flbs.wording import Wording
from skyshrike.methods.predictor import Predictor
from skyshrike.methods.schema import Schema
from skyshrike.words import counted

MOST_TRACED = 5


def votes(models: NaiveBayes, inputs: np.ndarray) -> np.ndarray:
    """The final model's inputs: all the posteriors, but of two classes only the second's."""
    posteriors = models.posteriors(inputs)
    telling = posteriors[..., 1:] if posteriors.shape[2] == 2 else posteriors
    return telling.reshape(len(inputs), len(models) * telling.shape[2]).astype(np.float32)


@dataclass(frozen=True)
class LionBayes(Predictor):
    """Either the `nearest` clusters share the verdict by membership, or a `final` model does."""

    encoding: Encoding
    gate: Gate
    counts: Integers  # [cluster, class]: the training rows
    models: NaiveBayes  # one for each cluster
    nearest: int
    final: NaiveBayes | None

    def beliefs(self, rows: Floats) -> Floats:
        inputs = self.encoding(rows)
        if self.final is not None:
            return self.final.posteriors(votes(self.models, inputs))[:, 0]
        nearest, memberships = self.gate(inputs, self.nearest)
        return np.einsum("rt,rtc->rc", memberships, self.models.posteriors(inputs, nearest))

    def describe(self, schema: Schema) -> list[str]:
        wording, clusters = self._wording(schema), len(self.models)
        combination = (
            f"A row's verdict is shared by its {min(self.nearest, clusters)} nearest."
            if self.final is None
            else "A final naive Bayes model weighs all their verdicts."
        )
        return [
            f"{counted(clusters, 'cluster')}, each with a naive Bayes model. {combination}",
            *(line for cluster in range(clusters) for line in wording.portrait(cluster)),
        ]

    def trace(self, row: Floats, schema: Schema) -> list[str]:
        wording, inputs = self._wording(schema), self.encoding(row[np.newaxis])
        nearest, memberships = self.gate(inputs, self.nearest or MOST_TRACED)
        lines = []
        for cluster, membership in zip(nearest[0].tolist(), memberships[0], strict=True):
            say = f"{membership:.0%} of the verdict" if self.final is None else "one vote"
            lines += wording.opinion(cluster, say, row, inputs)
        return lines

    def check(self, schema: Schema) -> None:
        self.encoding.check(schema)
        classes, clusters = len(schema.classes), len(self.models)
        self.models.check(classes, self.encoding.block_starts)
        if self.final is not None:
            self.final.check(classes, np.array([clusters * (1 if classes == 2 else classes)]))
        if not (
            self.encoding.width == self.encoding.block_starts[-1]
            and self.gate.centres.shape == (clusters, self.encoding.width)
            and self.gate.centres.dtype.kind == "f"  # under a final model, only `trace` uses them
            and self.gate.fuzzifier > 1
            and self.counts.shape == (clusters, classes)
            and (self.nearest > 0 if self.final is None else self.nearest == 0)
        ):
            raise ValueError("the clusters do not fit their models")
        check_within(self.gate.centres, self.gate.fuzzifier, self.nearest)
        check_within(self.counts, least=0, most=2**53)

    def _wording(self, schema: Schema) -> Wording:
        return Wording(schema, self.encoding, self.gate.centres, self.counts, self.models)
