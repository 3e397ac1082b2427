"""Stream rows through a fitted model, and write the predictions beside them."""

from collections import Counter
from typing import Any

import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.predicting.new_rows import Rows, unfamiliar_notes
from kriglet.app.predicting.request import Request
from kriglet.app.predicting.results import result_names, results
from kriglet.app.tables.writers import open_writer, output_format
from kriglet.encoding.text.labels import loose
from kriglet.runtime import progress
from kriglet.runtime.arrays import blocks
from kriglet.runtime.files import PathLike
from kriglet.runtime.parallel import distribute

_BLOCK_ROWS = 5_000


def write_predictions(
    model: Any, request: Request, rows: Rows, output: PathLike | None
) -> list[str]:
    """Write every row with its results, and return notes on what was read."""
    output_format(output, rows.least_count)
    count, reasons, added = 0, Counter[str](), _added_names(rows, model, request)
    with (
        open_writer(output, rows.header + added, rows.files, rows) as write,
        progress.task("Predicting"),
    ):
        for chunk, values in rows.chunks():
            parts = [(values.iloc[part], request) for part in blocks(len(values), _BLOCK_ROWS)]
            found = pd.concat(distribute(results, model, parts, "These rows"))
            write(pd.concat([chunk, found.iloc[:, :-1]], axis=1), rows.originals)
            count += len(chunk)
            reasons.update(filter(None, found.iloc[:, -1]))
    if request.explain:
        rows.notes.append("Similar rows are numbered from 1, among the rows that were fitted.")
    return rows.notes + unfamiliar_notes(rows, reasons, count, "Marked")


def _added_names(rows: Rows, model: Any, request: Request) -> list[str]:
    added, taken = result_names(model, request), set(map(loose, rows.names))
    clashes = [name for name in added if loose(name) in taken]
    while taken.intersection(map(loose, added)):
        added = [f"kriglet_{name}" for name in added]
    if clashes:
        rows.notes.append(f"The table has {listing(clashes)}, so results start at {added[0]!r}.")
    return added
