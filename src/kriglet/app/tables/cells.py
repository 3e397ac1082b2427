"""A file's cells exactly as they were typed, in chunks, under their column names."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from kriglet.app.tables.block import values_in, words_in
from kriglet.app.tables.formats.opening import STANDARD_INPUT, open_source
from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source, is_blank
from kriglet.app.tables.layout import Heading, find_footer, find_heading
from kriglet.app.tables.limits import check_shape
from kriglet.app.tables.names import counted, distinct_names, listing
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.writers.interface import OutputError
from kriglet.encoding.text.formulas import unguarded, unguarded_text
from kriglet.encoding.text.labels import tidy
from kriglet.runtime import progress
from kriglet.runtime.files import PathLike

CHUNK_CELLS = 500_000
_MOST_COMMENTS = 2_000


class NoRowsError(ValueError):
    """A file holds nothing, or only a header."""


class Cells:
    """An open table. Its chunks are data frames of text, indexed by line number.

    Attributes
    ----------
    names : a distinct, tidy name for each column.
    header : the names as they were typed.
    notes : whatever was skipped or assumed, in sentences. It grows as the chunks are read.
    latest : the cells of the latest chunk, row by row, as the format gave them.
    """

    def __init__(self, source: Source, options: ReadOptions, expected: Collection[str]) -> None:
        self.source = source
        self._rows: Iterator[Row] = source.rows
        if source.header is None:
            filled = (row for row in source.rows if not is_blank(row[1]))
            sample = _sample(filled)
            if not sample:
                raise NoRowsError("the file is empty")
            heading = find_heading(sample, expected, options.header, source.delimiter == " ")
            self._rows = chain(sample[heading.start :], filled)
        else:
            heading = Heading(source.header)
        header = list(map(unguarded_text, heading.header))
        self.names = distinct_names(header)
        self.header = header if any(header) else self.names
        self.notes = source.notes + heading.notes
        self.latest: list[Sequence[str]] = []
        self._block = heading.block
        self._comments: list[int] = []
        self._remarked: Row | None = None
        typed = map(tidy, header)
        if repeats := [
            new for old, new in zip(typed, self.names, strict=True) if old and old != new
        ]:
            self.notes.append(f"Numbered the repeated column names: {listing(repeats)}.")

    def chunks(self, needed: Collection[str] = ()) -> Iterator[pd.DataFrame]:
        """The rows in their order, a bounded number at a time. `needed` columns must be whole."""
        size = max(CHUNK_CELLS // len(self.names), SAMPLE_ROWS)
        data = filter(self._is_kept, self._rows)
        rows = list(islice(data, size))
        if not rows:
            raise NoRowsError("the table has a header, but no rows")
        while rows:
            following = list(islice(data, size))
            if len(following) < SAMPLE_ROWS:
                rows, following = self._without_footer(rows + following), []
            chunk = self._frame(rows)
            self._check_saved(chunk.index, needed)
            yield chunk
            progress.pulse()
            rows = following
        if self._comments:
            self.notes.append(f"Skipped comments, at line {listing(self._comments)}.")
        if self._remarked:
            line, row = self._remarked
            remark = " ".join(row[len(self.names) :]).strip()[:60]
            self.notes.append(f"Skipped {remark!r} at the end of the rows from line {line} on.")

    def whole(self, needed: Sequence[str] = ()) -> pd.DataFrame:
        """All the rows at once, within the limits: the `needed` columns, or else all of them."""
        check_shape(self.source.row_count - 1, len(self.names))
        chunks, count = [], 0
        for chunk in self.chunks(needed):
            chunks.append(chunk[list(needed or self.names)])
            count += len(chunk)
            check_shape(count, len(self.names))
        return pd.concat(chunks)

    def _is_kept(self, row: Row) -> bool:
        if row[1][0][:1] == "#" and self._block and self._block.is_comment(row[1]):
            self._comments.append(row[0])
            return False
        return True

    def _without_footer(self, rows: list[Row]) -> list[Row]:
        if self._block and (footer := find_footer(rows, self._block)):
            lines = listing(line for line, _ in rows[-footer:])
            self.notes.append(f"Skipped totals or remarks below the table, at line {lines}.")
            return rows[:-footer]
        return rows

    def _check_saved(self, lines: pd.Index, needed: Collection[str]) -> None:
        names = {i: name for i, name in enumerate(self.names, start=1) if name in needed}
        for line, column in self.source.unsaved:
            if column in names and line in lines:
                raise ValueError(
                    f"line {line}, column {names[column]!r}, holds a formula with no saved value; "
                    "open the workbook in a spreadsheet and save it again"
                )

    def _frame(self, rows: list[Row]) -> pd.DataFrame:
        width = len(self.names)
        self.latest = [
            row if len(row) == width and not self._remarked else self._fitted(line, row)
            for line, row in rows
        ]
        grid = unguarded(pa.array(list(chain.from_iterable(self.latest)), pa.large_string()))
        columns = {
            name: pd.array(grid[position::width], dtype="string[pyarrow]")
            for position, name in enumerate(self.names)
        }
        return pd.DataFrame(columns, index=pd.Index([line for line, _ in rows], name="line"))

    def _fitted(self, line: int, row: Sequence[str]) -> Sequence[str]:
        """A row at the table's width, less blanks, or a word that ends all the latest rows."""
        width = len(self.names)
        if self._ends_with_remark(row):
            self._remarked = self._remarked or (line, row)
            return row[:width]
        if self._remarked:
            line, row = self._remarked
        elif len(row) > width and is_blank(row[width:]):
            return row[:width]
        elif len(row) < width and self.source.omits_blanks:
            return [*row, *[""] * (width - len(row))]
        advice = "correct it"
        if self.source.delimiter:
            advice += f", or use --delimiter if the file is not {self.source.description}"
        raise ValueError(
            f"line {line} has {counted(len(row), 'cell')}, but the table has "
            f"{counted(width, 'column')}; {advice}"
        )

    def _ends_with_remark(self, row: Sequence[str]) -> bool:
        """Whether words follow a whole row. After a column of text they may be part of it."""
        width, block = len(self.names), self._block
        if block is None or not words_in(row[width:]) or values_in(row[width:]):
            return False
        may_be_text = width - 1 not in block.units and words_in(row[width - 1 : width])
        return not may_be_text and not block.compare(row[:width])[1]


def _sample(rows: Iterator[Row]) -> list[Row]:
    """The first rows, not counting a run of comments above them."""
    sample = []
    for row in islice(rows, _MOST_COMMENTS):
        sample.append(row)
        if not row[1][0].startswith("#"):
            break
    return sample + list(islice(rows, SAMPLE_ROWS - 1))


@contextmanager
def open_cells(
    path: PathLike, options: ReadOptions, expected: Collection[str] = (), streamed: bool = False
) -> Iterator[Cells]:
    """Open a table, or standard input for `-`. Errors raised meanwhile name the file.

    The `expected` column names help to find the header. A `streamed` table may have any length.
    """
    try:
        with open_source(path, options, expected, streamed) as source:
            yield Cells(source, options, expected)
    except OutputError:
        raise
    except ValueError as error:
        kind = NoRowsError if isinstance(error, NoRowsError) else ValueError
        raise kind(f"{display_name(path)}: {error}") from error


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)
