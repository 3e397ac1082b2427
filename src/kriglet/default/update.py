"""More rows for a fitted model, whose choices, hyperparameters and calibration are held."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from kriglet.default import effort
from kriglet.default.contamination import outliers_of
from kriglet.default.outliers import far_from_prediction, without_outliers
from kriglet.default.task import Options
from kriglet.gp.fit import Targets
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.calibration import Calibration
from kriglet.model.heteroscedastic import error_sizes
from kriglet.model.member import Belief
from kriglet.model.model import Hyperparameters, Model
from kriglet.model.predictor import Predictor
from kriglet.model.regime import Regime, Routing
from kriglet.runtime.arrays import Bools, Ints

_EP_ITERATIONS = 2
# A simulator's runs must be passed through to this share of their sd.
_INTERPOLATION_TOLERANCE = 1e-4


def updated(
    model: Predictor, data: Observations, groups: Ints, options: Options
) -> Predictor | None:
    """`data` has the model's own rows, then the new ones. None if those need a new fit."""
    new = data.take(np.arange(len(model.data), len(data)))
    outgrows_solver = len(model.data) <= effort.MOST_EXACTLY_CONDITIONED_ROWS < len(data)
    if not _is_in_support(model, new) or (outgrows_solver and options.solver == "auto"):
        return None
    grown = model.extended(data, groups, partial(_updated, options=options))
    return grown if not options.is_noise_free or _interpolates(grown) else None


def _is_in_support(model: Predictor, new: Observations) -> bool:
    if not np.ptp(model.data.y) and np.any(new.y != model.data.y[0]):
        return False  # a response that never varied has no scale yet
    if new.known_sd.any() and not model.parts[-1].likelihood.has_noise:
        return False
    return model.supports(new)


def _interpolates(model: Predictor) -> bool:
    """A kernel that was tuned to smoother runs may be too stiff to pass through the new ones."""
    exact = model.data.take(np.flatnonzero((model.data.known_sd == 0) & (model.data.side == 0)))
    misses = abs(model.typical(exact.matrix) - exact.rate)
    return bool(np.all(misses <= _INTERPOLATION_TOLERANCE * model.data.rate.std()))


def _updated(model: Model, data: Observations, groups: Ints, options: Options) -> Model:
    is_new = np.arange(len(data)) >= len(model.data)
    left_out = np.isin(np.arange(len(data)), model.outliers.rows)
    fit = _Conditioned(model, data, groups, options, left_out)
    has_suspects = far_from_prediction(model, data.take(np.flatnonzero(is_new))).any()
    if not (has_suspects or left_out.any()):
        return fit.model
    # A new row may be an outlier, or may bear an old one out.
    grown = without_outliers(fit, options, may_be=left_out | is_new).model
    risk = model.outliers.risk.log_odds if model.outliers.risk else None
    return replace(grown, outliers=outliers_of(grown, options, risk))


@dataclass(frozen=True)
class _Conditioned:
    """The `old` model's members, conditioned on all the rows that are not `left_out`."""

    old: Model
    data: Observations
    groups: Ints
    options: Options
    left_out: Bools

    def leaving_out(self, rows: Bools) -> "_Conditioned":
        return replace(self, left_out=rows)

    @cached_property
    def model(self) -> Model:
        old, data, unique = self.old, self.data, self._unique_rows()
        given = cache(lambda member: member.given(data, unique))

        def renewed(regime: Regime) -> Regime:
            # Trees learn nothing of the new rows, and lose weight by the share that those make up.
            stack, share = regime.stack, len(old.data) / len(data)
            weights = stack.weights * np.where([m.has_variance for m in stack.members], 1.0, share)
            members = tuple(map(given, stack.members))
            stack = replace(stack, members=members, weights=weights / weights.sum())
            scheme = regime.scheme.given(data.matrix, self.groups)
            return replace(regime, scheme=scheme, stack=stack)

        shown = old.hyperparameters
        return replace(
            old,
            data=data,
            axes=old.axes.with_rows(data.matrix),
            regimes=tuple(map(renewed, old.regimes)),
            calibration=self._calibration(),
            imputer=old.imputer.given(data.matrix),
            hyperparameters=Hyperparameters.of(given(shown.member), shown.tuning),
            shared_noise=old.shared_noise and old.shared_noise.given(given(old.stack.heaviest)),
        )

    def _unique_rows(self) -> UniqueRows:
        """EP sites start from the old ones, where there are any. Old shocks stay shocks."""
        likelihood, member = self.old.likelihood, self.old.stack.heaviest
        targets = Targets.of(self.data, likelihood, self.left_out, self.options.copies_count)
        old, new = member.unique, targets.unique

        sites = new.ep_sites[new.rows[new.ep_sites] < len(self.old.data)]
        sites = sites[old.of_row[new.rows[sites]] >= 0]
        old_sites = old.of_row[new.rows[sites]]
        new.targets[sites] = old.targets[old_sites]
        new.site_variances[sites] = old.site_variances[old_sites]

        places = new.of_row[old.rows]
        new.shocks[places[places >= 0]] = old.shocks[places >= 0]
        return targets.after_ep(_EP_ITERATIONS, member.cavities).unique

    def _calibration(self) -> Calibration:
        """The new rows' errors, as the old model made them, join the nearby ones."""
        old, calibration = self.old, self.old.calibration
        if not (scale := calibration.heteroscedastic):
            return calibration
        new = self.data.take(np.arange(len(old.data), len(self.data)))
        belief = Belief(*Routing.of(old.regimes, new.matrix).moments(new.matrix)).single()
        belief = belief._replace(noise=belief.noise / new.exposure)
        errors = old.likelihood.transform.forward(new.rate) - belief.mean
        old_sizes, new_sizes = scale.nearby.sizes, error_sizes(errors, belief, new.weight)
        is_outlier = self.left_out[len(old_sizes) :]
        sizes = np.r_[old_sizes, np.where(is_outlier, old_sizes.mean(), new_sizes)]
        nearby = replace(scale.nearby, matrix=self.data.matrix, sizes=sizes)
        return replace(calibration, heteroscedastic=replace(scale, nearby=nearby))
