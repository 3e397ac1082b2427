"""The batch as rows to paste under the sheet, with its predictions beside them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kriglet.app.planning.plan import Plan
from kriglet.app.tables.writers import open_writer
from kriglet.runtime.files import PathLike


def write_batch(plan: Plan, path: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Responses are blank, which marks the rows as under way."""
    table = pd.DataFrame(
        {name: pd.array(typed_cells(plan, name), dtype="string[pyarrow]") for name in plan.columns}
        | {name: pd.array(each, dtype="string[pyarrow]") for name, each in _figures(plan).items()}
    )
    with open_writer(path, list(table.columns), inputs) as write:
        write(table)


def typed_cells(plan: Plan, name: str) -> list[str]:
    """A column of the batch, as the user would type it."""
    if name in plan.listed.names and name not in plan.campaign.brief.responses:
        return plan.listed.typed(name, plan.batch.index)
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


def _figures(plan: Plan) -> dict[str, list[str]]:
    """Each prediction to three digits of its interval's width, and each chance to three places."""
    *amounts, chance = plan.added
    values = plan.batch[amounts].to_numpy().reshape(len(plan.batch), -1, 3)
    sizes = np.fmax(values[..., 2] - values[..., 1], 1e-9 * abs(values[..., 0]))
    places = 2 - np.floor(np.log10(np.where(sizes > 0, sizes, 1))).astype(int)
    digits = dict(zip(amounts, np.repeat(places, 3, axis=1).T.tolist(), strict=True))
    digits[chance] = [3] * len(plan.batch)
    return {
        name: [
            "" if np.isnan(value) else setting(round(value, place) + 0.0)
            for value, place in zip(plan.batch[name], each, strict=True)
        ]
        for name, each in digits.items()
    }
