"""Forecasts from earlier origins, each by a model that has seen nothing after it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_series import with_implied_series
from kriglet.encoding.frames import as_frame, take_rows
from kriglet.encoding.text.labels import UNNAMED_INDEX
from kriglet.estimators import arguments
from kriglet.estimators.exposure import exposure_to_learn, exposures
from kriglet.estimators.gaussian_process import GaussianProcess
from kriglet.estimators.labels import as_numbers, labels_in
from kriglet.estimators.responses import Responses, name_of, read_responses
from kriglet.estimators.validation import check_count
from kriglet.estimators.weights import training_weights
from kriglet.evaluation.naive import seasonal_naive
from kriglet.evaluation.origins import ORIGINS, Origins
from kriglet.evaluation.scoring import evaluations
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.parallel import distribute

_COLUMNS = (
    *("time", "origin", "step", "actual", "prediction", "lower", "upper", "naive", "weight"),
    *("abs_error", "naive_abs_error", "crps", "covered"),
)


def backtest(
    model: GaussianProcess,
    X: Any,
    y: Any,
    horizon: int,
    origins: int = ORIGINS,
    *,
    groups: Any = None,
    noise_sd: Any = None,
    censoring: Any = None,
    exposure: Any = None,
    sample_weight: Any = None,
) -> Any:
    """Forecast a table's last periods as the model would have, beside the seasonal naive.

    The last `origins` × `horizon` periods are cut into stretches. Each is forecast by a copy of the
    model, fitted afresh to the rows before it. Other inputs count as known in advance, as a planned
    price is. So leave out any that would not have been, such as the day's weather.

    Parameters
    ----------
    model : GaussianProcess
        Only its arguments are read, and it need not be fitted.
    X, y : a table with a time, and its responses, as for `fit`
    horizon : int
        How many periods of the table's calendar each forecast covers.
    origins : int
        How many forecasts to make.
    groups, noise_sd, censoring, exposure, sample_weight : optional
        As in `fit`, for all the rows. One of weight zero is neither learned from nor forecast.

    Returns
    -------
    DataFrame, or for several responses a dictionary of them by name
        A row for each forecast, under its index in `X`. It starts with any labels of the series,
        the time, the `origin`, which is the last time that the model saw, and the `step` from 1.
        Then come the `actual` response, the `prediction`, its 95% interval from `lower` to `upper`,
        and the `naive` forecast. The last four columns are scores, to be averaged by step, origin
        or series: `abs_error`, `naive_abs_error`, `crps`, and whether the response was `covered`.
        That is judged as in `evaluate`, so a right model covers 95% of counts too.
        With `sample_weight`, a column `weight` comes before them, to weight those averages.
    """
    if not isinstance(model, GaussianProcess):
        raise TypeError(f"backtest takes a GaussianProcess, not {type(model).__name__}")
    check_count("horizon", horizon, 1)
    check_count("origins", origins, 1)
    given = {"groups": groups, "noise_sd": noise_sd, "exposure": exposure}
    table = _Table.of(model, X, y, censoring, given | {"sample_weight": sample_weight})
    domain = table.domain
    cuts = Origins.of(domain.encoder.columns, domain.axes, domain.matrix, horizon, origins)
    folds = distribute(_forecast, table, cuts.folds[::-1], "Backtesting")
    found = {}
    for name in table.responses:
        if not (scored := [fold[name] for fold in folds if name in fold]):
            raise ValueError(f"{name!r} has no value in the periods that were to be forecast")
        found[name] = _labeled(pd.concat(scored), table, cuts)
    return found if len(found) > 1 else found.popitem()[1]


@dataclass(frozen=True)
class _Table:
    """The rows that have weight, and an unfitted `model` that names their time and series."""

    model: GaussianProcess
    X: Any
    index: pd.Index
    responses: Responses
    given: dict[str, Any]
    exposure: Floats
    weight: Floats
    domain: Domain

    @classmethod
    def of(
        cls, model: GaussianProcess, X: Any, y: Any, censoring: Any, given: dict[str, Any]
    ) -> "_Table":
        settings, frame = model.get_params(deep=False), as_frame(X)[0]
        arguments.check(settings)
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            if np.ndim(value) and len(value) != len(frame):
                raise ValueError(f"{name} has {len(value)} values, but X has {len(frame)} rows")
        censoring = model.censoring if censoring is None else censoring
        responses, limits = read_responses(as_numbers(y, labels_in(y)), len(frame), None, censoring)
        if np.isfinite(limits).any():
            given["censoring"] = limits
        exposure = exposure_to_learn(X, model.exposure, given.get("exposure"))
        column = None if model.exposure is None else name_of(exposure)
        exposure = exposures(1 if exposure is None else exposure, len(frame))
        weight = training_weights(given.get("sample_weight", 1), len(frame))
        if len(kept := np.flatnonzero(weight)) < len(frame):
            X, responses, given = take_rows(X, kept), _at(responses, kept), _at(given, kept)
        categorical, named = arguments.named_inputs(settings)
        named += [UNNAMED_INDEX]
        values = list(responses.values())
        encoder = TableEncoder.learn(
            X, categorical, values, model.kernel is not None, named, column
        )
        domain = arguments.domain(settings, encoder, encoder.encode(X), values[0])
        if domain.axes.time is None:
            raise ValueError("a backtest needs a time; give the model time=COLUMN")

        time, *labels = (encoder.in_use[at] for at in (domain.axes.time, *domain.axes.labels))
        model = clone(model).set_params(time=time, series=labels or None, censoring=None)
        domain = replace(
            domain, axes=with_implied_series(domain.encoder.columns, domain.axes, domain.matrix)
        )
        return cls(
            model, X, frame.index[kept], responses, given, exposure[kept], weight[kept], domain
        )

    def take(self, rows: Ints, names: list[Any]) -> tuple[Any, Any, dict[str, Any]]:
        """The inputs, the named responses and the further arguments of some rows."""
        y = pd.DataFrame({name: self.responses[name][rows] for name in names})
        given = _at(self.given, rows)
        if "censoring" in given:
            own = [list(self.responses).index(name) for name in names]
            given["censoring"] = given["censoring"][:, own if len(own) > 1 else own[0]]
        return take_rows(self.X, rows), y if len(names) > 1 else y.iloc[:, 0], given

    def naive(self, name: Any, train: Ints, test: Ints) -> Floats:
        """The latest season's rate, at each row's own exposure."""
        axes, matrix, y = self.domain.axes, self.domain.matrix, self.responses[name]
        assert axes.time is not None
        train = train[~np.isnan(y[train])]
        rows, is_date = np.r_[train, test], self.domain.encoder.columns[axes.time].kind == "date"
        times, series = matrix[rows, axes.time], axes.series_of(matrix)[rows]
        rates, weights = y / self.exposure, self.weight * self.exposure
        forecast = seasonal_naive(times, series, rates[train], is_date, weights[rows])
        return forecast.mean * self.exposure[test]


def _at(by_name: dict[Any, Any], rows: Ints) -> dict[Any, Any]:
    """Some rows of each array. A single number stands for them all."""
    return {name: np.asarray(own)[rows] if np.ndim(own) else own for name, own in by_name.items()}


def _forecast(table: _Table, fold: tuple[Ints, Ints]) -> dict[Any, pd.DataFrame]:
    """Each response's scored rows, by their positions in the table."""
    train, test = fold
    found = {}
    X, y, given = table.take(train, list(table.responses))
    model = clone(table.model).fit(X, y, **given)
    for name, values in table.responses.items():
        if len(rows := test[~np.isnan(values[test])]):
            X, y, given = table.take(rows, [name])
            (scores,) = evaluations(model.responses_.get(name, model), X, y, **given).values()
            rows = rows[scores.rows.index]
            found[name] = scores.rows.set_axis(rows).assign(naive=table.naive(name, train, rows))
    return found


def _labeled(scored: pd.DataFrame, table: _Table, cuts: Origins) -> pd.DataFrame:
    """The forecasts after their series' labels and their time, under their index in `X`."""
    axes, names, rows = table.domain.axes, table.domain.encoder.in_use, scored.index.to_numpy()
    assert axes.time is not None
    forecasts = forecast_table(scored.join(cuts.rows))
    if "sample_weight" not in table.given:
        del forecasts["weight"]
    keys = as_frame(table.X)[0][[names[at] for at in axes.labels]].iloc[rows].set_axis(rows)
    keys[names[axes.time]] = forecasts.pop("time")
    keys = keys.rename(columns={name: f"{name} (input)" for name in forecasts})
    return keys.join(forecasts).set_axis(table.index[rows])


def forecast_table(scored: pd.DataFrame) -> pd.DataFrame:
    """A backtest's columns, from those of `score_rows` and `Origins.rows`, and any `naive`.

    It has those that the model can give: one that states no errors has no interval.
    """
    table = scored.assign(prediction=scored["predicted"], abs_error=scored["error"].abs())
    if "naive" in table:
        table["naive_abs_error"] = (table["naive"] - table["actual"]).abs()
    return table.filter(_COLUMNS)
