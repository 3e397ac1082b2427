"""Whether a set of draws can be trusted."""

import numpy as np
from scipy.special import softmax

from kriglet.runtime.arrays import Floats

ENOUGH_DRAWS = 100
_WORST_PARETO_K = 0.7
_WORST_R_HAT = 1.05


def weighted_ess(log_weights: Floats) -> float:
    return float(1 / np.sum(softmax(log_weights) ** 2))


def pareto_k(log_weights: Floats) -> float:
    """The shape of a generalised Pareto fit to the largest weights (Zhang and Stephens, 2009)."""
    count = int(min(len(log_weights) / 5, 3 * np.sqrt(len(log_weights))))
    largest = np.exp(np.sort(log_weights)[-count - 1 :] - log_weights.max())
    excess = largest[1:] - largest[0]
    if count < 5 or excess[count // 4] < 1e-300:
        return 0.0 if largest[0] == 1 else np.inf
    points = 30 + int(np.sqrt(count))
    spacing = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[-1] + spacing / (3 * excess[count // 4])
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    rate = softmax(count * (np.log(-rates / shapes) - shapes - 1)) @ rates
    return float(np.log1p(-rate * excess).mean())


def chain_diagnostics(chains: Floats) -> tuple[float, float]:
    """The smallest effective sample size and largest split R̂; axes are chain, draw, coordinate."""
    length = chains.shape[1] // 2
    halves = np.concatenate([chains[:, :length], chains[:, length : 2 * length]])
    within = np.maximum(halves.var(axis=1, ddof=1).mean(axis=0), 1e-300)
    pooled = within * (length - 1) / length + halves.mean(axis=1).var(axis=0, ddof=1)
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length, axis=1)
    covariances = np.fft.irfft(abs(spectrum) ** 2, axis=1)[:, :length].mean(axis=0) / length
    correlations = 1 - (within - covariances) / pooled
    # Geyer's rule: sum pairs of lags for as long as they stay positive and keep falling.
    pairs = correlations[: length // 2 * 2].reshape(length // 2, 2, -1).sum(axis=1)
    time = 2 * np.maximum(np.minimum.accumulate(pairs), 0).sum(axis=0) - 1
    return float(len(halves) * length / max(time.max(), 1)), float(np.sqrt(pooled / within).max())


def warnings_about_weights(ess: float, k: float, draws: int, remedy: str) -> tuple[str, ...]:
    if ess >= ENOUGH_DRAWS and k <= _WORST_PARETO_K:
        return ()
    return (
        f"The draws are too few to trust: {draws:,} of them are worth about {ess:.0f} "
        f"(Pareto k {k:.2f}). {remedy}",
    )


def warnings_about_chains(
    ess: float, r_hat: float, divergences: int, draws: int
) -> tuple[str, ...]:
    if ess >= ENOUGH_DRAWS and r_hat <= _WORST_R_HAT and divergences <= 0.02 * draws:
        return ()
    return (
        f"The draws are too few to trust: {draws:,} of them are worth about {ess:.0f} "
        f"(R̂ {r_hat:.2f}, {divergences} divergent moves). Raise n_draws.",
    )
