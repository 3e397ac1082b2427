"""A compact model predicts as its teacher does, obeys its constraints, and holds no row."""

import io
import json
import subprocess
import sys
import warnings
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, evaluate, plots, save
from kriglet.kernels import Matern

ROWS = 100


def table(rows, seed):
    """`a` lifts the response, though not everywhere. `b` goes with `a`, and is often blank."""
    rng = np.random.default_rng(seed)
    a = rng.uniform(0, 3, rows)
    X = pd.DataFrame({"a": a, "b": a + rng.normal(size=rows), "c": rng.uniform(size=rows)})
    X["town"], X["pool"] = rng.choice(list("xyz"), rows), rng.random(rows) < 0.3
    f = 0.6 * a + 0.25 * np.sin(4 * a) - 0.2 * X.b - X.c + 0.4 * (X.town == "x") + 0.3 * X.pool
    X.loc[rng.random(rows) < 0.15, "b"] = np.nan
    return X, f.to_numpy()


def kinds():
    """By name: the estimator's arguments, the responses, and what is given for each row."""
    (_, f), rng = table(ROWS, 0), np.random.default_rng(1)
    y, size = f + rng.normal(0, 0.25, ROWS), rng.uniform(0.3, 3, ROWS)
    events = rng.poisson(size * np.exp(f - 0.5))
    return {
        "real": ({}, y, {}),
        "amount": ({"target_transform": "log"}, np.exp(y), {}),
        "claims": ({}, rng.gamma(2.0 * events, 50), {"exposure": size}),
        "count": ({"response": "count"}, events, {"exposure": size}),
        "proportion": ({"response": "proportion"}, 1 / (1 + np.exp(-2 * y)), {}),
        "binary": ({}, y > 0.3, {}),
        "rounded": ({}, np.round(20 + 3 * y), {}),
        "censored": ({"censoring": (None, 1.0)}, np.minimum(y, 1.0), {}),
        "bounded": ({"bounds": (0, 1)}, np.clip(y, 0, 1), {}),
        "outliers": ({}, y + np.pad([31.4159, 27.1828], (0, ROWS - 2)), {}),
        "weighted": ({"kernel": Matern(ard=True)}, 1e6 * y, {"sample_weight": size}),
    }


KINDS = kinds()
each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def models(kind):
    arguments, y, given = KINDS[kind]
    with warnings.catch_warnings(action="ignore"):
        full = GaussianProcess(**arguments).fit(table(ROWS, 0)[0], y, **given)
    return full, full.compact(increasing=["a", "pool"], decreasing="c")


@each_kind
def test_it_has_its_teachers_distribution(kind):
    X, given = table(ROWS, 2)[0], KINDS[kind][2]
    want, got = (model.predict_distribution(X, **given) for model in models(kind))
    spread = np.sqrt(np.mean(want.sd**2))
    assert np.sqrt(np.mean((got.mean - want.mean) ** 2)) < 0.7 * spread
    assert 0.8 < np.median(got.sd / want.sd) < 1.4
    np.testing.assert_array_equal(got.mean, models(kind)[1].predict(X, **given))
    # The same values have mass of their own, and the same are impossible.
    for value in (-0.5, 0, 1, 1.5):
        has_mass = (each.cdf(value) - each.below(value) > 1e-12 for each in (got, want))
        assert np.equal(*map(np.any, has_mass))
    assert np.equal(*(np.all(each.quantile(0.7) % 1 == 0) for each in (got, want)))
    assert np.array_equal(*(each.quantile([0, 1])[0] for each in (got, want)))


@pytest.mark.parametrize("kind", ["amount", "proportion", "bounded", "claims"])
def test_its_mean_is_that_of_its_quantiles(kind):
    got = models(kind)[1].predict_distribution(table(ROWS, 2)[0], **KINDS[kind][2])
    integral = got.quantile((np.arange(400) + 0.5) / 400).mean(axis=1)
    assert np.mean(abs(integral - got.mean) / got.sd) < 0.1


@each_kind
def test_constraints_hold_exactly_for_any_row_and_any_step(kind):
    rng, small = np.random.default_rng(3), models(kind)[1]
    X = table(2000, 3)[0]
    X[["a", "b", "c"]] *= rng.choice([1, 1, -1, 3, 1e4], (2000, 3))
    X = X.mask((rng.random(X.shape) < 0.1) & (X.columns != "pool"))
    X.loc[::17, "town"] = "unseen"
    given = {"exposure": 2.0} if small.exposure_ else {}
    before, steps = small.predict(X, **given), 10 ** rng.uniform(-14, 3, 2000)
    # In reverse order, so that no row has the same place in a matrix product.
    for moved in (X.assign(a=X.a + steps), X.assign(c=X.c - steps), X.assign(pool=True)):
        after = small.predict(moved[::-1], **given)[::-1]
        assert np.all(after >= before)
    assert np.any(small.predict(X.assign(a=X.a + 1), **given) > before)


def test_a_constraint_against_the_data_is_stated_and_widens_the_intervals():
    (full, fair), (X, f) = models("real"), table(1000, 4)
    y = f + np.random.default_rng(4).normal(0, 0.25, 1000)
    forced = full.compact(decreasing=["a", "b"])
    scores = evaluate(forced, X, y).iloc[0]
    assert forced.summary().loss > fair.summary().loss + 0.2
    assert forced.summary().rmse == pytest.approx(scores.rmse, rel=0.35)
    assert scores.coverage > 0.88
    assert "Never rises with 'a', 'b'" in str(forced.summary())


def numbers_in(path):
    found = []
    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("model.json"), parse_float=lambda text: found.append([float(text)]))
        for name in archive.namelist()[1:]:
            found.append(np.load(io.BytesIO(archive.read(name))).ravel())
    return np.concatenate(found)


@pytest.mark.parametrize("kind", ["amount", "outliers", "claims"])
def test_its_file_holds_no_training_value(kind, tmp_path):
    (X, _), (_, y, given) = table(ROWS, 0), KINDS[kind]
    a, excesses = X.a.to_numpy(), models(kind)[0].model_.outliers.excesses
    margins = a.min() - np.ptp(a) / 2, a.max() + np.ptp(a) / 2
    curve = y[y > 0].min() / 4, 1.5 * y.max()
    secrets = np.r_[a, X.b.dropna(), X.c, y[y != 0], *given.values(), margins, curve, excesses]
    matches = []
    for model in models(kind):
        save(model, tmp_path / "model")
        stored = np.unique(numbers_in(tmp_path / "model"))
        matches.append(sum(np.isclose(stored, each, rtol=1e-11, atol=0).any() for each in secrets))
    assert matches[0] > 3 * ROWS
    assert matches[1] == 0


@pytest.mark.parametrize("top", [np.inf, 1.0])
def test_its_scale_tells_of_no_response_that_is_near_a_bound(top):
    rng = np.random.default_rng(0)
    X = rng.random((106, 2))
    latent = 6 * X[:, 0] - 3 + rng.normal(0, 0.2, 106)
    y = np.exp(latent) if np.isinf(top) else 1 / (1 + np.exp(-2 * latent))
    y[np.argsort(y)[:5]] = 0  # of the 101 others, each percentile is one row's own
    full = GaussianProcess(bounds=(0, top)).fit(X, y)
    small, gaps = full.compact(), np.minimum(y, top - y)[y > 0]

    def holds_a_gap(link):
        return np.isclose(link.shift if np.isinf(top) else -link.low, gaps, 1e-9, 0).any()

    assert holds_a_gap(full.model_.likelihood.link)
    assert not holds_a_gap(small.outputs_.first.model.likelihood.link)
    new = rng.random((500, 2))
    ours, theirs = (model.predict_distribution(new).quantile(0.5) for model in (small, full))
    assert np.mean(abs(ours - theirs)) < 0.05 * y.std()


def test_its_file_holds_nothing_of_a_left_out_cell_or_of_a_rare_levels_row(tmp_path):
    X, f = table(40, 0)
    X["note"] = [f"secret {at}" for at in range(40)]
    X.loc[0, "town"] = "hamlet"
    with pytest.warns(UserWarning, match="'note' is left out"):
        small = GaussianProcess(Matern()).fit(X, f).compact()
    save(small, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert b"secret" not in archive.read("model.json")
    town = small.encoder_.in_use.index("town")
    hamlet = small.encoder_.columns[town].levels.index("hamlet")
    assert hamlet not in dict(small.novelty_.design.levels)[town]


def test_loading_and_answering_import_neither_scikit_learn_nor_numba(tmp_path):
    for kind in ("claims", "outliers", "count"):
        save(models(kind)[1], tmp_path / kind)
    table(3, 0)[0].assign(years=1).to_csv(tmp_path / "new.csv", index=False)
    script = """
import sys, kriglet, pandas
from kriglet.app.cli import app
X = pandas.read_csv("new.csv")
for kind in ("claims", "outliers", "count"):
    model = kriglet.load(kind)
    model.predict_interval(X, **{"exposure": 1} if model.exposure_ else {}), model.unfamiliar(X)
app(["predict", "count", "new.csv", "--exposure", "years"], standalone_mode=False)
assert not {"sklearn", "numba"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"prediction" in done.stdout


def test_it_flags_rows_outside_the_training_ranges():
    X = table(4, 0)[0].assign(a=[1.5, 40, 1.5, np.nan], b=1.5, c=0.5, town=list("xxqx"))
    reasons = models("real")[1].unfamiliar(X, return_reason=True)[1]
    assert [reason.partition(" ")[0] for reason in reasons] == ["", "'a'", "'town'", "'a'"]


def test_several_responses_with_a_season_and_an_exposure_column():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 1100, 160)
    X = pd.DataFrame({"sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    X["x"], X["years"] = rng.uniform(size=160), rng.uniform(0.5, 2, 160)
    rate = 5 + X.x + np.sin(2 * np.pi * days / 365.25) + rng.normal(0, 0.1, 160)
    y = pd.DataFrame({"often": rate * X.years, "seldom": (-2 * rate * X.years).where(X.index < 60)})
    full = GaussianProcess(exposure="years", time=None).fit(X, y)
    small = full.compact()
    np.testing.assert_allclose(small.predict(X), full.predict(X), rtol=0.08)
    np.testing.assert_array_equal(small.responses_["seldom"].predict(X), small.predict(X)[:, 1])
    assert [each.rows for each in small.summary().values()] == [160, 60]
    with pytest.raises(ValueError, match="needs the column 'years'"):
        small.predict(X.drop(columns="years"))


def test_what_it_cannot_do_gets_a_clear_error():
    (full, small), X = models("real"), table(3, 0)[0]
    for name in ("similar", "future", "explain", "sample_y", "predict_total", "update"):
        with pytest.raises(AttributeError, match=f"a compact model has no {name}, since"):
            getattr(small, name)
    for call, message in (
        (lambda: small.predict(X, return_cov=True), "no return_cov"),
        (lambda: small.predict(X, exposure=2), "fitted without exposure"),
        (lambda: small.predict(X, sample_weight=2), "fitted without it"),
        (lambda: full.compact(increasing="aa"), "did you mean 'a'"),
        (lambda: full.compact(increasing="town"), "labels have no order"),
        (lambda: full.compact(increasing="a", decreasing=[0]), "both increasing and decreasing"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="only predicts"):
        plots.effects(small)
    series = GaussianProcess(Matern(), time="t").fit(pd.DataFrame({"t": range(9)}), range(9))
    with pytest.raises(ValueError, match="cannot forecast"):
        series.compact()


def test_repeated_measures_are_distilled_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.repeat(rng.normal(size=(120, 2)), 5, axis=0), columns=["age", "dose"])
    X["visit"] = np.tile(np.arange(5), 120)
    y = X.dose + 0.2 * X.visit + np.repeat(rng.normal(0, 0.5, 120), 5) + rng.normal(0, 0.1, 600)
    full = GaussianProcess().fit(X[:100], y[:100])
    want, got = (each.predict_distribution(X[100:]) for each in (full, full.compact()))
    assert np.sqrt(np.mean((got.mean - want.mean) ** 2)) < 0.5 * np.median(want.sd)
