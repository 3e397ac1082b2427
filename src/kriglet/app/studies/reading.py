"""The studies' files, which hold nothing but numbers."""

import warnings
from pathlib import Path

import pandas as pd

from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.options import ReadOptions


def read_numbers(path: Path, *, columns: int | None = None, header: bool = False) -> pd.DataFrame:
    """A table with a number in every cell, and `columns` wide if that is given.

    With `header`, a row of names is looked for. Errors name the file and line.
    """
    options = ReadOptions(header=None if header else False)
    try:
        with open_cells(path, options) as cells:
            reader = ColumnReader(cells, options)
            table = reader.convert(cells.whole(), dict.fromkeys(cells.names, "number"))
    except ValueError as error:
        # The reader's advice, after the semicolon, is about options that the studies lack.
        raise ValueError(str(error).split("; ")[0]) from error

    if columns and table.shape[1] != columns:
        raise ValueError(f"{path}: expected {columns} numbers a line, but found {table.shape[1]}")
    if (blank := table.isna().any(axis=1)).any():
        raise ValueError(f"{path}: line {blank.idxmax()} lacks a number")
    for note in cells.notes:
        if note.startswith("Skipped"):
            warnings.warn(f"{path}: {note}", stacklevel=2)
    return table
