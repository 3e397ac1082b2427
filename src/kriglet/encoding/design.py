"""The encoded matrix as plain numbers, for models that know nothing of categories or blanks."""

import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.encoder import TableEncoder
from kriglet.runtime.arrays import Bools, Floats, Ints

MOST_INDICATORS = 100


def common_levels(codes: Floats, most: int = MOST_INDICATORS) -> Floats:
    """The codes of the `most` commonest levels, ascending."""
    levels, counts = np.unique(codes, return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])


def typical_row(matrix: Floats, is_category: Bools) -> Floats:
    """Each input's commonest level or median."""
    pairs = zip(matrix.T, is_category, strict=True)
    return np.array(
        [common_levels(v, 1)[0] if is_code else np.nanmedian(v) for v, is_code in pairs]
    )


@dataclass(frozen=True)
class Design:
    """Numbers as given with blanks filled, then an indicator for each common level and each blank.

    A table of numbers with no blanks passes through unchanged.
    """

    warped: ClassVar[None] = None

    filler: BlankFiller
    levels: list[tuple[int, Floats]]

    @classmethod
    def learn(cls, encoder: TableEncoder, matrix: Floats, most: int = MOST_INDICATORS) -> "Design":
        categories = np.flatnonzero(encoder.is_category).tolist()
        levels = [(position, common_levels(matrix[:, position], most)) for position in categories]
        return cls(BlankFiller.learn(matrix, encoder.is_category), levels)

    def warn_of_pooling(self, encoder: TableEncoder) -> None:
        """For a model that knows a level by its indicator alone."""
        for position, codes in self.levels:
            if len((column := encoder.columns[position]).levels) > len(codes):
                warnings.warn(
                    f"Only the commonest levels of {column.name!r} have an effect of their own, "
                    "and the rest share one. The Gaussian process tells them all apart.",
                    stacklevel=3,
                )

    @property
    def sources(self) -> Ints:
        """For each column of the result, the position of the input that it came from."""
        repeated = [np.full(len(codes), position) for position, codes in self.levels]
        return np.concatenate([self.filler.numeric, *repeated, self.filler.flagged])

    def in_own_units(self, lengths: Floats) -> Floats:
        """Of lengths along its columns, those along the numbers, which come first."""
        return lengths[: len(self.filler.numeric)]

    def __call__(self, matrix: Floats) -> Floats:
        numbers = self.filler.fill(matrix).take(self.filler.numeric, axis=1)
        indicators = [matrix[:, [position]] == codes for position, codes in self.levels]
        return np.concatenate([numbers, *indicators, self.filler.indicators(matrix)], axis=1)
