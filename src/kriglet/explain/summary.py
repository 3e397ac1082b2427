"""One page on a fitted Gaussian process."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kriglet.encoding.encoder import TableEncoder
from kriglet.explain import remarks
from kriglet.explain.effects import importances
from kriglet.explain.residuals import (
    LEVEL,
    families,
    held_out_coverage,
    held_out_rmse,
    held_out_table,
)
from kriglet.gp.tuning.problem import Tuning
from kriglet.members.model import Model
from kriglet.runtime.arrays import spread_sample
from kriglet.runtime.threads import serial_blas

_SHOWN_INPUTS = 15


@dataclass(frozen=True, repr=False)
class Summary:
    """What was chosen, and whether to trust it. Print it, or read its fields.

    Attributes
    ----------
    rows : int
        The number of training rows.
    inputs : DataFrame
        `input`, `kind`, `importance` and `length_scale`, the most important first. Importance is
        the sd of the change in predictions that the input alone causes, in the response's units.
    noise_sd : float
        The typical sd of the noise, in the response's units.
    rmse, nll, coverage : float
        Held-out root mean squared error, negative log density, and share inside 95% intervals.
    family_column, family_rmse : str and float, or None
        Where many rows differ in one column only: that column, and the error on rows that are
        new in the other columns.
    residuals : DataFrame
        By training row's position, held out: `actual`, `predicted`, `sd`, `lower`, `upper`, `pit`
        (the predicted chance of a lower value), `log_density`, `censored` and `wild`. Of a large
        table, 5,000 rows.
    wild_rows : list of int
        Positions of the rows set aside as wild.
    left_out : dict
        The reason for each column that is not used.
    choices, warnings : list of str
        What the model chose, and any reasons not to trust it.
    """

    rows: int
    inputs: pd.DataFrame
    noise_sd: float
    rmse: float
    nll: float
    coverage: float
    family_column: str | None
    family_rmse: float | None
    residuals: pd.DataFrame
    wild_rows: list[int]
    left_out: dict[str, str]
    choices: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        lines = [
            f"Gaussian process on {self.rows:,} rows",
            "",
            f"Held-out RMSE    {self.rmse:.4g}",
            f"Held-out NLL     {self.nll:.4g}",
            f"{LEVEL:.0%} intervals    hold {self.coverage:.1%} of held-out rows",
            f"Noise sd         {self.noise_sd:.4g}",
            "",
        ]
        shown = self.inputs.head(_SHOWN_INPUTS)
        shown = shown.assign(
            input=[name if name.isprintable() else repr(name) for name in shown.input]
        )
        lines.append(shown.to_string(index=False, na_rep="", float_format="{:.4g}".format))
        if len(self.inputs) > _SHOWN_INPUTS:
            lines.append(f"… and {len(self.inputs) - _SHOWN_INPUTS} inputs that matter less")
        for title, sentences in (("Chosen", self.choices), ("Take care", self.warnings)):
            if sentences:
                lines += ["", title]
                lines += [
                    textwrap.fill(s, 88, initial_indent="- ", subsequent_indent="  ")
                    for s in sentences
                ]
        return "\n".join(lines)


@serial_blas()
def summarize(model: Model, encoder: TableEncoder, tuning: Tuning) -> Summary:
    residuals = held_out_table(model, model.data.groups)
    rmse, coverage = held_out_rmse(model, residuals), held_out_coverage(residuals)
    warnings = [*tuning.doubts, *remarks.warnings(model, residuals, rmse, coverage)]
    family_column = family_rmse = None
    if found := families(model.data):
        family_column = encoder.columns[found[0]].name
        family_rmse = held_out_rmse(model, held_out_table(model, found[1]))
        if family_rmse > 1.1 * rmse:
            warnings.append(
                f"Many rows differ only in {family_column!r}. On rows that are new in the other "
                f"columns, the held-out RMSE is {family_rmse:.4g}, not {rmse:.4g}."
            )
    return Summary(
        rows=len(model.data),
        inputs=importances(model, encoder),
        noise_sd=_noise_sd(model),
        rmse=rmse,
        nll=-float(residuals.log_density[~residuals.wild].mean()),
        coverage=coverage,
        family_column=family_column,
        family_rmse=family_rmse,
        residuals=residuals,
        wild_rows=residuals.index[residuals.wild].tolist(),
        left_out=dict(encoder.left_out),
        choices=list(remarks.choices(model, encoder)),
        warnings=warnings,
    )


def _noise_sd(model: Model) -> float:
    """The learned and the known noise, carried from the latent scale to the user's units."""
    ordinary = np.flatnonzero(model.members[0].sites.of_row >= 0)
    sample = model.data.take(ordinary[spread_sample(len(ordinary), 2000)])
    latent = model.weights @ [member.noise_at(sample.matrix) for member in model.members]
    variances = latent * np.exp(-2 * model.transform.log_slope(sample.y)) + sample.known_sd**2
    return float(np.sqrt(variances.mean()))
