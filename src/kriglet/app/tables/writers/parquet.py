"""Write Parquet, in which each column has one type."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kriglet.app.tables.names import distinct_names
from kriglet.app.tables.writers.interface import Write
from kriglet.encoding.text.blanks import NO_VALUE
from kriglet.encoding.text.dates import Dates
from kriglet.encoding.zones import zones_of
from kriglet.runtime.arrays import thinning

_WHOLE, _DAY = r"-?(?:0|[1-9]\d{0,18})", r"\d{4}-\d\d-\d\d"
_MOMENT = rf"{_DAY}[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_ZONED = pa.timestamp("us", "UTC")
_SAMPLED_TIMES = 200
# Text takes the first type that loses nothing of any cell, so 007 stays text.
_SPELLINGS = {
    pa.int64(): _WHOLE,
    pa.float64(): r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?",
    pa.date32(): _DAY,
    pa.timestamp("us"): rf"{_DAY}|{_MOMENT}",
    pa.bool_(): "true|false",
    _ZONED: rf"{_MOMENT}(?:Z|[-+]\d\d:?\d\d)",
}


@contextmanager
def open_parquet(stream: IO[bytes], header: list[str]) -> Iterator[Write]:
    """The last row can still change a column's type, so the rows wait in a temporary file."""
    names = distinct_names(header)
    types = [list(_SPELLINGS) for _ in names]
    sizes: list[int] = []
    times: list[list[str]] = [[] for _ in names]
    with tempfile.TemporaryFile() as waiting:

        def write(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
            table = pa.table([pa.array(cells) for _, cells in chunk.items()], names=names)
            for possible, seen, cells in zip(types, times, table.columns, strict=True):
                if _is_text(cells):
                    possible[:] = [kind for kind in possible if _fits(_values(cells), kind)]
                if possible == [_ZONED]:
                    filled = _values(cells).drop_null().to_pylist()
                    seen += filled[thinning(len(filled), _SAMPLED_TIMES)] + filled[-1:]
            with pa.ipc.new_stream(packed := pa.BufferOutputStream(), table.schema) as writer:
                writer.write_table(table)
            sizes.append(waiting.write(packed.getvalue()))

        yield write
        for possible, seen in zip(types, times, strict=True):
            if possible == [_ZONED]:
                possible[0] = _on_their_clock(seen)
        waiting.seek(0)
        tables = (
            _typed(pa.ipc.open_stream(waiting.read(size)).read_all(), types) for size in sizes
        )
        first = next(tables, pa.table({name: pa.array([], pa.string()) for name in names}))
        with pq.ParquetWriter(stream, first.schema) as file:
            file.write_table(first)
            for table in tables:
                file.write_table(table)


def _is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _values(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(sorted(NO_VALUE))), None, text)


def _fits(values: pa.ChunkedArray, kind: pa.DataType) -> bool:
    is_spelled = pc.match_substring_regex(values, f"^(?:{_SPELLINGS[kind]})$")
    if not pc.all(is_spelled, min_count=0).as_py():
        return False
    try:
        values.cast(kind)
    except pa.ArrowInvalid:  # the 30th of February, or a whole number beyond 64 bits
        return False
    return True


def _on_their_clock(times: list[str]) -> pa.DataType:
    """The type of times with offsets, in the zone that those show."""
    dates = Dates.scan(pd.Series(times, dtype="string[pyarrow]"))
    zone, _ = zones_of(dates.readings["dmy"], dates.offsets)
    return pa.timestamp("us", zone if dates.offsets.any() else "UTC")


def _typed(table: pa.Table, types: list[list[pa.DataType]]) -> pa.Table:
    columns = []
    for cells, possible in zip(table.columns, types, strict=True):
        if not _is_text(cells):
            columns.append(cells)
        elif possible and len(possible) < len(_SPELLINGS):  # only a blank column fits them all
            columns.append(_values(cells).cast(possible[0]))
        else:
            columns.append(pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.string()))
    return pa.table(columns, names=table.column_names)
