"""Any fitted model's scores on labelled rows, through its public methods alone."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from kriglet.distributions.scores import Outcomes, crps_rows, score_rows
from kriglet.encoding.frames import as_frame, take_rows
from kriglet.encoding.novelty import commonest_reasons
from kriglet.estimators import per_row
from kriglet.estimators.blocks import in_blocks
from kriglet.estimators.labels import as_numbers
from kriglet.estimators.linear import LinearRegressor
from kriglet.estimators.responses import read_responses
from kriglet.estimators.validation import check_groups, check_numbers, refuse_rows
from kriglet.estimators.weights import training_weights
from kriglet.evaluation.means import Means
from kriglet.evaluation.verdict import verdicts
from kriglet.explain.reliability import area_under_curve
from kriglet.runtime.arrays import Floats, Ints, rows_by_label, sum_by
from kriglet.runtime.errors import Argument, ArgumentError

# The correlation of errors is averaged over so many rows, and at least so many of each label.
_CORRELATED_ROWS, _FEWEST_CORRELATED = 1000, 20


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    by: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    noise_sd: Any = None,
    censoring: Any = None,
) -> Any:
    """Score a fitted model on rows that it has not seen, and say if it is worse than it stated.

    What a model states is each row's predictive distribution. It is `worse` if its bias, its CRPS
    or its coverage departs from that by more than chance allows, and by enough to matter.

    Parameters
    ----------
    model : any fitted kriglet model
    X, y : a table and its responses, as for `fit`
    by : a column of `X`, a list of columns, or one label a row, optional
        Gives a row for each label, in order, and one for blank labels. By default there is one.
    sample_weight : one number a row, optional
        Every mean is weighted by it, and a row of weight 0 is left out. A model that was fitted
        with weights also expects less noise of a heavier row, as in `predict`.
    groups : one label a row, optional
        Rows whose errors go together, such as one customer's. They count as less evidence.
    exposure, noise_sd, censoring : optional
        Those of these rows, as in `GaussianProcess.log_density`.

    Returns
    -------
    DataFrame, or for several responses a dictionary of them by name
        The number of `rows`; `rmse`, `mae` and `bias`, which is prediction minus response; `crps`
        and the `stated_crps` that the model expected; the `coverage` of 95% intervals, or for two
        labels the `auc`; the share that are `unfamiliar`, and the `reasons`; whether it is `worse`
        than it stated, and the `verdict` in words.
    """
    given = {"exposure": exposure, "noise_sd": noise_sd}
    found = evaluations(model, X, y, sample_weight, groups, censoring, **given)
    scores = {name: each.scores(by) for name, each in found.items()}
    return scores if len(scores) > 1 else scores.popitem()[1]


@dataclass(frozen=True)
class Evaluation:
    """The model of one response, and its scores on each row that has that response.

    Attributes
    ----------
    X, options : the whole table, and any further arrays with which the model predicts it.
    rows : by position in `X`, the columns of `score_rows` and `crps_rows`, with each row's
        `weight`, `group`, and `reason` for being unfamiliar.
    """

    model: Any
    X: Any
    options: dict[str, Floats]
    rows: pd.DataFrame

    @property
    def is_binary(self) -> bool:
        return self.model.response_kind_ == "binary"

    def scores(self, by: Any = None) -> pd.DataFrame:
        """The table that `evaluate` returns."""
        rows = self.rows
        labels, index = per_row.labels(self.X, by, self.model.encoder_)
        present, labels = np.unique(labels[rows.index], return_inverse=True)
        weights, groups = rows["weight"].to_numpy(), rows["group"].to_numpy()
        least = self._estimation_correlation(labels)
        means = Means(labels, weights, groups, self._correlation(labels, least), least)
        scores = pd.DataFrame(
            {
                "rows": means.counts,
                "rmse": np.sqrt(means.of(rows["error"] ** 2)),
                "mae": means.of(rows["error"].abs()),
                "bias": means.of(rows["expected"] - rows["actual"]),
                "crps": means.of(rows["crps"]),
                "coverage": np.nan if self.is_binary else means.of(rows["covered"]),
                "unfamiliar": means.of(rows["reason"] != ""),
                "stated_crps": means.of(rows["stated_crps"]),
            }
        )
        members, reasons = rows_by_label(labels), rows["reason"].to_numpy()
        if self.is_binary:
            scores["auc"] = [area_under_curve(rows.iloc[own]) for own in members]
        scores["reasons"] = [
            commonest_reasons(Counter(filter(None, reasons[own]))) for own in members
        ]
        return scores.join(verdicts(rows, means, scores)).set_axis(index[present])

    def _estimation_correlation(self, labels: Ints) -> Floats:
        """A mean or a scale that was learned from n rows correlates all new errors, by 1/(n + 1).

        A label is taken to have had the same share of the training rows as it has of these.
        """
        shares = np.bincount(labels) / len(labels)
        return 1 / (1 + shares * (self.model.n_samples_fit_ or np.inf))

    def _correlation(self, labels: Ints, least: Floats) -> Floats:
        """A model that predicts totals knows of more, as between the steps of a forecast."""
        if not hasattr(self.model, "predict_total"):
            return least
        each = max(_CORRELATED_ROWS // len(least), _FEWEST_CORRELATED)
        sample = pd.Series(labels).sample(frac=1, random_state=0).groupby(labels).head(each).index
        labels, rows = labels[sample], self.rows.iloc[sample]
        positions, sds = rows.index.to_numpy(), rows["sd"].to_numpy()
        options = {name: values[positions] for name, values in self.options.items()}
        totals = self.model.predict_total(take_rows(self.X, positions), by=labels, **options)
        # The variance of a total is Σ sᵢ² + ρ Σ_{i≠j} sᵢ sⱼ. One row, or an infinite sd, has no ρ.
        with np.errstate(divide="ignore", invalid="ignore"):
            squares = sum_by(labels, sds**2)
            stated = (totals["sd"].to_numpy() ** 2 - squares) / (sum_by(labels, sds) ** 2 - squares)
        return np.minimum(np.fmax(stated, least), 1)


def evaluations(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    censoring: Any = None,
    **given: Any,
) -> dict[Any, Evaluation]:
    """That of each response, by name. The arguments are those of `evaluate`."""
    model = getattr(model, "regressor_", model)
    if not hasattr(model, "labels_"):
        check_is_fitted(model)
        raise TypeError(f"evaluate takes a fitted kriglet model, not {type(model).__name__}")
    count = len(as_frame(X)[0])
    for name, value in given.items():
        if value is not None and isinstance(model, LinearRegressor):
            raise ArgumentError(Argument(name), f" has no effect on {type(model).__name__}")
    models = model.responses_ or {model.response_name_: model}
    censoring = model.censoring if censoring is None else censoring
    y = as_numbers(y, {name: model.labels_[name] for name in models if name in model.labels_})
    responses, limits = read_responses(y, count, list(models), censoring)
    given = {n: check_numbers(n, value, count) for n, value in given.items() if value is not None}
    weights = training_weights(1 if sample_weight is None else sample_weight, count)
    codes = check_groups(groups, count)
    known = pd.DataFrame({"weight": weights, "group": np.arange(count) if codes is None else codes})

    found = {}
    for position, (name, own) in enumerate(models.items()):
        outcomes = Outcomes(np.nan_to_num(responses[name]), *limits[:, position].T)
        outcomes = outcomes.with_shared_limits() if censoring is None else outcomes
        is_scored = ~np.isnan(responses[name]) & (weights > 0)
        if not is_scored.any():
            raise ValueError(f"no row has a value for {name!r}, so there is nothing to score")
        options = given | _as_precisions(own, sample_weight, weights)
        rows = in_blocks(partial(_scored, own), X, options | outcomes._asdict())
        found[name] = Evaluation(own, X, options, rows.join(known)[is_scored])
        if found[name].is_binary:
            rule = "the model predicts Yes or No, so a response must be one of those, or 1 or 0"
            refuse_rows(is_scored & ~np.isin(outcomes.y, [0, 1]), outcomes.y, rule)
    return found


def _scored(
    model: Any, X: Any, y: Floats, low: Floats, high: Floats, **options: Any
) -> pd.DataFrame:
    forecast, outcomes = model.predict_distribution(X, **options), Outcomes(y, low, high)
    rows = score_rows(forecast, outcomes).join(crps_rows(forecast, outcomes))
    reasons = model.unfamiliar(X, return_reason=True)[1]
    return rows.assign(reason=reasons)


def _as_precisions(model: Any, sample_weight: Any, weights: Floats) -> dict[str, Floats]:
    """The weights as an argument of `predict`, if the model has a use for them there."""
    if sample_weight is None or model.weight_ is None:
        return {}
    return {"sample_weight": np.where(weights > 0, weights, model.weight_)}
