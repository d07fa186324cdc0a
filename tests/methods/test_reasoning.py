import numpy as np
import pytest

from skyshrike.kernels.jit import kernel
from skyshrike.methods.ebrb.reasoning import absorb, conclude, forget, fuse
from tests.methods.published import GOLDEN, published_model


def compiled_er(weights, beliefs):
    masses = np.empty((beliefs.shape[1] + 1, 1))
    _reason(masses, weights[:, np.newaxis].copy(), beliefs[..., np.newaxis].copy())
    return masses[:-1, 0]


@kernel
def _reason(masses, weights, beliefs):
    forget(masses)
    for source in range(len(weights)):
        absorb(masses, weights[source], beliefs[source])
    conclude(masses)


def printed_er(weights, beliefs):
    """The analytical formula as the paper prints it."""
    rest = 1 - weights * beliefs.sum(axis=1)
    a, b, c = (weights * beliefs.T + rest).prod(axis=1), rest.prod(), (1 - weights).prod()
    return (a - b) / (a.sum() - (len(a) - 1) * b - c)


def dempster(weights, beliefs):
    """Combine a pair at a time; return the grades' masses and the unassigned mass."""
    masses, rest = 0, 1
    for weight, belief in zip(weights, beliefs, strict=True):
        masses = masses * weight * belief + masses * (1 - weight) + rest * weight * belief
        rest *= 1 - weight
        masses, rest = masses / (masses.sum() + rest), rest / (masses.sum() + rest)
    return masses, rest


def evidence(seed, grades):
    random = np.random.default_rng(seed)
    return random.random(6), random.dirichlet(np.ones(grades), 6)


@pytest.mark.parametrize("er", [compiled_er, printed_er])
@pytest.mark.parametrize("group", published_model().groups, ids=lambda group: group.name)
def test_golden_group_beliefs(er, group):
    weights = np.array([feature.weight for feature in group.features])
    for case in GOLDEN[group.name]:
        matches = [
            [np.interp(value, feature.references, grade) for grade in np.eye(len(group.grades))]
            for value, feature in zip(case["input"], group.features, strict=True)
        ]
        assert er(weights, np.array(matches)) == pytest.approx(case["beliefs"], abs=1e-9, rel=0)


@pytest.mark.parametrize("seed", range(5))
def test_er_sums_to_one_and_equals_pairwise_combination(seed):
    weights, beliefs = evidence(seed, grades=4)
    masses, rest = dempster(weights, beliefs)
    assert compiled_er(weights, beliefs).sum() == pytest.approx(1)
    assert compiled_er(weights, beliefs) == pytest.approx(masses / (1 - rest))


def test_er_ignores_order_and_weightless_evidence():
    weights, beliefs = evidence(0, grades=4)
    weights[0] = 0
    assert compiled_er(weights, beliefs) == pytest.approx(
        compiled_er(weights[:0:-1], beliefs[:0:-1])
    )


@pytest.mark.parametrize("seed", range(5))
def test_fusion_keeps_the_unassigned_mass(seed):
    reliabilities, beliefs = evidence(seed, grades=2)
    masses, rest = dempster(reliabilities, beliefs)
    assert fuse(beliefs[:, 0], reliabilities) == pytest.approx((masses[0], rest))


@pytest.mark.parametrize(
    ("beliefs", "reliabilities", "expected"),
    [
        ([], [], (0, 1)),
        ([0.9], [1], (0.9, 0)),
        ([0, 1], [1, 1], (0.5, 0)),
        ([0.5] * 5000, [0.9] * 5000, (0.5, 0)),
    ],
    ids=["no source", "reliable source", "total conflict", "many sources"],
)
def test_fusion_at_the_extremes(beliefs, reliabilities, expected):
    assert fuse(beliefs, reliabilities) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("sources", [([1.1], [1]), ([1], [-0.1]), ([np.nan], [1]), ([1], [])])
def test_fusion_refuses_bad_sources(sources):
    with pytest.raises(ValueError, match="reliabilit"):
        fuse(*sources)
