"""Joint draws of all the responses."""

from typing import Any

import numpy as np

from kriglet.estimators.output import Outputs
from kriglet.joint.sampler import Sampler
from kriglet.runtime.arrays import Floats


def joint_draws(
    outputs: Outputs, X: Any, count: int, rng: np.random.Generator, **options: Any
) -> Floats:
    every = list(outputs.by_name.values())
    sampler = Sampler(count, rng, [each.model for each in every], outputs.correlation)
    users_first = sorted(every, key=lambda output: -output.depth)
    draws = {output: sampler.draws(output.copula(X, **options)) for output in users_first}
    return outputs.side_by_side(draws.__getitem__)
