"""What a model of a series or a map says of itself."""

from collections.abc import Iterator

import numpy as np

from kriglet.default.calendar import PERIODS
from kriglet.encoding.days import MONTH, YEAR
from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.residuals import held_out_rmse, held_out_table
from kriglet.gp.inputs.features import Cycle, Occasions
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels.seasons import Harmonics
from kriglet.gp.kernels.trends import Seasons
from kriglet.model.beyond import Afield, Ahead
from kriglet.model.panel import PanelMember
from kriglet.model.predictor import Predictor
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import spread_sample

_UNITS = (("years", YEAR), ("months", MONTH), ("days", 1), ("hours", 1 / 24))
_NAMED_DAYS = 6
_LEAST_LATENT_WAVE = 0.05


def errors_beyond(
    model: Predictor, encoder: TableEncoder, between: float
) -> Iterator[tuple[str, float]]:
    """How far beyond the data rows were held out, in words, and the error there."""
    last, added = model.parts[-1], 0.0
    share = len(last.data) / len(model.data)
    # Of an amount in two parts, only the size was tried beyond the data. Doubt over whether there
    # is any is taken to add as much squared error there as it does between the data.
    if len(model.parts) > 1 and last.beyond:
        own = held_out_rmse(last, held_out_table(last, last.holdout))
        added = between**2 - own**2 * share
    for each in last.beyond:
        steps, squared = each.steps, each.rmse**2 * share
        if isinstance(steps, Ahead):
            is_date = encoder.columns[steps.axes.time or 0].kind == "date"
            ahead = _duration(each.extent * steps.step) if is_date else f"{each.extent:.0f} steps"
            where = f"in forecasts up to {ahead} ahead"
        else:
            unit = "km" if steps.axes.is_spherical else "units"
            distance = float(f"{(each.extent + 1) * steps.step:.2g}")
            where = f"in gaps up to {distance:,.10g} {unit} from the data"
        yield where, float(np.sqrt(max(squared + added, 0)))


def axes_in_words(model: Predictor, names: list[str]) -> Iterator[str]:
    for each in model.parts[-1].beyond:
        axes, stack = each.steps.axes, each.stack
        if isinstance(each.steps, Afield):
            first, second = (names[at] for at in axes.coordinates)
            surface = "the sphere" if axes.is_spherical else "a plane"
            yield f"{first!r} and {second!r} are a place on {surface}. In gaps: {stack.shares}."
        else:
            within = (
                "" if axes.series is None else f", with a series for each {names[axes.series]!r}"
            )
            yield f"{names[axes.time or 0]!r} is the time{within}. For forecasts: {stack.shares}."


def calendar_in_words(member: ProcessMember | PanelMember, names: list[str]) -> Iterator[str]:
    warped, inputs = member.inputs, member.data.matrix.shape[1]
    if not isinstance(warped, WarpedInputs):
        return
    rows = member.data.matrix[spread_sample(len(member.data), 500)]
    noise = np.sqrt(member.moments(rows).noise.mean())
    # Counts and yeses have no latent noise, so a wave must stand clear of its own error.
    standard_error = np.sqrt(2 * np.median(member.unique.site_variances) / len(member.unique.rows))
    least = max(noise / 3 if noise else _LEAST_LATENT_WAVE, 2 * standard_error)
    for position, cycle in warped.placed(Cycle, inputs).items():
        if _size(member, position) > least:
            name = f"{PERIODS[cycle.period]} cycle" if cycle.period in PERIODS else "cycle"
            yield f"{names[cycle.column]!r} shows a {name}."
    for each in warped.placed(Occasions, inputs).values():
        named = [name for name in each.names if not name.startswith("the day ")]
        more = f", and {len(named) - _NAMED_DAYS} more" if len(named) > _NAMED_DAYS else ""
        yield f"These days have effects of their own: {', '.join(named[:_NAMED_DAYS])}{more}."


def _size(member: ProcessMember | PanelMember, position: int) -> float:
    """The largest amplitude of the waves in one column, on the latent scale."""
    kernels, scale, sizes = [member.kernel], 1.0, [0.0]
    if isinstance(member, PanelMember):
        kernels, scale = [*kernels, member.common.trends], float(np.mean(member.scales))
    for leaf in (leaf for kernel in kernels for leaf in kernel.leaves()):
        if isinstance(leaf, Harmonics) and leaf.columns and leaf.columns[0] == position:
            sizes.append(leaf.amplitude)
        if isinstance(leaf, Seasons) and leaf.columns and position in leaf.columns:
            amplitudes = np.broadcast_to(leaf.amplitude, len(leaf.columns))
            sizes.append(amplitudes[list(leaf.columns).index(position)])
    return scale * max(sizes)


def _duration(days: float) -> str:
    unit, size = next((each for each in _UNITS if days >= 2 * each[1]), ("minutes", 1 / 1440))
    return f"{days / size:.0f} {unit}"
