"""Which inputs say when, of what, and where."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.caching import Cached
from kriglet.runtime.errors import Argument, ArgumentError
from kriglet.runtime.rows import hash_rows, label_rows


@dataclass(frozen=True, eq=False)
class SeriesIndex(Cached):
    """The series of a panel: each is a combination of the labels in some `columns`.

    Those columns stay inputs, so that series can borrow from others that share a label.

    Attributes
    ----------
    keys : series × columns, the encoded labels. A series' code is its row here.
    """

    columns: tuple[int, ...]
    keys: Floats

    @classmethod
    def learn(cls, columns: tuple[int, ...], matrix: Floats) -> Self:
        return cls(columns, np.empty((0, len(columns)))).with_rows(matrix)

    def __len__(self) -> int:
        return len(self.keys)

    def codes(self, matrix: Floats) -> Ints:
        """Each row's series. Unseen ones count on from `len(self)`, in the order that they come."""
        hashes = hash_rows(matrix[:, self.columns])
        codes = self._hashes.get_indexer(pd.Index(hashes))
        is_unseen = codes < 0
        codes[is_unseen] = len(self) + pd.factorize(hashes[is_unseen])[0]
        return codes

    def with_rows(self, matrix: Floats) -> Self:
        """Each unseen series gets a code for good, after the old ones, in its labels' order."""
        codes, first = np.unique(self.codes(matrix), return_index=True)
        unseen = matrix[first[codes >= len(self)]][:, self.columns]
        return replace(self, keys=np.vstack([self.keys, unseen[np.lexsort(unseen.T[::-1])]]))

    @property
    def has_distinct_keys(self) -> bool:
        return self.keys.shape[1] == len(self.columns) and self._hashes.is_unique

    @cached_property
    def _hashes(self) -> pd.Index:
        return pd.Index(hash_rows(self.keys))


@dataclass(frozen=True)
class Axes:
    """Positions among the encoded inputs. If `is_spherical`, longitude comes before latitude.

    The `coordinates` are the two along the surface, and a third is the `depth`. `holidays` is the
    place whose holidays the time keeps.
    """

    time: int | None = None
    series: SeriesIndex | None = None
    coordinates: tuple[int, ...] = ()
    is_spherical: bool = False
    depth: int | None = None
    holidays: str | None = None

    @property
    def labels(self) -> tuple[int, ...]:
        """The columns that name a series."""
        return () if self.series is None else self.series.columns

    @property
    def columns(self) -> list[int]:
        axes = self.time, *self.labels, *self.coordinates, self.depth
        return [each for each in axes if each is not None]

    @property
    def is_time_series(self) -> bool:
        """Whether the rows are one series or many, with no place."""
        return self.time is not None and not self.coordinates

    def require_time(self) -> int:
        if self.time is None:
            remedy = Argument("time", columns=1)
            raise ArgumentError("this model has no time to go on from; fit it with ", remedy)
        return self.time

    def require_map(self) -> None:
        if not self.coordinates:
            remedy = Argument("coordinates", columns=2)
            raise ArgumentError("this model has no map; fit it with ", remedy)

    def known_places(self, matrix: Floats) -> Floats:
        """The coordinates of the rows that have both."""
        places = matrix[:, self.coordinates]
        return places[~np.isnan(places).any(axis=1)]

    def with_rows(self, matrix: Floats) -> "Axes":
        return self if self.series is None else replace(self, series=self.series.with_rows(matrix))

    def cores_of(self, matrix: Floats) -> Ints | None:
        """With a depth, a label for each place's rows, as of a drill core, to hold out as one."""
        return None if self.depth is None else label_rows(matrix[:, self.coordinates])

    def series_of(self, matrix: Floats) -> Ints:
        """Each row's series, as a code. A table with no labels is one series."""
        if self.series is None:
            return np.zeros(len(matrix), dtype=np.intp)
        return self.series.codes(matrix)

    def ends(self, matrix: Floats) -> Floats:
        """The first times of all series, then the last. One with no rows has the table's."""
        times, series = matrix[:, self.time], self.series_of(matrix)
        ends = np.full((2, series.max() + 2), np.nan)
        np.fmin.at(ends[0], series, times)
        np.fmax.at(ends[1], series, times)
        return np.where(np.isnan(ends), [[np.nanmin(times)], [np.nanmax(times)]], ends)

    def step(self, matrix: Floats) -> float:
        """The usual time from one moment of a series to the next."""
        times = matrix[:, self.time]
        gaps = np.diff(times[np.lexsort([times, self.series_of(matrix)])])
        return float(np.median(gaps[gaps > 0])) if np.any(gaps > 0) else 1.0

    def aligned(self, training: Floats, matrix: Floats) -> Floats:
        """The rows, moved to as long after the end of the series with most `training` rows."""
        assert self.series is not None
        longest, lasts = np.bincount(self.series_of(training)).argmax(), self.ends(training)[1]
        moved = matrix.copy()
        moved[:, self.time] += lasts[longest] - lasts.take(self.series_of(matrix), mode="clip")
        moved[:, self.labels] = self.series.keys[longest]
        return moved
