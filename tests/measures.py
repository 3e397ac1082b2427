"""Measures of error, for the tests."""

import numpy as np


def rmse(predicted, actual):
    return np.sqrt(np.mean((np.asarray(predicted) - np.asarray(actual)) ** 2))


def weights_are_relative(estimator):
    """The check that cannot hold where scaling all the weights changes nothing."""
    checks = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return dict.fromkeys(checks, "a weight is not a number of copies")
