"""Read a table, and write the sum of its predictions, overall or by the labels in one column."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.tables.cells import open_cells
from kriglet.app.tables.names import find_name
from kriglet.app.tables.new_rows import NewRows, unfamiliar_notes
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.results import Request, inputs_and_options, rounded
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.text.labels import tidy
from kriglet.runtime.files import PathLike

_HEADINGS = ["rows", "total", "sd", "lower", "upper"]


def write_totals(
    model: Any,
    request: Request,
    by: str | None,
    table: PathLike,
    options: ReadOptions,
    output: PathLike | None,
) -> list[str]:
    """Write a row for each label, in the order of the table, and return notes on what was read."""
    parts, labels = [], []
    with open_cells(table, options, NewRows.expected(model, request), streamed=True) as cells:
        rows = NewRows(cells, options, model, request)
        by = by and find_name(by, cells.names, "for --by")
        for chunk, values in rows.chunks([by] if by else []):
            parts.append(values)
            if by:
                labels.append(_labels(chunk[by], values.get(rows.name_of(by))))
        inputs, known = inputs_and_options(model, pd.concat(parts), request)
    codes, names = pd.factorize(pd.concat(labels) if by else np.zeros(len(inputs)))
    heading = [f"{by} (label)" if by in _HEADINGS else by] if by else []
    with open_writer(output, heading + _HEADINGS, [table]) as write:
        sums = model.predict_total(inputs, codes, request.level, **known)
        results = [
            *([pd.array(names, dtype="string[pyarrow]")] if by else []),
            np.bincount(codes),
            *(rounded(sums[name].to_numpy(), sums["sd"].to_numpy()) for name in _HEADINGS[1:]),
        ]
        write(pd.DataFrame(dict(enumerate(results))))
    reasons = Counter(filter(None, model.unfamiliar(inputs, return_reason=True)[1]))
    return cells.notes + unfamiliar_notes(reasons, len(inputs), "Counted")


def _labels(typed: pd.Series, read: pd.Series | None) -> pd.Series:
    """As the model spells them if they are one of its categories, and otherwise as typed."""
    if read is not None and isinstance(read.dtype, pd.CategoricalDtype):
        return read.astype(object).fillna("")
    return typed.map(tidy)
