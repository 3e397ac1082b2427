"""The active subspace: the directions in which a fitted function changes most."""

from dataclasses import replace

import numpy as np

from kriglet.gp.inputs.subspace import ActiveSubspace
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Kernel, Stationary, Sum
from kriglet.gp.kernels.params import around
from kriglet.model.member import Member
from kriglet.runtime.arrays import spread_sample

_MOST_AXES = 8
# Directions overfit with fewer rows than this for each number (`hard_data`: borehole).
_ROWS_PER_NUMBER = 40
# Slopes are probed at one row in ten, as far as these limits on the places and their steps allow.
_FEWEST_PROBES, _MOST_STEPS, _STEP = 150, 12_000, 0.1
# Added to each variance before whitening, so that directions with no spread are not blown up.
_RIDGE = 0.005


def along_active_subspace(
    member: Member, warped: WarpedInputs, kernel: Kernel
) -> tuple[ActiveSubspace, Kernel] | None:
    """The kernel with its smooth part along the member's subspace, in place of the numbers."""
    if not (subspace := _active_subspace(member, warped)):
        return None
    smooth, *others = Sum.parts(kernel)
    assert isinstance(smooth, Stationary)
    width = subspace(member.data.matrix[:1]).shape[1]
    kept = np.setdiff1d(smooth.active(width), warped.varying).tolist()
    columns = (*kept, *range(width - subspace.axes.shape[1], width))
    smooth = replace(smooth, columns=columns, length_scale=around(2 * len(columns) ** 0.5, 1.3))
    return subspace, Sum((smooth, *others))


def _active_subspace(member: Member, warped: WarpedInputs) -> ActiveSubspace | None:
    """The leading eigenvectors of `E[∇f ∇fᵀ]`, among the numbers once they are whitened."""
    matrix, numbers = member.data.matrix, warped.varying
    if not 2 <= len(numbers) <= len(matrix) / _ROWS_PER_NUMBER:
        return None
    sample = warped.filler.fill(matrix[spread_sample(len(matrix), 5000)])
    X, rng = warped(sample)[:, numbers], np.random.default_rng(0)
    variances, axes = np.linalg.eigh(np.cov(X.T))
    whitener = axes / np.sqrt(variances + _RIDGE)

    # Each probe steps towards other rows, and so stays where the member has something to go by.
    count = 2 * len(numbers)
    probes = max(min(len(matrix) // 10, _MOST_STEPS // count), _FEWEST_PROBES)
    starts = np.repeat(sample[spread_sample(len(sample), probes)], count, axis=0)
    others = sample[rng.integers(len(sample), size=len(starts))]
    ends = starts.copy()
    ends[:, numbers] += _STEP * (others - starts)[:, numbers]
    steps = (warped(ends) - warped(starts))[:, numbers] @ whitener
    rises = member.mean(ends) - np.repeat(member.mean(starts[::count]), count)

    # Each probe's gradient, by least squares over its steps.
    inverses = np.linalg.pinv(steps.reshape(-1, count, len(numbers)), rcond=0.03)
    slopes = (inverses @ rises.reshape(-1, count, 1))[:, :, 0]
    leading = whitener @ np.linalg.svd(slopes, full_matrices=False)[2][:_MOST_AXES].T
    return ActiveSubspace(warped, leading / np.maximum((X @ leading).std(axis=0), 1e-3))
