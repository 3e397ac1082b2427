"""The candidates for a table's stack: when each applies, how it is built, and its prior weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from kriglet.default import autoregressive, effort, places, series
from kriglet.default.attributes import attributes_of
from kriglet.default.inputs import input_transforms
from kriglet.default.kernels import feature_terms, input_terms, inputs_of
from kriglet.default.panel import tune_panel
from kriglet.default.schemes import is_network_of_stations
from kriglet.default.subspace import along_active_subspace
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, Tuner, tune_process
from kriglet.encoding.design import Design
from kriglet.gp.fit import Spec
from kriglet.gp.inputs.interface import InputTransform
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Exponential, Kernel, Matern, SquaredExponential, Stationary, Sum
from kriglet.gp.kernels.columns import located
from kriglet.gp.kernels.params import LogNormal, Param, around
from kriglet.gp.kernels.trends import Curves, Trend
from kriglet.gp.noise import Noise
from kriglet.gp.solvers.neighbors import NeighborSolver

_MOST_POOLED_ROWS, _SHORT_SERIES_ROWS = 2000, 300

# A fitted noise under this share of the response's sd may be none at all (`error_bars`: Branin).
_NEARLY_EXACT = 0.12
# More runs than this show for themselves whether the smooth function should be the base.
_FEW_RUNS = 400

Form = tuple[InputTransform, Kernel]

_NOISE_SD, _NEARLY_NO_NOISE_SD = around(0.3), around(0.01, 3.0)


@dataclass(frozen=True)
class Context:
    """What a candidate is built from: the whole table, and the base candidate once it is tuned."""

    task: Task
    transforms: dict[str, WarpedInputs]
    base_candidate: "Candidate" = None  # type: ignore[assignment]
    base: Tuned = None  # type: ignore[assignment]

    @classmethod
    def of(cls, task: Task) -> "Context":
        return cls(task, {} if task.options.is_plain else input_transforms(task))

    @property
    def standard(self) -> WarpedInputs:
        return self.transforms["standard"]

    @property
    def is_panel(self) -> bool:
        return self.task.axes.series is not None

    @property
    def is_series(self) -> bool:
        return self.task.axes.time is not None and not self.is_panel

    @property
    def is_map(self) -> bool:
        return bool(self.task.axes.coordinates) and self.task.axes.time is None

    @cached_property
    def has_inputs(self) -> bool:
        """Whether there are any besides a time, a place and the labels of a series."""
        axes = self.task.axes
        others = inputs_of(self.standard, self.task, axes.columns)
        return bool(others) or not axes.columns


@dataclass(frozen=True)
class Candidate:
    """A possible member: `build` gives its input transform and its kernel, if it `applies`.

    Attributes
    ----------
    name : what the summary calls it.
    is_screened : whether it must first earn a weight on the pilot, if the table is not small.
    needs_many_rows : whether its gain may show only on far more rows than the pilot has.
    is_nested : whether it is the base with terms added or dropped. Its prior weight is then
        multiplied by its Bayes factor, since held-out rows say too little of such a difference.
    expects_noise : if not, it has a prior of its own for the noise, with room for none at all.
    allows_counts : whether, as the base, it lets whole numbers be taken for counts of events.
    tests_others : whether, as the base, it has every other candidate weighed by its Bayes factor.
    """

    name: str
    applies: Callable[[Context], bool]
    build: Callable[[Context], Form | None]
    prior_weight: float = 1.0
    is_screened: bool = False
    needs_many_rows: bool = False
    is_nested: bool = False
    tune: Tuner = tune_process
    expects_noise: bool = True
    allows_counts: bool = True
    tests_others: bool = False

    def spec(self, context: Context) -> Spec | None:
        if not (form := self.build(context)):
            return None
        options = context.task.options
        noise_sd = _NOISE_SD if self.expects_noise else _NEARLY_NO_NOISE_SD
        if context.base:
            spec = replace(context.base.spec, name=self.name, inputs=form[0], kernel=form[1])
            has_own_noise = not (self.expects_noise or options.is_noise_free)
            return replace(spec, noise_sd=noise_sd) if has_own_noise else spec
        if options.is_plain:
            return Spec(self.name, *form, options.noise)
        if options.is_noise_free:
            return Spec(self.name, *form, Param(0.0, fixed=True))
        noise = Noise(blanks=tuple(context.task.filler.flagged.tolist()))
        return Spec(self.name, *form, noise_sd, noise, Param(prior=LogNormal(np.log(0.1), 2.0)))


def _own_kernel(context: Context) -> Form:
    task = context.task
    design = Design.learn(task.encoder, task.data.matrix)
    return design, located(task.options.kernel, task.encoder, design)


def _default_kernel(transform: str, context: Context) -> Form | None:
    if not (inputs := context.transforms.get(transform)):
        return None
    return inputs, Sum((*input_terms(inputs, context.task), *feature_terms(inputs, context.task)))


def _isotropic(context: Context) -> Form:
    def isotropic(leaf: Kernel) -> Kernel:
        return replace(leaf, ard=False) if isinstance(leaf, Stationary | Trend) else leaf

    inputs, kernel = _default_kernel(list(context.transforms)[-1], context)  # type: ignore[misc]
    return inputs, kernel.map_leaves(isotropic)


def _active_subspace(context: Context) -> Form | None:
    form = _default_kernel("logs", context) or _default_kernel("standard", context)
    return along_active_subspace(context.base.member, *form)  # type: ignore[misc]


def _additive(context: Context) -> Form:
    """The base's trends alone. With no local terms beside them, they have more to explain."""
    trends = [term for term in Sum.parts(context.base.spec.kernel) if isinstance(term, Trend)]
    for at, trend in enumerate(trends):
        if not (size := trend.amplitude).fixed:
            trends[at] = replace(trend, amplitude=around(2 * size.value, size.prior.sigma))
    return context.base.spec.inputs, Sum(tuple(trends))


def _smooth(context: Context, form: type[Stationary] = SquaredExponential) -> Form:
    """One term with wide priors, in place of the two rough ones and the curves."""
    inputs, kernel = _default_kernel("standard", context)  # type: ignore[misc]
    rough, *others = Sum.parts(kernel)
    assert isinstance(rough, Matern)
    trends = [term for term in others if not isinstance(term, Exponential | Curves)]
    return inputs, Sum((_vague(form, rough, 1.0, rough.length_scale.value), *trends))


def _shape_and_detail(form: type[Stationary], context: Context) -> Form:
    """A simulator is often a broad, nearly polynomial shape, plus detail in some of its inputs.

    One term would have to use the detail's length scales for both (`error_bars`: Branin).
    """
    inputs, kernel = _smooth(context, form)
    detail, *trends = Sum.parts(kernel)
    assert isinstance(detail, Stationary)
    shape = _vague(SquaredExponential, detail, 3.0, 2 * detail.length_scale.value)
    return inputs, Sum((detail, shape, *trends))


def _vague(form: type[Stationary], like: Stationary, amplitude: float, length: float) -> Stationary:
    """A term with wide priors, on the inputs of another.

    From a small amplitude, tuning may shorten the length scales, and end at a far worse optimum.
    """
    return form(
        amplitude=replace(around(amplitude, 2.0), value=10 * amplitude),
        length_scale=around(length, 2.0),
        columns=like.columns,
        codes=like.codes,
        ard=True,
    )


def _along_axes(context: Context, scales: int = 2, slope: bool = True, curve: bool = False) -> Form:
    """The terms of any other inputs, of the calendar, of the time and of the place."""
    task, axes, inputs = context.task, context.task.axes, context.standard
    # A second, broad field in the coordinates would carry a trend on past the edge of a map.
    own = list(axes.coordinates) if axes.time is None else [axes.time]
    # A station's name would take over from its place, which alone speaks of a new one.
    names = places.names_of_places(task)
    own += names
    has_others = len(names) < len(axes.labels) or bool(inputs_of(inputs, task, axes.columns))
    terms = input_terms(inputs, task, own) if has_others else []
    terms += feature_terms(inputs, task, axes.time)
    if axes.time is not None:
        terms += series.time_terms(inputs, task, as_states=not (has_others or axes.coordinates))
    if axes.coordinates:
        terms += places.place_terms(inputs, task, scales)
    if axes.time is not None and slope:
        terms.append(series.slope_term(inputs, task))
    if curve:
        terms.append(series.curve_term(inputs, task))
    return inputs, Sum(tuple(terms))


def _for_each_series(context: Context, slope: bool = True, swings: bool = True) -> Form:
    """One series of a panel: its terms in time, and the main effects of inputs that vary in it."""
    task, inputs = context.task, context.standard
    fixed = [*task.axes.columns, *attributes_of(task)]
    terms = input_terms(inputs, task, fixed) if inputs_of(inputs, task, fixed) else []
    terms = [term for term in terms if isinstance(term, Trend)]
    terms += feature_terms(inputs, task, task.axes.time)
    terms += series.time_terms(inputs, task, as_states=True, swings=swings)
    if slope:
        terms.append(series.slope_term(inputs, task, is_tuned=swings))
    return inputs, Sum(tuple(terms))


def _around_common_trend(context: Context) -> Form:
    """Together, noisy series show a common trend that none of them does alone."""
    inputs, kernel = _for_each_series(context, slope=False, swings=False)
    common_trend = series.common_trend_term(context.standard, context.task)
    return inputs, Sum((*Sum.parts(kernel), common_trend))


def _anisotropic(context: Context) -> Form:
    return places.anisotropic(context.task, context.base), context.base.spec.kernel


def _is_bare_map(context: Context) -> bool:
    return bool(context.task.axes.coordinates) and not (context.has_inputs or context.is_panel)


def _is_small(context: Context) -> bool:
    """Whether the relevance of each input is uncertain enough to be worth averaging over."""
    rows, inputs = context.task.data.matrix.shape
    return (
        context.has_inputs and inputs > 1 and rows <= min(200 * inputs, effort.MOST_UNSCREENED_ROWS)
    )


def _has_short_series(context: Context) -> bool:
    """In a short series, swings are hard to tell from noise, so a member without them helps."""
    task = context.task
    return context.is_panel and len(task.data) <= _SHORT_SERIES_ROWS * task.series_count


def _may_be_pooled(context: Context) -> bool:
    """One process over a large panel's labels and time is dear, and adds little to a forecast."""
    is_worthwhile = context.has_inputs or len(context.task.data) <= _MOST_POOLED_ROWS
    return context.is_panel and is_worthwhile and not is_network_of_stations(context.task)


def _may_be_exact(context: Context) -> bool:
    task = context.task
    if task.axes.columns or task.auxiliary or not context.base.targets.likelihood.has_noise:
        return False
    return bool(context.base.member.noise_sds[0] < _NEARLY_EXACT)


def _has_few_exact_runs(context: Context) -> bool:
    return len(context.task.data) <= _FEW_RUNS and _may_be_exact(context)


def _may_be_additive(context: Context) -> bool:
    is_noisy = context.base_candidate.expects_noise and not context.task.options.is_noise_free
    return is_noisy and context.has_inputs and not context.is_panel


STANDARD = Candidate(
    "standardised inputs",
    lambda context: context.has_inputs and not context.is_map,
    partial(_default_kernel, "standard"),
    is_screened=True,
)
# A table's base is the first of these that applies. It makes the choices for all.
BASES = (
    Candidate("your kernel", lambda context: context.task.options.is_plain, _own_kernel),
    Candidate("a trend for each series", lambda c: c.is_panel, _for_each_series, tune=tune_panel),
    Candidate("a trend that carries on", lambda context: context.is_series, _along_axes),
    Candidate("a map at two scales", lambda context: context.is_map, _along_axes),
    Candidate(
        "a multiple of the other responses, plus a discrepancy",
        lambda context: bool(context.task.auxiliary),
        lambda c: (c.standard, autoregressive.kernel(c.standard, c.task)),
        tune=autoregressive.tune,
        expects_noise=False,
        tests_others=True,
    ),
    STANDARD,
)
# For simulators. The second, or else the first, becomes the base if held-out rows favour it.
SMOOTH = Candidate(
    "a perfectly smooth function",
    _may_be_exact,
    _smooth,
    is_screened=True,
    expects_noise=False,
    allows_counts=False,
)
SMOOTH_DETAIL = replace(
    SMOOTH,
    name="a smooth shape with smooth detail",
    applies=_has_few_exact_runs,
    build=partial(_shape_and_detail, SquaredExponential),
)

# fmt: off
OTHERS = (
    Candidate("a trend that levels off", lambda context: context.is_series,
              partial(_along_axes, slope=False), prior_weight=1 / 3, is_nested=True),
    Candidate("a trend that curves on", lambda context: context.is_series,
              partial(_along_axes, curve=True), is_nested=True),
    Candidate("a trend for each series that levels off", lambda context: context.is_panel,
              partial(_for_each_series, slope=False), tune=tune_panel),
    Candidate("a steady trend for each series", _has_short_series,
              partial(_for_each_series, swings=False), tune=partial(tune_panel, afresh=True)),
    Candidate("a common trend that wanders",
              lambda context: _has_short_series(context) and not _may_be_pooled(context),
              _around_common_trend, tune=partial(tune_panel, afresh=True)),
    Candidate("a trend that all series share", _may_be_pooled, _along_axes, is_screened=True),
    # No other member can predict between stations, which the pilot's few would not show.
    Candidate("a map that changes in time", lambda c: is_network_of_stations(c.task), _along_axes),
    Candidate("a rough map", lambda context: context.is_map and _is_bare_map(context),
              partial(_along_axes, scales=1)),
    Candidate("a learned direction", _is_bare_map, _anisotropic),
    STANDARD,
    replace(SMOOTH, applies=_has_few_exact_runs),
    SMOOTH_DETAIL,
    replace(SMOOTH, name="a smooth shape with rougher detail", applies=_has_few_exact_runs,
            build=partial(_shape_and_detail, Matern)),
    Candidate("logs of skewed inputs", lambda context: context.has_inputs,
              partial(_default_kernel, "logs"), is_screened=True),
    Candidate("ranks", lambda context: context.has_inputs,
              partial(_default_kernel, "ranks"), is_screened=True),
    Candidate("all inputs treated alike", _is_small, _isotropic, is_screened=True),
    Candidate("learned directions", lambda context: context.has_inputs,
              _active_subspace, is_screened=True, needs_many_rows=True),
    # The prior weight offsets what tuning the local terms adds to the base's likelihood by chance.
    # With no local part, the neighbour solver is exact Bayesian linear regression.
    Candidate("main effects alone", _may_be_additive, _additive, prior_weight=4.5, is_nested=True,
              tune=partial(tune_process, solver=NeighborSolver())),
)
# fmt: on
