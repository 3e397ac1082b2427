import numpy as np
from scipy.special import ndtr, ndtri

from kriglet.distributions.roots import first_reached

LEVELS = np.linspace(0.001, 0.999, 50)
LOW, HIGH = np.full(50, -6.0), np.full(50, 30.0)


def test_a_smooth_function_is_inverted_in_a_third_of_the_steps_of_bisection():
    calls = []
    found = first_reached(lambda x: calls.append(x) or ndtr(x), LEVELS, LOW, HIGH, 0.0)
    np.testing.assert_allclose(found, ndtri(LEVELS), atol=1e-11)
    assert len(calls) <= 20


def test_a_jump_is_found_from_above():
    found = first_reached(lambda x: ndtr(np.floor(x)), LEVELS, LOW, HIGH, 0.5)
    np.testing.assert_array_equal(np.floor(found), np.ceil(ndtri(LEVELS)))
