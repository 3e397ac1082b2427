"""Many series in one table: each is tuned by itself, under a prior that all of them set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from kriglet.default.outliers import FEWEST_ROWS
from kriglet.default.task import Task
from kriglet.distributions.transforms import Transform
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.kernels import Constant, Sum
from kriglet.gp.kernels.trends import Trend
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.solvers.coefficients import Coefficients, Evidence
from kriglet.gp.solvers.dense import Factor, Layout
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.solvers.split import Split
from kriglet.gp.tuning.optimize import maximize
from kriglet.model.panel import Common, PanelMember
from kriglet.runtime.arrays import Bools, Floats, Ints, rows_by_label, spread_sample

# So many series set the prior for the rest.
_POOLED_SERIES = 12
# The prior keeps this share of its first width, since those estimates were drawn together by it.
_KEPT_WIDTH = 0.35
# A series' scale is drawn towards the typical one, as if by so many more rows.
_PRIOR_ROWS = 2
_MOST_EXACT_ROWS = 800
_TOLERANCE = 0.2
_CLEAR_GAIN = 1.0
# One row with so many times the variance of all the rest of its series is left out to begin with.
_OVERWHELMING = 10.0


@dataclass(frozen=True)
class Panel:
    """The targets of all series, and what is known of each before it is tuned."""

    targets: Targets
    column: int
    sites_of: dict[int, Ints]
    levels: Floats
    scales: Floats
    loadings: Floats
    solver: Solver

    @classmethod
    def of(cls, task: Task, targets: Targets) -> "Panel":
        assert task.axes.series is not None
        unique, count = targets.unique, len(task.encoder.columns[task.axes.series].levels) + 1
        codes = task.axes.series_of(task.data.matrix[unique.rows])
        sites_of = {int(codes[own[0]]): own for own in rows_by_label(codes)}
        levels, spreads, sizes = np.zeros((3, count))
        for code, own in sites_of.items():
            weights = 1 / (unique.site_variances[own] + 1.0)
            levels[code] = np.average(unique.targets[own], weights=weights)
            spreads[code], sizes[code] = unique.targets[own].std(), len(own)
        levels[sizes == 0] = levels[sizes > 0].mean()
        varies = spreads > 1e-12
        logs, sizes = np.log(np.where(varies, spreads, 1.0)), np.where(varies, sizes - 1, 0)
        typical = np.median(logs[varies]) if varies.any() else 0.0
        scales = np.exp((sizes * logs + _PRIOR_ROWS * typical) / (sizes + _PRIOR_ROWS))
        # A count's stand-ins vary with its noise, which says nothing of the rate beneath.
        scales = scales if targets.likelihood.has_noise else np.ones(count)
        # On a log scale an effect is the same for a large series as for a small one.
        is_log = getattr(targets.likelihood.transform, "power", 0.0) == 0
        loadings = np.full(count, np.exp(np.log(scales).mean())) if is_log else scales
        is_short = max(map(len, sites_of.values())) <= _MOST_EXACT_ROWS
        solver: Solver = ExactSolver() if is_short else NeighborSolver()
        return cls(targets, task.axes.series, sites_of, levels, scales, loadings, solver)

    def member(self, spec: Spec) -> PanelMember:
        codes, pooled = list(self.sites_of), self._pooled
        start = self._begun(spec, pooled[0], None)
        space = start.family.space
        width = space.prior_sd

        alone = self._tuned(spec, pooled, None, space.start, width)
        tuned = start.family.hyperparameters(alone.mean(axis=0))[0]
        shared = [
            t for t in Sum.parts(tuned) if isinstance(t, Trend) and not isinstance(t, Constant)
        ]
        evidence = (self._whitened(spec, c, alone.mean(axis=0), Sum(tuple(shared))) for c in codes)
        common = Common(Sum(tuple(shared)), Coefficients(evidence).mean)

        beside = self._tuned(spec, pooled, common, space.start, width)
        center, width = beside.mean(axis=0), np.hypot(beside.std(axis=0), _KEPT_WIDTH * width)
        thetas = np.tile(center, (len(self.levels), 1))
        thetas[codes] = self._tuned(spec, codes, common, center, width)
        return self._member(spec, common, pooled[0], thetas)

    def evidence(self, spec: Spec) -> Floats:
        """The log likelihood of each of some series by itself, in the response's units."""
        found, curve = [], self.targets.likelihood.transform
        for code in self._pooled:
            fit = self._begun(spec, code, None)
            (theta,) = self._tuned(spec, [code], None, fit.theta, fit.family.space.prior_sd)
            slopes = curve.log_slope(fit.targets.data.rate) - np.log(self.scales[code])
            found.append(fit.marginal_likelihood().value(theta) + fit.family.unique.counts @ slopes)
        return np.array(found)

    @property
    def _pooled(self) -> list[int]:
        """A sample of the longer series."""
        codes = sorted(self.sites_of, key=lambda code: -len(self.sites_of[code]))
        longer = sorted(codes[: max(len(codes) // 2, _POOLED_SERIES)])
        return [longer[at] for at in spread_sample(len(longer), _POOLED_SERIES)]

    def _member(self, spec: Spec, common: Common, code: int, thetas: Floats) -> PanelMember:
        fit = self._begun(spec, code, common)
        kernel = fit.family.hyperparameters(thetas[-1])[0]
        values = np.array([np.hstack(fit.family.space.values(theta)) for theta in thetas])
        return PanelMember(
            *(spec.name, self.targets.data, self.targets.unique, spec.inputs, self.column),
            *(common, self.levels, self.loadings, self.scales),
            *(kernel, values, fit.spec.noise, self.solver),
        )

    def _tuned(
        self,
        spec: Spec,
        codes: Iterable[int],
        common: Common | None,
        center: Floats,
        width: Floats,
    ) -> Floats:
        thetas, rng = [], np.random.default_rng(0)
        for code in codes:
            fit = self._begun(spec, code, common)
            problem = fit.problem(fit.marginal_likelihood())
            start = np.clip(center, problem.lower, problem.upper)
            problem = replace(problem, start=start, prior_mean=center, prior_sd=width)
            thetas.append(maximize(problem, 1, _TOLERANCE, rng).center)
        return np.array(thetas)

    def _begun(self, spec: Spec, code: int, common: Common | None) -> Fit:
        """A fit to what is one series' own, on its own scale."""
        own, scale = (
            self.targets.take(self.targets.unique.rows[self.sites_of[code]]),
            self.scales[code],
        )
        unique, base = own.unique, self.levels[code]
        if common:
            base = base + self.loadings[code] * common(spec.inputs(own.data.matrix))
        squares = {
            name: getattr(unique, name) / scale**2
            for name in ("scatter", "known", "site_variances")
        }
        unique = replace(unique, targets=(unique.targets - base) / scale, **squares)
        return Fit.begin(spec, replace(own, unique=unique), self.solver)

    def _whitened(self, spec: Spec, code: int, theta: Floats, shared: Sum) -> Evidence:
        """What a series says of the common coefficients, once its own process is allowed for."""
        process = self._begun(spec, code, None).family.at(theta)[0]
        process = process.take(spread_sample(len(process.X), _MOST_EXACT_ROWS))
        features = Split(shared).features(process.X) * self.loadings[code] / self.scales[code]
        upper = Factor(process, Layout(process)).upper
        white = solve_triangular(upper, np.c_[features, process.targets], trans="T")
        return white[:, :-1], white[:, -1], np.ones(len(white))


def overwhelming(task: Task) -> Bools:
    """Rows that would set their series' scale and noise alone, and so hide from the search."""
    y, found = task.data.rate, np.zeros(len(task.data), dtype=bool)
    for rows in rows_by_label(task.axes.series_of(task.data.matrix)):
        squares = (y[rows] - np.median(y[rows])) ** 2
        if len(rows) >= FEWEST_ROWS and np.median(squares) > 0:
            found[rows] = squares > _OVERWHELMING * (squares.sum() - squares)
    return found


def scale_for(task: Task, spec: Spec, pooled: Likelihood, left_out: Bools) -> Likelihood:
    """A curve that suits the `pooled` table may only be evening out the sizes of its series.

    They have scales of their own for that, so a log is kept only if most of them clearly gain.
    """
    curve, y = pooled.transform, task.data.rate
    if not isinstance(pooled, Measured) or not isinstance(curve, Transform):
        return pooled
    if task.options.target_transform != "auto" or curve.is_linear:
        return pooled
    straight = replace(pooled, transform=Transform().standardized(y))
    if y.min() <= 0:
        return straight
    logged = replace(pooled, transform=replace(curve, power=0.0).standardized(y))
    plain, curved = (
        Panel.of(task, Targets.of(task.data, each, left_out)).evidence(spec)
        for each in (straight, logged)
    )
    return logged if np.quantile(curved - plain, 0.25) > _CLEAR_GAIN else straight
