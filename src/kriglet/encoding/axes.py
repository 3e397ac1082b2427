"""Which inputs say when, of what, and where."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Axes:
    """Positions among the encoded inputs. If `is_spherical`, longitude comes before latitude."""

    time: int | None = None
    series: int | None = None
    coordinates: tuple[int, ...] = ()
    is_spherical: bool = False

    @property
    def columns(self) -> list[int]:
        return [each for each in (self.time, self.series, *self.coordinates) if each is not None]

    def series_of(self, matrix: Floats) -> Ints:
        if self.series is None:
            return np.zeros(len(matrix), dtype=np.intp)
        return matrix[:, self.series].astype(np.intp)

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
        longest, lasts = np.bincount(self.series_of(training)).argmax(), self.ends(training)[1]
        moved = matrix.copy()
        moved[:, self.time] += lasts[longest] - lasts.take(self.series_of(matrix), mode="clip")
        moved[:, self.series] = longest
        return moved
