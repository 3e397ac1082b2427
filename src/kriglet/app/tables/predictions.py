"""Stream a table through a fitted model, and write the predictions beside its rows."""

from collections import Counter
from typing import Any

import pandas as pd

from kriglet.app.tables.cells import Cells, open_cells
from kriglet.app.tables.names import listing
from kriglet.app.tables.new_rows import NewRows, unfamiliar_notes
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.results import Request, results
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.text.labels import loose
from kriglet.runtime import progress
from kriglet.runtime.arrays import blocks
from kriglet.runtime.files import PathLike
from kriglet.runtime.parallel import distribute

_BLOCK_ROWS = 5_000


def write_predictions(
    model: Any,
    request: Request,
    table: PathLike,
    options: ReadOptions,
    output: PathLike | None,
) -> list[str]:
    """Write every row of `table` with its results, and return notes on what was read."""
    count, reasons = 0, Counter[str]()
    with open_cells(table, options, NewRows.expected(model, request), streamed=True) as cells:
        rows, added = NewRows(cells, options, model, request), _added_names(cells, model, request)
        with (
            open_writer(output, cells.header + added, [table]) as write,
            progress.task("Predicting"),
        ):
            for chunk, values in rows.chunks():
                parts = [(values.iloc[part], request) for part in blocks(len(values), _BLOCK_ROWS)]
                found = pd.concat(distribute(results, model, parts, "These rows"))
                write(pd.concat([chunk, found.iloc[:, : len(added)]], axis=1), cells.latest)
                count += len(chunk)
                reasons.update(filter(None, found.iloc[:, -1]))
    if request.explain:
        cells.notes.append("Similar rows are numbered from 1, among the rows that were fitted.")
    return cells.notes + unfamiliar_notes(reasons, count, "Marked")


def _added_names(cells: Cells, model: Any, request: Request) -> list[str]:
    added, taken = request.names(model), set(map(loose, cells.names))
    clashes = [name for name in added if loose(name) in taken]
    while taken.intersection(map(loose, added)):
        added = [f"kriglet_{name}" for name in added]
    if clashes:
        cells.notes.append(f"The table has {listing(clashes)}, so results start at {added[0]!r}.")
    return added
