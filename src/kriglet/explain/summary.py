"""One page on a fitted Gaussian process."""

import textwrap
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kriglet.distributions.scores import LEVEL
from kriglet.encoding.encoder import TableEncoder
from kriglet.explain import notebook
from kriglet.explain.choices import choices
from kriglet.explain.concerns import Concern, concerns
from kriglet.explain.effects import importances
from kriglet.explain.numerals import shown
from kriglet.explain.reliability import area_under_curve, by_band
from kriglet.explain.residuals import (
    held_out_coverage,
    held_out_nll,
    held_out_table,
    rmse_between,
    rmses_beyond,
    scored,
)
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Ints, spread_sample
from kriglet.runtime.threads import serial_blas

_SHOWN_INPUTS, _SHOWN_BANDS = 15, 5
_NOISE_ROWS = 500


@dataclass(frozen=True, repr=False)
class Summary:
    """What was chosen, and whether to trust it. Print it, or read its fields.

    Attributes
    ----------
    rows : int
        The number of training rows.
    response : str
        The kind of response: `"real"`, `"amount"`, `"count"`, `"proportion"` or `"binary"`.
    inputs : DataFrame
        `input`, `kind`, `importance` and `length_scale`, the most important first. Importance is
        the sd of the change in predictions that the input alone causes, in the response's units.
    noise_sd : float
        The typical sd of the noise, in the response's units.
    rmse, nll, coverage : float
        Held-out root mean squared error, negative log density, and share inside 95% intervals.
        A count or a bound at the end of its interval is inside only in part, by its `pit`.
        For a series, a map or repeated measures, `rmse` is the larger of the next two.
    rmse_between : float
        The error on single rows, each held out from among the others.
    rmse_beyond : float or None
        The error of forecasts, across the gaps of a map, or on new groups; of several, the largest.
    beyond : list of (str, float)
        Each of those errors, after a phrase that says how far beyond the data it was measured.
    family_column, family_rmse : str and float, or None
        Where many rows differ in one column only: that column, and the error on rows that are
        new in the other columns.
    residuals : DataFrame
        By training row's position, held out: `actual`, `predicted`, `sd`, `lower`, `upper`, `pit`
        (its place in its distribution, from 0 to 1), `log_density`, `censored` and `wild`; and
        if the rows had unequal weights, `weight`.
    reliability : DataFrame
        Those rows in bands of prediction: each band's mean `predicted` and `actual`, the latter's
        `se`, and its `rows`. For a binary response this is the reliability curve.
    auc : float or None
        For a binary response, the held-out area under the ROC curve.
    labels : (str, str) or None
        If the response held two labels, those. A prediction is the chance of the second.
    wild_rows : list of int
        Positions of the lone extremes, which may be slips.
    left_out : dict
        The reason for each column that is not used.
    choices, warnings : list of str
        What the model chose, and any reasons not to trust it.
    concerns : list of Concern
        The warnings as data, each with the `rows` that it is about.
    """

    rows: int
    response: str
    inputs: pd.DataFrame
    noise_sd: float
    rmse: float
    nll: float
    coverage: float
    rmse_between: float
    rmse_beyond: float | None
    beyond: list[tuple[str, float]]
    family_column: str | None
    family_rmse: float | None
    residuals: pd.DataFrame
    wild_rows: list[int]
    left_out: dict[str, str]
    choices: list[str]
    concerns: list[Concern]
    labels: tuple[str, str] | None = None

    @property
    def warnings(self) -> list[str]:
        return [concern.worded() for concern in self.concerns]

    def at(self, positions: Ints) -> "Summary":
        """With the training rows numbered by their `positions` in the user's table."""
        return replace(
            self,
            residuals=self.residuals.set_axis(pd.Index(positions, name="row")),
            wild_rows=positions[self.wild_rows].tolist(),
            concerns=[each.at(positions) for each in self.concerns],
        )

    @property
    def auc(self) -> float | None:
        return area_under_curve(self.residuals) if self.response == "binary" else None

    @property
    def reliability(self) -> pd.DataFrame:
        return by_band(self.residuals)

    def __repr__(self) -> str:
        lines = [self._title, "", *(f"{name:17}{text}" for name, text in self._facts()), ""]
        lines.append(self._top_inputs().to_string(index=False, na_rep="", float_format=_figure))
        lines += self._other_inputs()
        for title, sentences in self._sentences().items():
            if sentences:
                lines += ["", title]
                lines += [
                    textwrap.fill(s, 88, initial_indent="- ", subsequent_indent="  ")
                    for s in sentences
                ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        outcome = self.labels[1] if self.labels else "yes"
        is_binary = self.response == "binary"
        return notebook.card(
            self._title,
            notebook.facts(self._facts()),
            notebook.reliability_curve(self.residuals, outcome) if is_binary else "",
            self._top_inputs().to_html(index=False, na_rep="", float_format=_figure, border=0),
            *(f"<p>{line}</p>" for line in self._other_inputs()),
            notebook.lists(self._sentences()),
        )

    @property
    def _title(self) -> str:
        return f"Gaussian process on {self.rows:,} rows"

    def _facts(self) -> list[tuple[str, str]]:
        between = " between the data" if self.beyond else ""
        facts = [
            ("Held-out RMSE", f"{_figure(self.rmse_between)}{between}"),
            *(("", f"{_figure(rmse)} {where}") for where, rmse in self.beyond),
            ("Held-out NLL", f"{self.nll:.4g}"),
        ]
        if self.labels:
            facts.insert(0, ("Predicts", "the chance of {1!r}, against {0!r}".format(*self.labels)))
        if self.response == "binary":
            bands = by_band(self.residuals, _SHOWN_BANDS)
            given, seen = (
                "".join(f"{each:7.1%}" for each in bands[name]) for name in ("predicted", "actual")
            )
            return [
                *facts,
                ("Held-out AUC", f"{self.auc:.3f}"),
                ("Reliability", f"chance given{given}"),
                ("", f"came true   {seen}"),
            ]
        rows = self.residuals.query("censored == 0")
        at_ends = ((rows.actual == rows.lower) | (rows.actual == rows.upper)).any()
        in_part = ", counting those at an end in part" if at_ends else ""
        return [
            *facts,
            (f"{LEVEL:.0%} intervals", f"hold {self.coverage:.1%} of held-out rows{in_part}"),
            ("Noise sd", _figure(self.noise_sd)),
        ]

    def _top_inputs(self) -> pd.DataFrame:
        top = self.inputs.head(_SHOWN_INPUTS)
        return top.assign(input=[name if name.isprintable() else repr(name) for name in top.input])

    def _other_inputs(self) -> list[str]:
        others = len(self.inputs) - _SHOWN_INPUTS
        return [f"… and {others} inputs that matter less"] if others > 0 else []

    def _sentences(self) -> dict[str, list[str]]:
        return {"Chosen": self.choices, "Take care": self.warnings}


@serial_blas()
def summarize(model: Predictor, encoder: TableEncoder) -> Summary:
    last, residuals = model.parts[-1], held_out_table(model)
    rmse, coverage = rmse_between(model, residuals), held_out_coverage(model, residuals)
    found = [Concern(each) for each in last.hyperparameters.tuning.doubts]
    found += concerns(model, scored(model, residuals), coverage)
    places = [each.scheme.describe(encoder, each.reach) for each in last.regimes[1:]]
    beyond = list(zip(places, rmses_beyond(model, rmse), strict=True))
    family_column = family_rmse = None
    for regime, (_, error) in zip(last.regimes[1:], beyond, strict=True):
        if (column := regime.scheme.varying_column) is not None:
            family_column, family_rmse = encoder.in_use[column], error
    return Summary(
        rows=len(model.data),
        response=model.kind,
        inputs=importances(model, encoder),
        noise_sd=_noise_sd(model),
        rmse=max([rmse, *(each for _, each in beyond)]),
        rmse_between=rmse,
        rmse_beyond=max((each for _, each in beyond), default=None),
        beyond=beyond,
        nll=held_out_nll(model, residuals),
        coverage=coverage,
        family_column=family_column,
        family_rmse=family_rmse,
        residuals=residuals,
        wild_rows=model.outliers.rows.tolist(),
        left_out={name: str(why) for name, why in encoder.left_out.items()},
        choices=list(choices(model, encoder)),
        concerns=found,
    )


def _figure(value: float) -> str:
    return shown(float(value), digits=4)


def _noise_sd(model: Predictor) -> float:
    """The spread of responses around the function, in the user's units."""
    rows = model.data.take(spread_sample(len(model.data), _NOISE_ROWS)).as_rows()
    total, function = (model.distribution(rows, each).sd ** 2 for each in (True, False))
    return float(np.sqrt(np.maximum(total - function, 0).mean()))
