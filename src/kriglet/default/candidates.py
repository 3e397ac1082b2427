"""The processes that a table gets, as recipes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kriglet.default.inputs import views
from kriglet.default.kernels import around, feature_terms, input_terms, inputs_of
from kriglet.default.places import place_terms
from kriglet.default.series import curve_term, slope_term, time_terms
from kriglet.default.task import Task
from kriglet.gp.fit import Spec
from kriglet.gp.inputs.subspace import ActiveSubspace
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Exponential, Kernel, Matern, SquaredExponential, Stationary, Sum
from kriglet.gp.kernels.params import LogNormal, Param
from kriglet.gp.kernels.trends import Curves, Trend
from kriglet.gp.noise import Noise
from kriglet.runtime.arrays import Floats

SMOOTH = "a perfectly smooth function"
# The prior odds of a trend that carries on, levels off and curves on, as real series have them.
TREND_ODDS = (3, 1, 3)

# Up to these sizes, the relevance of each input is uncertain enough to be worth hedging.
_SMALL_ROWS = 3000
_ROWS_PER_INPUT = 200


class Candidates(NamedTuple):
    """The `first` makes the choices. `variants` are always tuned, and `rivals` if they promise."""

    first: Spec
    variants: list[Spec]
    rivals: list[Spec]


def specs(task: Task) -> Candidates:
    """The default kernel on each view, and a hedge; before those, any that suit a time or a map."""
    found = [
        _spec(task, name, warped, input_terms(warped, task) + feature_terms(warped, task))
        for name, warped in views(task).items()
    ]
    rows, inputs = task.data.matrix.shape
    if inputs > 1 and rows <= min(_ROWS_PER_INPUT * inputs, _SMALL_ROWS):
        alike = found[-1].kernel.map_leaves(_inputs_alike)
        found.append(replace(found[-1], name="all inputs treated alike", kernel=alike))
    if not task.axes.columns:
        return Candidates(found[0], [], found[1:])
    return _along_axes(task, found)


def main_effects(spec: Spec) -> Spec:
    """The trends alone, which is a generalised additive model, for tables with no interactions."""
    trends = tuple(_larger(term) for term in Sum.parts(spec.kernel) if isinstance(term, Trend))
    return replace(spec, name="main effects alone", kernel=Sum(trends))


def projected(spec: Spec, projection: ActiveSubspace, matrix: Floats) -> Spec:
    """The recipe with its smooth part along the projection's axes, in place of the numbers."""
    smooth, *others = Sum.parts(spec.kernel)
    assert isinstance(smooth, Stationary)
    width, numbers = projection(matrix[:1]).shape[1], projection.warped.varying
    kept = np.setdiff1d(smooth.active(width), numbers).tolist()
    columns = (*kept, *range(width - projection.axes.shape[1], width))
    smooth = replace(smooth, columns=columns, length_scale=around(2 * len(columns) ** 0.5, 1.3))
    kernel = Sum((smooth, *others))
    return replace(spec, name="learned directions", inputs=projection, kernel=kernel)


def smooth_variant(spec: Spec) -> Spec:
    """For simulators: infinitely smooth, with room for no noise at all."""
    rough, *others = Sum.parts(spec.kernel)
    assert isinstance(rough, Matern)
    smooth = SquaredExponential(
        amplitude=around(1.0, 2.0),
        length_scale=around(rough.length_scale.value, 2.0),
        columns=rough.columns,
        codes=rough.codes,
        ard=True,
    )
    trends = [term for term in others if not isinstance(term, Exponential | Curves)]
    noise_sd = spec.noise_sd if spec.noise_sd.fixed else around(0.01, 3.0)
    return replace(spec, name=SMOOTH, kernel=Sum((smooth, *trends)), noise_sd=noise_sd)


def _along_axes(task: Task, usual: list[Spec]) -> Candidates:
    axes, warped = task.axes, usual[0].inputs
    assert isinstance(warped, WarpedInputs)
    has_others = bool(inputs_of(warped, task, axes.columns))
    timed = [each for each in (axes.time, axes.series) if each is not None]
    terms = input_terms(warped, task, timed) if has_others else []
    terms += feature_terms(warped, task, axes.time)
    has_places = axes.coordinates and axes.series is None
    if axes.time is None:
        first = _spec(task, "a map at two scales", warped, terms + place_terms(warped, task))
        rough = _spec(task, "a rough map", warped, terms + place_terms(warped, task, scales=1))
        return Candidates(first, [], usual[1:]) if has_others else Candidates(first, [rough], [])
    terms += time_terms(warped, task) + (place_terms(warped, task) if has_places else [])
    first = _spec(task, "a trend that carries on", warped, [*terms, slope_term(warped, task)])
    if axes.series is not None:  # whose many series need no hedge about their trends
        return Candidates(usual[0], [first], [])
    levelling = _spec(task, "a trend that levels off", warped, terms)
    curved = first.kernel + curve_term(warped, task)
    curving = replace(first, name="a trend that curves on", kernel=curved)
    return Candidates(first, [levelling, curving], usual if has_others else [])


def _spec(task: Task, name: str, warped: WarpedInputs, terms: list[Kernel]) -> Spec:
    if task.options.is_noise_free:
        return Spec(name, warped, Sum(tuple(terms)), Param(0.0, fixed=True))
    noise = Noise(blanks=tuple(task.filler.flagged.tolist()))
    further_sd = Param(prior=LogNormal(np.log(0.1), 2.0))
    return Spec(name, warped, Sum(tuple(terms)), around(0.3), noise, further_sd)


def _inputs_alike(leaf: Kernel) -> Kernel:
    return replace(leaf, ard=False) if isinstance(leaf, Stationary | Trend) else leaf


def _larger(trend: Trend) -> Trend:
    """With no local terms beside it, a trend has more to explain."""
    if trend.amplitude.fixed:
        return trend
    return replace(trend, amplitude=around(2 * trend.amplitude.value, trend.amplitude.prior.sigma))
