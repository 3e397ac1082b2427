"""What a model is trained from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from kriglet.distributions.predictive import Bounds
from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.fit import Fit
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan
from kriglet.model.axes import Axes
from kriglet.model.holdout import Holdout
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Ints


@dataclass(frozen=True)
class Options:
    """What the user has said, under the names of the estimator's arguments."""

    response: str = "auto"
    bounds: Bounds | None = None
    target_transform: str = "auto"
    outliers: str = "auto"
    solver: str = "auto"
    n_neighbors: int | None = None
    holidays: str | None = None
    is_noise_free: bool = False
    has_exposure: bool = False
    # Under a noise that the user has fixed, an exact copy of a row is a measurement too.
    copies_count: bool = False


@dataclass(frozen=True)
class Task:
    data: Observations
    holdout: Holdout
    encoder: TableEncoder
    filler: BlankFiller
    options: Options
    plan: TuningPlan
    axes: Axes = field(default_factory=Axes)

    def take(self, rows: Ints) -> "Task":
        folds = [rows.searchsorted(fold[np.isin(fold, rows)]) for fold in self.plan.folds]
        return replace(
            self,
            data=self.data.take(rows),
            holdout=self.holdout.take(rows),
            plan=replace(self.plan, folds=folds),
        )


class Trained(NamedTuple):
    """A model, and the fit whose hyperparameters the estimator shows."""

    model: Predictor
    fit: Fit
