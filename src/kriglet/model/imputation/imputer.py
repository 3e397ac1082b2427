"""Plausible values for the inputs that rows do not give: marginals, joined by a Gaussian copula."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kriglet.encoding.axes import Axes
from kriglet.encoding.blanks import BlankFiller, conditional_means, patterns, precision_of
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.imputation.donors import NearPlaces, OwnPast
from kriglet.model.imputation.kriged import Kriged
from kriglet.model.imputation.marginals import AtStations, Marginal, Pooled
from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample
from kriglet.runtime.caching import Cached

_CORRELATION_ROWS = 1000


class Imputations(NamedTuple):
    """Completed copies of those of a table's `rows` that have unknown inputs.

    Attributes
    ----------
    copies : by imputation, row and input.
    innovations : the independent scores behind them, by imputation, row and imputed input.
    """

    rows: Ints
    copies: Floats
    innovations: Floats


@dataclass(frozen=True, eq=False)
class Imputer(Cached):
    """Each input has a marginal at each row, and their normal scores have the precision matrix P.

    So given the scores zₖ of the inputs that a row has, its others are `N(−Pᵤᵤ⁻¹ Pᵤₖ zₖ, Pᵤᵤ⁻¹)`.
    The marginals follow the time and the place of the `axes`. They wait for the first blank.

    Attributes
    ----------
    matrix : the training rows.
    learned : the inputs in which a blank is a value like any other, which the members have learned.
    blank_codes : for each input, the code of its blank level; NaN if it has none.
    count, groups : how many imputations a row gets, and how many components they are pooled into.
    """

    matrix: Floats
    filler: BlankFiller
    axes: Axes
    is_dated: bool
    learned: Ints
    blank_codes: Floats
    count: int
    groups: int

    @classmethod
    def pooled(cls, matrix: Floats, filler: BlankFiller) -> "Imputer":
        """For a table with no time or place, in which a blank category is a level."""
        no_codes = np.full(matrix.shape[1], np.nan)
        return cls(matrix, filler, Axes(), False, filler.flagged, no_codes, count=12, groups=1)

    def given(self, matrix: Floats) -> "Imputer":
        """For a table that has gained rows."""
        return replace(self, matrix=matrix, axes=self.axes.with_rows(matrix))

    def is_unknown(self, rows: Rows) -> Bools:
        """For each cell of the rows' matrix."""
        return self._is_blank(rows) & self._is_imputed

    def incomplete(self, rows: Rows) -> Ints:
        """The positions of the rows that have an unknown input."""
        return np.nonzero(self.is_unknown(rows).any(axis=1))[0]

    def imputations(self, rows: Rows) -> Imputations:
        """The scores are a fixed Latin hypercube, so a row gets the same values in any company."""
        if not len(at := self.incomplete(rows)):
            return self._no_imputations
        rows, columns = rows.take(at), self._columns
        copies = np.repeat(rows.matrix[None], self.count, axis=0)
        scores, innovations = np.zeros((2, self.count, len(at), len(columns)))
        scores += self._expected_scores(rows)
        for alike, blank in patterns(self._is_blank(rows)[:, columns]):
            offsets, independent = self._design(blank)
            scores[:, alike[:, None], blank] += offsets[:, None]
            innovations[:, alike[:, None], blank] = independent[:, None]
        self._complete(copies, rows, scores)
        return Imputations(at, copies, innovations)

    def typical(self, rows: Rows) -> Rows:
        """With each unknown input at its median. Without a time or a place, the filler does so."""
        if not (self._is_local and len(at := self.incomplete(rows))):
            return rows
        matrix, own = rows.matrix.copy(), rows.take(at)
        copies = own.matrix[None].copy()
        self._complete(copies, own, self._expected_scores(own)[None])
        matrix[at] = copies[0]
        apart = None if rows.apart is None else np.where(self.is_unknown(rows), matrix, rows.apart)
        return rows._replace(matrix=matrix, apart=apart, blank_levels=None)

    def correlation(self, rows: Rows, imputations: Imputations, effects: Floats) -> Floats:
        """That of the unknown inputs' effect, between the rows of the `imputations`.

        It is a linear model of coregionalisation, `Σⱼ aᵢⱼ aₖⱼ Rⱼ(i, k)`. Rⱼ is the correlation of
        input j, and the loadings come from regressing the `effects`, by imputation and row, on the
        innovations.
        """
        places = self.filler.fill(rows.matrix[imputations.rows])
        loadings = np.einsum("mi,mij->ij", effects - effects.mean(axis=0), imputations.innovations)
        loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-300)
        correlation = np.zeros((len(places), len(places)))
        for marginal, own in zip(self._marginals, loadings.T, strict=True):
            if own.any():
                correlation += np.outer(own, own) * marginal.correlation(places)
        return correlation

    def _is_blank(self, rows: Rows) -> Bools:
        is_blank = np.isnan(rows.matrix) | (rows.matrix == self.blank_codes)
        return is_blank if rows.blank_levels is None else is_blank | rows.blank_levels

    def _expected_scores(self, rows: Rows) -> Floats:
        """By row and imputed input: the conditional mean for a blank, and otherwise its score."""
        places = self.filler.fill(rows.matrix)
        if not self._is_local:  # the filler has the same means, and keeps them within the range
            return (places[:, self.filler.numeric] - self.filler.center) / self.filler.scale
        is_blank = self._is_blank(rows)[:, self._columns]
        scores = np.zeros(is_blank.shape)
        for at, (column, marginal) in enumerate(zip(self._columns, self._marginals, strict=True)):
            if len(given := np.flatnonzero(~is_blank[:, at])):
                scores[given, at] = marginal.scores(places[given], rows.matrix[given, column])
        for alike, blank in patterns(is_blank):
            scores[np.ix_(alike, blank)] = conditional_means(scores[alike], self._precision, blank)
        return scores

    def _design(self, blank: Ints) -> tuple[Floats, Floats]:
        """By imputation and blank input: the offset from its expected score, and the innovation."""
        covariance = np.linalg.inv(self._precision[np.ix_(blank, blank)])
        strata = ndtri((np.arange(self.count) + 0.5) / self.count)
        hypercube = np.tile(strata / strata.std(), (len(self._columns), 1))
        innovations = np.random.default_rng(0).permuted(hypercube, axis=1)[blank].T
        if self.groups == 1:
            return innovations @ np.linalg.cholesky(covariance).T, innovations
        # Components show the shape too. So by Iman and Conover's method, the design is rid of its
        # chance correlations, and each input then gets back one value in every stratum.
        left, _, right = np.linalg.svd(innovations, full_matrices=False)
        innovations = np.sqrt(self.count) * left @ right
        variances, directions = np.linalg.eigh(covariance)
        correlated = innovations @ (directions * np.sqrt(variances)) @ directions.T
        ranks = correlated.argsort(axis=0).argsort(axis=0)
        return hypercube[0, ranks] * np.sqrt(covariance.diagonal()), innovations

    def _complete(self, copies: Floats, rows: Rows, scores: Floats) -> None:
        """In place, the values that the scores stand for."""
        places, is_unknown = self.filler.fill(rows.matrix), self.is_unknown(rows)
        for at, (column, marginal) in enumerate(zip(self._columns, self._marginals, strict=True)):
            if len(own := np.flatnonzero(is_unknown[:, column])):
                copies[:, own, column] = marginal.values(places[own], scores[:, own, at])

    @cached_property
    def _no_imputations(self) -> Imputations:
        copies = np.empty((self.count, 0, self.matrix.shape[1]))
        return Imputations(np.arange(0), copies, np.empty((self.count, 0, len(self._columns))))

    @cached_property
    def _is_local(self) -> bool:
        """Whether the table has a time or a place, by which marginals differ."""
        return bool(self.axes.columns)

    @cached_property
    def _columns(self) -> Ints:
        """Those with a marginal: the numbers, and with a time or a place the categories too."""
        is_given = ~self._is_blank(Rows.typical(self.matrix)).all(axis=0)
        local = np.setdiff1d(np.flatnonzero(is_given & self._is_local), self.axes.columns)
        return np.union1d(self.filler.numeric, local)

    @cached_property
    def _is_imputed(self) -> Bools:
        return np.isin(np.arange(self.matrix.shape[1]), np.setdiff1d(self._columns, self.learned))

    @cached_property
    def _marginals(self) -> list[Marginal]:
        return list(self._fitted_marginals())

    def _fitted_marginals(self) -> Iterator[Marginal]:
        axes, filler = self.axes, self.filler
        places = filler.fill(self.matrix) if self._is_local else self.matrix
        is_blank = self._is_blank(Rows.typical(self.matrix))
        pooled = np.column_stack([filler.center, filler.scale, filler.low, filler.high])
        moments = dict(zip(filler.numeric, pooled, strict=True))
        for column in self._columns:
            values = np.where(is_blank[:, column], np.nan, self.matrix[:, column])
            if not self._is_local or column in axes.columns or is_blank[:, column].all():
                yield Pooled(values, *moments[column])
                continue
            is_number = column in moments and pd.Series(values).nunique() > 2
            fit: Callable[..., Marginal] = Kriged.fit if is_number else NearPlaces.fit
            on_the_map = partial(fit, axes, places, values)
            if axes.coordinates and not self._varies_within_series(values):
                yield on_the_map()
            else:
                past = OwnPast.fit(axes, places, values, self.is_dated)
                yield AtStations(axes, past, cache(on_the_map)) if axes.coordinates else past

    def _varies_within_series(self, values: Floats) -> bool:
        by_series = pd.Series(values).groupby(self.axes.series_of(self.matrix))
        return self.axes.series is not None and by_series.nunique().max() > 1

    @cached_property
    def _precision(self) -> Floats:
        if not self._is_local:
            return self.filler.precision
        rows = spread_sample(len(self.matrix), _CORRELATION_ROWS)
        scores = np.column_stack([each.held_out_scores(rows) for each in self._marginals])
        scores = np.nan_to_num(scores)
        scores /= np.sqrt(np.mean(scores**2, axis=0)) + 1e-6
        return precision_of(scores)
