"""The trade-off front of some points, a row each, in which more is better in every column."""

import numpy as np

from kriglet.runtime.arrays import Bools, Floats


def on_front(points: Floats) -> Bools:
    """Whether no other point is better. Of equal points, only the first is on the front."""
    is_kept, left = np.zeros(len(points), dtype=bool), np.lexsort(-points.T[::-1])
    while len(left):
        is_kept[left[0]] = True
        left = left[np.any(points[left] > points[left[0]], axis=1)]
    return is_kept


def extends(front: Floats, points: Floats) -> Bools:
    """Whether each point is, in some way, better than every point of the front."""
    is_new = np.ones(points.shape[:-1], dtype=bool)
    for other in front:
        is_new &= np.any(points > other, axis=-1)
    return is_new


def open_boxes(front: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """The low and high corners of disjoint boxes that fill all that extends the front."""
    low, high = floor[None], np.full((1, len(floor)), np.inf)
    for point in front[np.argsort(-front[:, 0])]:
        is_cut = np.all(low < point, axis=1)
        lows, highs = [low[~is_cut]], [high[~is_cut]]
        low, high = low[is_cut], high[is_cut]
        for axis, value in enumerate(point):
            beyond = low.copy()
            beyond[:, axis] = value
            lows.append(beyond[high[:, axis] > value])
            highs.append(high[high[:, axis] > value])
            high[:, axis] = np.minimum(high[:, axis], value)
        low, high = np.concatenate(lows), np.concatenate(highs)
    return low, high
