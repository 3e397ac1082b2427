"""A fitted model's choices, and the reasons not to trust it, as sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import binom

from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.residuals import LEVEL
from kriglet.gp.kernels.trends import Seasons
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.members.inputs import PERIODS, View
from kriglet.members.model import Model
from kriglet.observations.dataset import Dataset

_FEW_ROWS = 20
_NAMED_ROWS = 12
_CURVES = {
    0.0: "on a log scale",
    0.5: "on a square-root scale",
    1.0: "on a scale that keeps it positive",
}


def choices(model: Model, encoder: TableEncoder) -> Iterator[str]:
    member, data, names = model.members[0], model.data, [column.name for column in encoder.columns]
    if isinstance(member.inputs, View):
        yield from _default_choices(model, names)
    else:
        yield f"The kernel is {member.kernel}."
    if isinstance(member.solver, NeighborSolver):
        yield "Each row is predicted from its nearest neighbours, around a global trend."
    if model.transform.power is not None:
        yield f"The response is modelled {_CURVES[model.transform.power]}."
    if data.side.any():
        yield f"{np.sum(data.side != 0):,} responses are censored: known only to pass a limit."
    if data.known_sd.any():
        yield "The given measurement errors are added to the learned noise."
    if repeats := len(data) - (data.sites.max() + 1):
        yield f"{repeats:,} rows repeat the inputs of another; they are held out together."
    for name, reason in encoder.left_out.items():
        yield f"Column {name!r} is left out: it is {reason}."


def warnings(model: Model, residuals: pd.DataFrame, rmse: float, coverage: float) -> Iterator[str]:
    data, ordinary = model.data, residuals[~residuals.wild]
    wild = residuals.index[residuals.wild].tolist()
    if wild:
        listed = ", ".join(map(str, wild[:_NAMED_ROWS])) + (
            ", …" if len(wild) > _NAMED_ROWS else ""
        )
        yield (
            f"Wild responses were set aside, {len(wild):,} in all: the rows at positions {listed} "
            "(counting from 0). Check them for slips."
        )
    yield from piles(data)
    if np.ptp(data.y) == 0:
        yield "The response is the same in every row, so there is nothing to learn."
        return
    if (independent := len(np.unique(data.groups))) < _FEW_ROWS:
        yield f"With only {independent} distinct rows or groups, the held-out figures are rough."
    if rmse > 0.95 * ordinary.actual.std():
        yield "Held-out rows are predicted little better than by the mean: the inputs say little."
    if coverage < LEVEL - 0.02 and binom.cdf(coverage * len(ordinary), len(ordinary), LEVEL) < 0.01:
        yield f"The {LEVEL:.0%} intervals hold only {coverage:.0%} of held-out rows: too narrow."


def piles(data: Dataset) -> Iterator[str]:
    """Many more responses at an extreme than at the values next to it suggest a cap."""
    values, counts = np.unique(data.y, return_counts=True)
    for end, word, beside in ((0, "smallest", counts[1:6]), (-1, "largest", counts[-6:-1])):
        is_pile = len(values) > 6 and counts[end] >= max(5, 0.005 * len(data), 3 * beside.max())
        if is_pile and not data.side[data.y == values[end]].any():
            yield (
                f"{counts[end]:,} responses pile up at the {word} value, {values[end]:.10g}. "
                "If that is a cap or a detection limit, declare it as a censoring limit."
            )


def _default_choices(model: Model, names: list[str]) -> Iterator[str]:
    member, calibration = model.members[0], model.calibration
    views = [each.inputs for each in model.members if isinstance(each.inputs, View)]
    ranked = model.weights @ [view.ranked for view in views]
    yield f"The default model: {1 - ranked:.0%} on standardised inputs, {ranked:.0%} on ranks."
    for seasons in (leaf for leaf in member.kernel.leaves() if isinstance(leaf, Seasons)):
        for (column, period), size in zip(views[0].cycles, seasons.amplitude, strict=True):
            if size > member.noise_sds[0] / 3:
                yield f"{names[column]!r} shows a {PERIODS[period]} cycle."
    for slope in member.noise.slopes:
        yield f"The noise {'grows' if slope.rising else 'shrinks'} along {names[slope.column]!r}."
    if calibration and calibration.is_uneven:
        yield "Intervals follow the size of nearby rows' held-out errors."
    if calibration and calibration.dof <= 10:
        yield f"Errors have heavy tails: Student's t with {calibration.dof:.0f} degrees of freedom."
