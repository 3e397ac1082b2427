import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from kernel_zoo import ZOO, rows

from kriglet import LogNormal, Param, kernels
from kriglet.gp.kernels.space import ThetaSpace


@pytest.mark.parametrize("name", ZOO)
def test_covariances_follow_the_formula(name):
    kernel, formula = ZOO[name]
    A, B = rows(23), rows(17, seed=1)
    np.testing.assert_allclose(kernel(A, B), formula(A, B), rtol=1e-12, atol=1e-13)
    np.testing.assert_allclose(kernel.diagonal(A), formula(A, A).diagonal(), rtol=1e-12)


def test_the_compiled_exponential_is_as_exact_as_the_librarys():
    x = np.linspace(0, 199, 100_001)[:, None]
    values = kernels.Exponential(amplitude=1.0, length_scale=1.0)(x, [[0.0]])
    np.testing.assert_allclose(values, np.exp(-x), rtol=1e-15)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(list(ZOO)), arrays(float, (12, 3), elements=st.floats(-50, 50)))
def test_kernels_are_positive_semi_definite(name, X):
    X[:, 2] = np.round(X[:, 2])
    eigenvalues = np.linalg.eigvalsh(ZOO[name][0](X))
    assert eigenvalues[0] >= -1e-10 * max(eigenvalues[-1], 1)


def test_tied_fixed_and_bounded_hyperparameters():
    shared = Param(2.0, bounds=(1.0, 4.0), prior=LogNormal(0.5, 0.1))
    kernel = kernels.Exponential(amplitude=Param(7.0, fixed=True), length_scale=shared)
    kernel += kernels.Matern(amplitude=3.0, length_scale=shared / 2)
    space = ThetaSpace(kernel.slots(rows(10), 1.0))
    np.testing.assert_allclose(np.exp(space.start), [2, 3])
    np.testing.assert_allclose(np.exp([space.lower[0], space.upper[0]]), [1, 4])
    assert space.prior_sd.tolist() == [0.1, np.inf]
    np.testing.assert_allclose(space.values(np.log([3.0, 5.0])), [7, 3, 5, 1.5])
    assert space.gather(np.array([1.0, 2.0, 4.0, 8.0])).tolist() == [10, 4]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Param(-1.0), "positive"),
        (lambda: Param(fixed=True), "needs a value"),
        (lambda: Param(5.0, bounds=(1, 2)), "outside its bounds"),
        (lambda: Param(bounds=(2, 1)), "low < high"),
        (lambda: LogNormal(0, 0), "positive sigma"),
        (lambda: kernels.Matern(nu=2), "nu must be"),
        (lambda: ThetaSpace(kernels.Matern(length_scale=[1, 2]).slots(rows(5), 1.0)), "needs 3"),
    ],
)
def test_impossible_settings_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("name", [name for name in ZOO if name != "codes"])
def test_the_variogram_follows_the_formula(name):
    (kernel, formula), center = ZOO[name], rows(1)
    steps = np.array([[0.1, 0.7], [0.2, 1.5], [1.0, 2.0]])
    moved = center + np.repeat(np.eye(3), 2, axis=0) * steps.reshape(-1, 1)
    own = (formula(center, center)[0] + formula(moved, moved).diagonal()) / 2
    expected = own - formula(center, moved)[0]
    np.testing.assert_allclose(kernel.variogram(center[0], steps).ravel(), expected, atol=1e-12)
