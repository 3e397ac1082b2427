"""Several responses in one estimator: each has a model, and may lean on those measured more."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from kriglet.default.auxiliary import guides_for
from kriglet.default.trials import beats
from kriglet.encoding.frames import as_frame
from kriglet.estimators.guesses import beside, held_out_guess
from kriglet.runtime.arrays import Ints

if TYPE_CHECKING:
    from kriglet.estimators.gaussian_process import GaussianProcess

Method = TypeVar("Method", bound=Callable[..., Any])
Combine = Callable[[dict[str, Any]], Any]


def each_response(combine: Combine = dict) -> Callable[[Method], Method]:
    """With several responses, a method is put to each one's model, and the answers combined."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def answer(self: Any, *args: Any, **options: Any) -> Any:
            models = getattr(self, "responses_", None)
            if not models:
                return method(self, *args, **options)
            return combine({name: method(m, *args, **options) for name, m in models.items()})

        return cast(Method, answer)

    return decorate


def side_by_side(answers: dict[str, Any]) -> Any:
    """As scikit-learn lays them out: responses come after rows, and after a covariance's both."""
    first, *_ = listed = list(answers.values())
    if isinstance(first, tuple):
        return tuple(np.stack(parts, axis=-1) for parts in zip(*listed, strict=True))
    return np.stack(listed, axis=1)


def the_largest(answers: dict[str, Any]) -> Any:
    return max(answers.values(), key=len)


def has_several(y: Any) -> bool:
    shape = np.shape(y) if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def measured(X: Any, Y: Any, names: Any = None) -> dict[str, tuple[Ints, pd.Series]]:
    """For each response, the rows that have it, and its values there."""
    is_named = isinstance(Y, pd.DataFrame) or hasattr(Y, "to_pandas")
    table = as_frame(Y)[0] if is_named else pd.DataFrame(np.asarray(Y)).add_prefix("y")
    if len(table) != len(as_frame(X)[0]):
        raise ValueError(f"y has {len(table)} rows, but X has {len(as_frame(X)[0])}")
    if names is not None and not (is_named and set(names) <= set(table)):
        if is_named or len(names) != table.shape[1]:
            raise ValueError(f"y must have a column for each response: {', '.join(names)}")
        table = table.set_axis(list(names), axis=1)
    rows = {str(name): np.flatnonzero(table[name].notna()) for name in names or table}
    return {name: (own, table[name].iloc[own].infer_objects()) for name, own in rows.items()}


def fit_each(
    template: "GaussianProcess", X: Any, Y: Any, per_row: dict[str, Any]
) -> dict[str, "GaussianProcess"]:
    responses = measured(X, Y)
    models: dict[str, GaussianProcess] = {}
    for name in sorted(responses, key=lambda name: -len(responses[name][0])):
        rows, y = responses[name]
        if len(rows) < 2:
            raise ValueError(f"response {name!r} has {len(rows)} values, and a fit needs two")
        own, options = _take(X, rows), _options_for(per_row, rows)
        best = clone(template).fit(own, y, **options)
        ahead = guides_for(len(rows), {each: len(responses[each][0]) for each in models})
        if ahead and template.kernel is None:
            guides = {f"{each} (predicted)": models[each] for each in ahead}
            guesses = [
                held_out_guess(models[each], responses[each][0], own, rows) for each in ahead
            ]
            table = beside(own, dict(zip(guides, guesses, strict=True)))
            guided = clone(template).fit(table, y, **options)
            guided.guides_ = guides
            best = guided if beats(guided.model_, best.model_) else best
        models[name] = best
    return {name: models[name] for name in responses}


def update_each(
    models: dict[str, "GaussianProcess"], X: Any, Y: Any, per_row: dict[str, Any]
) -> dict[str, "GaussianProcess"]:
    """Copies, so that a fault in one response leaves all as they were."""
    copies = {id(model): copy(model) for model in models.values()}
    for name, (rows, y) in measured(X, Y, list(models)).items():
        if len(rows):
            copies[id(models[name])].update(_take(X, rows), y, **_options_for(per_row, rows))
    for model in copies.values():
        model.guides_ = {name: copies[id(guide)] for name, guide in model.guides_.items()}
    return {name: copies[id(model)] for name, model in models.items()}


def where_measured(
    models: dict[str, "GaussianProcess"], method: str, X: Any, Y: Any, per_row: dict[str, Any]
) -> Iterator[tuple[Ints, Any]]:
    """For each response, the rows that have it, and its model's answer for those."""
    for name, (rows, y) in measured(X, Y, list(models)).items():
        answer = getattr(models[name], method)
        options = _options_for(per_row, rows)
        yield rows, answer(_take(X, rows), y, **options) if len(rows) else np.nan


def reasons_of_all(models: dict[str, "GaussianProcess"], X: Any) -> np.ndarray:
    """Why each row is unfamiliar to the most measured response, if it is so to all of them."""
    fullest_first = sorted(models.values(), key=lambda model: -len(model.model_.data))
    reasons = np.array([model.unfamiliar(X, return_reason=True)[1] for model in fullest_first])
    return np.where(np.all(reasons != "", axis=0), reasons[0], "")


def _take(X: Any, rows: Ints) -> Any:
    frame, by_name = as_frame(X)
    return frame.iloc[rows] if by_name else frame.iloc[rows].to_numpy()


def _options_for(per_row: dict[str, Any], rows: Ints) -> dict[str, Any]:
    def part(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(part, value))
        if hasattr(value, "iloc"):
            return value.iloc[rows]
        return np.asarray(value)[rows] if np.ndim(value) else value

    return {name: part(value) for name, value in per_row.items()}
