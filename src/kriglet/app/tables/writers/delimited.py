"""Write delimited text."""

import gzip
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kriglet.app.tables.writers.interface import Write
from kriglet.encoding.text.formulas import guarded

_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@contextmanager
def open_text(stream: IO[bytes], header: list[str], delimiter: str) -> Iterator[Write]:
    yield _Delimited(stream, header, delimiter)


@contextmanager
def open_gzipped(stream: IO[bytes], header: list[str], delimiter: str) -> Iterator[Write]:
    compressed: Any
    with gzip.GzipFile("", "wb", 6, stream, mtime=0) as compressed:
        yield _Delimited(compressed, header, delimiter)


class _Delimited:
    """The header goes out with the first rows, so that an early error leaves no output."""

    def __init__(self, stream: IO[bytes], header: list[str], delimiter: str) -> None:
        self.stream, self.delimiter = stream, delimiter
        self.pending = [delimiter.join(_fields(pa.array(header)).to_pylist())]

    def __call__(self, chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
        columns = [_fields(pa.array(cells)) for _, cells in chunk.items()]
        lines = pc.binary_join_element_wise(*columns, self.delimiter).to_pylist()
        text = "\n".join([*self.pending, *lines, ""])
        if self.stream.isatty():
            text = _TERMINAL_CONTROLS.sub("\ufffd", text)
        unwritten = memoryview(text.encode())
        while unwritten:  # an unbuffered standard output may take only a part
            unwritten = unwritten[self.stream.write(unwritten) :]
        self.pending = []


def _fields(cells: pa.Array) -> pa.Array:
    """A column as it stands in delimited text."""
    text = cells.cast(pa.string()).fill_null("")
    if pa.types.is_floating(cells.type):
        return text
    text = guarded(text)
    # A spreadsheet set up for semicolons would start a new cell, unguarded, at a bare one.
    special = pc.match_substring_regex(text, '[",;\t\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
