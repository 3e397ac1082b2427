"""The kernel of a series in time: a level that wanders, a trend that bends, swings and seasons."""

from collections.abc import Iterator

import numpy as np

from kriglet.default import effort
from kriglet.default.task import Task
from kriglet.encoding.days import YEAR
from kriglet.gp.inputs.features import Cycle
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Exponential, Kernel, Linear, Matern
from kriglet.gp.kernels.markov import DampedTrend, DriftingHarmonics
from kriglet.gp.kernels.params import Param, around
from kriglet.gp.kernels.seasons import Harmonics
from kriglet.gp.kernels.trends import Ramps, SmoothTrend

# A length scale of so many spans makes a random walk of an exponential kernel.
_ENDLESS = 10.0
# A cycle's broad shape and its detail each have a size, since either may come without the other.
_BROAD_ORDERS, _USUAL_ORDERS = 2, 26
# Higher orders, up to so many, need so many times the power that lies between them.
_MOST_ORDERS, _SHARPNESS = 168, 2.0
# So many orders of the shortest cycle may drift, and so many of a longer, yearly one (`forecasts`).
_DRIFTING_ORDERS, _DRIFTING_YEARLY_ORDERS = 12, 6
_MOST_STRETCHES = 8
# `panels`: a common trend under much noise.
_COMMON_TREND_KNOTS = 17
_PERIODOGRAM_ROWS = 4000


def time_terms(
    warped: WarpedInputs, task: Task, as_states: bool, swings: bool = True
) -> list[Kernel]:
    """The bend and the seasons' drift come `as_states` for the Kalman solver.

    Beside terms that it cannot take, they come in the forms that are cheap for the other solvers.
    """
    time, (step, span) = (task.axes.time,), _step_and_span(task)
    unit = warped.slope(task.axes.time)
    swing = around(np.sqrt(step * span) / 3 * unit, 1.0)
    endless = _ENDLESS * span * unit
    bend: Kernel = Matern(
        nu=1.5,
        amplitude=around(0.3, 1.0),
        length_scale=around(0.7 * span * unit, 0.7),
        columns=time,
    )
    if as_states:
        slope, fading = around(0.8 / (span * unit), 1.0), around(0.4 * span * unit, 0.7)
        bend = DampedTrend(amplitude=slope, length_scale=fading, reach=endless, columns=time)
    return [
        bend,
        Exponential(amplitude=around(1.0, 1.0), length_scale=Param(endless, True), columns=time),
        *[Exponential(amplitude=around(0.25, 1.0), length_scale=swing, columns=time)] * swings,
        *_seasons(warped, task, step, span, as_states),
    ]


def slope_term(warped: WarpedInputs, task: Task, is_tuned: bool = False) -> Kernel:
    """A trend that carries on. One series says too little of its likely size to tune that."""
    span = _step_and_span(task)[1] * warped.slope(task.axes.time)
    size = around(1 / span, 1.0) if is_tuned else Param(2 / span, fixed=True)
    return Linear(size, columns=(task.axes.time,))


def curve_term(warped: WarpedInputs, task: Task) -> Kernel:
    """So long and smooth that an acceleration carries on too."""
    span = _step_and_span(task)[1] * warped.slope(task.axes.time)
    return SmoothTrend(around(3.0, 0.7), length=1.5 * span, columns=(task.axes.time,))


def common_trend_term(warped: WarpedInputs, task: Task) -> Kernel:
    """A walk in basis functions, so that the series of a panel can have it in common."""
    assert task.axes.time is not None
    moments = np.unique(warped(task.data.matrix)[:, task.axes.time])
    knots = np.quantile(moments, np.linspace(0, 1, min(len(moments), _COMMON_TREND_KNOTS)))
    return Ramps(around(0.5, 1.0), columns=(task.axes.time,), knots=knots)


def _seasons(
    warped: WarpedInputs, task: Task, step: float, span: float, as_states: bool
) -> Iterator[Kernel]:
    placed = warped.placed(Cycle, task.data.matrix.shape[1])
    cycles = {at: cycle for at, cycle in placed.items() if cycle.column == task.axes.time}
    for position, cycle in cycles.items():
        columns, possible = (position, cycle.column), max(round(cycle.period / step) // 2, 1)
        usual = min(possible, _USUAL_ORDERS)
        broad = usual if usual <= _BROAD_ORDERS + 1 else _BROAD_ORDERS
        yield Harmonics(around(0.15, 1.5), columns=columns, first=1, last=broad)
        if usual > broad:
            yield Harmonics(around(0.1, 1.5), columns=columns, first=broad + 1, last=usual)
        # The sharp days of a year are occasions.
        if cycle.period != YEAR and (last := _sharpest(task, cycle, possible)) > usual:
            yield Harmonics(around(0.1, 1.5), columns=columns, first=usual + 1, last=last)

        is_shortest = cycle.period == min(each.period for each in cycles.values())
        stretches = int(min(span / cycle.period / 2, _MOST_STRETCHES))
        # With few cycles, one series cannot tell a drift from year to year from a change of scale.
        # With under four, it has only the ends for knots, and a drift must be free to fade.
        is_state = as_states and (task.axes.series is not None or stretches in (1, _MOST_STRETCHES))
        if stretches and not is_state:
            times, last = warped(task.data.matrix)[:, cycle.column], _DRIFTING_YEARLY_ORDERS
            knots = np.linspace(times.min(), times.max(), stretches + 1)
            yield Harmonics(
                around(0.08, 1.2), columns=columns, first=1, last=min(usual, last), knots=knots
            )
        elif stretches and (is_shortest or cycle.period == YEAR):
            most = min(usual, _DRIFTING_ORDERS if is_shortest else _DRIFTING_YEARLY_ORDERS)
            # A smooth day drifts in its broad shape alone (`forecasts`: m4_hourly).
            bands = [(1, broad), (broad + 1, most)] if most > broad else [(1, most)]
            for first, last in bands:
                yield DriftingHarmonics(
                    amplitude=around(0.08 if first == 1 else 0.04, 1.2),
                    length_scale=around(span * warped.slope(cycle.column), 1.0),
                    columns=columns,
                    first=first,
                    last=last,
                )


def _sharpest(task: Task, cycle: Cycle, possible: int) -> int:
    """The highest order that a typical series shows, in bands that double from the usual ones.

    The periodogram of its changes must be higher at the orders than half-way between them.
    """
    last, orders = _USUAL_ORDERS, np.arange(_USUAL_ORDERS + 1, min(possible, _MOST_ORDERS) + 1)
    if not len(orders):
        return possible
    powers, times = [], task.data.matrix[:, cycle.column]
    for code in effort.sample_of_series(task.series):
        rows = np.flatnonzero((task.series == code) & ~np.isnan(times))
        rows = rows[np.argsort(times[rows])][-_PERIODOGRAM_ROWS:]
        turns, changes = 2j * np.pi * cycle(times[rows[1:]]), np.diff(task.data.rate[rows])
        powers.append([abs(np.exp(np.outer(orders + h, turns)) @ changes) ** 2 for h in (0, 0.5)])
    # Every seventh order of a week is one of a day, which has terms of its own.
    at, between = np.swapaxes(powers, 0, 1) * (orders % 7 > 0)
    while last < orders[-1]:
        band = (orders > last) & (orders <= 2 * last)
        ratios = at[:, band].sum(axis=1) / (between[:, band].sum(axis=1) + 1e-300)
        if np.median(ratios) < _SHARPNESS:
            break
        last = int(orders[band][-1])
    return last


def _step_and_span(task: Task) -> tuple[float, float]:
    first, last = task.axes.ends(task.data.matrix)
    step = task.axes.step(task.data.matrix)
    return step, max(float(np.median(last - first)), step)
