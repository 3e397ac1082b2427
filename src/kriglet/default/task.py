"""What a model is trained from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kriglet.distributions.predictive import Bounds
from kriglet.distributions.support import Support
from kriglet.encoding.axes import Axes
from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.kernels import Kernel
from kriglet.gp.kernels.params import Setting
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan
from kriglet.model.schemes.groups import LeaveGroupOut
from kriglet.runtime.arrays import Ints, count_labels


@dataclass(frozen=True)
class Options:
    """What the user has said, under the names of the estimator's arguments.

    Attributes
    ----------
    kernel, noise, mean : those of the plain model. The default model has no `kernel`.
    copies_count : whether an exact copy of a row is a measurement too, as under a fixed noise.
    """

    kernel: Kernel | None = None
    noise: Setting = None
    mean: str = "constant"
    response: str = "auto"
    bounds: Bounds | None = None
    target_transform: str = "auto"
    outliers: str = "auto"
    solver: str = "auto"
    n_neighbors: int | None = None
    is_noise_free: bool = False
    has_exposure: bool = False
    copies_count: bool = False

    @property
    def is_plain(self) -> bool:
        return self.kernel is not None

    @property
    def keeps_every_row(self) -> bool:
        """Whether no row may be taken for an outlier."""
        return self.outliers == "keep" or self.is_noise_free or self.is_plain

    def support(self, data: Observations) -> Support:
        is_measured = bool(self.is_noise_free or data.known_sd.any() or data.side.any())
        return Support.of(data.y, self.response, self.bounds, is_measured, self.has_exposure)


@dataclass(frozen=True)
class AuxiliaryInputs:
    """What is known of the inputs that are other responses, from all their own rows.

    Attributes
    ----------
    ranges : the least and the greatest value of each, by its column.
    length_scales : those of the first one's model, by column.
    """

    ranges: dict[int, tuple[float, float]]
    length_scales: dict[int, float]

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(self.ranges)


@dataclass(frozen=True)
class Task:
    """`scheme` holds out the rows by which choices are made, and error bars set."""

    data: Observations
    scheme: LeaveGroupOut
    encoder: TableEncoder
    filler: BlankFiller
    options: Options
    plan: TuningPlan
    axes: Axes
    is_pilot: bool = False
    auxiliary: AuxiliaryInputs | None = None

    @cached_property
    def support(self) -> Support:
        return self.options.support(self.data)

    @cached_property
    def series(self) -> Ints:
        return self.axes.series_of(self.data.matrix)

    @property
    def series_count(self) -> int:
        return count_labels(self.series)

    def take(self, rows: Ints) -> "Task":
        folds = [rows.searchsorted(fold[np.isin(fold, rows)]) for fold in self.plan.folds]
        plan = replace(self.plan, folds=folds)
        return replace(self, data=self.data.take(rows), scheme=self.scheme.take(rows), plan=plan)

    def with_plan(self, **changes: object) -> "Task":
        return replace(self, plan=replace(self.plan, **changes))  # type: ignore[arg-type]
