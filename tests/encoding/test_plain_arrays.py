"""An array of ordinary floats is not read cell by cell, and must come out as if it were."""

import numpy as np
import pytest

from kriglet.encoding.encoder import TableEncoder

X = np.column_stack([np.linspace(0, 1, 12), np.arange(12.0) % 3 + 5])


@pytest.mark.parametrize("categorical", [None, [1]])
def test_an_array_is_encoded_like_a_list(categorical):
    encoder = TableEncoder.learn(X, categorical)
    encoded = encoder.encode(X)
    np.testing.assert_array_equal(encoded, encoder.encode(X.tolist()))
    assert not np.shares_memory(encoded, X)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(X[:, :1], "1 features"), (X[:0], "no rows"), (X + 1e300, "at most"), (X - np.inf, "inf")],
)
def test_bad_arrays_are_still_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder.learn(X).encode(rows)
