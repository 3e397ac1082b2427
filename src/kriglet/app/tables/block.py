"""What a table's rows are like, which tells them from whatever was written around them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

from kriglet.encoding.text.blanks import NO_NUMBER
from kriglet.encoding.text.dates import DATE_LIKE
from kriglet.encoding.text.labels import loose
from kriglet.encoding.text.numbers import unit_beside

_REMARK = re.compile(r"#+(\s+\D|\s*$)")
# A rule under the header, or the dashes that stand for no unit.
_RULE = re.compile(r"[-=_+:\s]*")
_COUNTED_CELLS, _STUDIED_ROWS = 50, 30


@dataclass(frozen=True)
class Block:
    """A file's block of data, described by its usual row.

    Attributes
    ----------
    cells : how many cells it has.
    width : that, less any at the right that are blank throughout.
    filled : how many of them hold something.
    units : those seen in each column of numbers or dates.
    """

    cells: int
    width: int
    filled: int
    units: dict[int, set[str]]

    @classmethod
    def of(cls, rows: list[Sequence[str]]) -> "Block":
        """Learn it from a file's first rows. Those that hold values count; prose holds few."""
        rows = [row for row in rows if not _REMARK.match(row[0])] or rows
        weights: Counter[int] = Counter()
        for row in rows:
            weights[len(row)] += 1 + 10 * len(values_in(row[:_COUNTED_CELLS]))
        width = max(weights, key=lambda each: (weights[each], each))
        usual = [row for row in rows if len(row) == width]
        studied, seen = usual[len(usual) // 2 :][-_STUDIED_ROWS:], defaultdict(list)
        for row in studied:
            for position, cell in enumerate(row):
                if loose(cell) not in NO_NUMBER:
                    seen[position].append(_unit(cell))
        units = {
            position: {unit for unit in found if unit is not None} | {""}
            for position, found in sorted(seen.items())
            if found.count(None) < len(found) / 2
        }
        used = max(i + 1 for row in rows for i, cell in enumerate(row) if cell.strip())
        return cls(width, min(width, used), median_high(map(filled_in, studied)), units)

    def compare(self, row: Sequence[str]) -> tuple[list[str], list[str]]:
        """The row's filled cells in the columns of values: those like the rest, and the others."""
        like: list[str] = []
        unlike: list[str] = []
        for position in islice(self.units, _COUNTED_CELLS):  # enough to judge a row of thousands
            if position < len(row) and loose(cell := row[position]) not in NO_NUMBER:
                (like if _unit(cell) in self.units[position] else unlike).append(cell.strip())
        return like, unlike

    def is_data(self, row: Sequence[str]) -> bool:
        """Whether a row is certainly one of the table's."""
        return bool(self.units) and filled_in(row) > self.filled / 2 and not self.compare(row)[1]

    def is_comment(self, row: Sequence[str]) -> bool:
        """Whether a row starts with a `#` that is not part of a cell such as `#12` or `#N/A`."""
        if not row[0].startswith("#") or loose(row[0]) in NO_NUMBER:
            return False
        is_short = len(row) < self.width and len(values_in(row[1:])) < 2
        if _REMARK.match(row[0]) or is_short or filled_in(row[self.width :]):
            return True
        return bool(self.units) and not values_in([row[0][1:], *row[1:]])

    def is_units(self, row: Sequence[str]) -> bool:
        """Whether a row describes the columns: by units, among which may be a 1, or by types."""
        if self.is_comment(row) or all(_RULE.fullmatch(cell) for cell in row):
            return True
        like, unlike = self.compare(row)
        enough = 2 if like or (len(self.units) < 2 and filled_in(row) > len(unlike)) else 1
        return set(like) <= {"1"} and len(unlike) >= enough


def values_in(row: Sequence[str]) -> list[str]:
    """The cells that hold a number, a date or a time."""
    return [cell for cell in row if _unit(cell) is not None]


def words_in(row: Sequence[str]) -> int:
    return sum(loose(cell) not in NO_NUMBER and _unit(cell) is None for cell in row)


def filled_in(row: Sequence[str]) -> int:
    return sum(bool(loose(cell)) for cell in row)


def _unit(cell: str) -> str | None:
    unit = unit_beside(cell)
    # A name such as pm25 has the shape of Jan25.
    is_date = unit is None and DATE_LIKE.fullmatch(cell.strip()) and not cell.strip().isalnum()
    return "" if is_date else unit
