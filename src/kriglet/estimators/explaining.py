"""What an output says of itself and of a user's rows, as the estimator returns it."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.frames import as_frame
from kriglet.estimators.auxiliary import with_auxiliaries
from kriglet.estimators.labels import Labels
from kriglet.estimators.output import Output, Outputs
from kriglet.explain.components import component_names, component_table, why_no_components
from kriglet.explain.concerns import ExtremeWarning, about_outliers
from kriglet.explain.contributions import contribution_table
from kriglet.explain.similarity import similar_rows
from kriglet.explain.summary import Summary, summarize

# Past `warn_of_new_concerns`, the estimator's method and its decorator.
_CALLER = 4


def summary(output: Output, outputs: Outputs, labels: Labels) -> Summary:
    own = summarize(output.model, output.encoder).at(outputs.positions(output))
    return replace(with_auxiliaries(own, output), labels=labels.get(outputs.name_of(output)))


def contributions(output: Output, X: Any, exposure: Any) -> pd.DataFrame:
    table = contribution_table(output.model, output.encoder, output.rows(X, exposure=exposure))
    return table.set_axis(as_frame(X)[0].index)


def components(output: Output, X: Any, exposure: Any) -> pd.DataFrame:
    table = component_table(output.model, output.rows(X, exposure=exposure), _is_dated(output))
    return table.set_axis(as_frame(X)[0].index)


def names_of_components(output: Output) -> list[str]:
    model = output.model
    return [] if why_no_components(model) else component_names(model, _is_dated(output))


def _is_dated(output: Output) -> bool:
    time = output.model.axes.time
    return time is not None and output.encoder.columns[time].kind == "date"


def similar(output: Output, outputs: Outputs, X: Any, count: int, with_responses: bool) -> Any:
    rows = similar_rows(output.model, output.encoder.is_category, output.matrix(X), count)
    positions = outputs.positions(output)[rows]
    return (positions, output.model.data.y[rows]) if with_responses else positions


def warn_of_new_concerns(outputs: Outputs, before: Outputs | None, of_outliers: bool) -> None:
    """Those of a tuning, and of outliers, that the outputs did not have `before`."""
    for name, output in outputs.by_name.items():
        old = before.by_name[name] if before else None
        tuning = output.hyperparameters.tuning
        if not old or tuning is not old.hyperparameters.tuning:
            for warning in tuning.doubts:
                warnings.warn(warning, stacklevel=_CALLER)
        old_rows = len(old.model.data) if old else 0
        if of_outliers and np.any(output.model.outliers.rows >= old_rows):
            for concern in about_outliers(output.model):
                message = concern.at(outputs.positions(output)).worded()
                warnings.warn(message, ExtremeWarning, stacklevel=_CALLER)
