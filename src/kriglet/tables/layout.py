"""Find the header among a file's first rows, below any title and above any row of units."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from kriglet.tables.formats.source import Row
from kriglet.tables.names import counted, loose, tidy
from kriglet.tables.values.blanks import NO_NUMBER
from kriglet.tables.values.numbers import looks_like_number


@dataclass
class Layout:
    """The header's cells as typed, and how many rows of the sample come before the data."""

    header: list[str]
    start: int
    notes: list[str] = field(default_factory=list)


def find_layout(sample: list[Row], expected: Collection[str], has_header: bool | None) -> Layout:
    """Lay out a table from its first rows, none of them blank, and names that it should have."""
    rows = [cells for _, cells in sample]
    numeric = _numeric_columns(rows)
    position = None if has_header is False else _header_position(rows, numeric, expected)
    if position is None and has_header:
        position = 0

    if position is None:
        above = len(list(takewhile(lambda row: _is_title(row) and numeric, rows)))
        layout = Layout([""] * _usual_width(rows[above:]), above)
        layout.notes.append("Found no header, so the columns are called column1, column2, …")
    else:
        above = position
        layout = Layout(list(rows[position]), position + 1)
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
    return _filled(row) == 1 and _labels(row, [0]) == 1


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
