"""What a fitted model chose, as sentences."""

from collections.abc import Iterator

import numpy as np

from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.calendar import calendar_in_words
from kriglet.gp.inputs.features import Departure
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.runtime.rows import label_rows


def choices(model: Predictor, encoder: TableEncoder) -> Iterator[str]:
    last, data, names = model.parts[-1], model.data, encoder.in_use
    yield from model.describe()
    if np.ptp(data.exposure):
        yield "Its expected value grows with the exposure."
    if data.is_weighted:
        yield "Rows count by their weights. Intervals are for a row of the mean weight."
    yield from _members(last)
    yield from _inputs(last, names)
    for regime in last.regimes[1:]:
        yield regime.scheme.describe_weights(names, regime.stack.describe())
    yield from _errors(last)
    if data.side.any():
        yield f"{np.sum(data.side != 0):,} responses are censored: known only to pass a limit."
    if data.known_sd.any():
        yield "The given measurement errors are added to the learned noise."
    yield from _repeats(model)
    for name, reason in encoder.left_out.items():
        yield f"Column {name!r} is left out: it is {reason}."


def _repeats(model: Predictor) -> Iterator[str]:
    settings = label_rows(model.data.matrix)
    if repeats := len(settings) - settings.max() - 1:
        are_together = label_rows(np.c_[settings, model.groups]).max() == settings.max()
        rows, are = ("row repeats", "is") if repeats == 1 else ("rows repeat", "are")
        held = f", and {are} held out with it" if are_together else ""
        yield f"{repeats:,} {rows} the inputs of another{held}."


def _members(model: Model) -> Iterator[str]:
    if model.stack.is_mixture:
        yield f"The kernel is {model.hyperparameters.kernel}."
    else:
        yield f"The blend of models puts {model.stack.describe()}."
    members = [member for _, member in model.stack.kernel_members]
    if any(
        each.solver.uses_neighbors and LocalPlusTrend(each.kernel).local.terms for each in members
    ):
        yield "Each row is predicted from its nearest neighbours, around a global trend."


def _inputs(model: Model, names: list[str]) -> Iterator[str]:
    member = model.stack.heaviest
    if inputs := member.inputs.warped:
        yield from calendar_in_words(member, inputs, names)
        for each in (each for each in inputs.features if isinstance(each, Departure)):
            yield f"{names[each.column]!r} never varies, so any other value widens the interval."
    for term in member.noise.terms:
        yield term.describe(names[term.column])


def _errors(model: Model) -> Iterator[str]:
    if model.calibration.heteroscedastic:
        yield "Intervals follow the size of nearby rows' held-out errors."
    if (dof := model.calibration.dof) <= 10:
        yield f"Errors have heavy tails: Student's t with {dof:.0f} degrees of freedom."
    if model.outliers.risk:
        yield "The chance of a lone extreme follows the inputs."
    if model.shared_noise:
        yield f"Rows with the same inputs share {model.shared_noise.share:.0%} of their noise."
