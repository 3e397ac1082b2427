"""Delimited text: CSV, TSV and columns separated by white space."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, Any

from charset_normalizer import from_bytes

from kriglet.app.tables.formats.declared import gslib_names
from kriglet.app.tables.formats.source import SAMPLE_ROWS, Row, Source, is_blank
from kriglet.app.tables.limits import LIMITS, check_line
from kriglet.app.tables.names import name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.encoding.text.numbers import looks_like_number
from kriglet.runtime.errors import AdvisedError

# In order of preference: a comma may be a decimal mark, and a space part of any cell.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_GUESSED = "Read the text as Windows-1252; if letters look wrong, name another with --encoding."
_EXCEL_HINT = re.compile(r"sep=(.)\s*")
_LONGEST_CELL = 10_000_000
_SAMPLE_CHARACTERS = 200_000


def open_delimited(
    head: bytes, rest: IO[bytes], options: ReadOptions, expected: Collection[str]
) -> Source:
    """The rows of the text that starts with `head` and goes on in `rest`."""
    csv.field_size_limit(_LONGEST_CELL)
    # The head must not end in the middle of a character.
    while not head[-1:].isascii() and (more := rest.read(4)):
        head += more
    encodings = [options.encoding] if options.encoding else list(_ENCODINGS)
    # A table is not prose, so how natural it looks is not judged: the first valid encoding wins.
    match = from_bytes(
        head,
        cp_isolation=encodings,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text_in(" or ".join(_ENCODINGS.get(name, name) for name in encodings))

    encoding = _ENCODINGS.get(match.encoding, match.encoding)
    lines = _lines(io.BufferedReader(_Joined(head, rest)), match.encoding)
    sample = _sample(lines)
    if sample:
        sample[0] = sample[0].removeprefix("\ufeff")
    if sum(line.count("\0") for line in sample) > 0.3 * sum(map(len, sample)):
        raise _not_text_in(encoding)
    if names := gslib_names(sample):
        sample[: len(names) + 2] = ["\n"] * (len(names) + 2)  # so that the lines keep their numbers
    delimiter = options.delimiter or _choose_delimiter(sample, expected)
    separated = f"text separated by {_DELIMITERS.get(delimiter, repr(delimiter))}"
    return Source(
        _rows(chain(sample, lines), delimiter, sample),
        "a GSLIB or GeoEAS file" if names else f"{encoding} {separated}",
        delimiter,
        header=names,
        row_count=max(head.count(b"\n"), head.count(b"\r")),
        notes=[_GUESSED] if match.encoding == "cp1252" and not options.encoding else [],
    )


class _Joined(io.RawIOBase):
    """Bytes already read, followed by the rest of their stream."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self.parts: list[Any] = [io.BytesIO(head), rest]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.parts[0].readinto(buffer) or self.parts[1].readinto(buffer)


def _not_text_in(encoding: str) -> ValueError:
    return AdvisedError(f"the file is not text in {encoding}", "name its encoding with --encoding")


def _lines(stream: IO[bytes], encoding: str) -> Iterator[str]:
    longest = LIMITS["characters"]
    read_line = partial(io.TextIOWrapper(stream, encoding, newline="").readline, longest + 1)
    try:
        for number, line in enumerate(iter(read_line, ""), start=1):
            if len(line) > longest:
                check_line(len(line), f"line {number}")
            yield line
    except UnicodeError as error:
        raise _not_text_in(f"{_ENCODINGS.get(encoding, encoding)} throughout") from error


def _sample(lines: Iterator[str]) -> list[str]:
    """The first lines, not counting comments; fewer if they are very long."""
    sample, length, rows = [], 0, 0
    for line in lines:
        is_comment = line.startswith("#")
        # A lone quotation mark in a comment above the table would take in the lines below.
        is_open = is_comment and not rows and line.count('"') % 2
        sample.append(line.replace('"', "'") if is_open else line)
        length, rows = length + len(line), rows + (not is_comment)
        if length > _SAMPLE_CHARACTERS or rows == SAMPLE_ROWS:
            break
    return sample


def _reader(lines: Iterable[str], delimiter: str, sample: list[str]) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # Spaces after a delimiter are part of the cell as typed, unless they hide its opening quote.
    hidden_quote = re.compile(f'{re.escape(delimiter)} +"(?!")')
    padded = delimiter == " " or any(map(hidden_quote.search, sample))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=padded)


def _rows(lines: Iterable[str], delimiter: str, sample: list[str]) -> Iterator[Row]:
    reader = _reader(lines, delimiter, sample)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and _swallows_rows(cells, delimiter):
                raise csv.Error("a quotation mark is not closed, and takes in the rows below")
            yield start, tuple(cells)  # which, unlike a list, the garbage collector soon ignores
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}") from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell that runs over several lines is really the rows below an open quote."""
    if delimiter == " ":
        return True
    below = [line.split(delimiter) for cell in cells for line in cell.splitlines()[1:] if line]
    return bool(below) and all(
        len(row) >= max(len(cells), 2) and any(map(looks_like_number, row)) for row in below
    )


def _choose_delimiter(sample: list[str], expected: Collection[str]) -> str:
    """The delimiter that brings out the expected names, and cuts most rows to one width."""
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        return hint[1]
    wanted = set(map(name_key, expected))
    # A lone name heads a table of one column, unless it is the title above a header.
    is_named_once = sum(not wanted.isdisjoint(line.casefold().split()) for line in sample) <= 1

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += (row for row in _reader(sample, delimiter, sample) if not is_blank(row))
        widths = Counter(len(row) for row in rows if row[0].split(" ")[0] != "#")
        merits = [(0, False, max((n for width, n in widths.items() if width > 1), default=0))]
        for row in rows:
            if hits := len(wanted & set(map(name_key, row))):
                # Any line may hold a name, but the header has one for each column. Rows may be
                # shorter, except where spaces cannot show which cell is blank.
                fewest = max(2, len(row) - (row[0] == "#") if delimiter == " " else 2)
                matching = sum(widths[width] for width in range(fewest, len(row) + 1))
                if matching > max(widths.total() / 4, len(rows) > 1):
                    merits.append((hits, True, matching))
                elif widths[1] == len(rows) and is_named_once:
                    merits.append((hits, False, len(rows)))
        return max(merits)

    # Columns lined up with spaces often have a tab among them too.
    lines = list(filter(None, map(str.strip, sample)))
    aligned = sum("  " in line for line in lines) > len(lines) / 2
    others = any(mark in line for line in sample for mark in ",;|")
    return max([" ", *_DELIMITERS] if aligned and not others else _DELIMITERS, key=merit)
