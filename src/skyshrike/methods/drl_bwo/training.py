"""Pretraining a stack of RBMs, then fine-tuning it under a softmax layer."""

from skyshrike.methods.drl_bwo.predictor import ReinforcedNet, activation_for
from skyshrike.methods.drl_bwo.settings import Settings
from skyshrike.methods.encoding import fit_encoding
from skyshrike.methods.estimator import Lesson
from skyshrike.methods.nets.descent import fit_classifier
from skyshrike.methods.nets.layers import new_layer
from skyshrike.methods.nets.rbm import stack_rbms
from skyshrike.methods.nets.tuning import Course, Layers, train_tuned


def learn(lesson: Lesson, settings: Settings) -> ReinforcedNet:
    encoding = fit_encoding(
        lesson.rows,
        lesson.schema,
        scaling="range",
        categories="one-hot",
        logged=settings.logged,
        steps=settings.steps,
    )
    activation = activation_for(settings.reinforce)
    layers = train_tuned(_teach, activation, encoding(lesson.rows), lesson, settings)
    return ReinforcedNet(encoding, layers, settings.reinforce)


def _teach(course: Course[Settings]) -> Layers:
    settings, activation = course.settings, activation_for(course.settings.reinforce)
    machines = stack_rbms(
        course.training.inputs,
        settings.widths,
        course.pretraining(settings.pretraining_rate),
        random=course.random,
        progress=course.progress,
        momentum=settings.momentum,
        activation=activation,
    )
    top = new_layer(settings.widths[-1], course.classes, course.random)
    return fit_classifier(
        [*(machine.layer for machine in machines), top],
        activation,
        course.training,
        course.fine_tuning(),
        random=course.random,
        progress=course.progress,
        validation=course.validation,
    )
