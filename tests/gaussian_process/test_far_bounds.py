"""Bounds far from every response change nothing."""

import numpy as np
import pytest

from kriglet import GaussianProcess

RNG = np.random.default_rng(0)
X = RNG.random((40, 1))
Y = np.sin(5 * X[:, 0]) + RNG.normal(0, 0.3, 40)


def answers(bounds):
    model = GaussianProcess(bounds=bounds).fit(X, Y)
    function = model.predict_interval(X, include_noise=False)
    return np.hstack([*model.predict_interval(X), *function, model.predict_total(X).iloc[0] / 40])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("far", [1e7, 1e30, 1e308])
def test_far_bounds_act_as_none(far):
    np.testing.assert_allclose(answers((-far, far)), answers(None), atol=0.02)
    np.testing.assert_allclose(answers((-3, far)), answers((-3, None)), atol=0.02)
