"""What every optimiser must do."""

import numpy as np
import pytest

from skyshrike.optimisers import OPTIMISERS

CENTRE = np.linspace(0.2, 0.9, 10)

# What the median loss on the sphere must fall below.
SPHERE_LOSSES = {
    "p-cma-es": 1e-12,
    "particle-swarm": 1e-10,
    "moth-flame": 1e-6,
    "firefly": 1e-7,
    "lion": 1e-4,
    "black-widow": 0.005,
    "moth-search": 0.02,
    "random": 0.2,
}


@pytest.fixture(params=OPTIMISERS)
def name(request):
    return request.param


@pytest.fixture
def optimiser(name):
    return OPTIMISERS[name]


def sphere(points):
    return ((points - CENTRE[: points.shape[1]]) ** 2).sum(axis=1)


def asked_points(search, losses):
    batches = []
    search.minimise(lambda points: batches.append(points) or losses(points))
    return np.vstack(batches)


def test_stays_in_the_cube_when_the_best_is_a_corner(optimiser, name):
    budget = 20_000 if name == "p-cma-es" else 2000  # long enough for its covariance to collapse
    points = asked_points(optimiser(3, budget, 0), lambda points: points @ [1, -1, 1])
    assert ((points >= 0) & (points <= 1)).all()


@pytest.mark.parametrize("budget", [1, 7, 101])
def test_spends_exactly_its_budget(optimiser, budget):
    search = optimiser(4, budget, 0)
    assert len(asked_points(search, sphere)) == budget
    assert search.ask().shape == (0, 4)


@pytest.mark.parametrize("population", [2, 3, 10])
@pytest.mark.parametrize("dimension", [1, 4])
def test_takes_any_population(optimiser, population, dimension):
    points = asked_points(optimiser(dimension, 300, 0, population=population), sphere)
    assert points.shape == (300, dimension)
    assert sphere(points).min() < sphere(points[:2]).min()


def test_refuses_a_population_of_one(optimiser):
    with pytest.raises(ValueError, match="population must be at least 2"):
        optimiser(4, 100, population=1)


def test_the_seed_decides_the_search(optimiser):
    first, again, other = (asked_points(optimiser(4, 100, seed), sphere) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_start_joins_the_first_batch(optimiser):
    search = optimiser(10, 50, 0, start=CENTRE)
    assert np.array_equal(search.minimise(sphere), CENTRE)
    assert search.best_loss == 0


def test_nan_ranks_last(optimiser):
    search = optimiser(3, 1000, 0)
    search.minimise(lambda points: np.where(points[:, 0] > 0.4, np.nan, sphere(points)))
    assert search.best_x == pytest.approx(CENTRE[:3], abs=0.1)


def test_survives_nothing_but_nan(optimiser):
    search = optimiser(3, 500, 0)
    assert np.isfinite(asked_points(search, lambda points: np.full(len(points), np.nan))).all()
    assert search.best_loss == np.inf


def test_one_dimension(optimiser):
    assert optimiser(1, 500, 0).minimise(sphere) == pytest.approx(CENTRE[:1], abs=0.02)


def test_remembers_the_best_ever_told(optimiser):
    search, noise, told = optimiser(5, 300, 0), np.random.default_rng(0), {}
    while search.remaining:
        points = search.ask()
        losses = noise.random(len(points))
        told.update(zip(losses, points, strict=True))
        search.tell(losses)
        assert search.best_loss == min(told)
        assert np.array_equal(search.best_x, told[min(told)])


def test_refuses_losses_that_were_not_asked_for(optimiser):
    search = optimiser(5, 300, 0)
    losses = sphere(search.ask())
    with pytest.raises(ValueError, match="await"):
        search.tell(losses[1:])
    search.tell(losses)
    with pytest.raises(ValueError, match="await"):
        search.tell(losses)


def test_finds_the_centre_of_a_sphere(optimiser, name):
    best = np.array([optimiser(10, 5000, seed).minimise(sphere) for seed in range(11)])
    assert np.median(sphere(best)) < SPHERE_LOSSES[name]
