"""Write the sum of some rows' predictions, overall or by the labels in some columns."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.predicting.new_rows import Rows, unfamiliar_notes
from kriglet.app.predicting.request import Request
from kriglet.app.predicting.results import by_prefix, first_reasons, inputs_and_options, rounded
from kriglet.app.tables.names import find_names
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.text.labels import tidy
from kriglet.runtime.files import PathLike


def write_totals(model: Any, request: Request, rows: Rows, output: PathLike | None) -> list[str]:
    """Write a row for each label, in the order of the table, and return notes on what was read."""
    parts, labels, models = [], [], by_prefix(model)
    names = list(
        dict.fromkeys(find_names([request.by] if request.by else [], rows.names, "for --by"))
    )
    for chunk, values in rows.chunks(names):
        parts.append(values)
        cells = {name: _labels(chunk[name], values.get(rows.name_of(name))) for name in names}
        labels.append(pd.DataFrame(cells, dtype="string[pyarrow]"))
    inputs, known = inputs_and_options(model, pd.concat(parts), request)
    keys = pd.concat(labels)
    codes = (
        keys.groupby(names, sort=False).ngroup().to_numpy() if names else np.zeros(len(inputs), int)
    )
    asked = {"level": request.level, "quantiles": request.quantiles, "average": request.average}
    figures = {"rows": np.bincount(codes)}
    for prefix, own in models.items():
        sums = own.predict_total(inputs, codes, **known, **asked)
        figures |= {prefix + n: rounded(sums[n].to_numpy(), sums["sd"].to_numpy()) for n in sums}
    heading = [f"{name} (label)" if name in figures else name for name in names]
    results = [*(each.array for _, each in keys.drop_duplicates().items()), *figures.values()]
    with open_writer(output, [*heading, *figures], rows.files, rows) as write:
        write(pd.DataFrame(dict(enumerate(results))))
    found = [own.unfamiliar(inputs, return_reason=True)[1] for own in models.values()]
    reasons = Counter(filter(None, first_reasons(found)))
    return rows.notes + unfamiliar_notes(rows, reasons, len(inputs), "Counted")


def _labels(typed: pd.Series, read: pd.Series | None) -> pd.Series:
    """As the model spells them if they are one of its categories, and otherwise as typed."""
    if read is not None and isinstance(read.dtype, pd.CategoricalDtype):
        return read.astype(object).fillna("")
    return typed.map(tidy)
