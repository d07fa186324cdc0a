import numpy as np
import pytest

from skyshrike.errors import InputError
from skyshrike.methods.progress import Progress
from skyshrike.methods.search import search


def distances(points):
    return np.abs(points - 0.3).sum(axis=1)


def run(losses=distances, **changes):
    usual = {"optimiser": "firefly", "budget": 600, "progress": Progress(), "stage": "tuning"}
    return search(losses, 2, random=np.random.default_rng(0), **usual | changes)


def test_finds_the_same_best_point_every_time():
    assert run() == pytest.approx([0.3, 0.3], abs=0.01)
    assert np.array_equal(run(), run())


def test_no_budget_gives_the_start():
    assert run(pytest.fail, budget=0, start=[0.1, 0.9]).tolist() == [0.1, 0.9]


def test_reports_progress_and_keeps_the_best_so_far_when_stopped():
    progress, batches = Progress(), []

    def losses(points):
        batches.append(points)
        progress.is_stopping = len(batches) == 3
        return distances(points)

    best = run(losses, progress=progress, budget=100, population=10)
    scored = np.vstack(batches)
    assert len(scored) == 30
    assert np.array_equal(best, scored[distances(scored).argmin()])
    assert (progress.stage, progress.share) == ("tuning", pytest.approx(0.2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"optimiser": "lions"}, "did you mean 'lion'"),
        ({"budget": -1}, "budget must be"),
        ({"budget": 2.5}, "budget must be"),
    ],
)
def test_refuses_bad_settings(changes, message):
    with pytest.raises(InputError, match=message):
        run(**changes)
