"""Where a table starts and ends, among the comments, units, totals and legends around it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from statistics import median_high

from kriglet.app.phrases import counted, listing
from kriglet.app.tables.block import Block, filled_in, values_in, words_in
from kriglet.app.tables.formats.source import Row
from kriglet.app.tables.header import Candidate, HeaderSearch
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.wide import find_periods, no_periods

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*", re.IGNORECASE)
# Units, types, a rule: the most rows that lie between a header and its data.
_DESCRIBING_ROWS = 3
# So many short rows are the file's habit, and fewer are errors.
_HABITUAL_ROWS = 3


@dataclass
class Heading:
    """How a table starts.

    Attributes
    ----------
    header : the names as they were typed.
    start : how many rows of the sample come before the data.
    block : what the data's rows are like.
    shortest : the fewest cells that a row may have, if the blank ones at its right are unwritten.
    notes, skipped : what was assumed, and which lines were passed over, in sentences.
    """

    header: list[str]
    start: int = 0
    block: Block | None = None
    shortest: int | None = None
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_heading(
    sample: list[Row], expected: Collection[str], options: ReadOptions, delimiter: str | None
) -> Heading:
    """Lay out a table from its first rows, none of them blank, and names that it should have."""
    rows = [cells for _, cells in sample]
    check_limit("columns", max(len(row) - row.count("") for row in rows))
    block = Block.of(rows)
    header = _header(HeaderSearch(sample, block, expected, delimiter), options)
    if header is None:
        prose = len(list(takewhile(lambda row: _is_prose(row, block), rows)))
        above = max(prose, _keys_and_values(rows, block))
        heading = Heading([""] * block.width, above, block)
        heading.notes.append("Found no header, so the columns are called column1, column2, …")
    else:
        above, below = header.position, rows[header.position + 1 : -1]
        units = len(list(takewhile(block.is_units, below[:_DESCRIBING_ROWS])))
        describing = units + _keys_and_values(below[units:], block)
        heading = Heading(header.names, above + 1 + describing, block)
        if len(header.names) > len(rows[above]):
            heading.notes.append("The header is one name short: took the first column as unnamed.")
        if lines := listing(line for line, _ in sample[above + 1 : heading.start]):
            heading.skipped.append(f"Skipped line {lines}, taken for units, types or descriptions.")
    if above:
        first = " ".join(rows[0]).strip()[:60]
        lines = counted(above, "line")
        heading.skipped.append(f"Skipped {lines} above the table, from {first!r}.")

    # Spreadsheets export the empty columns to the right of a table too.
    body = rows[heading.start :]
    used = max((i + 1 for row in [heading.header, *body] for i in _filled_places(row)), default=1)
    heading.header = heading.header[:used] if header else heading.header
    if header and not header.fault and delimiter != " ":  # spaces cannot show which cell is blank
        heading.shortest = _shortest(body, block, len(heading.header))
    return heading


def _header(search: HeaderSearch, options: ReadOptions) -> Candidate | None:
    sample = search.sample
    if options.wide:
        if (position := find_periods(sample)) is None:
            raise no_periods()
        return search.at(position)
    if options.header is False:
        return None
    wanted = set(map(name_key, search.expected))
    is_absent = not any(name.startswith("column") for name in wanted) and all(
        wanted.isdisjoint(map(name_key, row)) for _, row in sample
    )
    if search.expected and is_absent and (position := find_periods(search.top)) is not None:
        raise ValueError(
            f"there is no column {next(iter(search.expected))!r}, and line {sample[position][0]} "
            "has a column for each period; --wide reads such a table as a panel, with a row for "
            "each cell"
        )
    header = search.best()
    if header is None and options.header:
        plain = (i for i, (_, row) in enumerate(sample) if not search.block.is_comment(row))
        return search.at(next(plain, 0))
    return header


def _keys_and_values(rows: list[Sequence[str]], block: Block) -> int:
    """How many rows have a word, such as `Unit`, where the table has a date or a number.

    The last of them must have no values like the table's, or it may be a row with a typo in it.
    """
    keyed = takewhile(lambda row: 0 in block.units and block.compare(row[:1])[1], rows)
    compared = (block.compare(["", *row[1:]]) for row in keyed)
    return max((i for i, (like, _) in enumerate(compared, start=1) if not like), default=0)


def _shortest(body: list[Sequence[str]], block: Block, width: int) -> int:
    """Rows may lack the cells that the usual row leaves blank, or that several rows lack."""
    data = [row for row in body if not _is_prose(row, block)] or [[""] * block.cells]
    usual = median_high(max(_filled_places(row), default=0) + 1 for row in data)
    short = sorted(len(row) for row in data if len(row) < width)[_HABITUAL_ROWS - 1 :]
    # Where that is the habit, a row may end at its last value.
    habitual = [short[0], max(block.units, default=0) + 1] if short else []
    return min(block.cells, usual, *habitual)


def _filled_places(row: Sequence[str]) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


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
