"""What is wanted of the responses."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from kriglet.design.policy import MOST_OBJECTIVES
from kriglet.design.space.constraints import Constraint
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class Objective:
    """A response to be made high (`sign` 1), low (−1), or near to `aim` (0)."""

    name: str
    sign: int
    aim: float = 0.0

    def utility(self, values: Floats) -> Floats:
        """The values, turned so that more is better."""
        return self.sign * values if self.sign else -abs(values - self.aim)


@dataclass(frozen=True)
class Limit:
    """An outcome constraint: a response that must lie from `low` to `high`."""

    name: str
    low: float = -math.inf
    high: float = math.inf

    def holds(self, values: Floats) -> Bools:
        return (self.low <= values) & (values <= self.high)


def goals_of(
    maximize: Any, minimize: Any, aim: Mapping[str, float] | None, explore: Any
) -> tuple[list[Objective], list[str]]:
    """The objectives, and the responses to explore. A campaign has one kind or the other."""
    objectives = _objectives(maximize, minimize, aim)
    explored = list(dict.fromkeys(listed(explore)))
    if not objectives and not explored:
        raise ValueError("name a response to maximize, to minimize, to aim at or to explore")
    if objectives and explored:
        raise ValueError(
            "a batch either explores or seeks the best setting; explore first, and then "
            "maximize, minimize or aim with the same sheet"
        )
    return objectives, explored


def _objectives(maximize: Any, minimize: Any, aim: Mapping[str, float] | None) -> list[Objective]:
    aim = {} if aim is None else aim
    if not isinstance(aim, Mapping) or not all(
        isinstance(value, Real) and math.isfinite(value) for value in aim.values()
    ):
        raise ValueError(f"aim must give a number for each name, as in {{'pH': 7}}, not {aim!r}")
    found = [
        *(Objective(name, 1) for name in dict.fromkeys(listed(maximize))),
        *(Objective(name, -1) for name in dict.fromkeys(listed(minimize))),
        *(Objective(name, 0, float(value)) for name, value in aim.items()),
    ]
    names = [each.name for each in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{twice[0]!r} has two goals; maximize it, minimize it or aim at a value")
    if len(found) > MOST_OBJECTIVES:
        raise ValueError(
            f"there can be at most {MOST_OBJECTIVES} objectives; "
            "hold the others to limits, as in 'impurity <= 2'"
        )
    return found


def limits_of(constraints: Iterable[Constraint]) -> list[Limit]:
    """One limit for each response that the constraints name."""
    found: dict[str, Limit] = {}
    for each in constraints:
        (name, weight), *others = each.weights.items()
        if others:
            raise ValueError(
                f"cannot use the constraint {each.text!r}: it must be on factors alone, "
                "or on one response"
            )
        if each.is_equality:
            raise ValueError(
                f"cannot use the constraint {each.text!r}: a response is never exactly equal "
                "to a value; aim at the value, or give a limit on each side"
            )
        end = each.bound / weight + 0.0
        if each.is_strict:
            end = float(np.nextafter(end, -weight * np.inf))
        limit = found.get(name, Limit(name))
        if weight > 0:
            limit = replace(limit, high=min(limit.high, end))
        else:
            limit = replace(limit, low=max(limit.low, end))
        if limit.low >= limit.high:
            raise ValueError(f"the constraints are impossible: they leave {name!r} no room")
        found[name] = limit
    return list(found.values())


def bounds_of(given: Any, responses: Collection[str]) -> dict[str, tuple[float, float]]:
    """The values that each named response cannot pass, with infinity for an open side."""
    try:
        found = {
            name: (
                -math.inf if low is None else float(low),
                math.inf if high is None else float(high),
            )
            for name, (low, high) in dict(given or {}).items()
        }
    except (TypeError, ValueError):
        raise ValueError("bounds must give pairs by name, as in {'yield': (0, 100)}") from None
    for name, (low, high) in found.items():
        if name not in responses:
            raise ValueError(f"{name!r} has bounds, but it has no goal and no limit")
        if not low < high:
            raise ValueError(f"the bounds of {name!r} must be a low number and a higher one")
    return found


def listed(given: Any) -> list[Any]:
    """An argument that takes nothing, one thing or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
