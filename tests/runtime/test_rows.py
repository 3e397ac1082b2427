import numpy as np

from kriglet.runtime.rows import cell_hashes, hash_rows, label_rows, shuffled_folds, splits


def test_equal_rows_share_a_label():
    matrix = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2]])
    assert label_rows(matrix).tolist() == [0, 1, 0, 2, 1]


def test_labels_hold_across_a_long_table():
    codes = np.arange(120_000) % 7
    assert np.array_equal(label_rows(np.c_[codes, -codes]), codes)


def test_folds_keep_units_whole_and_share_them_evenly():
    units = np.repeat(np.arange(11), 3)
    folds = shuffled_folds(units, 5, np.random.default_rng(0)).reshape(11, 3)
    assert not np.ptp(folds, axis=1).any()
    assert np.bincount(folds[:, 0]).tolist() == [3, 2, 2, 2, 2]


def test_few_units_get_a_fold_each():
    pairs = splits(shuffled_folds(np.array([0, 1, 1, 2]), 5, np.random.default_rng(0)))
    assert sorted(held.tolist() for _, held in pairs) == [[0], [1, 2], [3]]
    assert all(sorted([*kept, *held]) == [0, 1, 2, 3] for kept, held in pairs)


def test_rows_of_few_values_have_different_hashes():
    levels = np.indices((2,) * 12).reshape(12, -1).T
    for low, high in (0.0, 1.0), (-1.0, 1.0):
        factorial = np.where(levels, high, low)
        assert len(np.unique(hash_rows(factorial))) == 2**12
        assert len(np.unique(cell_hashes(factorial)[:, 1:].sum(axis=1))) == 2**11
