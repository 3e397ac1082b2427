"""What a fitted Gaussian process can say about itself and its predictions."""

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from kriglet.encoding.encoder import TableEncoder
from kriglet.explain.effects import effect_of
from kriglet.explain.summary import Summary, summarize
from kriglet.gp.tuning.problem import Tuning
from kriglet.model.predictor import Predictor


class Insight:
    model_: Predictor
    encoder_: TableEncoder
    tuning_: Tuning

    def summary(self) -> Summary:
        """What was chosen, how well held-out rows are predicted, and whether to trust the fit."""
        check_is_fitted(self)
        return summarize(self.model_, self.encoder_, self.tuning_)

    def effect(self, column: str | int, level: float = 0.95) -> pd.DataFrame:
        """The function along one input, with the others at their medians or commonest levels.

        The columns are `value`, `mean`, and the ends `lower` and `upper` of the band at `level`.
        """
        check_is_fitted(self)
        return effect_of(self.model_, self.encoder_, column, level)
