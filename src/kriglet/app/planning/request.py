"""What `kriglet suggest` was asked, with names and ranges as they were typed."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

_INTERVAL = re.compile(r"(?P<low>.+?)\.\.(?P<high>[^:]+)(?::(?P<how>.*))?")
_FORMS = "LOW..HIGH, LOW..HIGH:STEP, LOW..HIGH:log or A,B,C"

Range = tuple[float | str, ...] | list[float] | list[str]


@dataclass(frozen=True)
class TypedRequest:
    maximize: list[str]
    minimize: list[str]
    aim: dict[str, float]
    explore: list[str]
    ranges: dict[str, Range]
    constraints: list[str]
    bounds: dict[str, tuple[float | None, float | None]]
    same: list[str]
    categorical: list[str]
    size: int
    seed: int

    @property
    def goals(self) -> list[str]:
        return [*self.maximize, *self.minimize, *self.aim, *self.explore]

    def respelled(self, column: Callable[[str, str], str]) -> Self:
        """With each name as a sheet spells it. `column` takes the name and its option."""
        return replace(
            self,
            maximize=[column(name, "--maximize") for name in self.maximize],
            minimize=[column(name, "--minimize") for name in self.minimize],
            aim={column(name, "--aim"): each for name, each in self.aim.items()},
            explore=[column(name, "--explore") for name in self.explore],
            ranges={column(name, "--range"): each for name, each in self.ranges.items()},
            bounds={column(name, "--bounds"): each for name, each in self.bounds.items()},
        )


def parse_range(text: str, is_category: bool) -> Range:
    """What follows `NAME=`, in the form that `kriglet.suggest` takes."""
    if (match := _INTERVAL.fullmatch(text.strip())) and not is_category:
        return _interval(text, match)
    # A semicolon leaves the commas in names such as 1,4-dioxane alone.
    separator = ";" if ";" in text else ","
    labels = [each.strip() for each in text.removesuffix(";").split(separator)]
    if not all(labels):
        raise ValueError(f"{text!r} has a blank value; write {_FORMS}")
    if len(labels) == 1 and not is_category and re.fullmatch(r"[0-9.]+\s*[-–:]\s*[0-9.]+", text):
        raise ValueError(f"write a range with two dots, as in 20..80, not as {text!r}")
    numbers = [number for number in map(_number, labels) if number is not None]
    return numbers if len(numbers) == len(labels) and not is_category else labels


def _interval(text: str, match: re.Match[str]) -> Range:
    low, high = _number(match["low"]), _number(match["high"])
    spacing = (match["how"] or "").strip().lower()
    step = "log" if spacing == "log" else _number(spacing)
    has_bad_step = match["how"] is not None and step is None
    if low is None or high is None or has_bad_step or "..." in text:
        raise ValueError(f"cannot read {text!r}; write {_FORMS}, with decimal points")
    return (low, high) if step is None else (low, high, step)


def parse_bounds(text: str) -> tuple[float | None, float | None]:
    low, dots, high = text.partition("..")
    if not dots:
        raise ValueError(f"write LOW..HIGH, as in 0..100, or leave out a side; not {text!r}")
    return parse_number(low) if low else None, parse_number(high) if high else None


def parse_number(text: str) -> float:
    if (value := _number(text)) is None:
        raise ValueError(f"{text!r} is not a number")
    return value


def _number(text: str) -> float | None:
    try:
        return float(text) if math.isfinite(float(text)) and "_" not in text else None
    except ValueError:
        return None
