"""Empirical Bayes for many series: each is tuned by itself, under a prior that all of them set."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kriglet.default import effort
from kriglet.default.attributes import level_regression, shared_labels
from kriglet.default.calendar import longest_cycle
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.kernels.space import ThetaSpace
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.gp.methods import FEW_EP_SITES
from kriglet.gp.solvers.batch import Batch
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.solvers.state_space import width_of
from kriglet.gp.tuning.problem import Tuning
from kriglet.gp.tuning.together import Modes, NormalPrior, ascend_each
from kriglet.model.common import Common
from kriglet.model.panel import PanelMember
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks, rows_by_label, sum_by
from kriglet.runtime.parallel import distribute
from kriglet.runtime.threads import map_threads, serial_blas, thread_count

# The prior keeps this share of its first width, since those estimates were drawn together by it.
_KEPT_WIDTH = 0.25
# It is set by a sample of series with about so many rows in all.
_SAMPLED_ROWS, _SAMPLED_SERIES = 6000, (12, 100)
# A series' scale is drawn towards the typical one, as if by so many more rows.
_PRIOR_ROWS = 2
_MOST_EXACT_ROWS = 800
# The gain in a series' log posterior that is too small to seek, at least and for each row.
_TOLERANCE, _TOLERANCE_A_ROW = 0.2, 0.001
# An iteration costs all rows, so with few EP sites there is only a last one.
_EP_ITERATIONS = 2
# Rows times states and functions, in a part of the panel that one thread tunes.
_PART_ENTRIES = 500_000
_MOST_LABEL_ENTRIES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class _TunedPanel(Tuned):
    """`alone` is the typical θ of series that have no common part, which is that part's prior."""

    prior: NormalPrior
    alone: Floats
    modes: Modes


def tune_panel(
    task: Task, spec: Spec, targets: Targets, warm: Tuned | None, afresh: bool = False
) -> Tuned:
    """A sample of the series sets the prior, unless a `warm` fit to the same rows has done so."""
    panel = _Panel.begin(task, spec, targets)
    if not afresh and (known := _taken_over(warm, panel)):
        prior, alone, modes = known
        panel = panel.at(modes.thetas).with_common(alone).after_ep()
    else:
        space, count = panel.space, len(panel.member.levels)
        first = NormalPrior(space.start, np.diag(space.prior_sd**2), space.lower, space.upper)
        sample, panel = _sample(panel.member.codes), panel.after_ep()
        modes = panel.tuned(sample, Modes.at(space.start, count), first)
        alone = modes.thetas[sample].mean(axis=0)
        panel = panel.at(Modes.at(alone, count).thetas).with_common(alone).after_ep()
        modes = panel.tuned(sample, modes, first)
        prior = _learned(first, modes.thetas[sample])
        is_rest = ~np.isin(np.arange(count), sample)
        modes.thetas[is_rest] = prior.mean
        modes.curvatures[is_rest] = modes.curvatures[sample].mean(axis=0)
    modes = panel.tuned(np.unique(panel.member.codes), modes, prior)
    panel = panel.at(modes.thetas).after_ep(is_last=True)
    member = panel.member
    if not task.is_pilot:
        member = member.with_common_fitted()
        member = member.but(by_attributes=level_regression(task, member))
    fit = replace(panel.typical, tuning=Tuning(np.exp(prior.mean)[None]))
    return _TunedPanel(panel.targets, member, fit, prior=prior, alone=alone, modes=modes)


def _taken_over(warm: Tuned | None, panel: "_Panel") -> tuple[NormalPrior, Floats, Modes] | None:
    """What a fit to the same rows found for this one's hyperparameters, if it had them all."""
    if not isinstance(warm, _TunedPanel) or warm.targets.data is not panel.targets.data:
        return None
    theirs, places = warm.fit.family.space, []
    remaining = iter(enumerate(zip(theirs.names, theirs.start, strict=True)))
    for ours in zip(panel.space.names, panel.space.start, strict=True):
        places.append(next((at for at, each in remaining if each == ours), -1))
    if -1 in places:
        return None
    rows, columns = np.ix_(places, places)
    mean, covariance = warm.prior.mean[places], warm.prior.covariance[rows, columns]
    prior = NormalPrior(mean, covariance, panel.space.lower, panel.space.upper)
    modes = Modes(warm.modes.thetas[:, places], warm.modes.curvatures[:, rows, columns])
    return prior, warm.alone[places], modes


def _sample(codes: Ints) -> Ints:
    count = np.clip(_SAMPLED_ROWS * len(np.unique(codes)) // len(codes), *_SAMPLED_SERIES)
    return np.array(effort.sample_of_series(codes, int(count)))


def _learned(first: NormalPrior, thetas: Floats) -> NormalPrior:
    """The mean and covariance of some series' modes. Few series say little of correlations."""
    count, width = thetas.shape
    offsets = thetas - thetas.mean(axis=0)
    trust = count / (count + width)
    covariance = offsets.T @ offsets / count * (trust + (1 - trust) * np.eye(width))
    covariance += _KEPT_WIDTH**2 * first.covariance
    return first._replace(mean=thetas.mean(axis=0), covariance=covariance)


@dataclass(frozen=True)
class _Panel:
    """A member while it is being tuned. `typical` is the untuned fit to its longest series."""

    task: Task
    targets: Targets
    typical: Fit
    member: PanelMember

    @classmethod
    def begin(cls, task: Task, spec: Spec, targets: Targets) -> "_Panel":
        assert task.axes.series is not None
        unique, count = targets.unique, len(task.axes.series) + 1
        codes = task.axes.series_of(targets.data.matrix[unique.rows])
        sizes = np.bincount(codes, minlength=count)
        longest = targets.take(unique.rows[codes == sizes.argmax()])
        row = spec.inputs(longest.data.matrix[:1])
        solver = effort.solver_of(spec.kernel, row, sizes.max(), task.options, _MOST_EXACT_ROWS)
        typical = Fit.begin(spec, longest, solver)
        # A count's EP sites vary with its noise, which says nothing of the rate beneath.
        has_noise = targets.likelihood.has_noise
        scales = np.ones(count)
        if has_noise:
            scales = _for_whole_cycles(task, _scales(unique.targets, codes, sizes))
        # On a log scale an effect is the same for a large series as for a small one.
        is_log = targets.likelihood.transform.multiplies
        loadings = np.full(count, np.exp(np.log(scales).mean())) if is_log else scales
        kernel, levels = typical.kernel, _levels(unique, codes, scales)
        member = PanelMember(
            *(spec.name, targets.data, unique, spec.inputs, task.axes.series),
            *(Common.of(kernel, row, []), levels, loadings, scales),
            *(kernel, np.empty((count, 0)), typical.spec.noise, solver),
        )
        return cls(task, targets, typical, member).at(Modes.at(typical.theta, count).thetas)

    @property
    def space(self) -> ThetaSpace:
        return self.typical.family.space

    def at(self, thetas: Floats) -> "_Panel":
        factors, matrix = self.space.as_matrix()
        kernel = self.typical.family.hyperparameters(thetas[-1])[0]
        member = self.member.but(kernel=kernel, values=factors * np.exp(thetas @ matrix))
        return replace(self, member=member)

    def with_common(self, theta: Floats) -> "_Panel":
        """With the common part under the prior at θ, and the levels that it leaves."""
        member, kernel = self.member, self.typical.family.hyperparameters(theta)[0]
        first_of_each = member.unique.rows[np.unique(member.codes, return_index=True)[1]]
        X = member.inputs(member.data.matrix[first_of_each])
        # Series that differ in a label each hold a square matrix while their effects are found.
        has_room = len(X) * width_of(kernel, X) ** 2 <= _MOST_LABEL_ENTRIES
        common = Common.of(kernel, X, shared_labels(self.task) if has_room else [])
        member = member.but(common=common).with_common_fitted()
        left = member.unique.targets - member.shared + member.levels[member.codes]
        levels = _levels(replace(member.unique, targets=left), member.codes, member.scales)
        return replace(self, member=member.but(levels=levels))

    def after_ep(self, is_last: bool = False) -> "_Panel":
        member = self.member
        is_few = len(member.unique.ep_sites) < FEW_EP_SITES * len(member.codes)
        iterations = int(is_last) if is_few else _EP_ITERATIONS
        if self.task.plan.holds_ep_sites or not (iterations and len(member.unique.ep_sites)):
            return self
        targets = self.targets.after_ep(iterations, member.cavities)
        return replace(self, targets=targets, member=member.but(unique=targets.unique))

    def tuned(self, series: Ints, modes: Modes, prior: NormalPrior) -> Modes:
        """With those of some series moved to their modes, on all cores or a cluster."""
        member = self.member
        rows = np.flatnonzero(np.isin(member.codes, series))
        each = sorted((rows[own] for own in rows_by_label(member.codes[rows])), key=len)
        entries = np.cumsum([len(own) for own in each]) * width_of(member.kernel, member.batch.X)
        parts = [
            _Part.of(member, self.space, np.concatenate([each[at] for at in own]), modes)
            for own in rows_by_label(entries // _PART_ENTRIES)
        ]
        jobs = [parts[own] for own in blocks(len(parts), thread_count())]
        done = [found for job in distribute(_tune, prior, jobs, "Tuning series") for found in job]
        moved = Modes(modes.thetas.copy(), modes.curvatures.copy())
        for part, found in zip(parts, done, strict=True):
            moved.thetas[part.series], moved.curvatures[part.series] = found
        return moved


@dataclass(frozen=True)
class _Part:
    """Some series, each on its own scale and less the common part, and where their θ start.

    Attributes
    ----------
    series : their codes in the panel. In the `batch` they count from 0.
    """

    series: Ints
    start: Modes
    batch: Batch
    unique: UniqueRows
    noise_basis: Floats
    space: ThetaSpace
    solver: Solver

    @classmethod
    def of(cls, member: PanelMember, space: ThetaSpace, rows: Ints, modes: Modes) -> "_Part":
        series, codes = np.unique(member.codes[rows], return_inverse=True)
        batch = replace(member.batch.take(rows), series=codes, values=member.batch.values[series])
        unique, squares = member.unique.as_table(rows), member.scales[member.codes[rows]] ** 2
        unique = replace(
            unique,
            scatter=unique.scatter / squares,
            known=unique.known / squares,
            site_variances=unique.site_variances / squares,
            shocks=unique.shocks / squares,
        )
        first = member.data.take(member.unique.rows[rows])
        basis = member.noise.basis(first.matrix) / first.precision[:, None]
        start = Modes(modes.thetas[series], modes.curvatures[series])
        return cls(series, start, batch, unique, basis, space, member.solver)

    def tuned(self, prior: NormalPrior) -> Modes:
        scorer, codes = self.solver.for_batches().batch_scorer(self.batch), self.batch.series
        factors, matrix = self.space.as_matrix()

        def log_likelihoods(thetas: Floats, chosen: Bools) -> tuple[Floats, Floats]:
            values, sds = np.hsplit(factors * np.exp(thetas @ matrix), [-self.noise_basis.shape[1]])
            parts = self.noise_basis * sds[codes] ** 2
            noise = parts.sum(axis=1)
            batch = replace(self.batch, values=values, variances=self.unique.variances(noise))
            scores = scorer.scores(batch, chosen)
            within, by_noise = self.unique.within_replicates(noise)
            by_noise += scores.by_variance / self.unique.counts
            by_sds = [sum_by(codes, 2 * by_noise * part) for part in parts.T]
            gradients = np.column_stack([scores.by_kernel, *by_sds]) @ matrix.T
            return scores.values + sum_by(codes, within), gradients

        tolerances = np.maximum(_TOLERANCE, _TOLERANCE_A_ROW * np.bincount(codes))
        return ascend_each(log_likelihoods, self.start, prior, tolerances)


@serial_blas()
def _tune(prior: NormalPrior, parts: list[_Part]) -> list[Modes]:
    return map_threads(partial(_Part.tuned, prior=prior), parts)


def _scales(targets: Floats, codes: Ints, sizes: Ints) -> Floats:
    """Each series' sd, drawn towards the typical one on a log scale."""
    means = sum_by(codes, targets, len(sizes)) / np.maximum(sizes, 1)
    sds = np.sqrt(sum_by(codes, (targets - means[codes]) ** 2, len(sizes)) / np.maximum(sizes, 1))
    varies = sds > 1e-12
    logs, dofs = np.log(np.where(varies, sds, 1.0)), np.where(varies, sizes - 1, 0)
    typical = np.median(logs[varies]) if varies.any() else 0.0
    return np.exp((dofs * logs + _PRIOR_ROWS * typical) / (dofs + _PRIOR_ROWS))


def _for_whole_cycles(task: Task, scales: Floats) -> Floats:
    """A series that has seen only part of its longest cycle has not shown how far it swings.

    It takes after the others, whose scales follow a power of their sizes (Taylor's law).
    """
    first, last = task.axes.ends(task.data.matrix).take(range(len(scales)), axis=1, mode="clip")
    counts = np.bincount(task.series, minlength=len(scales))
    sizes = sum_by(task.series, abs(task.data.rate), len(scales)) / np.maximum(counts, 1)
    seen = np.minimum((last - first) / (longest_cycle(task) or 1e-100), 1)
    is_young, is_old = (seen < 1) & (sizes > 0), (seen == 1) & (sizes > 0)
    if not (is_young.any() and is_old.any()):
        return scales
    offsets = np.log(sizes + 1e-300) - np.log(sizes[is_old]).mean()
    logs, x = np.log(scales), offsets[is_old]
    power = np.clip(x @ logs[is_old] / (x @ x + 1e-9), 0, 1)
    expected = logs[is_old].mean() + power * offsets
    return np.exp(np.where(is_young, seen * logs + (1 - seen) * expected, logs))


def _levels(unique: UniqueRows, codes: Ints, scales: Floats) -> Floats:
    """Each series' mean as a random effect, so that one of nothing but zeros has a finite level."""
    precisions = 1 / (unique.site_variances + scales[codes] ** 2)
    own = sum_by(codes, precisions, len(scales))
    sums = sum_by(codes, precisions * unique.targets, len(scales))
    means = sums[own > 0] / own[own > 0]
    between = means.var() + np.mean(scales**2)
    center = np.average(means, weights=1 / (between + 1 / own[own > 0]))
    return (sums + center / between) / (own + 1 / between)
