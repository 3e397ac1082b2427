"""Reasons to take care with a fitted model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from kriglet.distributions.scores import LEVEL
from kriglet.explain.numerals import shown
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Ints
from kriglet.runtime.errors import Argument, Spelling

_FEW_ROWS = 20
_NAMED_ROWS = 12


class ExtremeWarning(UserWarning):
    """A fit has found lone extreme responses, which may be slips."""


@dataclass(frozen=True)
class Concern:
    """One of a summary's warnings, with the positions of any training `rows` that it is about.

    `worded()` gives its sentence, of which `text` is the template.
    """

    text: str
    rows: tuple[int, ...] = ()

    def at(self, positions: Ints) -> "Concern":
        """With the training rows numbered by their `positions` in the user's table."""
        return Concern(self.text, tuple(positions[list(self.rows)].tolist()))

    def worded(self, lines: Any = None, spell: Spelling = str) -> str:
        """The sentence, naming rows by position or, given each one's line in a file, by that."""
        if not self.rows:
            return self.text
        named = [str(row if lines is None else lines[row]) for row in self.rows[:_NAMED_ROWS]]
        if len(self.rows) > _NAMED_ROWS:
            named.append("…")
        listed = f"s {', '.join(named)}" if len(named) > 1 else f" {named[0]}"
        where = f"row{listed} (counting from 0)" if lines is None else f"line{listed}"
        return self.text.format(rows=where, drop=spell(Argument("outliers", "drop")))


def concerns(model: Predictor, scored: pd.DataFrame, coverage: float) -> Iterator[Concern]:
    """`scored` is the held-out table, less any rows that the user had dropped."""
    yield from about_outliers(model)
    yield from _about_point_masses(model)
    if np.ptp(model.data.y) == 0:
        yield Concern("The response is the same in every row, so there is nothing to learn.")
        return
    if (units := len(np.unique(model.groups))) < _FEW_ROWS:
        yield Concern(f"With only {units} distinct rows or groups, the held-out figures are rough.")
    usual = scored[~scored.wild]
    if (usual.actual - usual.predicted).std() > 0.95 * usual.actual.std():
        yield Concern(
            "Held-out rows are predicted little better than by the mean: the inputs say little."
        )
    if coverage < LEVEL - 0.02 and binom.cdf(coverage * len(scored), len(scored), LEVEL) < 0.01:
        yield Concern(
            f"The {LEVEL:.0%} intervals hold only {coverage:.0%} of held-out rows: too narrow."
        )


def about_outliers(model: Predictor) -> Iterator[Concern]:
    outliers, count = model.outliers, len(model.outliers.rows)
    if not count:
        return
    if count == 1:
        found, them = "A lone extreme response, at {rows}, may be a slip.", "it"
    else:
        found, them = f"{count:,} lone extreme responses may be slips: see {{rows}}.", "them"
    effect = f"The model has dropped {them}."
    if outliers.discounted == count:
        effect = (
            f"Nothing in the other rows leads up to {them}, so the stated error counts {them}, "
            f"but the predictions hardly do. Correct {them}, or drop {them} with {{drop}}."
        )
    elif outliers.chance:
        way = "raises" if outliers.lift > 0 else "lowers"
        size = shown(float(abs(outliers.lift)), digits=3)
        effect = (
            f"Counting {them} leaves the curve and the median alone, but {way} the predicted mean "
            f"by {size}. If that is wrong, correct {them}, or drop {them} with {{drop}}."
        )
    yield Concern(f"{found} {effect}", tuple(outliers.rows.tolist()))


def _about_point_masses(model: Predictor) -> Iterator[Concern]:
    """Many more responses at an end than next to it suggest a cap, unless it is a natural one."""
    data, natural = model.data, (0.0, *model.parts[-1].likelihood.bounds)
    values, counts = np.unique(data.y, return_counts=True)
    for end, word, beside in ((0, "smallest", counts[1:6]), (-1, "largest", counts[-6:-1])):
        is_pile = len(values) > 6 and counts[end] >= max(5, 0.005 * len(data), 3 * beside.max())
        if is_pile and values[end] not in natural and not data.side[data.y == values[end]].any():
            yield Concern(
                f"{counts[end]:,} responses pile up at the {word} value, {values[end]:.10g}. "
                "If that is a cap or a detection limit, declare it as a censoring limit; "
                "if no response can pass it, as a bound."
            )
