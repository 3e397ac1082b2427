import numpy as np
import pytest

from kriglet.compact.network import Network
from kriglet.compact.perceptron import Perceptron


@pytest.mark.parametrize("directions", [[0, 0, 0], [1, -1, 0]])
def test_backpropagation_agrees_with_finite_differences(directions):
    rng = np.random.default_rng(0)
    perceptron, X = Perceptron(np.array(directions), 2, rng), rng.normal(size=(5, 3))
    parameters = perceptron._parameters
    parameters[:] = [each.astype(float) for each in parameters]

    def loss():
        units = X
        for layer in perceptron.layers:
            units = np.maximum(outputs := units @ layer[:-1] + layer[-1], 0)
        return np.sum(outputs**2) / 2

    gradients = perceptron.gradients(X, lambda outputs: outputs)
    for values, gradient in zip(parameters, gradients, strict=True):
        step, before = 1e-9 * rng.normal(size=values.shape), loss()
        values += step
        assert loss() - before == pytest.approx(np.sum(gradient * step), rel=1e-3)


def test_a_row_gets_the_same_bits_in_any_company():
    rng = np.random.default_rng(0)
    network = Network.of(Perceptron(np.zeros(50), 2, rng).layers, np.zeros(2), np.ones(2))
    X = rng.uniform(size=(301, 50))
    np.testing.assert_array_equal(network(X), np.vstack([network(row[None]) for row in X]))
