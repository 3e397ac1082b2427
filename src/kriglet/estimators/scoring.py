"""Outputs judged against responses, of which any may be blank in any row."""

from typing import Any

import numpy as np

from kriglet.estimators.blocks import in_blocks
from kriglet.estimators.output import Output, Outputs
from kriglet.estimators.responses import Responses
from kriglet.runtime.arrays import Floats


def log_densities(
    outputs: Outputs, X: Any, responses: Responses, limits: Floats, options: dict[str, Any]
) -> Floats:
    """NaN at a blank. The `limits` are as `read_responses` gives them."""

    def of_one(output: Output) -> Floats:
        name = outputs.name_of(output)
        actual, (low, high) = responses[name], limits[:, list(responses).index(name)].T
        given = options | {"y": np.nan_to_num(actual), "low": low, "high": high}
        return np.where(np.isnan(actual), np.nan, in_blocks(output.log_density, X, given))

    return outputs.side_by_side(of_one)


def mean_r2(outputs: Outputs, X: Any, responses: Responses, weights: Any, exposure: Any) -> float:
    from sklearn.metrics import r2_score  # predicting does without it

    scores = []
    for name, actual in responses.items():
        if (rows := ~np.isnan(actual)).any():
            predicted = in_blocks(outputs.by_name[name].mean, X, {"exposure": exposure})
            own_weights = None if weights is None else np.asarray(weights)[rows]
            scores.append(r2_score(actual[rows], predicted[rows], sample_weight=own_weights))
    return float(np.mean(scores))
