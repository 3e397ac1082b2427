"""Empirical Bayes for many series: each is tuned by itself, under a prior that all of them set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from kriglet.default import effort
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, propagated
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.kernels import Constant, Sum
from kriglet.gp.kernels.trends import Trend
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.solvers.coefficients import Coefficients, Evidence
from kriglet.gp.solvers.dense import Factor, Layout
from kriglet.gp.solvers.split import Split
from kriglet.gp.tuning.optimize import maximize
from kriglet.gp.tuning.problem import Tuning
from kriglet.model.panel import Common, PanelMember
from kriglet.runtime.arrays import Floats, Ints, rows_by_label, spread_sample, sum_by

# The prior keeps this share of its first width, since those estimates were drawn together by it.
_KEPT_WIDTH = 0.35
# A series' scale is drawn towards the typical one, as if by so many more rows.
_PRIOR_ROWS = 2
_MOST_EXACT_ROWS = 800
_TOLERANCE = 0.2
_EP_ITERATIONS = 2


@dataclass(frozen=True)
class _Hyperprior:
    """A normal prior on each series' θ, and the mean θ of series that have no common part."""

    center: Floats
    width: Floats
    alone: Floats


@dataclass(frozen=True, kw_only=True)
class _TunedPanel(Tuned):
    hyperprior: _Hyperprior
    thetas: Floats


def tune_panel(task: Task, spec: Spec, targets: Targets, warm: Tuned | None) -> Tuned:
    """A sample of the series sets the prior, unless a `warm` fit to the same rows has done so."""
    panel = _Panel(task, spec, targets)
    space, sample = panel.typical.family.space, effort.sample_of_series(task.series)
    sample = [code for code in sample if code in panel.rows] or list(panel.rows)
    thetas = np.tile(space.start, (len(panel.levels), 1))
    prior = _Hyperprior(space.start, space.prior_sd, space.start)
    is_warm = isinstance(warm, _TunedPanel) and warm.targets.data is targets.data
    if isinstance(warm, _TunedPanel) and is_warm and warm.thetas.shape == thetas.shape:
        prior, thetas = warm.hyperprior, warm.thetas.copy()
    else:
        panel = panel.propagated(thetas, prior)
        prior = replace(prior, alone=panel.tuned(sample, thetas, prior, None).mean(axis=0))
        panel = panel.propagated(np.broadcast_to(prior.alone, thetas.shape), prior)
        beside = panel.tuned(sample, thetas, prior, panel.common(prior))
        width = np.hypot(beside.std(axis=0), _KEPT_WIDTH * prior.width)
        prior = replace(prior, center=beside.mean(axis=0), width=width)
        thetas[:] = prior.center
    panel = panel.propagated(thetas, prior)
    common = panel.common(prior)
    thetas[list(panel.rows)] = panel.tuned(panel.rows, thetas, prior, common)
    fit = replace(panel.typical, tuning=Tuning(np.exp(prior.center)[None]))
    member = panel.member(thetas, common)
    return _TunedPanel(panel.targets, member, fit, hyperprior=prior, thetas=thetas)


class _Panel:
    """The targets of all series, and what is known of each before it is tuned.

    Attributes
    ----------
    rows : the unique rows of each series that has any, by its code.
    levels, scales, loadings : as in `PanelMember`.
    """

    def __init__(self, task: Task, spec: Spec, targets: Targets) -> None:
        assert task.axes.series is not None
        self.task, self.spec, self.targets, self._series = task, spec, targets, task.axes.series
        unique, count = targets.unique, len(self._series) + 1
        codes = task.axes.series_of(targets.data.matrix[unique.rows])
        self.rows: dict[int, Ints] = {int(codes[own[0]]): own for own in rows_by_label(codes)}
        sizes = np.bincount(codes, minlength=count)
        self._solver = effort.solver_for(int(sizes.max()), task.options, _MOST_EXACT_ROWS)
        # A count's EP sites vary with its noise, which says nothing of the rate beneath.
        has_noise = targets.likelihood.has_noise
        self.scales = _scales(unique.targets, codes, sizes) if has_noise else np.ones(count)
        self.levels = _levels(unique, codes, self.scales)
        # On a log scale an effect is the same for a large series as for a small one.
        is_log = getattr(targets.likelihood.transform, "power", 0.0) == 0
        self.loadings = (
            np.full(count, np.exp(np.log(self.scales).mean())) if is_log else self.scales
        )

    @cached_property
    def typical(self) -> Fit:
        return self._fit(max(self.rows, key=lambda code: len(self.rows[code])), None)

    def propagated(self, thetas: Floats, prior: _Hyperprior) -> "_Panel":
        if self.task.plan.holds_ep_sites or not len(self.targets.unique.ep_sites):
            return self
        member = self.member(thetas, self.common(prior))
        return _Panel(self.task, self.spec, propagated(member, self.targets, _EP_ITERATIONS))

    def common(self, prior: _Hyperprior) -> Common:
        """The trends' common coefficients, by generalised least squares over all series."""
        terms = Sum.parts(self.typical.family.hyperparameters(prior.alone)[0])
        trends = Sum(
            tuple(t for t in terms if isinstance(t, Trend) and not isinstance(t, Constant))
        )
        evidence = (self._whitened(code, prior.alone, trends) for code in self.rows)
        return Common(trends, Coefficients(evidence).mean)

    def tuned(
        self, codes: Iterable[int], starts: Floats, prior: _Hyperprior, common: Common | None
    ) -> Floats:
        thetas, plan = [], self.task.plan
        for code in codes:
            fit = self._fit(code, common)
            problem = fit.problem(fit.marginal_likelihood())
            start = np.clip(starts[code], problem.lower, problem.upper)
            problem = replace(problem, start=start, prior_mean=prior.center, prior_sd=prior.width)
            rng = np.random.default_rng(plan.seed)
            thetas.append(maximize(problem, plan.starts, _TOLERANCE, rng).center)
        return np.array(thetas)

    def member(self, thetas: Floats, common: Common) -> PanelMember:
        family, spec = self.typical.family, self.typical.spec
        kernel = family.hyperparameters(thetas[-1])[0]
        values = np.array([np.hstack(family.space.values(theta)) for theta in thetas])
        return PanelMember(
            *(spec.name, self.targets.data, self.targets.unique, spec.inputs, self._series),
            *(common, self.levels, self.loadings, self.scales),
            *(kernel, values, spec.noise, self._solver),
        )

    def _fit(self, code: int, common: Common | None) -> Fit:
        """A fit to what is one series' own, on its own scale."""
        own, scale = self.targets.take(self.targets.unique.rows[self.rows[code]]), self.scales[code]
        base = self.levels[code]
        if common:
            base = base + self.loadings[code] * common(self.spec.inputs(own.data.matrix))
        unique = replace(
            own.unique,
            targets=(own.unique.targets - base) / scale,
            scatter=own.unique.scatter / scale**2,
            known=own.unique.known / scale**2,
            site_variances=own.unique.site_variances / scale**2,
        )
        return Fit.begin(self.spec, replace(own, unique=unique), self._solver)

    def _whitened(self, code: int, theta: Floats, trends: Sum) -> Evidence:
        """What a series says of the common coefficients, once its own process is allowed for."""
        process = self._fit(code, None).family.at(theta)[0]
        process = process.take(spread_sample(len(process.X), _MOST_EXACT_ROWS))
        features = Split(trends).features(process.X) * self.loadings[code] / self.scales[code]
        upper = Factor(process, Layout(process)).upper
        white = solve_triangular(upper, np.c_[features, process.targets], trans="T")
        return white[:, :-1], white[:, -1], np.ones(len(white))


def _scales(targets: Floats, codes: Ints, sizes: Ints) -> Floats:
    """Each series' sd, drawn towards the typical one on a log scale."""
    means = sum_by(codes, targets, len(sizes)) / np.maximum(sizes, 1)
    sds = np.sqrt(sum_by(codes, (targets - means[codes]) ** 2, len(sizes)) / np.maximum(sizes, 1))
    varies = sds > 1e-12
    logs, dofs = np.log(np.where(varies, sds, 1.0)), np.where(varies, sizes - 1, 0)
    typical = np.median(logs[varies]) if varies.any() else 0.0
    return np.exp((dofs * logs + _PRIOR_ROWS * typical) / (dofs + _PRIOR_ROWS))


def _levels(unique: UniqueRows, codes: Ints, scales: Floats) -> Floats:
    """Each series' mean as a random effect, so that one of nothing but zeros has a finite level."""
    precisions = 1 / (unique.site_variances + scales[codes] ** 2)
    own = sum_by(codes, precisions, len(scales))
    sums = sum_by(codes, precisions * unique.targets, len(scales))
    means = sums[own > 0] / own[own > 0]
    between = means.var() + np.mean(scales**2)
    center = np.average(means, weights=1 / (between + 1 / own[own > 0]))
    return (sums + center / between) / (own + 1 / between)
