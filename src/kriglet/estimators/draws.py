"""Joint draws of all the responses."""

from typing import Any

import numpy as np

from kriglet.estimators.output import Output, Outputs
from kriglet.joint.related import matrix_root, noise_weights
from kriglet.runtime.arrays import Floats


def joint_draws(
    outputs: Outputs, X: Any, count: int, rng: np.random.Generator, **options: Any
) -> Floats:
    """Each response's white noise is partly that of its auxiliary outputs, and partly its own.

    The own parts are correlated as the held-out errors were.
    """
    own = dict(zip(outputs.by_name.values(), matrix_root(outputs.correlation).T, strict=True))
    weights: dict[Output, Floats] = {}
    draws: dict[Output, Floats] = {}
    for output in sorted(own, key=lambda output: output.depth):
        copula = output.copula(X, **options)
        rows = len(copula.marginals)
        if not draws:
            independent = rng.standard_normal((len(own), rows, count))
        inherited = np.zeros((rows, len(own)))
        for loadings, each in zip(copula.loadings, output.auxiliary.values(), strict=True):
            inherited += loadings[:, None] * weights.get(each.output, 0.0)
        weights[output] = noise_weights(inherited, own[output])
        draws[output] = copula.draws(np.einsum("rk,krd->rd", weights[output], independent))
    return outputs.side_by_side(draws.__getitem__)
