"""Figures and lists, as they stand in a sentence."""

import math
from collections.abc import Sequence


def number(value: float, like: float | None = None) -> str:
    """The value, rounded to the place that gives `like`, by default itself, three digits."""
    like = abs(value if like is None else like)
    if not (1e-4 <= like < 1e12 and abs(value) < 1e12):
        return f"{value:.3g}"
    places = 2 - math.floor(math.log10(like))
    return f"{round(value, places):z,.{max(places, 0)}f}"


def percent(share: float) -> str:
    """With two digits, or as many more as tell it from 100%."""
    nearest = min(share, 10 * abs(1 - share))
    places = min(max(-1 - math.floor(math.log10(nearest)), 0), 3) if nearest > 0 else 0
    return f"{share:,.{places}%}"


def joined(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
