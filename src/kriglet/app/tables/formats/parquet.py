"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from kriglet.app.tables.formats.source import Source


def open_parquet(content: bytes) -> Source:
    """The rows of a Parquet file, with each value spelled so that it reads back exactly."""
    with _damage_explained():
        file = pq.ParquetFile(pa.BufferReader(content))
        # pandas stores an unnamed index as a column.
        fields = [f for f in file.schema_arrow if not f.name.startswith("__index_level_")]
    header = [field.name for field in fields]
    return Source(
        enumerate(_rows(file, header), start=1),
        "Parquet",
        header=header,
        categorical=[field.name for field in fields if pa.types.is_dictionary(field.type)],
        row_count=file.metadata.num_rows,
    )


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


def _texts(column: pa.Array) -> list[str]:
    try:
        return column.cast(pa.string()).fill_null("").to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs, raw bytes
        return ["" if value is None else str(value) for value in column.to_pylist()]
