"""An encoder for a table that gains rows."""

from dataclasses import replace
from typing import Any

from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import as_frame


def with_new_levels(encoder: TableEncoder, table: Any) -> TableEncoder:
    """Each level that is new gets a code of its own, after the old ones."""
    matrix = encoder.encode(table)
    frame, by_name = as_frame(table)
    if not (by_name and encoder.by_name):
        frame = frame.set_axis(list(encoder.names), axis=1)
    columns = []
    for column, codes in zip(encoder.columns, matrix.T, strict=True):
        if column.kind == "category":
            cells = frame[column.name]
            unseen = Column.learn(cells[codes == len(column.levels)], "category").levels
            column = replace(column, levels=column.levels + unseen)
        columns.append(column)
    return replace(encoder, columns=tuple(columns))
