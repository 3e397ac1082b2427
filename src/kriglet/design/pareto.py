"""The Pareto front of some points, a row each, in which more is better in every column."""

import numpy as np

from kriglet.runtime.arrays import Bools, Floats


def is_non_dominated(points: Floats) -> Bools:
    """Whether each point is on the front. Of equal points, only the first is."""
    is_kept = np.zeros(len(points), dtype=bool)
    # In lexicographic order, no point is dominated by a later one.
    left = np.lexsort(-points.T[::-1])
    while len(left):
        is_kept[left[0]] = True
        left = left[np.any(points[left] > points[left[0]], axis=1)]
    return is_kept


def improves_on(front: Floats, points: Floats) -> Bools:
    """Whether each point is, in some column, better than every point of the front."""
    is_new = np.ones(points.shape[:-1], dtype=bool)
    for other in front:
        is_new &= np.any(points > other, axis=-1)
    return is_new


def non_dominated_boxes(front: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """The lower and upper corners of disjoint boxes that fill all that improves on the front.

    One box above the reference point is split by each point of the front in turn.
    """
    lower, upper = reference[None], np.full((1, len(reference)), np.inf)
    for point in front[np.argsort(-front[:, 0])]:
        is_split = np.all(lower < point, axis=1)
        lowers, uppers = [lower[~is_split]], [upper[~is_split]]
        lower, upper = lower[is_split], upper[is_split]
        for axis, value in enumerate(point):
            reaches_beyond = upper[:, axis] > value
            beyond = lower[reaches_beyond]
            beyond[:, axis] = value
            lowers.append(beyond)
            uppers.append(upper[reaches_beyond])
            upper[:, axis] = np.minimum(upper[:, axis], value)
        lower, upper = np.concatenate(lowers), np.concatenate(uppers)
    return lower, upper
