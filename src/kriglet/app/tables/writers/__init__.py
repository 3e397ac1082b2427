"""Write cells as they were typed, with results beside them, in the format that a name asks for."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import pandas as pd

from kriglet.app.tables.writers.delimited import open_gzipped, open_text
from kriglet.app.tables.writers.gis import open_geojson, open_geotiff
from kriglet.app.tables.writers.interface import Format, Georeference, OutputError, Write
from kriglet.app.tables.writers.parquet import open_parquet
from kriglet.app.tables.writers.workbook import SHEET_ROWS, open_workbook
from kriglet.runtime.files import PathLike, atomic_write

FORMATS = {
    ".csv": Format(partial(open_text, delimiter=",")),
    ".tsv": Format(partial(open_text, delimiter="\t")),
    ".csv.gz": Format(partial(open_gzipped, delimiter=",")),
    ".tsv.gz": Format(partial(open_gzipped, delimiter="\t")),
    ".xlsx": Format(open_workbook, most_rows=SHEET_ROWS - 1),
    ".parquet": Format(open_parquet),
    ".tif": Format(open_geotiff, is_gis=True),
    ".tiff": Format(open_geotiff, is_gis=True),
    ".geojson": Format(open_geojson, is_gis=True, holds_polygons=True),
}
# CSV under one of these names would be a file that its program cannot open.
_OTHER_FORMATS = (
    ".xls .xlsm .xlsb .ods .numbers .json .jsonl .ndjson .xml .yaml .yml .html .htm .md .tex "
    ".pq .feather .arrow .orc .avro .h5 .hdf5 .nc .npy .npz .pkl .pickle .mat .rds .rdata "
    ".dta .sav .sas7bdat .arff .las .db .sqlite .duckdb .dbf .kriglet "
    ".shp .gpkg .kml .kmz .gml .asc .grd .vtk .dxf "
    ".png .jpg .jpeg .gif .svg .pdf .doc .docx .pptx .zip .bz2 .xz .zst .7z .tar .tgz"
)


def output_format(path: PathLike | None, rows: int = 0) -> Format:
    """The format that `path` names, if it can hold so many rows. Any other name gets CSV."""
    name = "" if path is None else Path(path).name.lower()
    compression = ".gz" if name.endswith(".gz") else ""
    extension = Path(name.removesuffix(".gz")).suffix
    if extension not in FORMATS and extension not in _OTHER_FORMATS.split():
        extension = ".csv"
    chosen = FORMATS.get(extension + compression)
    if chosen is None:
        raise OutputError(path, f"the formats are {', '.join(FORMATS)}")
    if chosen.most_rows is not None and rows > chosen.most_rows:
        raise OutputError(path, f"it holds at most {chosen.most_rows:,} rows; write CSV or Parquet")
    return chosen


@contextmanager
def open_writer(
    path: PathLike | None, header: list[str], inputs: Iterable[PathLike] = (), source: object = None
) -> Iterator[Write]:
    """Write a table in the format that `path` names, or as CSV to standard output.

    A GIS format asks the `source` of the rows where they lie.
    """
    chosen, rows = output_format(path), 0
    if chosen.is_gis and not isinstance(source, Georeference):
        raise OutputError(path, "that format is for the predictions of a map")
    arguments = (header, source) if chosen.is_gis else (header,)
    opened = nullcontext(sys.stdout.buffer) if path is None else atomic_write(path, inputs=inputs)
    with opened as stream, chosen.open(stream, *arguments) as write:

        def counted(chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = ()) -> None:
            nonlocal rows
            rows += len(chunk)
            output_format(path, rows)
            try:
                write(chunk, originals)
            except ValueError as error:
                raise OutputError(path or "standard output", str(error)) from error

        yield counted
