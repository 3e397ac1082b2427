"""The arguments of `suggest`, checked: what may be tried, what is wanted, and what has been run."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from kriglet.design.goals import Limit, Objective, bounds_of, limits_of, listed
from kriglet.design.policy import MOST_RUNS, TOLERANCE_OF_RUNS
from kriglet.design.results import is_failure, results_in
from kriglet.design.space.constraints import Constraint, lone_name, parse
from kriglet.design.space.factors import Category, Factor, columns_by_name, encoded, numbers_in
from kriglet.design.space.interface import Space
from kriglet.design.space.ranges import space_of
from kriglet.design.space.stated import factor_from_range, factors_from_table
from kriglet.design.space.table import Table
from kriglet.encoding.frames import with_named_columns
from kriglet.encoding.reader import which_row
from kriglet.encoding.text.labels import did_you_mean
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class DesignProblem:
    """What `suggest` was asked.

    Attributes
    ----------
    runs : the rows of the sheet that give every factor.
    candidates : those that meet the constraints, in the order of the space's settings.
    explored : the responses to model accurately, if there are no objectives.
    constraints : those that are on the factors alone.
    """

    runs: pd.DataFrame
    candidates: pd.DataFrame | None
    space: Space
    objectives: list[Objective]
    explored: list[str]
    limits: list[Limit]
    constraints: list[Constraint]
    bounds: dict[str, tuple[float, float]]

    @classmethod
    def of(
        cls,
        runs: Any,
        objectives: list[Objective],
        explored: list[str],
        candidates: Any,
        ranges: Any,
        constraints: Any,
        bounds: Any,
    ) -> Self:
        runs = _frame(runs, "runs")
        if len(runs) > MOST_RUNS:
            raise ValueError(f"there are more than {MOST_RUNS:,} runs, the limit; use the best")
        if (candidates is None) == (ranges is None):
            raise ValueError("say what may be tried, by either candidates or ranges")
        goals = [*(each.name for each in objectives), *explored]
        if candidates is None:
            factors = _stated_factors(ranges, goals)
            inputs = [factor.name for factor in factors]
        else:
            candidates = _frame(candidates, "candidates")
            # A constraint may name a column that is no factor, such as a price.
            filled = candidates.dropna(axis=1, how="all")
            inputs = [name for name in filled.columns if name not in goals]
            factors = _factors_of_candidates(candidates, inputs, runs)
        names = [factor.name for factor in factors]
        for name in (*goals, *names) if len(runs) else ():
            _check_column(name, runs)

        texts = listed(constraints)
        known = list(dict.fromkeys([*inputs, *goals, *runs.columns]))
        if runs.columns.empty:
            known += _unseen_responses(texts, known)
        parsed = [each for text in texts for each in parse(text, known)]
        on_inputs = [each for each in parsed if set(each.weights) <= set(inputs)]
        limits = limits_of(each for each in parsed if each not in on_inputs)
        _check_numeric(on_inputs, factors)
        if candidates is None:
            space = space_of(factors, on_inputs)
        else:
            candidates = _meeting(on_inputs, candidates)
            space = Table(factors, encoded(factors, candidates))

        on_factors = [each for each in on_inputs if set(each.weights) <= set(names)]
        responses = [*goals, *(limit.name for limit in limits)]
        runs = runs.reindex(columns=list(dict.fromkeys([*names, *responses])))
        runs = _complete(runs, factors)
        bounds = bounds_of(bounds, responses)
        return cls(runs, candidates, space, objectives, explored, limits, on_factors, bounds)

    @property
    def responses(self) -> list[str]:
        goals = [*(each.name for each in self.objectives), *self.explored]
        return list(dict.fromkeys([*goals, *(each.name for each in self.limits)]))

    def thresholds(self, name: str) -> list[float]:
        """The aim and the limits that were given for a response."""
        aims = [each.aim for each in self.objectives if each.name == name and not each.sign]
        ends = [end for each in self.limits if each.name == name for end in (each.low, each.high)]
        return aims + [end for end in ends if np.isfinite(end)]

    def allows(self, settings: Floats) -> Bools:
        """Whether each setting is within the ranges and the constraints, near enough."""
        columns = columns_by_name(self.space.factors, settings)
        checks = [each.holds(columns, TOLERANCE_OF_RUNS) for each in self.constraints]
        if self.candidates is None:
            checks += [factor.covers(columns[factor.name]) for factor in self.space.factors]
        return np.logical_and.reduce([np.ones(len(settings), dtype=bool), *checks])


def _frame(table: Any, what: str) -> pd.DataFrame:
    table = with_named_columns(table, what)
    if not isinstance(table, pd.DataFrame | list | None):
        raise TypeError(f"{what} must be a data frame, not {type(table).__name__}")
    frame = pd.DataFrame(table)
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"the {what} have two columns named {twice!r}")
    return frame


def _stated_factors(ranges: Any, responses: list[str]) -> list[Factor]:
    if not isinstance(ranges, Mapping) or not ranges:
        raise ValueError("ranges must give a range for each factor, as in {'dose': (0, 10)}")
    if both := [name for name in responses if name in ranges]:
        raise ValueError(f"{both[0]!r} is a response, and cannot have a range too")
    return [factor_from_range(name, stated) for name, stated in ranges.items()]


def _factors_of_candidates(
    candidates: pd.DataFrame, inputs: list[str], runs: pd.DataFrame
) -> list[Factor]:
    """The columns that the candidates share with the runs; before any run, perhaps all."""
    if candidates.empty:
        raise ValueError("there are no candidates")
    shared = [name for name in inputs if name in runs] or (inputs if runs.empty else [])
    if not shared:
        raise ValueError("the candidates and the runs must share a column for each factor")
    return factors_from_table(candidates, shared)


def _check_column(name: str, runs: pd.DataFrame) -> None:
    if name not in runs:
        raise ValueError(f"the runs have no column {name!r}{did_you_mean(name, runs.columns)}")


def _unseen_responses(texts: Sequence[str], known: list[str]) -> list[str]:
    """Before there is a sheet, a limit may name a response that nothing else does."""
    folded = {str(name).casefold() for name in known}
    names = [n for n in map(lone_name, texts) if n and not _is_spelled_from(n, folded)]
    for name in dict.fromkeys(names):
        warnings.warn(f"{name!r} is no factor, so it is taken for a response.", stacklevel=2)
    return names


def _is_spelled_from(name: str, known: set[str]) -> bool:
    pieces = name.casefold().replace("/", "-").split("-")
    return name.casefold() in known or any(each.lstrip("0123456789. ") in known for each in pieces)


def _check_numeric(constraints: list[Constraint], factors: list[Factor]) -> None:
    for factor in factors:
        for each in constraints:
            if isinstance(factor, Category) and factor.name in each.weights:
                raise ValueError(
                    f"cannot use the constraint {each.text!r}: {factor.name!r} is not a number"
                )


def _meeting(constraints: list[Constraint], candidates: pd.DataFrame) -> pd.DataFrame:
    for done, each in enumerate(constraints):
        columns = {name: numbers_in(candidates[name]) for name in each.weights}
        candidates = candidates[each.holds(columns, tolerance=1e-7)]
        if candidates.empty:
            others = " and those before it" if done else ""
            raise ValueError(
                f"the constraints are impossible: no candidate meets {each.text!r}{others}"
            )
    return candidates


def _complete(runs: pd.DataFrame, factors: list[Factor]) -> pd.DataFrame:
    """The runs that give every factor."""
    wide = [factor.spanning(runs[factor.name]) for factor in factors]
    is_blank = np.isnan(encoded(wide, runs))
    results = runs.drop(columns=[factor.name for factor in factors])
    are_filled = [~np.isnan(results_in(cells)) | is_failure(cells) for _, cells in results.items()]
    has_result = np.any(are_filled, axis=0)
    lost = np.flatnonzero(is_blank.any(axis=1) & has_result)
    if len(lost):
        lacking = factors[is_blank[lost[0]].argmax()].name
        others = f", and {len(lost) - 1:,} more with a blank factor" if len(lost) > 1 else ""
        warnings.warn(
            f"Left out the run {which_row(runs.index, lost[0])}, which has no {lacking!r}{others}.",
            stacklevel=2,
        )
    return runs.iloc[np.flatnonzero(~is_blank.any(axis=1))]
