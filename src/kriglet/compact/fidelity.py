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

    @classmethod
    def of(cls, teacher: Predictor, matrix: Floats, positions: Ints) -> Self:
        """The `matrix` holds the teacher's rows as the student reads them."""
        positions = positions[spread_sample(len(positions), _MOST_ROWS)]
        data = teacher.data.take(positions)
        fitted = teacher.mean(Rows(data.matrix, data.exposure), True)
        rows = Rows(matrix[positions], data.exposure)
        return cls(rows, data.weight, fitted, teacher.held_out(positions).mean)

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
