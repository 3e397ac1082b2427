"""What a user is told of a kernel of their own."""

import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from kernel_zoo import ZOO, rows

from kriglet import GaussianProcess, Param, kernels, load, save
from kriglet.gp.tuning.checks import warnings_about_gradient

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, (40, 3))
Y = np.sin(X[:, 0]) + 0.3 * X[:, 1] + RNG.normal(0, 0.1, 40)


@dataclass(frozen=True, eq=False, repr=False)
class Cauchy(kernels.Stationary):
    slip: float = 1.0

    def profile(self, distance):
        return 1 / (1 + distance), -self.slip / (1 + distance) ** 2


@pytest.mark.parametrize("slip", [-1, 2, 1.1, 0, np.nan])
def test_a_wrong_slope_is_named(slip):
    with pytest.warns(UserWarning, match="slope of Cauchy in length_scale disagrees") as caught:
        model = GaussianProcess(Cauchy(slip, ard=True) + kernels.Linear(), n_starts=1).fit(X, Y)
    assert len(caught) == 1
    assert str(caught[0].message) in model.summary().warnings


def test_a_gradient_of_the_wrong_length_is_refused():
    class Short(Cauchy):
        def evaluate(self, pairs):
            values, pullback = super().evaluate(pairs)
            return values, lambda weights: pullback(weights)[:2]

    with pytest.raises(ValueError, match=r"gradient of Short has 2 entries.* 4 numbers"):
        GaussianProcess(Short(ard=True)).fit(X, Y)


@pytest.mark.parametrize("name", ZOO)
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_right_slopes_raise_no_alarm(name, unit):
    assert not list(warnings_about_gradient(ZOO[name][0], unit * rows(30)))


@pytest.mark.parametrize("tuning", ["likelihood", "cv"])
def test_a_bound_that_was_reached_is_named(tuning):
    kernel = kernels.Matern(length_scale=[None, Param(bounds=(0.1, 1.5)), None])
    with pytest.warns(UserWarning, match=r"length_scale\[1\] ended on its upper bound, 1.5"):
        GaussianProcess(kernel, tuning=tuning, n_starts=1).fit(X, Y)


def test_a_default_bound_is_named_if_it_holds_the_likelihood_back():
    with pytest.warns(UserWarning, match="Constant.amplitude ended on its upper bound"):
        GaussianProcess(kernels.Constant(), noise=Param(1, fixed=True), mean="zero").fit(X, Y + 1e7)


@pytest.mark.parametrize("y", [Y, np.sin(X[:, 0] / 3), X @ [1, 2, 0]])
def test_idle_inputs_and_absent_noise_raise_no_alarm(y):
    loose = Param(bounds=(1e-3, None))
    for kernel in (
        Cauchy(ard=True),
        kernels.SquaredExponential(length_scale=loose) + kernels.Linear(ard=True),
    ):
        with warnings.catch_warnings(action="error"):
            GaussianProcess(kernel, n_starts=2).fit(X, y)


def test_each_input_takes_a_setting_of_its_own(tmp_path):
    shared = Param(3.0)
    kernel = kernels.Matern(length_scale=[shared, shared * 4, Param(50, fixed=True)], ard=True)
    model = GaussianProcess(kernel + kernels.Linear([Param(0.01, fixed=True), 0.5, None])).fit(X, Y)
    local, plane = model.kernel_.terms
    first = local.length_scale[0]
    assert first != pytest.approx(3.0)
    np.testing.assert_allclose(local.length_scale, [first, 4 * first, 50])
    assert plane.amplitude[0] == 0.01
    save(model, tmp_path / "model")
    again = load(tmp_path / "model").fit(X, Y)
    np.testing.assert_allclose(again.predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (kernels.Matern(length_scale=[Param(), Param()]), "has 2 values, but needs 3"),
        (kernels.Matern(amplitude=[Param()] * 3), "needs one"),
        (kernels.Matern(ard=[Param()] * 3), "ard is True or False"),
    ],
)
def test_a_list_in_the_wrong_place_is_refused(kernel, message):
    with pytest.raises(ValueError, match=message):
        GaussianProcess(kernel).fit(X, Y)
