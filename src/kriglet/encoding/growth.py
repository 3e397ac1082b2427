"""An encoder for a table that gains rows or columns, or that loses some."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import as_frame
from kriglet.encoding.left_out import LeftOut
from kriglet.runtime.arrays import Bools, Floats, Ints


def with_new_levels(encoder: TableEncoder, table: Any) -> TableEncoder:
    """Each level that is new gets a code of its own, after the old ones."""
    matrix, frame = encoder.encode(table), _named(encoder, table)
    columns = []
    for column, codes in zip(encoder.columns, matrix.T, strict=True):
        if column.kind == "category":
            cells = frame[column.name]
            unseen = Column.learn(cells[codes == len(column.levels)], "category").levels
            column = replace(column, levels=column.levels + unseen)
        columns.append(column)
    return replace(encoder, columns=tuple(columns))


def unseen_blanks(encoder: TableEncoder, table: Any, matrix: Floats) -> Bools | None:
    """The cells of a table, encoded as `matrix`, whose level is new because it is blank."""
    is_new = matrix == encoder.unseen_codes
    if not np.count_nonzero(is_new):
        return None
    frame = _named(encoder, table)
    for at in np.flatnonzero(is_new.any(axis=0)):
        column, rows = encoder.columns[at], np.flatnonzero(is_new[:, at])
        is_new[rows, at] = column.is_blank(frame[column.name].take(rows))
    return is_new


def _named(encoder: TableEncoder, table: Any) -> pd.DataFrame:
    """The table, with the encoder's names for its columns."""
    frame, by_name = as_frame(table)
    if not (by_name and encoder.by_name) and frame.shape[1] == len(encoder.names):
        return frame.set_axis(list(encoder.names), axis=1)
    return frame


def as_categories(
    encoder: TableEncoder, matrix: Floats, positions: list[int]
) -> tuple[TableEncoder, Floats]:
    """The encoder and its matrix, with some columns of whole numbers taken as labels."""
    columns, matrix = list(encoder.columns), matrix.copy() if positions else matrix
    for at in positions:
        cells = pd.Series(matrix[:, at], name=columns[at].name)
        columns[at] = Column.learn(cells, "category", columns[at].notation)
        matrix[:, at] = columns[at].encode(cells)
    return replace(encoder, columns=tuple(columns)), matrix


def with_number_columns(encoder: TableEncoder, names: list[str]) -> TableEncoder:
    columns = (*encoder.columns, *(Column(name, "number") for name in names))
    return replace(encoder, names=(*encoder.names, *names), columns=columns)


def without_blank_columns(
    encoder: TableEncoder, matrix: Floats, rows: Ints | slice
) -> tuple[TableEncoder, Floats]:
    """The encoder and its whole matrix, less the columns that are blank in all of some rows."""
    is_blank = np.isnan(matrix[rows]).all(axis=0)
    if not is_blank.any():
        return encoder, matrix
    if is_blank.all():
        raise ValueError("X has no column to learn from: all are blank where a response is not")
    blank = {encoder.columns[at].name: LeftOut("blank") for at in np.flatnonzero(is_blank)}
    columns = tuple(column for column in encoder.columns if column.name not in blank)
    encoder = replace(encoder, columns=columns, left_out=encoder.left_out | blank)
    return encoder, matrix[:, ~is_blank]
