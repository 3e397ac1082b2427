"""What a fitted model chose, as sentences."""

from collections.abc import Iterator

import numpy as np

from kriglet.distributions.transforms import Logit, Transform
from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.beyond import axes_in_words, calendar_in_words
from kriglet.gp.inputs.features import Departure
from kriglet.gp.inputs.subspace import ActiveSubspace
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.likelihoods.counts import Counted
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.solvers.split import Split
from kriglet.model.model import Model
from kriglet.model.panel import PanelMember
from kriglet.model.predictor import Predictor
from kriglet.model.process import ProcessMember
from kriglet.runtime.rows import label_rows

_KINDS = {
    "real": "a real number",
    "amount": "an amount, which is never negative",
    "count": "a count, in whole numbers",
    "proportion": "a proportion",
    "binary": "binary: a prediction is the chance of 1, True or Yes",
}
_POWERS = {
    0.0: "on a log scale",
    0.5: "on a square-root scale",
    1.0: "on a scale that keeps it positive",
}


def choices(model: Predictor, encoder: TableEncoder) -> Iterator[str]:
    last, data, names = model.parts[-1], model.data, encoder.in_use
    yield from _response(model)
    yield from _members(last, names)
    yield from axes_in_words(model, names)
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
        are_together = label_rows(np.c_[settings, model.holdout.labels]).max() == settings.max()
        held = ", and are held out with it" if are_together else ""
        yield f"{repeats:,} rows repeat the inputs of another{held}."


def _response(model: Predictor) -> Iterator[str]:
    likelihood = model.parts[-1].likelihood
    (low, high), curve = likelihood.bounds, likelihood.transform
    is_implied = model.kind == "binary" or (low in (0, -np.inf) and high == np.inf)
    within = "" if is_implied else f", between {low:g} and {high:g}"
    is_rounded = model.kind == "count" and isinstance(likelihood, Measured)
    kind = "a count or a rounded measurement" if is_rounded else _KINDS[model.kind]
    yield f"The response is taken to be {kind}{within}."
    if len(model.parts) > 1:
        yield "Whether it is above zero and how large it then is are modelled separately."
    if np.ptp(model.data.exposure):
        yield "Its expected value grows with the exposure."
    if isinstance(likelihood, Counted):
        excess = likelihood.dispersion * model.data.y.mean()
        yield f"A typical count has {1 + excess:.1f} times the variance of Poisson's."
    if isinstance(likelihood, Measured) and isinstance(curve, Logit):
        yield "The response is modelled on a log-odds scale."
    if (
        isinstance(likelihood, Measured)
        and isinstance(curve, Transform)
        and curve.power is not None
    ):
        yield f"The response is modelled {_POWERS[curve.power]}."


def _members(model: Model, names: list[str]) -> Iterator[str]:
    processes = [each for each in model.stack.members if isinstance(each, ProcessMember)]
    if model.stack.is_mixture:
        yield f"The kernel is {processes[0].kernel}."
    else:
        yield f"The default model: {model.stack.shares}."
    local = [each for each in processes if Split(each.kernel).local.terms]
    if any(isinstance(each.solver, NeighborSolver) for each in local):
        yield "Each row is predicted from its nearest neighbours, around a global trend."
    learned = [e for e in model.stack.members if isinstance(e, ProcessMember | PanelMember)]
    yield from calendar_in_words(learned[0], names)
    yield from _inputs(learned[0], names)


def _inputs(member: ProcessMember | PanelMember, names: list[str]) -> Iterator[str]:
    warped = member.inputs.warped if isinstance(member.inputs, ActiveSubspace) else member.inputs
    for each in warped.features if isinstance(warped, WarpedInputs) else ():
        if isinstance(each, Departure):
            yield f"{names[each.column]!r} never varies, so any other value widens the interval."
    for slope in member.noise.slopes:
        yield f"The noise {'grows' if slope.rising else 'shrinks'} along {names[slope.column]!r}."


def _errors(model: Model) -> Iterator[str]:
    if model.calibration.heteroscedastic:
        yield "Intervals follow the size of nearby rows' held-out errors."
    if (dof := model.calibration.dof) <= 10:
        yield f"Errors have heavy tails: Student's t with {dof:.0f} degrees of freedom."
    if model.shared_noise:
        yield f"Rows with the same inputs share {model.shared_noise.share:.0%} of their noise."
