"""The search of a net's settings."""

import subprocess
import sys
from contextlib import contextmanager

import jax
import numpy as np
import polars as pl
import pytest

from skyshrike.methods.progress import Progress
from tests.methods.tables import flows, quick

TABLE, LABELS = flows()
BRIEF = {
    "least_steps": 8,
    "epochs": 1,
    "trial_epochs": 5,
    "pretraining_epochs": 1,
    "widths": (16,),
    "widest": 40,
}

each_net = pytest.mark.parametrize("method", ["drl-bwo", "mfsosae"])


@contextmanager
def compilations():
    events = []

    def note(event, seconds, **_):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(note)


class StoppedAt(Progress):
    def report(self, stage, share):
        self.is_stopping |= stage == self.stage and share >= self.share


@each_net
def test_a_search_compiles_each_stage_once(method):
    with compilations() as events:  # no other test has this batch size
        quick(method, budget=16, batch=96, **BRIEF).fit(TABLE, LABELS)
    assert 2 <= len(events) <= 4  # pretraining and fine-tuning: for the trials, and for the winner


@each_net
def test_a_search_mends_a_hopeless_rate_alike_on_any_number_of_threads(method, monkeypatch):
    def beliefs(budget, threads):
        monkeypatch.setattr(pl, "thread_pool_size", lambda: threads)
        settings = BRIEF | {"epochs": 10, "batch": 96, "learning_rate": 1e-5}
        return quick(method, budget=budget, **settings).fit(TABLE, LABELS).predict_proba(TABLE)

    untuned, tuned, truths = beliefs(0, 1), beliefs(12, 1), np.unique_inverse(LABELS)[1]
    assert np.mean(untuned.argmax(axis=1) == truths) < 0.8
    assert np.mean(tuned.argmax(axis=1) == truths) > 0.95
    assert np.array_equal(beliefs(12, 2), tuned)


def test_a_long_head_start_keeps_the_given_settings():
    def shape(head_start):
        settings = BRIEF | {"batch": 96, "learning_rate": 1e-4, "head_start": head_start}
        return quick("drl-bwo", budget=8, **settings).fit(TABLE, LABELS).model_.describe()[0]

    assert "of 16 units" in shape(100)
    assert "of 16 units" not in shape(0)


def test_stopping_a_search_keeps_its_best_trial():
    settings = BRIEF | {"trial_epochs": 30, "batch": 96, "budget": 100}
    stopped = quick("drl-bwo", **settings).fit(TABLE, LABELS, StoppedAt("tuning", 0.06))
    assert stopped.score(TABLE, LABELS) > 0.97


def test_without_jax_one_line_names_the_extra():
    script = """
import sys
sys.modules["jax"] = None
from skyshrike import InputError, methods
for estimator in (methods.DRLBWOClassifier(), methods.MFSOSAEClassifier()):
    try:
        estimator.fit([[0], [1]], [0, 1])
    except InputError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert ["skyshrike[nets]" in line for line in lines] == [True, True]
