"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pandas.core.arrays.arrow.extension_types  # so that Arrow knows periods
import pyarrow as pa
import pyarrow.parquet as pq

from kriglet.app.tables.formats.source import Source
from kriglet.app.tables.names import distinct_names
from kriglet.encoding.text.labels import UNNAMED_INDEX

_INDEX = "__index_level_"


def open_parquet(content: bytes) -> Source:
    """The rows of a Parquet file, with each value spelled so that it reads back exactly."""
    with _damage_explained():
        file = pq.ParquetFile(pa.BufferReader(content))
        # pandas stores an unnamed index as a column, which says something if it holds dates.
        stored = file.schema_arrow
        fields = [f for f in stored if not f.name.startswith(_INDEX) or _is_dated(f.type)]
        ranges = _named_ranges(stored, file.metadata.num_rows)
        categorical = _categorical(stored, fields)
    names = [field.name for field in fields]
    header = [UNNAMED_INDEX if name.startswith(_INDEX) else name for name in names]
    zones = zip(distinct_names(header), (getattr(f.type, "tz", None) for f in fields), strict=True)
    rows = _rows(file, names)
    for numbers in ranges.values():
        rows = ((*row, str(number)) for row, number in zip(rows, numbers, strict=True))
    return Source(
        enumerate(rows, start=1),
        "Parquet",
        header=[*header, *ranges],
        zones={name: zone for name, zone in zones if zone and zone[0] not in "+-"},
        categorical=categorical,
        row_count=file.metadata.num_rows,
    )


def _categorical(schema: pa.Schema, fields: list[pa.Field]) -> list[str]:
    """Categories that are numbers come back as plain numbers, and only pandas' metadata tells."""
    columns = (schema.pandas_metadata or {}).get("columns", ())
    typed = {each.get("field_name") for each in columns if each["pandas_type"] == "categorical"}
    return [each.name for each in fields if pa.types.is_dictionary(each.type) or each.name in typed]


def _named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas stores a `RangeIndex` as its ends alone. They go stale if another tool drops rows."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    ranges = {
        str(each["name"]): range(each["start"], each["stop"], each["step"])
        for each in indexes
        if isinstance(each, dict) and each["name"] is not None
    }
    return {
        name: own for name, own in ranges.items() if len(own) == rows and name not in schema.names
    }


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged or cut short ({error})") from error


def _rows(file: pq.ParquetFile, header: list[str]) -> Iterator[tuple[str, ...]]:
    with _damage_explained():
        for batch in file.iter_batches(columns=header):
            yield from zip(*map(_texts, batch.columns), strict=True)


def _is_dated(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind) or _is_period(kind)


def _is_period(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", "") == "pandas.period"


def _texts(column: pa.Array) -> list[str]:
    # Both are stored as counts of ticks, whose length varies from file to file.
    if pa.types.is_duration(column.type):
        return column.to_pandas().map(str).replace("NaT", "").tolist()
    if _is_period(column.type):
        column = pa.array(pd.Series(column.to_pandas()).dt.to_timestamp())
    try:
        return column.cast(pa.string()).fill_null("").to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs, raw bytes
        return ["" if value is None else str(value) for value in column.to_pylist()]
