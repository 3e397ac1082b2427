"""From a task to its fitted model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kriglet.default import effort, response
from kriglet.default.assembly import completed
from kriglet.default.candidates import BASES, Candidate, Context
from kriglet.default.comparison import CandidateFit, beats
from kriglet.default.outliers import far_from_prediction, first_guess, outliers_are_peaks
from kriglet.default.panel_trees import panel_trees_for
from kriglet.default.pilot import choose
from kriglet.default.risk import risk_of_outliers
from kriglet.default.screening import candidates
from kriglet.default.shocks import with_shocks_discounted
from kriglet.default.task import Task
from kriglet.default.trees import trees_for
from kriglet.default.tuned import Tuned, retuned
from kriglet.encoding.find_axes import varying
from kriglet.gp.fit import Spec
from kriglet.model.hurdle import size_exposure
from kriglet.model.member import Member
from kriglet.model.model import Model
from kriglet.model.predictor import Predictor
from kriglet.model.two_part import TwoPart, occurrences
from kriglet.runtime import progress
from kriglet.runtime.arrays import Ints

# With fewer zeros or fewer positive rows than this, a model of each has too little to go on.
_FEWEST_OF_A_PART = 15
# Members that are not tuned. Each function is shown the tuned candidates, and may offer none.
_OTHER_MEMBERS: tuple[Callable[[Context, list[Tuned]], list[Member]], ...] = (
    trees_for,
    panel_trees_for,
)


def train(task: Task) -> Predictor:
    """Make the choices on a pilot, tune each candidate on all rows, then stack and calibrate."""
    with progress.task("Fitting"):
        has_zeros = not task.data.y.all()
        if task.options.has_exposure and has_zeros and response.kind_of(task) == "amount":
            return _in_two_parts(task)
        context = Context.of(task)
        pilot = _pilot(context)
        if pilot and _suits_two_parts(task, pilot):
            return _in_two_parts(task)
        return _in_full(context, pilot)


def _pilot(context: Context) -> CandidateFit | None:
    """None for the plain model, whose choices the user has made."""
    return None if context.task.options.is_plain else choose(context, *_base(context))


def _base(context: Context) -> tuple[Candidate, Spec]:
    candidate = next(each for each in BASES if each.applies(context))
    return candidate, candidate.spec(context)  # type: ignore[return-value]


def _in_full(context: Context, pilot: CandidateFit | None) -> Model:
    task = context.task
    if pilot:  # whose candidates find the likelihood's optimum before any other tuning
        context = replace(context, task=task.with_plan(method="likelihood"))
    candidate, base = _fit_base(context, pilot)
    context = replace(context, base_candidate=candidate, base=base)
    tuned = candidates(context)
    others = [member for offer in _OTHER_MEMBERS for member in offer(context, tuned)]
    if task.plan.method != context.task.plan.method:
        tuned = [retuned(task, each) for each in tuned]
    return completed(task, tuned, others, risk_of_outliers(context))


def _fit_base(context: Context, pilot: CandidateFit | None) -> tuple[Candidate, Tuned]:
    """The base candidate on all rows but the outliers."""
    task = context.task
    likelihood = pilot.likelihood if pilot else response.first_likelihood(task)
    candidate, spec = (pilot.candidate, pilot.tuned.spec) if pilot else _base(context)
    left_out = first_guess(task, likelihood)
    if pilot:
        if pilot.left_out.any() and likelihood.has_noise:
            left_out |= far_from_prediction(pilot.model, task.data)
        left_out[effort.pilot_rows(task)] = pilot.left_out
    warm = pilot.tuned if pilot else None
    first = CandidateFit.of(task, candidate, spec, likelihood, left_out, warm)
    fit = first.without_outliers()
    are_peaks = not left_out.any() and fit.left_out.any() and outliers_are_peaks(fit.model)
    tuned = (first if are_peaks else fit).tuned
    return candidate, with_shocks_discounted(task, tuned, candidate.tune)


def _suits_two_parts(task: Task, pilot: CandidateFit) -> bool:
    """Whether an amount's zeros are events of their own, and not just the low end of its scale."""
    positive, options = _positive(pilot.task), task.options
    has_both = min(len(positive), len(pilot.task.data) - len(positive)) >= _FEWEST_OF_A_PART
    is_free = options.target_transform == "auto" and not options.is_noise_free
    is_open_ended = pilot.likelihood.kind == "amount"
    if not (is_open_ended and has_both and is_free) or task.data.known_sd.any():
        return False
    parts = Context.of(_chance_task(pilot.task)), Context.of(_size_task(pilot.task))
    chance, size = (choose(part, *_base(part)).model for part in parts)
    return not beats(pilot.model, TwoPart(pilot.task.data, chance, size))


def _in_two_parts(task: Task) -> TwoPart:
    def trained(part: Task) -> Model:
        context = Context.of(part)
        return _in_full(context, _pilot(context))

    chance, sizes = trained(_chance_task(task)), _size_task(task)
    exposure = size_exposure(chance.held_out(_positive(task)))
    size = trained(replace(sizes, data=replace(sizes.data, exposure=exposure)))
    return TwoPart(task.data, chance, size)


def _positive(task: Task) -> Ints:
    return np.flatnonzero(task.data.y > 0)


def _chance_task(task: Task) -> Task:
    options = replace(task.options, response="binary", bounds=None)
    return replace(task, data=occurrences(task.data), options=options)


def _size_task(task: Task) -> Task:
    sizes = task.take(_positive(task))
    options = replace(task.options, response="amount", bounds=None)
    return replace(sizes, options=options, axes=varying(task.axes, sizes.data.matrix))
