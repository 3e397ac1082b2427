"""Figures and lists, as they stand in a sentence."""

import math
from collections.abc import Sequence


def number(value: float, like: float | None = None) -> str:
    """The value with the decimals that give `like`, by default itself, three digits."""
    like = abs(value if like is None else like)
    if not (1e-4 <= like < 1e12 and abs(value) < 1e12):
        return f"{value:.3g}"
    return f"{value:z,.{max(2 - math.floor(math.log10(like)), 0)}f}"


def joined(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
