"""How much error a student adds to its teacher's, on rows that neither has seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.compact.student import Student, TwoPartStudent
from kriglet.explain.residuals import held_out_table, rmse_between, rmses_beyond
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, Ints, spread_sample

_MOST_ROWS = 2000


@dataclass(frozen=True)
class Probe:
    """Some training rows, with the teacher's prediction of each with its response and without."""

    rows: Rows
    weights: Floats
    fitted: Floats
    held_out: Floats
    held_out_sd: Floats

    @classmethod
    def of(cls, teacher: Predictor, matrix: Floats, positions: Ints) -> Self:
        """The `matrix` holds the teacher's rows as the student reads them."""
        positions = positions[spread_sample(len(positions), _MOST_ROWS)]
        data = teacher.data.take(positions)
        fitted = teacher.mean(Rows(data.matrix, data.exposure), True)
        rows, held_out = (
            data.as_rows()._replace(matrix=matrix[positions]),
            teacher.held_out(positions),
        )
        last = teacher.parts[-1]
        optimism = last.calibration.optimism if last.likelihood.has_noise else 1.0
        return cls(rows, data.weight, fitted, held_out.mean, optimism * held_out.sd)

    def variance_ratio(self, student: Student | TwoPartStudent) -> float:
        """The teacher's held-out variance over the student's, as a geometric mean."""
        with np.errstate(all="ignore"):
            logs = np.log(self.held_out_sd / student.distribution(self.rows, True).sd)
        return float(np.exp(2 * np.nan_to_num(logs, posinf=0, neginf=0).mean()))

    def added_error(self, student: Student | TwoPartStudent) -> float:
        """The mean square of `student − held out − α (fitted − held out)`, at its best α in [0, 1].

        A row's own response pulls the teacher towards it, and the student copies a share α of that
        pull. A new row would have none, so it is regressed away.
        """
        gaps, pulls = student.mean(self.rows, True) - self.held_out, self.fitted - self.held_out
        share = self.weights @ (gaps * pulls) / (self.weights @ pulls**2 or 1.0)
        return float(np.average((gaps - np.clip(share, 0, 1) * pulls) ** 2, weights=self.weights))


def held_out_rmses(teacher: Predictor) -> list[float]:
    """Between the data, and then in any further regime."""
    between = rmse_between(teacher, held_out_table(teacher))
    return [between, *rmses_beyond(teacher, between)]
