"""Where increasing functions reach a level, by Chandrupatla's method."""

from collections.abc import Callable

import numpy as np

from kriglet.runtime.arrays import Floats

_MOST_STEPS = 100
_PRECISION = 1e-14


def first_reached(
    function: Callable[[Floats], Floats], level: Floats, low: Floats, high: Floats, tolerance: float
) -> Floats:
    """For each entry, the least value from `low` to `high` at which `function` reaches `level`.

    It is found from above, to within the `tolerance` or rounding error. Each step is an inverse
    quadratic interpolation through the last three points where they lie smoothly, and otherwise
    a bisection. So a jump does no harm.
    """
    at_low, at_high = function(low) - level, function(high) - level
    high = np.where(at_low >= 0, low, high)
    tolerance_each = _PRECISION * (high - low) + 4 * np.spacing(abs(low)) + tolerance
    # The root lies between the newest point, a, and b. The point last given up is c.
    a, b, fa, fb = low, high, at_low, np.maximum(at_high, 0)
    share = np.full(len(low), 0.5)
    for _ in range(_MOST_STEPS):
        width = abs(b - a)
        is_open = width > tolerance_each
        if not is_open.any():
            break
        least = 0.5 * tolerance_each / np.maximum(width, tolerance_each)
        x = a + is_open * np.minimum(np.maximum(share, least), 1 - least) * (b - a)
        fx = np.where(is_open, function(x) - level, fa)
        has_crossed = (fx < 0) != (fa < 0)
        c, fc, b, fb = np.where(has_crossed, (b, fb, a, fa), (a, fa, b, fb))
        a, fa = x, fx
        with np.errstate(all="ignore"):
            along, up = (a - b) / (c - b), (fa - fb) / (fc - fb)
            is_smooth = (up**2 < along) & ((1 - up) ** 2 < 1 - along)
            by_b, by_c = fc / (fb - fa), (c - a) / (b - a) * fb / (fc - fa)
            share = np.where(is_smooth, fa * (by_c - by_b) / (fc - fb), 0.5)
    return np.maximum(a, b)
