"""From a fitted model to its student: transfer set → teacher's answers → training → fidelity."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kriglet.compact.binning import bins_of, ranks_by_effect
from kriglet.compact.features import Columns
from kriglet.compact.fidelity import Fidelity
from kriglet.compact.student import AnyStudent, Student, TwoPartStudent
from kriglet.compact.trainer import Trainer
from kriglet.compact.transfer import TransferSet
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.novelty import OutlineDetector
from kriglet.gp.inputs.features import Cycle, Feature, Occasions
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.rows import hash_rows

# Each round's further rows for the transfer set, and its steps.
ROUNDS = (6000, 500), (18_000, 1500), (56_000, 6000)
# A student has learned enough when it adds this share to the teacher's squared error, and this
# much to its log loss.
_ENOUGH, _NEAR_ENOUGH = 0.03, 0.03
_BLOCK_ROWS = 8000
# Rows ahead of the data mostly lie within this share of the time so far.
_HORIZON = 0.1


class Distilled(NamedTuple):
    """`full_rmse` is the teacher's held-out error, and `rmse` the student's on `held_back` rows."""

    student: AnyStudent
    rmse: float
    full_rmse: float
    held_back: int


@dataclass(frozen=True)
class Inputs:
    """The table, as a student reads it.

    Attributes
    ----------
    matrix : all the table's rows.
    directions : as in `Columns`.
    orders : the ranks of the levels of each category that is constrained.
    calendar : the features that the teacher makes of its inputs, of which those of dates are used.
    """

    encoder: TableEncoder
    matrix: Floats
    time: int | None
    detector: OutlineDetector
    directions: Floats
    orders: dict[int, Floats]
    calendar: tuple[Feature, ...]


def distil(
    teacher: Predictor, inputs: Inputs, own: Floats, for_teacher: Callable[[Floats], Rows]
) -> Distilled:
    """Train in rounds of growing length, until the student is nearly as good or they run out.

    Parameters
    ----------
    own : the teacher's training rows, encoded as the `inputs` are.
    for_teacher : such rows as the teacher takes them, with a typical exposure.
    """
    fidelity = Fidelity(teacher, own)
    # Rows that only other responses were measured in will be asked about too.
    others = inputs.matrix[~np.isin(hash_rows(inputs.matrix), hash_rows(own))]
    seeds, horizon = np.vstack([own[fidelity.kept], others]), _horizon(inputs)
    transfer = TransferSet(inputs.encoder, seeds, inputs.detector, inputs.time, horizon)
    columns = _columns(teacher, inputs, for_teacher)
    bins = bins_of(columns, inputs.matrix, inputs.detector)
    trainers = [Trainer(part, columns, bins) for part in teacher.parts]

    with progress.task("Making the compact model", len(ROUNDS)) as advance:
        for size, steps in ROUNDS:
            for matrix in _in_blocks(transfer, size):
                rows = for_teacher(matrix)
                for trainer in trainers:
                    trainer.add(matrix, rows)
            parts = [trainer.train(steps) for trainer in trainers]
            advance()
            is_near = all(trainer.divergence <= _NEAR_ENOUGH for trainer in trainers)
            if is_near and fidelity.loss(_joined(parts)) <= _ENOUGH:
                break
    parts[-1] = replace(parts[-1], widening=fidelity.widening(_joined(parts)))
    return Distilled(_joined(parts), *fidelity.rmses(_joined(parts)), len(fidelity.held_back))


def _joined(parts: list[Student]) -> AnyStudent:
    return TwoPartStudent(*parts) if len(parts) > 1 else parts[0]


def _in_blocks(transfer: TransferSet, size: int) -> list[Floats]:
    """Rows with blanks come apart, since one blank can slow the teacher's whole block."""
    drawn = np.vstack([transfer.draw(b.stop - b.start) for b in blocks(size, _BLOCK_ROWS)])
    has_blank = np.isnan(drawn).any(axis=1)
    kinds = drawn[~has_blank], drawn[has_blank]
    return [each[rows] for each in kinds for rows in blocks(len(each), _BLOCK_ROWS)]


def _horizon(inputs: Inputs) -> float:
    if inputs.time is None:
        return 0.0
    times = inputs.matrix[:, inputs.time]
    return _HORIZON * float(np.nanmax(times) - np.nanmin(times))


def _columns(teacher: Predictor, inputs: Inputs, for_teacher: Callable[[Floats], Rows]) -> Columns:
    def predict(matrix: Floats) -> Floats:
        return teacher.typical(for_teacher(matrix).matrix)

    ranks = {}
    for at, column in enumerate(inputs.encoder.columns):
        if at in inputs.orders:
            ranks[at] = inputs.orders[at]
        elif column.kind == "category":
            ranks[at] = ranks_by_effect(predict, inputs.matrix, at, len(column.levels))
    calendar = [each for each in inputs.calendar if not inputs.directions[each.column]]
    return Columns(
        inputs.detector.design.filler,
        inputs.directions,
        ranks,
        tuple(each for each in calendar if isinstance(each, Cycle)),
        tuple(each for each in calendar if isinstance(each, Occasions)),
    )
