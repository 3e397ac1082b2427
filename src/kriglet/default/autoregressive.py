"""Kennedy and O'Hagan's autoregressive model, for a response that other responses inform.

    y(x) = Σ ρₐ · auxiliaryₐ(x) + δ(x)

The discrepancy δ may be of any size, down to nothing. It also sees the auxiliary inputs, so that ρ
can vary. Priors are for a latent scale of sd 1, and were set on the `related` benchmark.
"""

from dataclasses import replace

import numpy as np

from kriglet.default.kernels import feature_terms, inputs_of
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, tune_process
from kriglet.distributions.transforms import Transform
from kriglet.gp.fit import Spec, Targets
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.inputs.warps import Logarithm, PiecewiseLinear
from kriglet.gp.kernels import Kernel, Linear, Matern, Sum
from kriglet.gp.kernels.params import Param, around

# New rows may pass the range of an auxiliary response by this factor.
_MARGIN = 1.5


def kernel(warped: WarpedInputs, task: Task) -> Kernel:
    """δ has a part with the auxiliary response's length scales, a broad part, and a plane."""
    assert task.auxiliary
    inputs, auxiliary = inputs_of(warped, task) or [0], task.auxiliary.columns
    codes = [each for each in np.flatnonzero(task.encoder.is_category).tolist() if each in inputs]
    root, known = np.sqrt(len(inputs)), task.auxiliary.length_scales

    def length_scale(column: int) -> Param:
        if column in known and column in warped.varying:
            return around(known[column] * warped.slope(column), 0.5)
        return around(2 * root, 1.0)

    def discrepancy(size: float, length_scale: object) -> Kernel:
        return Matern(
            amplitude=around(size, 2.0),
            length_scale=length_scale,
            columns=tuple(inputs),
            codes=tuple(codes),
            ard=True,
        )

    terms = [
        discrepancy(0.1, [length_scale(column) for column in inputs]),
        discrepancy(0.05, around(2 * root, 1.0)),
        Linear(Param(1.0, fixed=True), columns=auxiliary),
    ]
    if numbers := [each for each in inputs if each not in (*codes, *auxiliary)]:
        terms.append(Linear(around(0.05 / root, 2.0), columns=tuple(numbers)))
    return Sum((*terms, *feature_terms(warped, task)))


def tune(task: Task, spec: Spec, targets: Targets, warm: Tuned | None) -> Tuned:
    """On a log scale the auxiliary inputs are logged too, so that the model is a power law.

    Logarithms turn straight beyond the data. Here that is the auxiliary responses' data, since a
    few rows of this one may span much less.
    """
    warped = spec.inputs.warped
    assert task.auxiliary and warped
    likelihood, matrix, ranges = targets.likelihood, task.data.matrix, task.auxiliary.ranges
    curve = likelihood.transform
    warps = dict(zip(warped.filler.numeric.tolist(), warped.warps, strict=True))
    reach = 1.0
    for column, (low, high) in ranges.items():
        values = matrix[:, column]
        warps[column] = PiecewiseLinear.standardizing(values)
        low = min(low, values.min())
        # Zeros beside a measured response's own are better left to the discrepancy.
        has_logarithm = low > 0 or (low == 0 and not likelihood.has_noise)
        if curve.is_log and has_logarithm and np.ptp(values):
            # A zero is put about as far below the small values as those are from one another.
            origin = 0.0 if low else -float(np.quantile(values[values > 0], 0.1))
            warps[column] = replace(Logarithm.over(values, origin), low=float(low) / _MARGIN)
            reach = max(reach, _MARGIN * high / values.max())
    if likelihood.has_noise and reach > 1:
        assert isinstance(curve, Transform)  # as a logarithm is
        curve = replace(curve, ceiling=max(curve.ceiling, reach * float(task.data.y.max())))
        targets = replace(targets, likelihood=likelihood.with_link(curve))
    inputs = replace(warped, warps=tuple(warps.values()))
    return tune_process(task, replace(spec, inputs=inputs), targets, warm)
