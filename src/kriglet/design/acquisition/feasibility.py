"""The probability that a setting meets the outcome constraints, which users call limits."""

from collections.abc import Mapping, Sequence

import numpy as np

from kriglet.design.acquisition.normal import log_probability_between
from kriglet.design.goals import Limit
from kriglet.design.surrogate import Surrogate
from kriglet.runtime.arrays import Floats


def log_feasibility(
    surrogates: Mapping[str, Surrogate], limits: Sequence[Limit], X: Floats
) -> Floats:
    """`Σ log P(low ≤ f(x) ≤ high)` over the limits, whose responses are independent."""
    total = np.zeros(len(X))
    for limit in limits:
        surrogate = surrogates[limit.name]
        mean, variance = surrogate.scores(X)
        low, high = surrogate.warp.forward(np.array([limit.low, limit.high]))
        total += log_probability_between(mean, np.sqrt(variance), low, high)
    return total
