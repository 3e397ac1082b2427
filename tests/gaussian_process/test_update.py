"""More rows, without tuning again."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import ExtremeWarning, GaussianProcess, Param, kernels, load, save

RNG = np.random.default_rng
X = RNG(0).random((320, 2))
F = np.sin(5 * X[:, 0]) + X[:, 1]
Y = F + RNG(1).normal(0, 0.1, 320)


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
def test_it_is_a_fit_to_all_the_rows_at_the_same_hyperparameters(solver):
    def fixed():
        kernel = kernels.Matern(amplitude=1.0, length_scale=0.4)
        return GaussianProcess(kernel, noise=0.1, tuning="fixed", mean="zero", solver=solver)

    rows = np.r_[np.arange(60), 3, 4]  # two repeat old inputs
    y = np.r_[Y[:60], Y[3] + 0.1, Y[4]]
    grown = fixed().fit(X[:30], y[:30]).update(X[30:50], y[30:50]).update(X[rows[50:]], y[50:])
    np.testing.assert_allclose(
        grown.predict(X[60:], return_std=True),
        fixed().fit(X[rows], y).predict(X[60:], return_std=True),
        rtol=1e-8,
    )


def test_hyperparameters_stay():
    model = GaussianProcess(kernels.Matern(), noise=Param(0.1)).fit(X[:30], Y[:30])
    before = repr(model.kernel_), model.noise_
    assert model.update(X[30:60], Y[30:60]) is model
    assert (repr(model.kernel_), model.noise_) == before and model.summary().rows == 60


@pytest.mark.parametrize(
    "respond",
    [
        lambda rng: (F, Y),
        lambda rng: (np.exp(F), rng.poisson(np.exp(F))),
        lambda rng: (chance := 1 / (1 + np.exp(2 - 3 * F)), rng.random(320) < chance),
        lambda rng: (
            0.5 * np.exp(F + 0.02),
            (rng.random(320) < 0.5) * np.exp(Y + rng.normal(0, 0.17, 320)),
        ),
    ],
    ids=["real", "count", "binary", "amount"],
)
def test_the_default_moves_most_of_the_way_to_a_new_fit(respond, tmp_path):
    truth, y = respond(RNG(2))
    model = GaussianProcess().fit(X[:60], y[:60])
    before = model.predict(X[220:])
    save(model.update(X[60:220], y[60:220]), tmp_path / "grown.kriglet")
    after = load(tmp_path / "grown.kriglet").predict(X[220:])
    fresh = GaussianProcess().fit(X[:220], y[:220]).predict(X[220:])
    assert rmse(after, fresh) < 0.6 * rmse(before, fresh)
    assert rmse(after, truth[220:]) < 0.5 * truth.std()
    assert model.summary().rows == 220


def test_a_new_level_is_learned_apart_from_other_new_ones():
    table = pd.DataFrame({"x": X[:90, 0], "ligand": np.repeat(list("ABCDEF"), 15)})
    y = table.x + np.repeat([0, 2, -1, 1, 3, -3], 15) + RNG(0).normal(0, 0.05, 90)
    model = GaussianProcess().fit(table[:60], y[:60]).update(table[60:], y[60:])
    assert rmse(model.predict(table[60:]), y[60:]) < 0.1
    assert model.unfamiliar(table[60:]).mean() < 0.2


def test_a_slip_among_the_new_rows_is_named_and_bends_no_curve():
    model, y = GaussianProcess().fit(X[:60], Y[:60]), Y[60:70].copy()
    y[2] += 30
    with pytest.warns(ExtremeWarning, match="row 62"):
        model.update(X[60:70], y)
    assert rmse(model.predict_distribution(X[60:]).quantile(0.5), F[60:]) < 0.1


def test_a_response_that_the_kind_cannot_hold_brings_a_new_fit():
    counts = RNG(0).poisson(np.exp(F))
    model = GaussianProcess().fit(X[:60], counts[:60]).update(X[60:80], counts[60:80] - 1.5)
    assert model.summary().response == "real"


def test_faulty_rows_leave_the_model_as_it_was():
    model = GaussianProcess(bounds=(-5, 5)).fit(X[:30], Y[:30])
    before = model.predict(X)
    with pytest.raises(ValueError, match="must lie between -5 and 5"):
        model.update(X[30:32], [0, 9])
    with pytest.raises(ValueError, match="only if, the fit had one"):
        model.update(X[30:32], [0, 1], exposure=2)
    np.testing.assert_array_equal(model.predict(X), before)


def test_trees_still_discount_vague_counts_when_they_are_held_out_again():
    rng = RNG(0)
    inputs, years = rng.random((900, 3)), rng.lognormal(-1, 2, 900)
    inputs[850:] = inputs[:50]  # replicates of old rows make the folds afresh
    counts = rng.poisson(years * np.where((inputs[:, 0] > 0.5) ^ (inputs[:, 1] > 0.3), 2, 0.2))
    gp = GaussianProcess().fit(inputs[:700], counts[:700], exposure=years[:700])
    before = gp.summary().residuals.predicted
    assert "boosted trees" in str(gp.summary())
    gp.update(inputs[700:], counts[700:], exposure=years[700:])
    assert not len(gp.summary().wild_rows)  # no claim in a few days is no surprise
    after = gp.summary().residuals.predicted[:700]
    assert np.median(after / before) == pytest.approx(1, abs=0.1)


def test_a_copy_of_a_new_row_shares_its_noise_as_one_of_an_old_row_does():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(110, 2))
    y = X[:, 0] + rng.normal(0, 0.3, 110)
    rows = np.r_[np.arange(100), np.arange(60)]
    model = GaussianProcess().fit(X[rows], y[rows]).update(X[100:], y[100:])
    assert np.abs(model.predict(X[100:]) - y[100:]).mean() < 0.1
