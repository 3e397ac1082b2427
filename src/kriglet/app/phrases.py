"""Figures, lists and options, as they stand in a sentence or in JSON."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from kriglet.runtime.errors import Argument

_LISTED = 12
_FLAGS = {
    "noise=0": "--noise-free",
    "sample_weight": "--weight",
    "origins": "--folds",
    "noise_sd": "--noise-column",
    'outliers="drop"': "--drop-outliers",
    'target_transform="log"': "--log-target",
}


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


def listing(items: Iterable[object]) -> str:
    """The first few items, quoted if they are text, and a count of the rest."""
    shown = [repr(item) if isinstance(item, str) else str(item) for item in items]
    rest = f" and {len(shown) - _LISTED:,} more" if len(shown) > _LISTED else ""
    return ", ".join(shown[:_LISTED]) + rest


def counted(count: int, noun: str) -> str:
    """Such as `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def finite(value: Any) -> Any:
    """Plain data for JSON, with `None` for each figure that is not finite."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_option(argument: Argument) -> str:
    """An argument of the library, as the commands spell it."""
    if (flag := _FLAGS.get(str(argument))) is not None:
        return flag
    option = f"--{argument.name.replace('_', '-')}"
    if argument.columns:
        return f"{option} {','.join(['COL'] * argument.columns)}"
    if argument.value is None or argument.name == "bounds":
        return option
    return f"{option} {argument.value}"
