import numpy as np
import pytest

from skyshrike.optimisers.projected_cma import ProjectedCMA, population_size, project_onto_simplex


def test_the_papers_80_parameters_get_23_candidates():
    assert population_size(80) == len(ProjectedCMA(80, 100).ask()) == 23


@pytest.mark.parametrize("size", [1, 2, 7])
def test_projection_is_feasible_idempotent_and_nearest(size):
    points = np.random.default_rng(0).normal(0, 2, (500, size))
    projected = project_onto_simplex(points)
    assert projected.min() >= 0
    assert projected.sum(axis=1) == pytest.approx(1)
    assert project_onto_simplex(projected) == pytest.approx(projected)
    # At the nearest point, no corner of the simplex lies toward the original.
    for corner in np.eye(size):
        assert ((points - projected) * (corner - projected)).sum(axis=1).max() < 1e-9


def test_scores_only_projected_points_and_finds_the_best_of_them():
    def losses(points):
        assert points[:, 1:].sum(axis=1) == pytest.approx(1)
        return ((points - [0.3, 0.9, 0.5, -0.3]) ** 2).sum(axis=1)

    best = ProjectedCMA(4, 10_000, 0, simplices=[[1, 2, 3]]).minimise(losses)
    assert best == pytest.approx([0.3, 0.7, 0.3, 0.0], abs=1e-5)


def test_learns_the_shape_of_a_narrow_slanted_valley():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6))).Q
    search = ProjectedCMA(6, 5000, 0)
    search.minimise(lambda points: ((points - 0.4) @ rotation) ** 2 @ np.logspace(0, 6, 6))
    assert search.best_loss < 1e-12
