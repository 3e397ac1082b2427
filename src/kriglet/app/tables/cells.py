"""A file's cells exactly as they were typed, in chunks, under their column names."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from kriglet.app.phrases import counted, listing
from kriglet.app.tables.block import values_in, words_in
from kriglet.app.tables.formats.opening import STANDARD_INPUT, open_source
from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source, as_typed, is_blank
from kriglet.app.tables.layout import Heading, find_footer, find_heading
from kriglet.app.tables.limits import check_shape
from kriglet.app.tables.names import distinct_names
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.pasted import as_one_table
from kriglet.app.tables.wide import Wide
from kriglet.app.tables.writers.interface import OutputError
from kriglet.encoding.text.formulas import unguarded
from kriglet.encoding.text.labels import tidy, unguarded_text
from kriglet.runtime import progress
from kriglet.runtime.errors import AdvisedError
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
    wide : how a column for each period is made into rows, if it is.
    notes : whatever was skipped or assumed, in sentences. It grows as the chunks are read.
    skipped : those of the notes that tell of text which was passed over.
    latest : the cells of the latest chunk, row by row, as the format gave them.
    """

    def __init__(
        self, source: Source, options: ReadOptions, expected: Collection[str], response: str
    ) -> None:
        self.source, self.notes = source, source.notes
        self._rows: Iterator[Row] = source.rows
        if source.delimiter or source.header is None:
            self._rows = (row for row in source.rows if not is_blank(row[1]))
        if source.header is None:
            heading = self._heading(options, expected)
        else:
            heading = Heading(
                source.header if options.header is not False else [""] * len(source.header)
            )
        header = list(map(unguarded_text, heading.header))
        self._columns = distinct_names(header)
        self.notes += heading.notes + heading.skipped
        self.skipped = list(heading.skipped)
        self.wide = Wide.of(header, response, self.notes) if options.wide else None
        self.names = self.wide.names if self.wide else self._columns
        self.header = header if any(header) and not self.wide else self.names
        self._shortest = heading.shortest
        self._short: list[int] = []
        self.latest: list[Sequence[str]] = []
        self._block = heading.block
        self._comments: list[int] = []
        self._remarked: Row | None = None
        typed = map(tidy, header)
        if repeats := [
            new for old, new in zip(typed, self._columns, strict=True) if old and old != new
        ]:
            self.notes.append(f"Numbered the repeated column names: {listing(repeats)}.")

    def chunks(self, needed: Collection[str] = ()) -> Iterator[pd.DataFrame]:
        """The rows in their order, a bounded number at a time. `needed` columns must be whole."""
        size = max(CHUNK_CELLS // len(self._columns), SAMPLE_ROWS)
        data = filter(self._is_kept, self._rows)
        rows = list(islice(data, size))
        if not rows:
            raise NoRowsError("the table has a header, but no rows")
        while rows:
            following = list(islice(data, size))
            if len(following) < SAMPLE_ROWS:
                rows, following = self._without_footer(rows + following), []
            chunk = self._frame(rows)
            self.check_saved(chunk.index, self._columns if self.wide else needed)
            if self.wide:
                chunk, self.latest = self.wide(chunk), []
            yield chunk
            progress.pulse()
            rows = following
        if self._short:
            lines = listing(self._short[:3]) + (", …" if len(self._short) > 3 else "")
            self.notes.append(f"Took short rows to be blank in the last columns, at line {lines}.")
        if self._comments:
            self._note_skipped(f"Skipped comments, at line {listing(self._comments)}.")
        if self._remarked:
            line, row = self._remarked
            remark = " ".join(row[len(self._columns) :]).strip()[:60]
            self._note_skipped(f"Skipped {remark!r} at the end of the rows from line {line} on.")

    def whole(self, needed: Sequence[str] = ()) -> pd.DataFrame:
        """All the rows at once, within the limits: the `needed` columns, or else all of them."""
        check_shape(self.source.row_count - 1, len(self.names))
        chunks, count = [], 0
        for chunk in self.chunks(needed):
            chunks.append(chunk[list(needed or self.names)])
            count += len(chunk)
            check_shape(count, len(self.names))
        return pd.concat(chunks)

    def _heading(self, options: ReadOptions, expected: Collection[str]) -> Heading:
        """Lay the table out from its first rows, and leave those of its data to be read."""
        sample, rest = _sample(self._rows), self._rows
        if not sample:
            raise NoRowsError("the file is empty")
        if self.source.omits_blanks:  # a sheet reads as the CSV that it would export
            width = max(len(row) for _, row in sample)
            sample, rest = list(_padded(sample, width)), _padded(rest, width)
        heading = find_heading(sample, expected, options, self.source.delimiter)
        self._rows = chain(sample[heading.start :], rest)
        return heading

    def _note_skipped(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.skipped.append(sentence)

    def _is_kept(self, row: Row) -> bool:
        if row[1][0][:1] == "#" and self._block and self._block.is_comment(row[1]):
            self._comments.append(row[0])
            return False
        return True

    def _without_footer(self, rows: list[Row]) -> list[Row]:
        if self._block and (footer := find_footer(rows, self._block)):
            lines = listing(line for line, _ in rows[-footer:])
            self._note_skipped(f"Skipped totals or remarks below the table, at line {lines}.")
            return rows[:-footer]
        return rows

    def check_saved(self, lines: pd.Index, needed: Collection[str]) -> None:
        """Refuse a formula with no saved value on these lines, in a column that is needed."""
        names = {i: name for i, name in enumerate(self._columns, start=1) if name in needed}
        for line, column in self.source.unsaved:
            if column in names and line in lines:
                raise ValueError(
                    f"line {line}, column {names[column]!r}, holds a formula with no saved value; "
                    "open the workbook in a spreadsheet and save it again"
                )

    def _frame(self, rows: list[Row]) -> pd.DataFrame:
        width = len(self._columns)
        self.latest = [
            row if len(row) == width and not self._remarked else self._fitted(line, row)
            for line, row in rows
        ]
        grid = unguarded(pa.array(list(chain.from_iterable(self.latest)), pa.large_string()))
        columns = {
            name: pd.array(grid[position::width], dtype="string[pyarrow]")
            for position, name in enumerate(self._columns)
        }
        return pd.DataFrame(columns, index=pd.Index([line for line, _ in rows], name="line"))

    def _fitted(self, line: int, row: Sequence[str]) -> Sequence[str]:
        """A row at the table's width, less extra blanks or a word that ends all the latest rows."""
        width = len(self._columns)
        if self._ends_with_remark(row):
            self._remarked = self._remarked or (line, row)
            return row[:width]
        if self._remarked:
            line, row = self._remarked
        elif len(row) > width and is_blank(row[width:]):
            return row[:width]
        elif self._leaves_blanks_unwritten(row):
            self._short = [*self._short, line][:4]
            return [*row, *[""] * (width - len(row))]
        delimiter, advice = self.source.delimiter, "correct it"
        if delimiter and width == 1:
            advice += ", or name the file's delimiter with --delimiter"
        elif delimiter == " ":
            advice += (
                ": spaces separate the cells, so write NA for a blank, and quote any with a space"
            )
        elif delimiter and len(row) > width:
            advice += f", or put quotation marks around a cell that holds {delimiter!r}"
        raise AdvisedError(
            f"line {line} has {counted(len(row), 'cell')}, but the table has "
            f"{counted(width, 'column')}: {as_typed(row, delimiter)}",
            advice,
        )

    def _leaves_blanks_unwritten(self, row: Sequence[str]) -> bool:
        """A short row that ends in a blank has lost some other cell, unless most are like it."""
        if not (self._block and self._shortest and self._shortest <= len(row) < len(self._columns)):
            return False
        return bool(row[-1].strip()) or len(row) == self._block.cells

    def _ends_with_remark(self, row: Sequence[str]) -> bool:
        """Whether words follow a whole row. After a column of text they may be part of it."""
        width, block = len(self._columns), self._block
        if block is None or not words_in(row[width:]) or values_in(row[width:]):
            return False
        may_be_text = width - 1 not in block.units and words_in(row[width - 1 : width])
        return not may_be_text and not block.compare(row[:width])[1]


def _padded(rows: Iterable[Row], width: int) -> Iterator[Row]:
    return ((line, [*row, *[""] * (width - len(row))]) for line, row in rows)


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
    path: PathLike,
    options: ReadOptions,
    expected: Collection[str] = (),
    response: str = "value",
    streamed: bool = False,
    is_pasted: bool = False,
) -> Iterator[Cells]:
    """Open a table, or standard input for `-`. Errors raised meanwhile name the file.

    The `expected` column names help to find the header. A `streamed` table may have any length.
    The cells of a wide table go in a column named `response`. One that `is_pasted` together may
    repeat its header, and have predictions beside some rows.
    """
    with naming_file(path), open_source(path, options, expected, streamed) as source:
        table = as_one_table(source, expected) if is_pasted else source
        yield Cells(table, options, expected, response)


@contextmanager
def naming_file(path: PathLike) -> Iterator[None]:
    """Errors raised meanwhile name the file that is being read."""
    try:
        yield
    except OutputError:
        raise
    except AdvisedError as error:
        raise AdvisedError(f"{display_name(path)}: {error.problem}", error.advice) from error
    except ValueError as error:
        kind = NoRowsError if isinstance(error, NoRowsError) else ValueError
        raise kind(f"{display_name(path)}: {error}") from error


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)
