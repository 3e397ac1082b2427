"""What a fitted Gaussian process can say about itself and its predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import as_frame, find_column
from kriglet.estimators.process_settings import check_count
from kriglet.estimators.several import each_response
from kriglet.explain.contributions import contributions
from kriglet.explain.effects import effect_of
from kriglet.explain.sensitivity import pair_shares, sobol_indices
from kriglet.explain.similarity import similar_rows
from kriglet.explain.summary import Summary, summarize
from kriglet.explain.totals import totals
from kriglet.gp.likelihoods.observations import Rows
from kriglet.gp.tuning.problem import Tuning
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats, Ints


class Insight:
    model_: Predictor
    encoder_: TableEncoder
    tuning_: Tuning
    _encode: Callable[[Any], Floats]
    _new_rows: Callable[[Any, Any, Any], Rows]

    @each_response()
    def summary(self) -> Summary:
        """What was chosen, how well held-out rows are predicted, and whether to trust the fit."""
        check_is_fitted(self)
        return summarize(self.model_, self.encoder_, self.tuning_)

    @each_response()
    def effect(
        self, column: str | int, level: float = 0.95, by: str | int | None = None
    ) -> pd.DataFrame:
        """The function along one input, with the others at their medians or commonest levels.

        The columns are `value`, `mean`, and the ends `lower` and `upper` of the band at `level`.
        With `by`, there is a curve for a low, a middling and a high value of that other input, or
        for each of its four commonest levels, and the column `by` says which.
        """
        check_is_fitted(self)
        return effect_of(self.model_, self.encoder_, column, level, by)

    @each_response()
    def explain(self, X: Any, exposure: Any = None) -> pd.DataFrame:
        """Why each prediction is what it is: a `baseline`, and what each input adds to it.

        Each row sums to its prediction, in the response's units. The baseline is the mean
        prediction of rows that stand for the training table, at this row's `exposure`. The rest are
        Shapley values against those rows, estimated from a fixed sample of orders, so a row gets
        the same ones in any company. They describe the model, and need not be causes.

        A column that the model left out adds 0. An input that is itself called `baseline` appears
        as `baseline (input)`.
        """
        rows = self._new_rows(X, None, exposure)
        baselines, values = contributions(self.model_, self.encoder_.is_category, rows)
        table = self._by_input(values).set_axis(as_frame(X)[0].index)
        table = table.rename(columns={"baseline": "baseline (input)"})
        table.insert(0, "baseline", baselines)
        return table

    @each_response()
    def similar(self, X: Any, k: int = 5, return_responses: bool = False) -> Any:
        """The positions of the `k` training rows most like each row of `X`, the nearest first.

        Each input counts by how far it moves the prediction, so these are the rows that the model
        leans on, as a valuer does on comparable sales. Lone extremes are never among them. With
        `return_responses`, a second array holds those rows' responses.
        """
        check_count("k", k, 1)
        matrix = self._encode(X)
        positions = similar_rows(self.model_, self.encoder_.is_category, matrix, k)
        return (positions, self.model_.data.y[positions]) if return_responses else positions

    @each_response()
    def sensitivity(self) -> pd.DataFrame:
        """By input, Sobol's `first_order` and `total` shares of the variance of predictions.

        The first is what the input does alone, and the second adds its interactions. Each input
        varies as it does in the training table, but independently of the others. So of two inputs
        that move together, each is credited only with what the model does when it alone changes,
        and combinations that the table lacks count too. Distinct values that are spread evenly, as
        a simulator's runs are, stand for their whole range.
        """
        check_is_fitted(self)
        shares = self._by_input(np.array(sobol_indices(self.model_, self.encoder_.is_category)))
        return shares.set_axis(["first_order", "total"]).T.rename_axis("input")

    @each_response()
    def interactions(self) -> pd.DataFrame:
        """Pairs of inputs whose effects do not merely add, the strongest first.

        The columns are the inputs, `first` and `second`, and the `share` of the variance of
        predictions that needs both, with inputs varying as in `sensitivity`. The pairs are those of
        the six inputs that matter most. `effect(first, by=second)` shows one.
        """
        check_is_fitted(self)
        names = self.encoder_.in_use
        shares = pair_shares(self.model_, self.encoder_.is_category)
        pairs = [(names[one], names[other], share) for (one, other), share in shares.items()]
        table = pd.DataFrame(pairs, columns=["first", "second", "share"])
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @each_response()
    def predict_total(
        self,
        X: Any,
        by: Any = None,
        level: float = 0.95,
        noise_sd: Any = None,
        exposure: Any = None,
    ) -> pd.DataFrame:
        """The sum of the rows' responses: its `total`, `sd`, and interval from `lower` to `upper`.

        Noise averages out in a sum, but an error in the function is shared between rows, and does
        not. Both are counted. Memory grows only in proportion to the rows.

        Parameters
        ----------
        by : a column of `X`, a list of columns, or one label a row, optional
            Gives a row for each label, in order, and one for blank labels. By default there is one.
        level : float
            The chance that the interval holds the sum.
        noise_sd, exposure : optional
            As in `predict`.
        """
        if not 0 < level < 1:
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
        rows = self._new_rows(X, noise_sd, exposure)
        labels, index = _labels(as_frame(X)[0], by)
        return totals(self.model_, rows, labels, level).set_axis(index)

    def _by_input(self, values: Floats) -> pd.DataFrame:
        """A column for each of the training table's, given one for each input in use."""
        table = pd.DataFrame(values, columns=self.encoder_.in_use)
        return table.reindex(columns=list(self.encoder_.names), fill_value=0.0)


def _labels(frame: pd.DataFrame, by: Any) -> tuple[Ints, pd.Index]:
    """Each row's label as a number from 0, and what those numbers stand for."""
    if by is None:
        return np.zeros(len(frame), dtype=np.intp), pd.RangeIndex(1)
    names = list(frame.columns)
    wanted = [by] if np.ndim(by) == 0 else by
    is_named = isinstance(by, list) and all(isinstance(n, str) and n in names for n in by)
    if np.ndim(by) == 0 or (is_named and by):
        keys = frame[[names[find_column(name, names, "by")] for name in wanted]]
    else:
        keys = pd.DataFrame(by) if np.ndim(by) == 2 else pd.Series(by).to_frame()
    if len(keys) != len(frame):
        raise ValueError(
            f"by must name columns of X, or give a label for each of its {len(frame):,} rows, "
            f"but it has {len(keys):,}"
        )
    groups = keys.reset_index(drop=True).groupby(list(keys), dropna=False, observed=True)
    index = groups.size().index
    return np.asarray(groups.ngroup(), np.intp), index.rename(None) if index.name == 0 else index
