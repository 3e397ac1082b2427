"""The five ways to set a fit's hyperparameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kriglet.gp.fit import Fit
from kriglet.gp.objectives import MarginalLikelihood
from kriglet.gp.tuning import checks
from kriglet.gp.tuning.hamiltonian import sample_chains
from kriglet.gp.tuning.importance import sample_adaptively, sample_prior
from kriglet.gp.tuning.optimize import ascend, maximize
from kriglet.gp.tuning.problem import Problem, Tuning
from kriglet.runtime.arrays import Floats, Ints, fold_labels, spread_sample

METHODS = ("likelihood", "cv", "posterior", "prior_sampling", "fixed")
# EP and the optimiser take turns until the EP sites settle, within this many rows times rounds.
_EP_WORK = 50_000
# EP iterations follow each round, as many as this many rows allow.
_EP_ITERATIONS, _EP_ROWS = 3, 10_000
# In a larger table, so few EP sites keep their first guess, since an iteration costs all rows.
FEW_EP_SITES = 0.02
# Under this share, they need fewer iterations and less care.
_MANY_EP_SITES = 0.1
_MOST_ROUNDS = 40
# With nothing to tune, there is one round of so many iterations.
_FIXED_EP_ITERATIONS = 20
# A typical residual, and a move of the EP sites that is always negligible, in sds of the targets.
_RESIDUAL_SD, _LEAST_DRIFT = 0.35, 0.004
# An approximate likelihood only has to get θ, and so the metric, about right.
_ROUGH_TOLERANCE = 4.0
# Between two of its optima, a smaller difference in log likelihood is chance.
_CLEAR_LEAD = 30.0
# A round that gains so many tolerances has left its neighbours behind (`large_tables`: GPBoost).
_STALE_GAIN = 100
# More hyperparameters than this are sampled by Hamiltonian Monte Carlo.
_MOST_FOR_IMPORTANCE = 6
# The sd of a log hyperparameter that must be sampled, and was given no prior.
_VAGUE_PRIOR_SD = 2.0
# Held-out error has ridges that run off to infinity, so its search keeps within this factor.
_CV_REACH = 1e3


@dataclass(frozen=True)
class TuningPlan:
    """A tuning method and its settings.

    Attributes
    ----------
    tolerance : a gain in log likelihood too small to seek.
    tolerance_each : so is a gain of this much for each hyperparameter.
    holds_ep_sites : whether the EP sites stay as they are, since other fits share them.
    has_warm_sites : whether they come of a pilot's predictions, and so need no first iterations.
    starts_near_optimum : whether an approximate likelihood would be no help.
    trusts_approximation : whether its optimum will do.
    """

    method: str = "likelihood"
    starts: int = 1
    draws: int = 1000
    folds: Sequence[Ints] = ()
    tolerance: float = 0.1
    tolerance_each: float = 0.0
    seed: int = 0
    holds_ep_sites: bool = False
    has_warm_sites: bool = False
    starts_near_optimum: bool = False
    trusts_approximation: bool = False


def tune(fit: Fit, plan: TuningPlan) -> Fit:
    if plan.method == "fixed" or not len(fit.theta):
        return fit.after_ep(_FIXED_EP_ITERATIONS)
    rng = np.random.default_rng(plan.seed)
    if plan.method == "cv":
        if len(fit.ep_sites):  # which only the likelihood can settle
            fit = optimize(fit, TuningPlan(holds_ep_sites=plan.holds_ep_sites))
        return _cross_validate(fit, plan, rng)
    if plan.method == "likelihood":
        return optimize(fit, plan)
    if plan.method == "posterior" or len(fit.ep_sites) or fit.solver.uses_neighbors:
        fit = optimize(fit, plan)
    problem = _with_proper_prior(fit.problem(fit.marginal_likelihood()))
    if plan.method == "prior_sampling":
        return replace(fit, tuning=sample_prior(problem, plan.draws, rng))
    if len(fit.theta) > _MOST_FOR_IMPORTANCE:
        sampled = sample_chains(problem, fit.theta, plan.draws, rng)
    else:
        modes = np.log([fit.tuning.draws[0], *(start.final for start in fit.tuning.starts)])
        sampled = sample_adaptively(problem, modes, plan.draws, rng)
    return replace(fit, tuning=replace(sampled, starts=fit.tuning.starts))


def tune_and_check(fit: Fit, plan: TuningPlan) -> Fit:
    """For a user's kernel: with warnings of a wrong gradient, and of bounds that were reached."""
    if plan.method == "fixed" or not len(fit.theta):
        return tune(fit, plan)
    X, first = fit.family.X, fit.kernel
    checks.check_gradient_length(first, X)
    fit = tune(fit, plan)
    found = [*checks.warnings_about_gradient(first, X)]
    found += checks.warnings_about_gradient(fit.kernel, X)
    if len(fit.tuning.draws) == 1:  # for a sampler, bounds are part of the prior
        found += checks.warnings_about_bounds(fit.family.space, fit.theta, fit.marginal_likelihood)
    warnings = (*dict.fromkeys(found), *fit.tuning.doubts)
    return replace(fit, tuning=replace(fit.tuning, doubts=warnings))


def optimize(fit: Fit, plan: TuningPlan) -> Fit:
    """Maximise the marginal likelihood, first the solver's approximate one.

    EP and the optimiser then alternate until the EP sites settle.
    """
    rows, ep_sites = len(fit.family.X), len(fit.ep_sites)
    is_worthwhile = ep_sites > (FEW_EP_SITES * rows if rows > _EP_ROWS else 0)
    iterations = _EP_ITERATIONS if is_worthwhile and not plan.holds_ep_sites else 0
    drift = _negligible_drift(plan.tolerance, rows)
    fit = fit.after_ep(0 if plan.has_warm_sites else iterations)
    iterations = min(math.ceil(iterations * _influence_of_sites(fit)), max(_EP_ROWS // rows, 1))
    # Where each start ends is reported, so the exact solver takes them all the way.
    reports_starts = plan.starts > 1 and not fit.solver.uses_neighbors
    is_approximated = not (plan.starts_near_optimum or reports_starts)
    approximate = _approximate_optimum(fit, plan) if is_approximated else None
    if approximate:
        fit, plan = _propagated(approximate, iterations, drift), replace(plan, starts=1)
        if plan.trusts_approximation:
            return fit
    scorer, gain = fit.marginal_likelihood().scorer, 0.0
    for _ in range(min(max(_EP_WORK // rows, 6), _MOST_ROUNDS)):
        optimum = _optimized(fit, MarginalLikelihood(fit.family, scorer), plan)
        fit, plan = _propagated(optimum, iterations, drift), replace(plan, starts=1)
        gain += optimum.gain
        # Neighbours hold θ near the one that they were found under, and are dear to find again.
        if fit.solver.uses_neighbors and optimum.gain > _STALE_GAIN * plan.tolerance:
            scorer = fit.marginal_likelihood().scorer
        elif _drift(optimum, fit) < drift:
            break
    return replace(fit, gain=gain if approximate else np.inf)


def _negligible_drift(tolerance: float, rows: int) -> float:
    """The move of the EP sites, in sds of the targets, that is worth as little as the tolerance.

    Moving n targets by δ costs n δ² / 2σ², here for a residual sd σ of about a third.
    """
    return max(_RESIDUAL_SD * math.sqrt(2 * tolerance / rows), _LEAST_DRIFT)


def _propagated(fit: Fit, most_iterations: int, drift: float) -> Fit:
    """EP iterations, until one moves the sites by less than `drift`."""
    for _ in range(most_iterations):
        before, fit = fit, fit.after_ep(1)
        if _drift(before, fit) < drift:
            break
    return fit


def _approximate_optimum(fit: Fit, plan: TuningPlan) -> Fit | None:
    """The optimum of the solver's approximate likelihood, if it has one.

    A start from a small sample takes fine structure for noise, and then finds neighbours that bear
    it out. So a fresh start is tried too, and each is judged on both sets of neighbours.
    """
    plan, origins = replace(plan, tolerance=_ROUGH_TOLERANCE), [fit]
    fresh = fit.restarted()
    if fit.solver.uses_neighbors and not np.allclose(fit.theta, fresh.theta):
        origins.append(fresh)
    scorers = (fit.solver.approximate_scorer(each.process) for each in origins)
    approximations = [MarginalLikelihood(fit.family, scorer) for scorer in scorers if scorer]
    ends = [_optimized(*pair, plan) for pair in zip(origins, approximations, strict=False)]
    if len(ends) < 2:
        return ends[0] if ends else None
    given, afresh = (
        sum(fit.problem(each).score(end.theta)[0] for each in approximations) for end in ends
    )
    return ends[int(afresh > given + _CLEAR_LEAD)]


def _optimized(fit: Fit, objective: MarginalLikelihood, plan: TuningPlan) -> Fit:
    problem, rows = fit.problem(objective), objective.scorer.rows
    tolerance = max(plan.tolerance, plan.tolerance_each * len(fit.theta))
    if plan.method == "posterior":
        problem = _with_proper_prior(problem)
    if plan.starts > 1:
        rng = np.random.default_rng(plan.seed)
        return replace(fit, tuning=maximize(problem, plan.starts, tolerance, rng))
    known = fit.curvature[0].scaled(rows / fit.curvature[1]) if fit.curvature else None
    end, curvature, gain = ascend(problem, tolerance, known)
    starts = fit.tuning.starts if len(fit.tuning.starts) > 1 else (end,)
    tuning = Tuning(end.final[None], starts=starts)
    return replace(fit, tuning=tuning, curvature=(curvature, rows), gain=gain)


def _influence_of_sites(fit: Fit) -> float:
    """How much the EP sites bear on one another and on θ, from 0 to 1."""
    return min(len(fit.ep_sites) / len(fit.family.X) / _MANY_EP_SITES, 1.0) ** 0.5


def _drift(before: Fit, after: Fit) -> float:
    """How far a round moved the EP sites, in sds of all targets."""
    old, new = before.family.unique, after.family.unique
    if old is new or not np.ptp(new.targets):
        return 0.0
    weights = 1 / (new.site_variances + new.targets.var())[new.ep_sites]
    moves = abs(new.targets - old.targets)[new.ep_sites]
    mean_move = np.average(moves, weights=weights)
    return float(_influence_of_sites(after) * mean_move / new.targets.std())


def _with_proper_prior(problem: Problem) -> Problem:
    prior_sd = np.where(np.isinf(problem.prior_sd), _VAGUE_PRIOR_SD, problem.prior_sd)
    return replace(problem, prior_sd=prior_sd)


def _cross_validate(fit: Fit, plan: TuningPlan, rng: np.random.Generator) -> Fit:
    """Minimise held-out error, which leaves the error bars' size open; set that from residuals."""
    if fit.solver.uses_neighbors:
        rough = TuningPlan(tolerance=_ROUGH_TOLERANCE, holds_ep_sites=plan.holds_ep_sites)
        fit = optimize(fit, rough)
    objective, space = fit.held_out_error(plan.folds), fit.family.space
    problem = replace(
        fit.problem(objective),
        lower=np.maximum(space.lower, fit.theta - np.log(_CV_REACH)),
        upper=np.minimum(space.upper, fit.theta + np.log(_CV_REACH)),
    )
    tuning = maximize(problem, plan.starts, plan.tolerance, rng)
    theta = tuning.center
    if "noise" in space.names:
        pinned = np.array(space.names) == "noise"
        for _ in range(2):
            # Fixed amplitudes cannot follow the rescaling, so optimise again at the new noise.
            theta = _resized(fit, theta, plan.folds)
            low, high = np.where(pinned, theta, space.lower), np.where(pinned, theta, space.upper)
            low, high = np.maximum(low, theta - 1), np.minimum(high, theta + 1)
            nearby = replace(problem, start=theta, lower=low, upper=high)
            theta = maximize(nearby, 1, plan.tolerance, rng).center
    tuning = Tuning(np.exp(theta)[None], starts=tuning.starts, cv_mse=objective.mse(theta))
    return replace(fit, tuning=tuning).after_ep(0 if plan.holds_ep_sites else _EP_ITERATIONS)


def _resized(fit: Fit, theta: Floats, folds: Sequence[Ints]) -> Floats:
    """θ with amplitudes and noise scaled together, so that held-out z-scores have variance 1."""
    labels = fold_labels(folds, len(fit.targets.data))
    process, space = fit.family.at(theta)[0], fit.family.space
    unique = spread_sample(len(process.X), 3000)
    mean, variance = fit.solver.condition(process).held_out(unique, labels[fit.family.unique.rows])
    squares = (process.targets[unique] - mean) ** 2 / (variance + process.variances[unique])
    log_factor = 0.5 * np.log(squares.mean() + 1e-300)
    return np.clip(theta + log_factor * space.is_size, space.lower, space.upper)
