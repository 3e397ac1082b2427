"""What the benchmarks share: a result beside its target and its floor, and a stopwatch."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


@dataclass(frozen=True)
class Limits:
    """The figures that are acceptable. NaN never is."""

    low: float = -math.inf
    high: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


ANY = Limits()


def at_least(low: float) -> Limits:
    return Limits(low=low)


def at_most(high: float) -> Limits:
    return Limits(high=high)


def between(low: float, high: float) -> Limits:
    return Limits(low, high)


@dataclass(frozen=True)
class Result:
    """One measured figure.

    Attributes
    ----------
    target : what we aim for. A miss is shown, and fails nothing.
    floor : what has been reached, less its noise. A figure that is worse fails the run.
    """

    name: str
    value: float
    target: Limits
    floor: Limits
    note: str = ""


def timed(work: Callable[[], Value], repeats: int = 1) -> tuple[float, Value]:
    """The shortest wall time of `repeats` runs, in seconds, and what the work returned."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), value
