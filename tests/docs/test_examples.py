"""The manual's Python runs, and shows what its text says."""

import numpy as np
import pytest


def test_guide(run_page):
    names = run_page("guide.md")
    assert names["mean"][0] == pytest.approx(20 + 8 * np.sin(12 / 7) + 4, abs=1)
    assert names["sd"][1] > 3 * names["sd"][0]
    assert names["summary"].inputs["input"].tolist() == ["depth", "soil", "sampled"]


def test_compact(run_page):
    names = run_page("compact.md")
    assert names["lower"] < 3000 * 120 * np.exp(-30 / 200) < names["upper"]
    assert names["value"] == pytest.approx(names["model"].predict(names["home"]), rel=0.02)
    assert names["small"].summary().loss < 0.04


def test_kernels(run_page):
    names = run_page("kernels.md")
    truth = np.sin(names["X"][:, 0]) + 0.3 * names["X"][:, 1]
    np.testing.assert_allclose(*(names[each].predict(names["X"]) for each in ("frozen", "tuned")))
    for model in ("model", "own", "walk"):
        assert np.std(names[model].predict(names["X"]) - truth) < 0.11


def test_prices(run_page):
    names = run_page("tutorials/prices.md")
    why, comparables, whole = names["why"], names["comparables"], names["whole"].iloc[0]
    assert names["price"] == pytest.approx(95 * 4200 * 1.07 + 300 * 600, rel=0.05)
    assert why.sum() == pytest.approx(names["price"])
    assert why.area < 0 < why.garden < why.district
    assert abs(why.agent) < 0.01 * names["price"]
    assert set(comparables.district) == {"Centre"}
    assert comparables.area.between(75, 115).all()
    assert {*names["model"].interactions().iloc[0, :2]} == {"garden", "district"}
    assert whole.lower < names["prices"][400:].sum() < whole.upper
    assert whole.sd > 1.2 * names["as_if_independent"]
    check = names["check"]
    assert check.worse.to_dict() == {"Centre": False, "Harbour": True, "Hillside": False}
    assert "too low" in check.verdict["Harbour"]
    assert check.coverage["Harbour"] < 0.8
    assert check.unfamiliar["Harbour"] < 0.1


def test_simulator(run_page):
    names = run_page("tutorials/simulator.md")
    assert names["improved"] < names["error"] < 1
    covered, truth = [], names["truth"]
    for runs in (names["settings"](40, seed) for seed in range(30)):
        model = names["GaussianProcess"](noise=0).fit(runs, names["simulate"](runs))
        lower, upper = model.predict_interval(names["new"])
        covered.append(((lower <= truth) & (truth <= upper)).mean())
    assert 0.9 < sum(covered) / len(covered) < 0.98
    assert 115 < truth.max() < 125
    shares = names["shares"].loc[["speed", "drag"]]
    assert shares.first_order.min() > names["shares"].first_order["angle"]
    assert (shares.total > shares.first_order + 0.02).all()


def test_moving_from_scikit_learn(run_page):
    names = run_page("from-scikit-learn.md")
    ours, theirs = (
        names[each].predict([[1.3], [7]], return_std=True) for each in ("ours", "theirs")
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-7)


def test_trend_and_season(run_page):
    names = run_page("tutorials/trend-and-season.md")
    assert names["with_season"] < 1
    assert names["smooth_only"] > 3 * np.std(names["season"]) > 4 * names["by_default"]
    assert names["model"].noise_ == pytest.approx(0.4, abs=0.08)
    assert names["gain"] < 2
    assert 0.05 < names["chance_of_passing_70"] < 0.95


@pytest.mark.filterwarnings("ignore:The draws are too few")
def test_choosing_a_tuning(run_page):
    names = run_page("tutorials/choosing-a-tuning.md")
    worst = {tuning: max(scores) for tuning, scores in names["nll"].items()}
    assert worst["posterior"] < min(worst["likelihood"], worst["cv"]) - 0.3
