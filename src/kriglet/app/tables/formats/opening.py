"""Open a file or standard input, and tell its format from its first bytes."""

import gzip
import io
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from kriglet.app.tables.formats.declared import ARFF, LAS, las_refusal, open_arff
from kriglet.app.tables.formats.delimited import open_delimited
from kriglet.app.tables.formats.parquet import open_parquet
from kriglet.app.tables.formats.source import Source
from kriglet.app.tables.limits import LIMITS, check_limit, check_line
from kriglet.app.tables.options import ReadOptions
from kriglet.runtime.files import PathLike

STANDARD_INPUT = "-"

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0"
# How much of a streamed file is seen before its encoding is settled.
_HEAD_BYTES = 1 << 23


@contextmanager
def open_source(
    path: PathLike, options: ReadOptions, expected: Collection[str], streamed: bool
) -> Iterator[Source]:
    """The rows of a file. Unless it is `streamed`, the file must be within the limits."""
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer
        if path != STANDARD_INPUT:
            stream = stack.enter_context(Path(path).open("rb"))
            if not streamed:
                check_limit("bytes", Path(path).stat().st_size)
        if stream.peek(2).startswith(_GZIP):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
        try:
            yield _open_format(stream, options, expected, streamed)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise ValueError(f"the compressed file is damaged or cut short ({error})") from error


def _open_format(
    stream: IO[bytes], options: ReadOptions, expected: Collection[str], streamed: bool
) -> Source:
    head = stream.read(_HEAD_BYTES)
    if head.startswith((_ZIP, _OLD_EXCEL)):
        from kriglet.app.tables.formats.workbook import open_workbook  # slow to import

        return open_workbook(io.BytesIO(_whole(head, stream)), options.sheet, expected)
    if head.startswith(_PARQUET):
        return open_parquet(_whole(head, stream))
    if ARFF.match(head):
        return open_arff(_whole(head, stream))
    if LAS.match(head):
        raise las_refusal()
    head = head if streamed else _whole(head, stream, is_text=True)
    return open_delimited(head, stream, options, expected)


def _whole(head: bytes, stream: IO[bytes], is_text: bool = False) -> bytes:
    content, block = io.BytesIO(), head
    while block and content.tell() <= LIMITS["bytes"]:
        if is_text and len(block) == _HEAD_BYTES and b"\n" not in block and b"\r" not in block:
            check_line(len(block))
        content.write(block)
        block = stream.read(_HEAD_BYTES)
    check_limit("bytes", content.tell())
    return content.getvalue()
