"""Runs that are chosen to make the model accurate."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from kriglet import suggest
from kriglet.design import Campaign

SQUARE = {"a": (0, 1), "b": (0, 1)}


def wave(table):
    return np.sin(6 * table.a) + np.cos(5 * table.b) * table.a


def settings(count, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((count, 2)), columns=["a", "b"])


def sheet(count=15, seed=0):
    return settings(count, seed).assign(y=wave)


def true_error(runs):
    test = pd.DataFrame(qmc.Sobol(2, seed=0).random(256), columns=["a", "b"])
    predicted = Campaign(runs, explore="y", ranges=SQUARE).predict(test).prediction
    return np.sqrt(np.mean((predicted - wave(test)) ** 2))


def test_explored_runs_leave_less_error_than_random_ones_and_about_what_was_expected():
    ratios, surprises = [], []
    for seed in range(3):
        campaign = Campaign(sheet(15, seed), explore="y", ranges=SQUARE)
        batch = campaign.suggest(12)
        error = true_error(pd.concat([sheet(15, seed), batch.assign(y=wave)]))
        ratios.append(error / true_error(sheet(27, seed)))
        surprises.append(error / campaign.error(batch).y)
        assert campaign.error(batch).y < campaign.error().y
    assert np.median(ratios) < 0.7
    assert 0.15 < np.median(surprises) < 2
    assert list(batch) == ["a", "b", "prediction", "lower", "upper"]


def test_places_to_sample_fill_the_gap_in_a_survey_and_allow_for_those_under_way():
    places = settings(600, seed=1).assign(plot=lambda each: each.index.astype(str))
    survey = sheet(80).query("a < 0.6")
    whole = suggest(survey, explore="y", candidates=places, n=4)
    assert (whole.a > 0.65).all()
    assert pdist(whole[["a", "b"]]).min() > 0.08
    later = suggest(pd.concat([survey, whole[["a", "b"]][:2]]), explore="y", candidates=places, n=2)
    assert cdist(later[["a", "b"]], whole[["a", "b"]][:2]).min() > 0.08


def test_constraints_and_same_hold():
    mixture = {"ranges": dict.fromkeys("abc", (0, 1)), "constraints": "a + b + c == 1"}
    runs = suggest(explore="y", n=8, **mixture).assign(y=wave)
    batch = suggest(runs, explore="y", same="c", n=3, **mixture)
    np.testing.assert_allclose(batch.a + batch.b + batch.c, 1)
    assert (batch.c.nunique(), batch.a.nunique()) == (1, 3)


def test_the_error_is_that_within_the_constraints():
    survey = sheet(60).query("a < 0.6")
    everywhere, surveyed = (
        Campaign(survey, explore="y", ranges=SQUARE, constraints=each).error().y
        for each in (None, "a <= 0.5")
    )
    assert surveyed < everywhere / 3


def test_a_limit_and_failures_narrow_what_is_explored():
    runs = sheet(40).assign(heat=lambda each: 10 * each.a)
    runs["y"] = runs.y.astype(object).mask(runs.b > 0.6, "failed")
    batch = suggest(runs, explore="y", ranges=SQUARE, constraints="heat <= 5", n=4)
    assert batch.a.max() < 0.52
    assert batch.b.max() < 0.65


def test_several_responses_count_alike_whatever_their_units():
    runs = sheet().assign(z=lambda each: np.sin(9 * each.b))
    ask = {"explore": ["y", "z"], "candidates": settings(200, seed=1), "n": 3}
    assert suggest(runs, **ask).index.equals(suggest(runs.assign(z=runs.z * 2**20), **ask).index)


def test_each_kind_of_campaign_refuses_the_other_kind_of_question():
    exploring = Campaign(sheet(), explore="y", ranges=SQUARE)
    with pytest.raises(ValueError, match="needs an objective"):
        exploring.outlook(settings(1))
    with pytest.raises(ValueError, match="campaign that explores"):
        Campaign(sheet(), maximize="y", ranges=SQUARE).error()
