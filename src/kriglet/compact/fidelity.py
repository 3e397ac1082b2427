"""How much error a student adds to its teacher's, on rows that neither has seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.compact.student import AnyStudent
from kriglet.explain.residuals import held_out_table, rmse_between, rmses_beyond
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, Ints, spread_sample

_HELD_BACK_SHARE, _MOST_ROWS = 0.1, 2000


@dataclass(frozen=True)
class Probe:
    """Some training rows, with the teacher's prediction of each with its response and without."""

    rows: Rows
    y: Floats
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
        rows = data.as_rows()._replace(matrix=matrix[positions])
        held_out, last = teacher.held_out(positions), teacher.parts[-1]
        optimism = last.calibration.optimism if last.likelihood.has_noise else 1.0
        return cls(rows, data.y, data.weight, fitted, held_out.mean, optimism * held_out.sd)

    def variance_ratio(self, student: AnyStudent) -> float:
        """The teacher's held-out variance over the student's, as a geometric mean."""
        with np.errstate(all="ignore"):
            logs = np.log(self.held_out_sd / student.distribution(self.rows, True).sd)
        return float(np.exp(2 * np.nan_to_num(logs, posinf=0, neginf=0).mean()))

    def added_error(self, student: AnyStudent) -> float:
        """The mean square of `student − held out − α (fitted − held out)`, at its best α in [0, 1].

        A row's own response leaks into the teacher's fit, and the student copies a share α of that
        leak. A new row would have none, so it is regressed away.
        """
        gaps = student.mean(self.rows, True) - self.held_out
        leaks = self.fitted - self.held_out
        share = self.weights @ (gaps * leaks) / (self.weights @ leaks**2 or 1.0)
        return float(np.average((gaps - np.clip(share, 0, 1) * leaks) ** 2, weights=self.weights))


class Fidelity:
    """Compares students with their teacher, chiefly on the rows that are `held_back` from them."""

    def __init__(self, teacher: Predictor, matrix: Floats) -> None:
        order = np.random.default_rng(0).permutation(len(matrix))
        count = min(int(np.ceil(_HELD_BACK_SHARE * len(matrix))), _MOST_ROWS)
        self.held_back, self.kept = np.sort(order[:count]), np.sort(order[count:])
        self._new, self._seeds = (Probe.of(teacher, matrix, r) for r in (self.held_back, self.kept))
        between = rmse_between(teacher, held_out_table(teacher))
        self._mse = between**2
        self._worst_mse = max([between, *rmses_beyond(teacher, between)]) ** 2

        # Where copies of a row share its noise, the teacher recalls a copy's response. It holds
        # copies out together, so its own stated error hides that gain, which a student loses.
        replicates = teacher.data.replicates
        recalls = any(part.shared_noise for part in teacher.parts)
        copies = np.flatnonzero((np.bincount(replicates)[replicates] > 1) & recalls)
        self._copy_share = len(copies) / len(matrix)
        self._copies = Probe.of(teacher, matrix, copies) if len(copies) else None

    def loss(self, student: AnyStudent) -> float:
        """The share by which its squared error exceeds the teacher's, between the data."""
        own, teachers = self._mses(student, self._mse)
        return own / teachers - 1 if teachers else 0.0

    def rmses(self, student: AnyStudent) -> tuple[float, float]:
        """The student's and the teacher's, under the validation scheme where that is worst."""
        own, teachers = self._mses(student, self._worst_mse)
        return float(own**0.5), float(teachers**0.5)

    def widening(self, student: AnyStudent) -> float:
        """Near the seeds, both its own error and the teacher's variance run small."""
        on_new, on_seeds = (self._mse + p.added_error(student) for p in (self._new, self._seeds))
        # Its variance may have allowed for that error already.
        allowed = max(on_seeds, float(np.mean(student.distribution(self._new.rows, True).sd ** 2)))
        of_error = on_new / allowed if allowed else 1.0
        return max(of_error, 1.0) * max(self._new.variance_ratio(student), 1.0) - 1

    def _mses(self, student: AnyStudent, teachers: float) -> tuple[float, float]:
        # A few rows held back may all happen to be easy ones.
        own = teachers + max(probe.added_error(student) for probe in (self._new, self._seeds))
        if not (copies := self._copies):
            return own, teachers
        errors = np.array([student.mean(copies.rows, True), copies.fitted]) - copies.y
        on_copies = np.average(errors**2, axis=1, weights=copies.weights)
        own, teachers = self._copy_share * on_copies + (1 - self._copy_share) * np.r_[own, teachers]
        return float(own), float(teachers)
