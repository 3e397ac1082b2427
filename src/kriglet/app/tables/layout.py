"""Where a table starts and ends, among the titles, units, totals and remarks around it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from kriglet.app.tables.formats.source import Row
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import counted, loose, tidy
from kriglet.app.tables.values.blanks import NO_NUMBER
from kriglet.app.tables.values.numbers import looks_like_number

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*", re.IGNORECASE)


@dataclass
class Heading:
    """The header's cells as typed, and how many rows of the sample come before the data."""

    header: list[str]
    start: int
    notes: list[str] = field(default_factory=list)


def find_layout(sample: list[Row], expected: Collection[str], has_header: bool | None) -> Heading:
    """Lay out a table from its first rows, none of them blank, and names that it should have."""
    rows = [cells for _, cells in sample]
    check_limit("columns", max(len(row) - row.count("") for row in rows))
    numeric = _numeric_columns(rows)
    position = None if has_header is False else _header_position(rows, numeric, expected)
    if position is None and has_header:
        position = 0

    if position is None:
        above = len(list(takewhile(lambda row: _is_title(row) and numeric, rows)))
        layout = Heading([""] * _usual_width(rows[above:]), above)
        layout.notes.append("Found no header, so the columns are called column1, column2, …")
    else:
        above = position
        layout = Heading(_aligned(list(rows[position]), rows[position + 1 :]), position + 1)
        if len(layout.header) > len(rows[position]):
            layout.notes.append("The header is one name short: took the first column as unnamed.")
    if above:
        first = " ".join(rows[0]).strip()[:60]
        layout.notes.append(f"Skipped {counted(above, 'line')} above the table, from {first!r}.")

    body = rows[layout.start :]
    if position is not None and body and _is_units(body[0], _numeric_columns(body[1:])):
        layout.notes.append(f"Skipped line {sample[layout.start][0]}, taken for a row of units.")
        layout.start += 1

    # Spreadsheets export the empty columns to the right of a table too.
    while not layout.header[-1].strip() and not any(
        "".join(row[len(layout.header) - 1 :]).strip() for row in body
    ):
        layout.header.pop()
    return layout


def find_footer(rows: list[Row]) -> int:
    """How many of a table's last rows are not data: remarks below a gap, and a row of totals."""
    remarks = len(list(takewhile(lambda row: _is_title(row[1]), reversed(rows))))
    end = len(rows) - remarks
    if not (0 < end < len(rows) and rows[end][0] > rows[end - 1][0] + 1):
        end = len(rows)
    return len(rows) - end + _ends_with_total([cells for _, cells in rows[:end]])


def _ends_with_total(rows: list[Sequence[str]]) -> bool:
    """Whether the last row starts with a word for a total, which no row above has in its place."""
    *above, last = rows
    first = next((i for i, cell in enumerate(last) if cell.strip()), 0)
    if not above or not _TOTAL.fullmatch(last[first]):
        return False
    return not any(row[first : first + 1] == last[first : first + 1] for row in above)


def _aligned(header: list[str], body: list[Sequence[str]]) -> list[str]:
    """The header over its columns: NumPy puts a # before it, and R leaves row numbers unnamed."""
    widths = {len(row) for row in body}
    if header[0] == "#" and widths == {len(header) - 1}:
        return header[1:]
    is_numbered = all(row[0] == str(number) for number, row in enumerate(body, start=1))
    if is_numbered and widths == {len(header) + 1} and all(row[-1].strip() for row in body):
        return ["", *header]
    return header


def _header_position(
    rows: list[Sequence[str]], numeric: set[int], expected: Collection[str]
) -> int | None:
    wanted = {loose(name) for name in expected}
    half = _usual_width(rows) / 2

    def is_data(row: Sequence[str]) -> bool:
        return bool(numeric) and _filled(row) > half and not _labels(row, numeric)

    # A header may hold numbers (years, wavelengths), but then a wanted name gives it away.
    candidates = [i for i, row in enumerate(rows) if wanted & set(map(loose, row))]
    if not any(_filled(rows[i]) > half for i in candidates):
        leading = takewhile(lambda i: not is_data(rows[i]), range(len(rows)))
        candidates = [i for i in leading if _filled(rows[i]) >= half]

    def merit(position: int) -> tuple[int, int]:
        row = rows[position]
        return len(wanted & set(map(loose, row))), _labels(row, range(len(row)))

    best = max(candidates, key=merit, default=None)
    is_lone_title = best is not None and half >= 1 and _is_title(rows[best]) and not merit(best)[0]
    return None if is_lone_title else best


def _numeric_columns(rows: list[Sequence[str]]) -> set[int]:
    """The positions at which most of the later rows' filled cells hold a number."""
    balance: Counter[int] = Counter()
    for row in rows[len(rows) // 2 :][-30:]:
        for position, cell in enumerate(row):
            if loose(cell) not in NO_NUMBER:
                balance[position] += 1 if looks_like_number(cell) else -1
    return set(+balance)


def _labels(row: Sequence[str], positions: Collection[int]) -> int:
    """How many of the row's cells at these positions hold words."""
    cells = (row[position] for position in positions if position < len(row))
    return sum(loose(cell) not in NO_NUMBER and not looks_like_number(cell) for cell in cells)


def _is_title(row: Sequence[str]) -> bool:
    return _filled(row) == 1 and _labels(row, range(len(row))) == 1


def _is_units(row: Sequence[str], numeric: set[int]) -> bool:
    numbers = any(looks_like_number(cell) for cell in row)
    return not numbers and len(numeric) >= 2 and _labels(row, numeric) > 0


def _filled(row: Sequence[str]) -> int:
    return sum(bool(tidy(cell)) for cell in row)


def _usual_width(rows: list[Sequence[str]]) -> int:
    """The commonest width, less the empty columns at the right."""
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda each: (counts[each], each))
    return min(width, max(i + 1 for row in rows for i, cell in enumerate(row) if cell.strip()))
