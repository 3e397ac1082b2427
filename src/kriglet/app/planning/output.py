"""The batch as rows to paste under the sheet, with its predictions beside them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kriglet.app.planning.plan import Plan
from kriglet.app.tables.writers import open_writer
from kriglet.runtime.files import PathLike


def write_batch(plan: Plan, path: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Responses are blank, which marks the rows as under way."""
    figures = _estimates(plan) | _chances(plan)
    cells = {name: figures.get(name) or typed_cells(plan, name) for name in plan.columns}
    table = pd.DataFrame(cells, dtype="string[pyarrow]")
    with open_writer(path, list(table.columns), inputs) as write:
        write(table)


def typed_cells(plan: Plan, name: str) -> list[str]:
    """A column of the batch, as the user would type it."""
    if name in plan.candidates.names and name not in plan.campaign.problem.responses:
        return plan.candidates.typed(name, plan.batch.index)
    if name not in plan.campaign.factors:
        return [""] * len(plan.batch)
    # Without its sign, a percentage would be read as a hundred times as much in a workbook.
    sign = "%" if plan.sheet.unit_of(name) == "%" else ""
    return [setting(value) + sign for value in plan.batch[name]]


def setting(value: object) -> str:
    return (
        np.format_float_positional(value, 15, fractional=False, trim="-")
        if isinstance(value, float)
        else str(value)
    )


def _estimates(plan: Plan) -> dict[str, list[str]]:
    """Each to three digits of its interval's width."""
    cells: dict[str, list[str]] = {}
    for names in plan.campaign.batch_columns.estimates.values():
        middle, lower, upper = plan.batch[names].to_numpy().T
        sizes = np.fmax(upper - lower, 1e-9 * abs(middle))
        magnitudes = np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
        places = (2 - magnitudes).astype(int).tolist()
        cells |= {name: list(map(_rounded, plan.batch[name], places)) for name in names}
    return cells


def _chances(plan: Plan) -> dict[str, list[str]]:
    names = plan.campaign.batch_columns.chances.values()
    return {name: [_rounded(chance, 3) for chance in plan.batch[name]] for name in names}


def _rounded(value: float, places: int) -> str:
    return "" if np.isnan(value) else setting(round(value, places) + 0.0)
