"""Selecting features, pretraining the autoencoders, then fine-tuning their encoders."""

from collections.abc import Sequence

from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.mfsosae.autoencoder import stack_autoencoders
from skyshrike.methods.mfsosae.normalised import Moments, Normalised
from skyshrike.methods.mfsosae.predictor import Autoencoder
from skyshrike.methods.mfsosae.selection import select_features
from skyshrike.methods.mfsosae.settings import Settings
from skyshrike.methods.nets.descent import cross_entropy, descend
from skyshrike.methods.nets.layers import Array, Layer, new_layer, relu
from skyshrike.methods.nets.padding import pad, pad_layer, trim_layer
from skyshrike.methods.nets.tuning import Course, Layers, train_tuned

Parameters = tuple[Sequence[Normalised], Layer]  # the encoders, and the softmax layer


def learn(lesson: Lesson, settings: Settings) -> Autoencoder:
    encoding = fit_encoding(
        lesson.rows,
        lesson.schema,
        scaling="standard",
        categories="one-hot",
        logged=settings.logged,
        kept=select_features(lesson, settings),
        steps=settings.steps,
    )
    return Autoencoder(encoding, train_tuned(_teach, relu, encoding(lesson.rows), lesson, settings))


def _teach(course: Course[Settings]) -> Layers:
    settings, room, held = course.settings, course.room, course.validation
    stack = stack_autoencoders(
        course.training.inputs,
        settings.widths,
        course.pretraining(settings.learning_rate),
        random=course.random,
        progress=course.progress,
    )
    top = new_layer(settings.widths[-1], course.classes, course.random)
    encoders = [one.normalised.padded(room if at else 0, room) for at, one in enumerate(stack)]

    def folded(parameters: Parameters, moments: Sequence[Moments]) -> Layers:
        padded = [*map(Normalised.folded, parameters[0], moments), parameters[1]]
        return tuple(map(trim_layer, padded, [*(one.encoder for one in stack), top]))

    trained = descend(
        _classifier_loss,
        (encoders, pad_layer(top, room, 0)),
        [encoder.new_moments() for encoder in encoders],
        [pad(course.training.inputs), course.training.labels],
        course.fine_tuning(),
        random=course.random,
        progress=course.progress,
        stage="training the classifier",
        judge=None if held is None else lambda *state: held.loss(folded(*state), relu),
    )
    return folded(*trained)


def _classifier_loss(
    parameters: Parameters, moments: Sequence[Moments], inputs: Array, labels: Array
) -> tuple[Array, list[Moments]]:
    (encoders, top), updated = parameters, []
    for encoder, before in zip(encoders, moments, strict=True):
        sums, after = encoder.on_batch(inputs, before)
        inputs = relu(sums)
        updated.append(after)
    return cross_entropy(top(inputs), labels), updated
