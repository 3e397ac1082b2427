"""Errors that name arguments and rows, which a command words as options and a file's lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Argument:
    """An argument of the library, perhaps with one of its values, or with so many `columns`."""

    name: str
    value: object = None
    columns: int = 0

    def __str__(self) -> str:
        if self.columns:
            places = ", ".join(["COLUMN"] * self.columns)
            return f"{self.name}=({places})" if self.columns > 1 else f"{self.name}={places}"
        if self.value is None:
            return self.name
        return (
            f'{self.name}="{self.value}"'
            if isinstance(self.value, str)
            else f"{self.name}={self.value}"
        )


Spelling = Callable[[Argument], str]
Phrase = Sequence[str | Argument]


def spelled(phrase: Phrase, spell: Spelling = str) -> str:
    return "".join(each if isinstance(each, str) else spell(each) for each in phrase)


class AdvisedError(ValueError):
    """A `problem`, and apart from it `advice` that a caller without those options leaves out."""

    def __init__(self, problem: str, advice: str) -> None:
        super().__init__(problem, advice)
        self.problem, self.advice = problem, advice

    def __str__(self) -> str:
        return f"{self.problem}; {self.advice}"


class ArgumentError(ValueError):
    """An argument is wrong, or contradicts another or the data. The message names it.

    Its `args` are pieces of text and the arguments between them, which a command words as options.
    """

    def __str__(self) -> str:
        return self.worded()

    def worded(self, lines: Any = None, spell: Spelling = str) -> str:
        return spelled(self.args, spell)


class RowError(ArgumentError):
    """Some rows break a rule. Its `args` are the rule, their positions and the first's value."""

    def worded(self, lines: Any = None, spell: Spelling = str) -> str:
        """Rows are named by position or, given each one's line in a file, by that."""
        rule, (first, *others), value = self.args
        where = f"at position {first}" if lines is None else f"on line {lines[first]}"
        more = f", and {len(others):,} more" if others else ""
        return f"{spelled(rule, spell)}, but it is {value:.15g} {where}{more}"
