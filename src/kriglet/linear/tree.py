"""The compiled loops of a k-d tree that ranks rows by squared distance, and then by row number.

Rounding cannot cost a neighbour: a box's distance is summed in the same order as a row's, from
terms that are no larger, so it never exceeds the distance of a row inside. The caller
supplies every array, scratch space too, which keeps compiling short.
"""

from typing import NamedTuple

import numpy as np
from numba import uintp

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.compiling import compiled

_compiled = compiled()
_inlined = compiled(forceinline=True)


class Tree(NamedTuple):
    """Node `i` holds `rows[begin[i]:end[i]]`. Its children, if any, are `child[i]` and the next."""

    rows: Ints
    cells: Floats  # the inputs of `rows`, flat: leaf by leaf, and in a leaf column by column
    begin: Ints
    end: Ints
    child: Ints  # 0 for a leaf
    low: Floats  # the corners of each node's box
    high: Floats
    first_row: Ints  # the lowest row number in each node


@_inlined
def _extent(x: Floats, rows: Ints, low: Floats, high: Floats) -> None:
    for column in range(len(low)):
        low[column], high[column] = np.inf, -np.inf
    for row in rows:
        for column in range(len(low)):
            low[column] = min(low[column], x[row, column])
            high[column] = max(high[column], x[row, column])


@_compiled
def split_nodes(
    x: Floats,
    leaf_rows: int,
    rows: Ints,
    begin: Ints,
    end: Ints,
    child: Ints,
    spare: Ints,
    low: Floats,
    high: Floats,
) -> int:
    """Halve each box's widest side, keeping row numbers ascending. Returns the number of nodes."""
    end[0], node, count = len(x), 0, 1
    while node < count:
        first, last = begin[node], end[node]
        if last - first > leaf_rows:
            _extent(x, rows[first:last], low, high)
            widest = 0
            for column in range(len(low)):
                if high[column] - low[column] > high[widest] - low[widest]:
                    widest = column
            cut = max(low[widest] / 2 + high[widest] / 2, np.nextafter(low[widest], np.inf))
            middle, above = first, 0
            for row in rows[first:last]:  # written to both sides, to spare a branch
                rows[middle] = spare[above] = row
                is_below = x[row, widest] < cut
                middle, above = middle + is_below, above + 1 - is_below
            for place in range(above):
                rows[middle + place] = spare[place]
            if not above:  # copies of one row, which are halved by row number
                middle = (first + last) // 2
            child[node] = count
            begin[count], end[count], begin[count + 1], end[count + 1] = first, middle, middle, last
            count += 2
        node += 1
    return count


@_compiled
def fill_nodes(x: Floats, tree: Tree) -> None:
    """Fill in each node's box and first row, from the leaves up, and each leaf's cells."""
    low, high = tree.low, tree.high
    for node in range(len(tree.child) - 1, -1, -1):
        left = tree.child[node]
        if left:
            tree.first_row[node] = min(tree.first_row[left], tree.first_row[left + 1])
            for column in range(x.shape[1]):
                low[node, column] = min(low[left, column], low[left + 1, column])
                high[node, column] = max(high[left, column], high[left + 1, column])
        else:
            rows = tree.rows[tree.begin[node] : tree.end[node]]
            tree.first_row[node] = rows[0]
            _extent(x, rows, low[node], high[node])
            cell = tree.begin[node] * x.shape[1]
            for column in range(x.shape[1]):
                for row in rows:
                    tree.cells[cell] = x[row, column]
                    cell += 1


@_inlined
def _precedes(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@_inlined
def _replace_worst(distances: Floats, rows: Ints, size: int, distance: float, row: int) -> None:
    """Put a row in place of the top of a heap of `size`, whose top is its worst."""
    place, below = 0, 1
    while below < size:
        if below + 1 < size:
            below += _precedes(distances[below], rows[below], distances[below + 1], rows[below + 1])
        if not _precedes(distance, row, distances[below], rows[below]):
            break
        distances[place], rows[place] = distances[below], rows[below]
        place, below = below, 2 * below + 1
    distances[place], rows[place] = distance, row


@_inlined
def _box_distance(low: Floats, high: Floats, node: int, query: Floats) -> float:
    total = 0.0
    for column in range(len(query)):
        gap = max(low[node, column] - query[column], query[column] - high[node, column], 0.0)
        total += gap * gap
    return total


@_inlined
def _leaf_distances(cells: Floats, first: int, size: int, query: Floats, leaf: Floats) -> None:
    for place in range(size):
        leaf[place] = 0.0
    for column in range(len(query)):
        # Unsigned positions need no check for wrapping around, so the loop is vectorised.
        start, value = uintp(first * len(query) + column * size), query[column]
        for step in range(uintp(size)):
            leaf[step] += (cells[start + step] - value) ** 2


@_compiled
def search(
    tree: Tree,
    queries: Floats,
    found: Ints,
    best: Floats,
    leaf: Floats,
    pending: Ints,
    bounds: Floats,
) -> None:
    """Fill a row of `found` for each query, going depth first into the nearer child.

    `best` and that row form a heap of the nearest so far. `pending` and `bounds` are a stack of
    nodes and their distances, and `leaf` takes the distances of one leaf's rows.
    """
    rows, cells, begin, end, child, low, high, first_row = tree
    k = len(best)
    for number in range(len(queries)):
        query, chosen = queries[number], found[number]
        for place in range(k):
            best[place], chosen[place] = np.inf, len(rows)
        pending[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node = pending[depth]
            if not _precedes(bounds[depth], first_row[node], best[0], chosen[0]):
                continue
            left = child[node]
            if left:
                to_left = _box_distance(low, high, left, query)
                to_right = _box_distance(low, high, left + 1, query)
                right_first = to_right < to_left
                pending[depth], bounds[depth] = left + 1 - right_first, max(to_left, to_right)
                pending[depth + 1], bounds[depth + 1] = left + right_first, min(to_left, to_right)
                depth += 2
                continue
            first, size = begin[node], end[node] - begin[node]
            _leaf_distances(cells, first, size, query, leaf)
            for place in range(size):
                if leaf[place] <= best[0]:  # the cheap half of the test, which most rows fail
                    row = rows[first + place]
                    if _precedes(leaf[place], row, best[0], chosen[0]):
                        _replace_worst(best, chosen, k, leaf[place], row)
        for size in range(k - 1, 0, -1):  # heapsort
            worst = chosen[0]
            _replace_worst(best, chosen, size, best[size], chosen[size])
            chosen[size] = worst
