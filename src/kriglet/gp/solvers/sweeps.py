"""The Kalman filter and smoother, as compiled sweeps along many series of one length.

The covariance is `C = Σⱼ wⱼ hⱼ(t) hⱼ(s) exp(−rⱼ |t − s|) + noise`. The state then has a diagonal
transition Φ, and the stationary covariance W = diag(w). An infinite noise marks a row that is not
observed, and is predicted.

Arrays are indexed by series, then by time, then by state or column:

loadings : h.
decays : Φ, on the way into each time.
gains : k = P h, where P is the state's covariance given the earlier rows.
precisions : π = 1 / (h · k + noise), that of each innovation.
"""

import numpy as np

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

# Sums may be reordered, but infinities keep their meaning.
_sweep = compiled(fastmath={"reassoc", "contract"})
# Rounding leaves no meaning in a variance below this share of the prior's.
_SMALLEST_VARIANCE = 1e-14


@_sweep
def transitions(gaps: Floats, rates: Floats) -> Floats:
    """Φ = exp(−r · gap)."""
    count, length, states = len(gaps), gaps.shape[1], rates.shape[1]
    decays = np.empty((count, length, states))
    for s in range(count):
        for t in range(length):
            for j in range(states):
                if j and rates[s, j] == rates[s, j - 1]:
                    decays[s, t, j] = decays[s, t, j - 1]
                else:
                    decays[s, t, j] = np.exp(-rates[s, j] * gaps[s, t])
    return decays


@_sweep
def factorize(
    loadings: Floats, decays: Floats, weights: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """The gains and precisions. What earlier rows explain is S = W − P ← Φ (S + π k kᵀ) Φ."""
    count, length, states = loadings.shape
    gains, precisions = np.zeros((count, length, states)), np.zeros((count, length))
    for s in range(count):
        explained = np.zeros((states, states))
        for t in range(length):
            before = max(t - 1, 0)
            for i in range(states):
                step, decay = precisions[s, before] * gains[s, before, i], decays[s, t, i]
                total = 0.0
                for j in range(states):
                    entry = (explained[i, j] + step * gains[s, before, j]) * decay * decays[s, t, j]
                    explained[i, j] = entry
                    total += entry * loadings[s, t, j]
                gains[s, t, i] = weights[s, i] * loadings[s, t, i] - total
            variance, prior = noise[s, t], 1e-100
            for i in range(states):
                variance += loadings[s, t, i] * gains[s, t, i]
                prior += abs(weights[s, i]) * loadings[s, t, i] ** 2
            precisions[s, t] = 1 / max(variance, _SMALLEST_VARIANCE * prior)
    return gains, precisions


@_sweep
def innovations(
    loadings: Floats, decays: Floats, gains: Floats, precisions: Floats, columns: Floats
) -> Floats:
    """What the earlier rows leave of each column: v = y − h · m, with m ← Φ (m + π k v)."""
    (count, length, states), width = loadings.shape, columns.shape[2]
    left = columns.copy()
    for s in range(count):
        means = np.zeros((states, width))
        for t in range(1, length):
            earlier, now = left[s, t - 1], left[s, t]
            for j in range(states):
                step, decay = precisions[s, t - 1] * gains[s, t - 1, j], decays[s, t, j]
                loading, mean = loadings[s, t, j], means[j]
                for c in range(width):
                    mean[c] = decay * (mean[c] + step * earlier[c])
                    now[c] -= loading * mean[c]
    return left


@_sweep
def smooth(
    loadings: Floats, decays: Floats, gains: Floats, precisions: Floats, columns: Floats
) -> None:
    """In place, innovations v become e = v − k · r, with r ← Φ (r + π h e) from the last row back.

    Then π e = C⁻¹y. At a row that is not observed, e is y less its prediction from all the others.
    """
    (count, length, states), width = loadings.shape, columns.shape[2]
    for s in range(count):
        adjoints = np.zeros((states, width))
        for t in range(length - 2, -1, -1):
            later, now = columns[s, t + 1], columns[s, t]
            for j in range(states):
                step, decay = precisions[s, t + 1] * loadings[s, t + 1, j], decays[s, t + 1, j]
                gain, adjoint = gains[s, t, j], adjoints[j]
                for c in range(width):
                    adjoint[c] = decay * (adjoint[c] + step * later[c])
                    now[c] -= gain * adjoint[c]


@_sweep
def later_information(
    loadings: Floats, decays: Floats, gains: Floats, precisions: Floats
) -> Floats:
    """u = N k, where N is what the later rows tell of the state.

    From the last row back, N ← Φ (N − π (h uᵀ + u hᵀ) + (π + π² k · u) h hᵀ) Φ.
    """
    count, length, states = loadings.shape
    products = np.zeros((count, length, states))
    for s in range(count):
        information = np.zeros((states, states))
        for t in range(length - 1, 0, -1):
            h, u, precision = loadings[s, t], products[s, t], precisions[s, t]
            diagonal = precision
            for i in range(states):
                diagonal += precision**2 * gains[s, t, i] * u[i]
            for i in range(states):
                by_h, by_u = diagonal * h[i] - precision * u[i], precision * h[i]
                decay, total = decays[s, t, i], 0.0
                for j in range(states):
                    entry = (information[i, j] + by_h * h[j] - by_u * u[j]) * decay
                    information[i, j] = entry * decays[s, t, j]
                    total += entry * decays[s, t, j] * gains[s, t - 1, j]
                products[s, t - 1, i] = total
    return products


@_sweep
def lagged_products(loadings: Floats, decays: Floats, gaps: Floats, columns: Floats) -> Floats:
    """For each state, `Σ (b(t) · b(s)) h(t) h(s) exp(−r (s − t))` over t < s, for rows b.

    A second array has the same sums with each term times its lag, s − t.
    """
    (count, length, states), width = loadings.shape, columns.shape[2]
    sums = np.zeros((2, count, states))
    for s in range(count):
        faded, lagged = np.zeros((states, width)), np.zeros((states, width))
        for t in range(1, length):
            earlier, now, gap = columns[s, t - 1], columns[s, t], gaps[s, t]
            for j in range(states):
                loading, decay = loadings[s, t - 1, j], decays[s, t, j]
                plain, by_lag = 0.0, 0.0
                for c in range(width):
                    entry = decay * (faded[j, c] + loading * earlier[c])
                    faded[j, c], lagged[j, c] = entry, decay * lagged[j, c] + gap * entry
                    plain += entry * now[c]
                    by_lag += lagged[j, c] * now[c]
                sums[0, s, j] += loadings[s, t, j] * plain
                sums[1, s, j] += loadings[s, t, j] * by_lag
    return sums


@_sweep
def lagged_traces(
    loadings: Floats, decays: Floats, gaps: Floats, steps: Floats, links: Floats
) -> Floats:
    """As `lagged_products`, with −C⁻¹(t, s) for b(t) · b(s). `steps` are π k.

    That entry is `link(s) · m`, where m is the filter's mean after a unit response at t alone.
    """
    count, length, states = loadings.shape
    sums = np.zeros((2, count, states))
    for s in range(count):
        faded, lagged = np.zeros((states, states)), np.zeros((states, states))
        left, lagged_left = np.empty(states), np.empty(states)
        for t in range(1, length):
            for j in range(states):
                left[j], lagged_left[j] = loadings[s, t - 1, j], 0.0
            for i in range(states):
                loading = loadings[s, t - 1, i]
                for j in range(states):
                    left[j] -= loading * faded[i, j]
                    lagged_left[j] -= loading * lagged[i, j]
            plain, by_lag, decay, gap = sums[0, s], sums[1, s], decays[s, t], gaps[s, t]
            for i in range(states):
                step, link, own = steps[s, t - 1, i], links[s, t, i], decay[i]
                for j in range(states):
                    entry = own * decay[j] * (faded[i, j] + step * left[j])
                    later = own * decay[j] * (lagged[i, j] + step * lagged_left[j]) + gap * entry
                    faded[i, j], lagged[i, j] = entry, later
                    plain[j] += link * loadings[s, t, j] * entry
                    by_lag[j] += link * loadings[s, t, j] * later
    return sums


@_sweep
def carried(
    loadings: Floats, decays: Floats, steps: Floats, starts: Floats, ends: Floats, rows: Ints
) -> Floats:
    """Between some ascending rows t < s of one series, `end(s) · m`, as a lower triangle.

    m is the filter's mean at s, if it was `start(t)` at t and all responses are zero.
    """
    states, triangle = loadings.shape[1], np.zeros((len(rows), len(rows)))
    means, begun = np.zeros((len(rows), states)), 0
    for t in range(rows[0], rows[-1] + 1):
        is_chosen = rows[begun] == t
        for a in range(begun):
            predicted, product = 0.0, 0.0
            for j in range(states):
                means[a, j] *= decays[t, j]
                predicted += loadings[t, j] * means[a, j]
                product += ends[t, j] * means[a, j]
            for j in range(states):
                means[a, j] -= steps[t, j] * predicted
            if is_chosen:
                triangle[begun, a] = product
        if is_chosen:
            for j in range(states):
                means[begun, j] = starts[t, j]
            begun += 1
    return triangle
