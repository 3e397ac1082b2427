"""Times, places and responses that leave little to go on."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess

ROWS = 40
RNG = np.random.default_rng(0)
STEPS = np.arange(ROWS)
MONTHS = pd.date_range("2020-01-01", periods=ROWS, freq="MS")
PLACES = pd.DataFrame({"lon": RNG.uniform(5, 9, ROWS), "lat": RNG.uniform(44, 47, ROWS)})
PANEL = pd.DataFrame({"date": MONTHS[STEPS % 20], "shop": np.repeat(["a", "b"], 20)})
Y = 20 + 3 * np.sin(STEPS / 2) + RNG.normal(0, 0.3, ROWS)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("X", [pd.DataFrame({"date": MONTHS}), PLACES, PANEL])
def test_one_claim_is_enough_for_an_amount(X):
    model = GaussianProcess().fit(X, 80.5 * (STEPS == 5), exposure=np.ones(ROWS))
    assert 1 < model.predict(X, exposure=1).mean() < 6


def test_an_amount_with_no_claim_is_refused():
    with pytest.raises(ValueError, match="at least one positive"):
        GaussianProcess(response="amount").fit(PLACES, 0 * Y, exposure=np.ones(ROWS))


def test_a_date_may_be_blank_wherever_there_is_a_claim():
    X = PLACES.assign(lapsed=MONTHS.where(STEPS % 2 == 0))
    model = GaussianProcess(time=None).fit(X, Y * (STEPS % 2), exposure=np.ones(ROWS))
    assert model.predict(X, exposure=1)[1::2].min() > model.predict(X, exposure=1)[::2].max()


def test_blank_dates_do_not_hide_a_panel():
    X = PANEL.assign(date=PANEL.date.where(STEPS % 15 > 0))
    assert list(GaussianProcess().fit(X, Y).future(1).shop) == ["a", "b"]


@pytest.mark.parametrize(
    "moments",
    [
        pd.date_range("2021-01-01", periods=ROWS + 2, freq="10ms"),
        # The data ends in the hour that the clocks repeat.
        pd.date_range(end="2021-11-07 03:00", periods=ROWS + 2, freq="h", tz="America/New_York"),
    ],
)
def test_the_future_takes_up_where_the_data_ends(moments):
    model = GaussianProcess().fit(pd.DataFrame({"at": moments[:ROWS]}), Y)
    assert list(model.future(2)["at"]) == list(moments[ROWS:])


def test_a_response_that_first_varies_in_an_update_is_learned():
    X = STEPS[:, None].astype(float)
    model = GaussianProcess().fit(X[::4], np.full(10, 20.0)).update(X + 0.5, Y)
    assert model.predict(X + 0.25, return_std=True)[1].min() > 0.1


def test_a_forecast_does_not_take_another_forecast_for_a_measurement():
    both = pd.DataFrame({"often": Y, "seldom": np.where(STEPS % 3, np.nan, 2 * Y)})
    model = GaussianProcess().fit(pd.DataFrame({"date": MONTHS}), both)
    often, seldom = model.predict(model.future(3), return_std=True)[1][-1]
    assert seldom > often


def test_the_grid_of_an_array_lacks_the_guides():
    field = np.sin(3 * PLACES.lon) * np.cos(2 * PLACES.lat)
    both = np.c_[np.where(STEPS < 14, 4 * field, np.nan), field]
    both = np.vstack([both, np.c_[np.full(ROWS, np.nan), field]])
    model = GaussianProcess(coordinates=(0, 1)).fit(np.vstack([PLACES, PLACES + 1e-3]), both)
    assert model.responses_["y0"].guides_
    assert model.grid(3).shape[1] == 2


def test_a_slip_cannot_hide_behind_the_scale_that_it_gives_its_series():
    with pytest.warns(UserWarning, match="row 30"):
        model = GaussianProcess().fit(PANEL, np.where(STEPS == 30, 10_000, Y))
    assert model.predict_distribution(model.future(1)).quantile(0.5).max() < 30
