"""An encoder for a table that gains rows."""

from dataclasses import replace
from typing import Any

from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder, as_frame


def with_new_levels(encoder: TableEncoder, table: Any) -> TableEncoder:
    """Each level that is new gets a code of its own, after the old ones."""
    (frame, by_name), columns = as_frame(table), []
    for column, codes in zip(encoder.columns, encoder.encode(table).T, strict=True):
        if column.kind == "category":
            is_named = by_name and encoder.by_name
            cells = (
                frame[column.name] if is_named else frame.iloc[:, encoder.names.index(column.name)]
            )
            unseen = Column.learn(cells[codes == len(column.levels)], "category").levels
            column = replace(column, levels=column.levels + unseen)
        columns.append(column)
    return replace(encoder, columns=tuple(columns))
