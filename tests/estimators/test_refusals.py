"""A refusal says why, and leaves nothing half done."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from kriglet import GaussianProcess, RidgeNeighborsCV


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 has no such date")
def test_a_date_that_stands_for_none_is_named_and_has_no_future():
    days = pd.date_range("2024-01-01", periods=15).strftime("%Y-%m-%d")
    X = pd.DataFrame({"day": [*days, "9999-12-31"]})
    with pytest.raises(ValueError, match=r"'day' holds '9999-12-31', .*not_missing=\['9999-12-31'"):
        GaussianProcess(tuning="fixed").fit(X, np.arange(16.0))
    model = GaussianProcess(tuning="fixed", time="day", not_missing=["9999-12-31"])
    model.fit(X, np.arange(16.0))
    with pytest.raises(ValueError, match=r"the future of 'day' would pass .* make it blank"):
        model.future(3)
    model.fit(X.replace("9999-12-31", ""), np.arange(16.0))
    assert model.future(1).day.tolist() == [pd.Timestamp("2024-01-16")]


@pytest.mark.parametrize("model", [GaussianProcess(bounds=(0, 1)), RidgeNeighborsCV(cv=1)])
def test_a_refused_fit_leaves_the_model_unfitted(model):
    X = [[1.0], [2.0], [3.0]]
    with pytest.raises(ValueError, match="must"):
        model.fit(X, [1, 2, 3])
    with pytest.raises(NotFittedError):
        model.predict(X)
