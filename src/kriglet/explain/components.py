"""A forecast as the sum of a trend, each season, holidays, and what the other inputs add.

On the latent scale these add up, and each is found by switching it off. They are then put back in
that order, and a component is the step that the expected response takes. So under a logarithm a
season's swing grows with the trend.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from kriglet.default.calendar import PERIODS
from kriglet.gp.inputs.features import Cycle, Occasions
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.member import KernelMember
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.model.regime import Routing
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas

TREND, HOLIDAYS, OTHER_INPUTS = "trend", "holidays", "other inputs"


def why_no_components(model: Predictor) -> str | None:
    if model.axes.time is None:
        return "the model has no time, so it has no trend or seasons"
    if not model.parts[0].hyperparameters.member.inputs.warped:
        return "the terms of your own kernel have no names, so they make no components"
    return None


def component_names(model: Predictor, is_date: bool) -> list[str]:
    if reason := why_no_components(model):
        raise ValueError(reason)
    switches = (_switches(part, part.hyperparameters.member, is_date) for part in model.parts)
    names = list(dict.fromkeys(name for each in switches for name in each))
    has_others = len(_varying(model.parts[0]))
    return [TREND, *sorted(names, key=HOLIDAYS.__eq__), *[OTHER_INPUTS] * bool(has_others)]


def seasons_of(model: Predictor, is_date: bool) -> dict[str, float]:
    """The period of each component that is a season."""
    features = (f for part in model.parts for f in _warped(part.hyperparameters.member).features)
    cycles = (f for f in features if isinstance(f, Cycle) and f.column == model.axes.time)
    return {_name(cycle, is_date): cycle.period for cycle in cycles}


@serial_blas()
def component_table(model: Predictor, rows: Rows, is_date: bool) -> pd.DataFrame:
    names, prediction = component_names(model, is_date), model.mean(rows, True)
    of_parts = [_heights(part, rows, names, is_date) for part in model.parts]
    steps = np.diff(model.joined(of_parts, prediction), axis=0)
    return pd.DataFrame(np.c_[prediction - steps.sum(axis=0), steps.T], columns=names)


def _heights(model: Model, rows: Rows, names: list[str], is_date: bool) -> Floats:
    """The expected response with the first component, the first two, and so on."""
    latent, rows = model.latent(rows)
    usual = _with_usual_inputs(model, rows.matrix)
    parts = _calendar_parts(model, usual, is_date)
    if OTHER_INPUTS in names:
        parts[OTHER_INPUTS] = model.latent_mean(rows.matrix) - model.latent_mean(usual)
    means, heights = latent.means, [model.observation(latent, rows).mean]
    for name in names[:0:-1]:
        means = means - parts[name][:, None]
        heights.append(model.observation(latent._replace(means=means), rows).mean)
    return np.array(heights[::-1])


def _calendar_parts(model: Model, matrix: Floats, is_date: bool) -> dict[str, Floats]:
    """On the latent scale. Trees have no terms to switch off, so the processes speak for them."""
    routing = Routing.of(model.regimes, matrix)
    weights: dict[KernelMember, Floats] = defaultdict(lambda: np.zeros(len(matrix)))
    for regime, share in zip(model.regimes, routing.shares, strict=True):
        members = regime.stack.kernel_members
        for weight, member in members if share.any() else ():
            weights[member] += share * weight / sum(each for each, _ in members)
    parts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(matrix)))
    for member, share in weights.items():
        X = member.inputs(matrix)
        whole = member.mean_at(matrix, X)
        for name, values in _switches(model, member, is_date).items():
            without = X.copy()
            without[:, list(values)] = list(values.values())
            parts[name] += share * (whole - member.mean_at(matrix, without))
    return parts


def _switches(model: Model, member: KernelMember, is_date: bool) -> dict[str, dict[int, float]]:
    """For each component, the values of the transformed inputs at which it is off."""
    inputs, width = _warped(member), model.data.matrix.shape[1]
    found: dict[str, dict[int, float]] = defaultdict(dict)
    for at, cycle in inputs.placed(Cycle, width).items():
        if cycle.column == model.axes.time:
            found[_name(cycle, is_date)][at] = np.nan
    for at, occasions in inputs.placed(Occasions, width).items():
        if occasions.column == model.axes.time:
            found[HOLIDAYS][at] = -1.0
    return found


def _name(cycle: Cycle, is_date: bool) -> str:
    return PERIODS[cycle.period] if is_date else f"cycle of {cycle.period:g}"


def _warped(member: KernelMember) -> WarpedInputs:
    assert member.inputs.warped
    return member.inputs.warped


def _varying(model: Model) -> list[int]:
    """The inputs, besides a time and a place, that change within a series."""
    matrix = model.data.matrix
    others = np.setdiff1d(np.arange(matrix.shape[1]), model.axes.columns)
    by_series = pd.DataFrame(matrix[:, others]).groupby(model.axes.series_of(matrix))
    return others[(by_series.nunique() > 1).any().to_numpy(bool)].tolist()


def _with_usual_inputs(model: Model, matrix: Floats) -> Floats:
    """Each input that varies is at its series' median, or at its commonest label."""
    training, usual = model.data.matrix, matrix.copy()
    series, asked = model.axes.series_of(training), model.axes.series_of(matrix)
    for at in _varying(model):
        values = pd.Series(training[:, at])
        if at in model.imputer.filler.numeric:
            own, overall = values.groupby(series).median(), values.median()
        else:
            own, overall = values.groupby(series).agg(lambda v: v.mode()[0]), values.mode()[0]
        usual[:, at] = own.reindex(asked).fillna(overall)
    return usual
