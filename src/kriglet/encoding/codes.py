"""Values such as -9999, which may be a code for missing."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kriglet.encoding.days import NEVER
from kriglet.encoding.text.numbers import code_values
from kriglet.runtime.arrays import Floats

# Nobody measures these, so even one is suspect.
_SURE = re.compile(r"-9{3,}(\.9+|\.25)?|-9966699|-99\.9+|-3276[78]")
_LIKELY = re.compile(r"-?(9{2,}(\.9+)?|9\.99+|7{4,}|8{4,})|-0\.99+|-(777|888|[1-9]00+)|32767|65535")


def likely_code(values: Floats, real: ArrayLike = ()) -> float | None:
    """The lowest or highest value, if it looks like a code and lies far from all the others."""
    values = values[~np.isnan(values)]
    for end in (values.min(), values.max()) if len(values) else ():
        spelled = f"{end:.7g}"
        is_repeated = _LIKELY.fullmatch(spelled) and np.sum(values == end) > 1
        # GSLIB, Surfer and NetCDF each have their own enormous number.
        is_vast = abs(end) >= 1e20 and np.all(np.abs(values[values != end]) < 1e-9 * abs(end))
        is_suspect = is_repeated or is_vast or _SURE.fullmatch(spelled)
        if (
            is_suspect
            and not np.isclose(real, end, rtol=1e-14, atol=0).any()
            and _is_far(end, np.unique(values[values != end]))
        ):
            return float(end)
    return None


def refuse_codes(
    owner: str, values: Floats, not_missing: Any, is_date: bool = False, learned: Any = ()
) -> None:
    """Stop at a likely code, unless the user calls it `not_missing`, or it was `learned`."""
    real = [str(each) for each in np.ravel(np.asarray(not_missing, dtype=object))]
    if is_date:
        days = np.floor(np.setdiff1d(values[values >= NEVER], learned))
        spelled = days.astype("datetime64[D]").astype(str)
        found = [repr(str(day)) for day in spelled if not any(str(day) in each for each in real)]
    else:
        code = likely_code(np.r_[learned, values], np.r_[learned, code_values(real)])
        found = [] if code is None else [f"{code:.15g}"]
    if found:
        raise ValueError(
            f"{owner} holds {found[0]}, which is far from its other values, and so perhaps a code "
            "for missing. If so, make such inputs blank, and drop the rows with such a response; "
            f"if it is a real value, give the estimator not_missing=[{found[0]}]"
        )


def _is_far(value: float, others: Floats) -> bool:
    """Whether a gap that is wide for these distinct `others` parts the value from them."""
    if len(others) < 3:
        return False
    gap = np.abs(others - value).min()
    if len(others) < 10 and gap <= 3 * np.median(np.diff(others)):  # one more level of a design
        return False
    low, high = np.quantile(others, [0.02, 0.98])
    return bool(value < 0 <= others[0] or gap > (high - low) * (0.5 if value < 0 else 1))
