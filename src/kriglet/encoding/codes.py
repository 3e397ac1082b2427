"""Values such as -9999, which may be a code for missing."""

import re

import numpy as np

from kriglet.runtime.arrays import Floats

# Nobody measures these, so even one is suspect.
_SURE = re.compile(r"-9{3,}(\.9+|\.25)?|-99\.9+|-3276[78]")
_LIKELY = re.compile(r"-?(9{2,}(\.9+)?|9\.99+|7{4,}|8{4,})|-0\.99+|-(777|888|[1-9]00+)|32767|65535")


def likely_code(values: Floats) -> float | None:
    """The lowest or highest value, if it looks like a code and lies far from all the others."""
    values = values[~np.isnan(values)]
    for end in (values.min(), values.max()) if len(values) else ():
        spelled = f"{end:.7g}"
        is_piled = _LIKELY.fullmatch(spelled) and np.sum(values == end) > 1
        is_suspect = is_piled or _SURE.fullmatch(spelled)
        if is_suspect and _is_far(end, np.unique(values[values != end])):
            return float(end)
    return None


def _is_far(value: float, others: Floats) -> bool:
    if len(others) < 3:
        return False
    gap = np.abs(others - value).min()
    if len(others) < 10 and gap <= 3 * np.median(np.diff(others)):  # one more level of a design
        return False
    low, high = np.quantile(others, [0.02, 0.98])
    return bool(value < 0 <= others[0] or gap > (high - low) * (0.5 if value < 0 else 1))
