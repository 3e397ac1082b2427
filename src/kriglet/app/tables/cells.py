"""A file's cells exactly as they were typed, in chunks, under their column names."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from kriglet.app.tables.formats.opening import STANDARD_INPUT, open_source
from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source, is_blank
from kriglet.app.tables.layout import Heading, find_footer, find_layout
from kriglet.app.tables.limits import check_shape
from kriglet.app.tables.names import counted, distinct_names, listing, tidy
from kriglet.app.tables.options import ReadOptions
from kriglet.runtime import progress
from kriglet.runtime.files import PathLike

CHUNK_CELLS = 500_000


class Cells:
    """An open table. Its chunks are data frames of text, indexed by line number.

    Attributes
    ----------
    names : a distinct, tidy name for each column.
    header : the names as they were typed.
    notes : whatever was skipped or assumed, in sentences. It grows as the chunks are read.
    """

    def __init__(self, source: Source, options: ReadOptions, expected: Collection[str]) -> None:
        self.source = source
        self._rows: Iterator[Row] = source.rows
        if source.header is None:
            filled = (row for row in source.rows if not is_blank(row[1]))
            sample = list(islice(filled, SAMPLE_ROWS))
            if not sample:
                raise ValueError("the file is empty")
            layout = find_layout(sample, expected, options.header)
            self._rows = chain(sample[layout.start :], filled)
        else:
            layout = Heading(source.header, 0)
        self.names = distinct_names(layout.header)
        self.header = layout.header if any(layout.header) else self.names
        self.notes = source.notes + layout.notes
        typed = map(tidy, layout.header)
        if repeats := [
            new for old, new in zip(typed, self.names, strict=True) if old and old != new
        ]:
            self.notes.append(f"Numbered the repeated column names: {listing(repeats)}.")

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows in their order, a bounded number at a time."""
        size = max(CHUNK_CELLS // len(self.names), SAMPLE_ROWS)
        rows = list(islice(self._rows, size))
        if not rows:
            raise ValueError("the table has a header, but no rows")
        while rows:
            following = list(islice(self._rows, size))
            if not following and (footer := find_footer(rows)):
                lines = listing(line for line, _ in rows[-footer:])
                self.notes.append(f"Skipped totals or remarks below the table, at line {lines}.")
                del rows[-footer:]
            yield self._frame(rows)
            progress.pulse()
            rows = following

    def whole(self) -> pd.DataFrame:
        """All the rows at once, within the limits."""
        check_shape(self.source.row_count - 1, len(self.names))
        chunks, count = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            count += len(chunk)
            check_shape(count, len(self.names))
        return pd.concat(chunks)

    def _frame(self, rows: list[Row]) -> pd.DataFrame:
        width = len(self.names)
        cells = [row if len(row) == width else self._fitted(line, row) for line, row in rows]
        grid = pa.array(list(chain.from_iterable(cells)), pa.large_string())
        columns = {
            name: pd.array(grid[position::width], dtype="string[pyarrow]")
            for position, name in enumerate(self.names)
        }
        return pd.DataFrame(columns, index=pd.Index([line for line, _ in rows], name="line"))

    def _fitted(self, line: int, row: Sequence[str]) -> Sequence[str]:
        """A row of the wrong width, if all that it has too much or too little of is blank."""
        width = len(self.names)
        if len(row) > width and is_blank(row[width:]):
            return row[:width]
        if len(row) < width and self.source.omits_blanks:
            return [*row, *[""] * (width - len(row))]
        advice = "correct it"
        if self.source.delimiter:
            advice += f", or use --delimiter if the file is not {self.source.description}"
        raise ValueError(
            f"line {line} has {counted(len(row), 'cell')}, but the table has "
            f"{counted(width, 'column')}; {advice}"
        )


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
    except ValueError as error:
        raise ValueError(f"{display_name(path)}: {error}") from error


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)
