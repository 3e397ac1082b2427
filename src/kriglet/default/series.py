"""The kernel of a series in time: a level that wanders, a trend that bends, swings and seasons."""

from collections.abc import Iterator

import numpy as np

from kriglet.default.kernels import around
from kriglet.default.task import Task
from kriglet.gp.inputs.features import Cycle
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Exponential, Kernel, Linear, Matern
from kriglet.gp.kernels.markov import DampedTrend, DriftingHarmonics
from kriglet.gp.kernels.params import Param
from kriglet.gp.kernels.seasons import Harmonics
from kriglet.gp.kernels.trends import SmoothTrend

# A length scale of so many spans makes a random walk of an exponential kernel.
_ENDLESS = 10.0
# A cycle's broad shape and its detail each have a size, since either may come without the other.
_BROAD_ORDERS, _MOST_ORDERS = 2, 24
_DRIFTING_ORDERS, _MOST_STRETCHES = 6, 8


def time_terms(warped: WarpedInputs, task: Task, as_states: bool) -> list[Kernel]:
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
        Exponential(amplitude=around(0.25, 1.0), length_scale=swing, columns=time),
        *_seasons(warped, task, step, span, as_states),
    ]


def slope_term(warped: WarpedInputs, task: Task) -> Kernel:
    """A trend that carries on. Its size is not tuned, so a fit without it has the same θ."""
    span = _step_and_span(task)[1] * warped.slope(task.axes.time)
    return Linear(Param(2 / span, fixed=True), columns=(task.axes.time,))


def curve_term(warped: WarpedInputs, task: Task) -> Kernel:
    """So long and smooth that an acceleration carries on too."""
    span = _step_and_span(task)[1] * warped.slope(task.axes.time)
    return SmoothTrend(around(3.0, 0.7), length=1.5 * span, columns=(task.axes.time,))


def _seasons(
    warped: WarpedInputs, task: Task, step: float, span: float, as_states: bool
) -> Iterator[Kernel]:
    for position, cycle in warped.placed(Cycle, task.data.matrix.shape[1]).items():
        if cycle.column != task.axes.time:
            continue
        columns = position, cycle.column
        most = int(np.clip(round(cycle.period / step) // 2, 1, _MOST_ORDERS))
        broad = most if most <= _BROAD_ORDERS + 1 else _BROAD_ORDERS
        yield Harmonics(around(0.15, 1.5), columns=columns, first=1, last=broad)
        if most > broad:
            yield Harmonics(around(0.1, 1.5), columns=columns, first=broad + 1, last=most)
        stretches, last = (
            int(min(span / cycle.period / 2, _MOST_STRETCHES)),
            min(most, _DRIFTING_ORDERS),
        )
        if stretches and as_states:
            lasting = around(span * warped.slope(cycle.column), 1.0)
            yield DriftingHarmonics(
                amplitude=around(0.08, 1.2), length_scale=lasting, columns=columns, last=last
            )
        elif stretches:
            times = warped(task.data.matrix)[:, task.axes.time]
            knots = np.linspace(times.min(), times.max(), stretches + 1)
            yield Harmonics(around(0.08, 1.2), columns=columns, first=1, last=last, knots=knots)


def _step_and_span(task: Task) -> tuple[float, float]:
    first, last = task.axes.ends(task.data.matrix)
    step = task.axes.step(task.data.matrix)
    return step, max(float(np.median(last - first)), step)
