"""Where a table starts and ends, among the comments, units, totals and legends around it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from kriglet.app.tables.block import Block, filled_in, values_in, words_in
from kriglet.app.tables.formats.source import Row
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import counted, name_key

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*", re.IGNORECASE)
# Units, types, a rule: the most rows that lie between a header and its data.
_DESCRIBING_ROWS = 3


@dataclass
class Heading:
    """The header's cells, how many rows of the sample come before the data, and what it is like."""

    header: list[str]
    start: int = 0
    block: Block | None = None
    notes: list[str] = field(default_factory=list)


def find_heading(
    sample: list[Row], expected: Collection[str], has_header: bool | None, is_spaced: bool
) -> Heading:
    """Lay out a table from its first rows, none of them blank, and names that it should have."""
    rows = [cells for _, cells in sample]
    check_limit("columns", max(len(row) - row.count("") for row in rows))
    block = Block.of(rows)
    names = [_uncommented(row, block, expected, is_spaced) for row in rows]
    position = None if has_header is False else _header_position(rows, names, block, expected)
    if position is None and has_header:
        position = next((i for i, row in enumerate(rows) if not block.is_comment(row)), 0)

    if position is None:
        above = len(list(takewhile(lambda row: _is_prose(row, block), rows)))
        heading = Heading([""] * block.width, above, block)
        heading.notes.append("Found no header, so the columns are called column1, column2, …")
    else:
        above = position
        heading = Heading(_aligned(names[position], rows[position + 1 :]), position + 1, block)
        if len(heading.header) > len(names[position]):
            heading.notes.append("The header is one name short: took the first column as unnamed.")
        for line, row in sample[position + 1 : -1][:_DESCRIBING_ROWS]:
            if not block.is_units(row):
                break
            heading.notes.append(f"Skipped line {line}, taken for a row of units or types.")
            heading.start += 1
    if above:
        first = " ".join(rows[0]).strip()[:60]
        heading.notes.append(f"Skipped {counted(above, 'line')} above the table, from {first!r}.")

    # Spreadsheets export the empty columns to the right of a table too.
    while position is not None and not heading.header[-1].strip():
        if any(filled_in(row[len(heading.header) - 1 :]) for row in rows[heading.start :]):
            break
        heading.header.pop()
    return heading


def find_footer(rows: list[Row], block: Block) -> int:
    """How many of a table's last rows are not data: remarks or a legend, and a row of totals."""
    end = len(rows)
    for position in range(len(rows) - 1, 0, -1):
        line, row = rows[position]
        if not _is_prose(row, block):
            break
        is_sentence = any(" " in cell.strip() for cell in row) or len(row) != block.width
        is_apart = line > rows[position - 1][0] + 1
        # Right under the table, a row with any value in it may be a faulty one of the table's.
        if is_apart or (end == position + 1 and is_sentence and _is_aside(row, block)):
            end = position
    return len(rows) - end + _ends_with_total([cells for _, cells in rows[:end]])


def _is_prose(row: Sequence[str], block: Block) -> bool:
    """Whether a row has words, and lacks the table's width or its values."""
    if block.is_comment(row):
        return True
    like, unlike = block.compare(row)
    if len(row) < block.width or filled_in(row[block.width :]):
        return words_in(row) > 0 and (not like or words_in(row) > block.width - len(block.units))
    if like:
        return sum(" " in cell for cell in unlike) >= len(like)
    return bool(unlike) or (block.width > 1 and _is_title(row))


def _is_aside(row: Sequence[str], block: Block) -> bool:
    """Whether a row has no value, and is no row of labels whose values are yet to come."""
    is_misplaced = len(row) != block.width or (block.width > 1 and _is_title(row))
    return is_misplaced and 0 in block.units and not values_in(row)


def _is_title(row: Sequence[str]) -> bool:
    return filled_in(row) == 1 and words_in(row) == 1


def _ends_with_total(rows: list[Sequence[str]]) -> bool:
    """Whether the last row starts with a word for a total, which no row above has in its place."""
    *above, last = rows
    first = next((i for i, cell in enumerate(last) if cell.strip()), 0)
    if not above or not _TOTAL.fullmatch(last[first]):
        return False
    return not any(row[first : first + 1] == last[first : first + 1] for row in above)


def _uncommented(
    row: Sequence[str], block: Block, expected: Collection[str], is_spaced: bool
) -> list[str]:
    """The names that a row would give as a header, less any `#` that only marks a comment."""
    first, *rest = row
    if not first.startswith("#") or first in expected or first.startswith("# of "):
        return list(row)
    if name := first.lstrip("# "):
        return [name, *rest]
    return rest if is_spaced or len(row) == block.width + 1 else list(row)


def _aligned(header: list[str], body: list[Sequence[str]]) -> list[str]:
    """The header over its columns: R leaves row numbers unnamed."""
    return ["", *header] if _lacks_row_numbers(header, body) else header


def _lacks_row_numbers(header: list[str], body: list[Sequence[str]]) -> bool:
    return bool(body) and all(
        row[0] == str(number) and len(row) == len(header) + 1 and row[-1].strip()
        for number, row in enumerate(body, start=1)
    )


def _header_position(
    rows: list[Sequence[str]], names: list[list[str]], block: Block, expected: Collection[str]
) -> int | None:
    wanted = set(map(name_key, expected))
    half = block.width / 2
    is_comment = [block.is_comment(row) for row in rows]
    top = next((i for i, row in enumerate(rows) if not is_comment[i] and block.is_data(row)), None)

    def hits(position: int) -> int:
        return len(wanted & set(map(name_key, names[position])))

    def fits(position: int) -> bool:
        row = names[position]
        is_whole = len(row) >= block.width and not filled_in(row[block.width :])
        return is_whole or _lacks_row_numbers(row, rows[position + 1 :])

    def merit(position: int) -> tuple[int, ...]:
        is_likely = not block.is_data(rows[position])
        plain = not is_comment[position]
        return hits(position), is_likely, fits(position), plain, words_in(names[position])

    # A comment names the columns only if it has a name for each.
    possible = [i for i in range(len(rows)) if not is_comment[i] or fits(i)]
    # A header may hold numbers (years, wavelengths), but then a wanted name gives it away.
    candidates = [i for i in possible if hits(i)]
    if not any(filled_in(names[i]) > half for i in candidates):
        candidates = [i for i in possible if top is None or i < top]
        candidates = [i for i in candidates if filled_in(names[i]) >= half]
        if all(re.fullmatch(r"column\d+", name) for name in wanted):
            candidates = [i for i in candidates if not is_comment[i] and (fits(i) or not wanted)]
    best = max(candidates, key=merit, default=None)
    is_lone_title = best is not None and half >= 1 and _is_title(rows[best]) and not hits(best)
    return None if is_lone_title else best
