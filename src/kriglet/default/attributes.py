"""What a panel's series borrow through their attributes: the inputs that are fixed within each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.default.inputs import WARPS
from kriglet.default.kernels import input_terms, inputs_of
from kriglet.default.task import Task
from kriglet.default.tuned import tune_process
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Constant, Sum
from kriglet.gp.kernels.params import Param, around
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.model.panel import PanelMember
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import spread_sample

# With fewer series to a label, what they have in common is mostly each one's own.
_SERIES_A_LABEL = 3
_FEWEST_SERIES, _MOST_SERIES = 4, 800


def attributes_of(task: Task) -> list[int]:
    """The columns that have one value in each series. Those that name it are among them."""
    matrix = task.data.matrix
    _, first, places = np.unique(task.series, return_index=True, return_inverse=True)
    usual = matrix[first[places]]
    is_same = (matrix == usual) | (np.isnan(matrix) & np.isnan(usual))
    return np.flatnonzero(is_same.all(axis=0)).tolist()


def shared_labels(task: Task) -> list[int]:
    """The attributes that are categories, each of whose labels several series have."""
    categories = [each for each in attributes_of(task) if task.encoder.is_category[each]]
    most = task.series_count / _SERIES_A_LABEL
    return [each for each in categories if 1 < len(np.unique(task.data.matrix[:, each])) <= most]


def level_regression(task: Task, panel: PanelMember) -> ProcessMember | None:
    """A Gaussian process for the series' levels, with the default kernel on their attributes.

    A blank, a typo or a move must not lose one. So it need be fixed only in most series, or be a
    coordinate, and each series is taken at its median.
    """
    by_series = pd.DataFrame(panel.data.matrix[panel.unique.rows]).groupby(panel.codes)
    medians, is_fixed = by_series.median(), by_series.min() == by_series.max()
    attributes = np.union1d(np.flatnonzero(is_fixed.mean() > 0.5), task.axes.coordinates)
    codes, chosen = medians.index.to_numpy(), spread_sample(len(medians), _MOST_SERIES)
    matrix = medians.to_numpy()[chosen]
    matrix = np.where(task.encoder.is_category, np.floor(matrix), matrix)
    # Levels scatter about the regression alike, whatever the weights of their rows.
    data = Observations.plain(matrix, panel.levels[codes[chosen]], np.arange(len(matrix)))

    def is_telling(column: int) -> bool:
        """A label that only one series has says nothing of another."""
        values = len(np.unique(matrix[:, column]))
        return values > 1 and (values < len(matrix) or not task.encoder.is_category[column])

    telling = list(filter(is_telling, attributes.astype(int).tolist()))
    if not telling or len(data) < _FEWEST_SERIES:
        return None
    filled = task.filler.fill(matrix)
    warps = tuple(WARPS["logs"](filled[:, each]) for each in task.filler.numeric)
    inputs = WarpedInputs(task.filler, warps)
    own = replace(task, data=data, axes=replace(task.axes, coordinates=(), is_spherical=False))
    others = np.setdiff1d(inputs_of(inputs, own), telling).tolist()
    kernel = Sum((*input_terms(inputs, own, others), Constant(Param(1.0, fixed=True))))
    targets = Targets.of(data, Measured(), np.zeros(len(data), dtype=bool))
    fit = tune_process(own, Spec(panel.name, inputs, kernel, around(0.3)), targets, None).fit
    return ProcessMember.of(fit, fit.theta)
