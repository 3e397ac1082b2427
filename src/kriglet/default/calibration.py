"""The width and tails of a model's errors, regressed on its held-out residuals."""

from dataclasses import dataclass, replace

import numpy as np

from kriglet.default.held_out import HeldOutErrors
from kriglet.default.optimism import independent_share
from kriglet.distributions import student
from kriglet.gp.inputs.warps import PiecewiseLinear
from kriglet.model.calibration import Calibration
from kriglet.model.heteroscedastic import FAR, HeteroscedasticScale, NearbyErrors, error_sizes
from kriglet.model.model import Model
from kriglet.runtime.arrays import Floats, spread_sample

# Six coefficients gain nothing from more rows than this.
_SCORED_ROWS = 2000
_DOFS = (3.0, 4.0, 6.0, 10.0)
_PRIOR_SD_OF_LEVEL = 0.3
_PRIOR_SD_OF_SLOPES = 0.15
# The gain in held-out log density that each feature must bring, as it slows predictions.
_PRICE_OF_FEATURE = 1.2
# The upper edge of a 95% interval.
_EDGE = np.array(0.975)


@dataclass(frozen=True)
class Residuals:
    """Held-out residuals on the latent scale, with the variances that were claimed for them.

    `weights` sum to one over a unique row. `prior_weight` multiplies the precision of the prior.
    """

    values: Floats
    variance: Floats
    known: Floats
    side: Floats
    weights: Floats
    prior_weight: float


def calibrate(model: Model, held_out: HeldOutErrors) -> Calibration:
    """From the held-out errors of a model that has no calibration yet."""
    data, likelihood, scheme = model.data, model.likelihood, model.scheme
    if not likelihood.has_noise:
        return model.calibration
    member = model.stack.heaviest
    unique, is_usual = member.unique, member.unique.of_row >= 0
    belief = model.held_out_belief()
    errors, sides = likelihood.transform.forward(data.rate) - belief.mean, likelihood.sides(data)
    exact = is_usual & (sides == 0)
    belief = belief._replace(noise=belief.noise / data.exposure)
    variances = belief.variance + belief.noise / data.weight + 1e-300
    sizes = error_sizes(errors, belief, data.weight)
    sizes = np.where(exact, sizes, sizes[exact].mean() if exact.any() else 1.0)

    rows = np.flatnonzero(is_usual)
    rows = rows[spread_sample(len(rows), _SCORED_ROWS)]
    belief, share = belief.take(rows), independent_share(model.stack, held_out)
    residuals = Residuals(
        errors[rows],
        variances[rows],
        unique.known[unique.of_row[rows]],
        sides[rows],
        # A heavy row is still one error, and a light one fades out as its weight nears zero.
        share * (data.replicate_weights() * np.minimum(data.weight, 1))[rows],
        # Replicates have measured the noise directly, so the level has less reason to move.
        float(unique.counts.mean()),
    )
    if model.axes.series is not None:
        # Each series has its own scale, and those would swamp any regression on the features.
        dof, (level, *_) = _best_shape(residuals, np.empty((len(rows), 0)))
        return Calibration(float(level), dof, known=float(unique.known.mean()))
    nearby = NearbyErrors(member.inputs, member.metric(FAR), data.matrix, sizes)
    features = nearby.features(nearby.around_held_out(scheme, rows), belief)
    low, high = np.quantile(features, [0.005, 0.995], axis=0)
    features = np.clip(features, low, high)
    center, spread = features.mean(axis=0), np.where(high > low, features.std(axis=0), np.inf)
    dof, (level, *slopes) = _best_shape(residuals, (features - center) / spread)
    heteroscedastic = (
        HeteroscedasticScale(nearby, slopes / spread, center, low, high) if any(slopes) else None
    )
    return Calibration(float(level), dof, heteroscedastic, known=float(unique.known.mean()))


def growth_of(
    model: Model, held_out: HeldOutErrors, independent: float, optimism: float
) -> PiecewiseLinear:
    """The log of a further factor on the scale, as a line in `log(1 + distance)`.

    The `held_out` errors are those of the model's one regime, and are worth `independent` ones.
    """
    scheme = model.scheme
    reach = np.log1p(scheme.entries.distances[held_out.entries])
    ends = np.array([reach.min(), reach.max()])
    center, spread = reach.mean(), reach.std() or 1.0
    design = np.column_stack([np.ones(len(reach)), (reach - center) / spread])
    residuals = _residuals_beyond(model, held_out, independent)

    def fitted(dof: float) -> tuple[float, float, float]:
        """The log posterior, level and slope, if the errors are Student's t."""
        # The model's own tails are scaled to agree with these at the edge of a 95% interval.
        own_dof = model.calibration.predictive_dof
        widening = student.quantile(_EDGE, own_dof) / student.quantile(_EDGE, dof)
        # The regression expects a t's scale to be under its sd, and these variances are of a scale.
        shift = 0.5 * np.log(student.variance(dof))
        scaled = replace(residuals, variance=residuals.variance * (widening * np.exp(shift)) ** 2)
        (level, slope), fit = _regress(scaled, design, dof, np.array([-shift, 0.0]))
        return fit, level + shift, slope

    _, level, slope = max(map(fitted, scheme.dofs))
    if scheme.has_sill:
        # All rows have measured the sill, and a few calm gaps are no reason to be surer.
        heights = np.maximum.accumulate(np.maximum(level + slope * (ends - center) / spread, 0))
    else:
        # A member's variance may be flat, and a falling factor would make the far future surer.
        heights = level + max(slope, 0.0) * (ends - center) / spread
    # Tuning flatters the long range, of which the data holds few samples, and hardly the short.
    correction = ends / max(ends[-1], 1.0) * np.log(optimism)
    return PiecewiseLinear(ends, heights + correction)


def _residuals_beyond(model: Model, held_out: HeldOutErrors, independent: float) -> Residuals:
    unique, at = model.stack.members[0].unique, held_out.unique
    latent = model.held_out_latent(held_out.entries)
    function, noise = latent.function[:, 0], (latent.total - latent.function)[:, 0]
    return Residuals(
        unique.targets[at] - latent.means[:, 0],
        model.calibration.optimism**2 * (function + noise / unique.counts[at]) + 1e-300,
        (unique.known + unique.site_variances)[at],
        np.zeros(len(at)),
        np.full(len(at), independent / len(at)),
        1.0,
    )


def _best_shape(residuals: Residuals, features: Floats) -> tuple[float, Floats]:
    """The best of a constant or a heteroscedastic scale, with normal or heavy tails."""
    design, options = np.column_stack([np.ones(len(features)), features]), []
    for width in sorted({1, design.shape[1]}):
        coefficients = np.zeros(width)
        # A scale that follows a few neighbours is itself uncertain: no light tails.
        for dof in (*_DOFS, 20.0, np.inf) if width == 1 else _DOFS:
            coefficients, fit = _regress(residuals, design[:, :width], dof, coefficients)
            price = _PRICE_OF_FEATURE * (width - 1)
            options.append((fit - price, dof, np.pad(coefficients, (0, design.shape[1] - width))))
    _, dof, coefficients = max(options, key=lambda option: option[0])
    return dof, coefficients


def _regress(
    residuals: Residuals, design: Floats, dof: float, start: Floats
) -> tuple[Floats, float]:
    """Fisher scoring for b in `z ~ exp(design · b) · t` with a normal prior.

    It gives the log posterior too.
    """
    weights, censored = residuals.weights, np.flatnonzero(residuals.side)
    precision = np.r_[_PRIOR_SD_OF_LEVEL, np.full(len(start) - 1, _PRIOR_SD_OF_SLOPES)] ** -2.0
    precision *= residuals.prior_weight
    # The level expected of a t whose variance is the model's own.
    expected = np.r_[-0.5 * np.log(student.variance(dof)), np.zeros(len(start) - 1)]
    information = 2 / (1 + 3 / dof) * (design.T * weights) @ design + np.diag(precision)
    coefficients = start
    for _ in range(30):
        modelled = residuals.variance * np.exp(2 * design @ coefficients)
        variance = modelled + residuals.known
        z = residuals.values / np.sqrt(variance)
        densities = student.log_pdf(z, dof) - 0.5 * np.log(variance)
        # The log density's derivative in the log scale. A censored row has its tail's instead.
        slopes = (1 + 1 / dof) * z**2 / (1 + z**2 / dof) - 1
        margin = -residuals.side[censored] * z[censored]
        densities[censored] = np.maximum(student.log_cdf(margin, dof), -700)
        slopes[censored] = -margin * np.exp(student.log_pdf(margin, dof) - densities[censored])
        offsets = coefficients - expected
        gradient = (weights * slopes * modelled / variance) @ design - precision * offsets
        step = np.linalg.solve(information, gradient)
        if abs(step).max() < 2e-3:
            break
        coefficients = coefficients + step * min(1, 0.3 / abs(step).max())
    return coefficients, float(weights @ densities - 0.5 * precision @ offsets**2)
