from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad

from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.transforms import Transform

TRANSFORMS = [
    Transform(center=3.0, scale=2.0),
    Transform(0.0),
    Transform(0.0, knee=0.5, shift=1.0, ceiling=4.0, center=0.3, scale=0.5),
    Transform(0.5, knee=0.2, ceiling=6.0, center=1.0, scale=2.0),
    Transform(1.0, knee=0.2),
]


def mixture(transform, dof=np.inf):
    return StudentMixture(
        np.array([[-0.5, 1.0]]), np.array([[0.3, 0.5]]), np.array([0.4, 0.6]), dof, transform
    )


def test_a_log_transform_gives_the_log_normal():
    predictive = StudentMixture(np.array([[1.0]]), np.array([[0.7]]), transform=Transform(0.0))
    expected = stats.lognorm(0.7, scale=np.e)
    assert predictive.mean == pytest.approx(expected.mean(), rel=1e-5)
    assert predictive.sd == pytest.approx(expected.std(), rel=1e-4)
    assert predictive.quantile(0.1) == pytest.approx(expected.ppf(0.1))
    assert predictive.log_density(2.0) == pytest.approx(expected.logpdf(2.0))
    assert predictive.cdf(-1.0) == 0
    assert predictive.log_density(0.0) == -np.inf


def test_one_component_is_students_t():
    predictive, expected = (
        StudentMixture.single(np.array([2.0]), np.array([3.0]), 5.0),
        stats.t(5, 2, 3),
    )
    assert predictive.sd == pytest.approx(expected.std())
    np.testing.assert_allclose(predictive.quantile([0, 0.3, 1]), [expected.ppf([0, 0.3, 1])])
    for side, value in ((-1, expected.logcdf(4)), (0, expected.logpdf(4)), (1, expected.logsf(4))):
        assert predictive.log_censored(np.array([4.0]), np.array([side])) == pytest.approx(value)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_mixtures_density_moments_and_quantiles_agree(transform):
    predictive = mixture(transform)
    edges = predictive.quantile([1e-10, 0.01, 0.3, 0.7, 0.99, 1 - 1e-10])[0]

    def integral(function, pieces=5):
        def weighted(y):
            return function(y) * np.exp(predictive.log_density(y)[0])

        return sum(quad(weighted, edges[i], edges[i + 1])[0] for i in range(pieces))

    assert integral(lambda y: 1) == pytest.approx(1, abs=1e-6)
    assert integral(lambda y: 1, pieces=2) == pytest.approx(0.3, abs=1e-6)
    assert integral(lambda y: y) == pytest.approx(predictive.mean[0], rel=1e-3)
    assert integral(lambda y: (y - predictive.mean[0]) ** 2) == pytest.approx(
        predictive.sd[0] ** 2, rel=1e-3
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(TRANSFORMS),
    st.sampled_from([3.0, 10.0, np.inf]),
    st.lists(st.integers(1, 999), min_size=2, max_size=5, unique=True),
)
def test_quantiles_rise_with_their_level_and_invert_the_cdf(transform, dof, thousandths):
    predictive, levels = mixture(transform, dof), np.sort(thousandths) / 1000
    quantiles = predictive.quantile(levels)[0]
    assert np.all(np.diff(quantiles) > 0)
    np.testing.assert_allclose([predictive.cdf(each)[0] for each in quantiles], levels, atol=1e-8)


def test_the_floor_leaves_zero_a_finite_density():
    assert -25 < replace(mixture(Transform(0.0)), has_floor=True).log_density(0.0)[0] < -12


def test_a_level_in_percent_is_refused():
    with pytest.raises(ValueError, match=r"such as 0\.95"):
        mixture(Transform()).interval(95)
