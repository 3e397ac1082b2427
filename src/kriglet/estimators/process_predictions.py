"""What a fitted Gaussian process predicts for new rows."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from kriglet.default.effort import MOST_EXACTLY_CONDITIONED_ROWS
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.frames import as_frame
from kriglet.estimators import process_response as responses
from kriglet.estimators import process_settings as settings
from kriglet.estimators import several
from kriglet.estimators.base import TableRegressor, read_at
from kriglet.estimators.guesses import beside, guess, guess_and_doubt
from kriglet.estimators.several import each_response, side_by_side
from kriglet.estimators.validation import check_response
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.beyond import Ahead
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats
from kriglet.runtime.memory import check_memory

if TYPE_CHECKING:
    from kriglet.estimators.gaussian_process import GaussianProcess


class ProcessPredictions(TableRegressor):
    censoring: Any
    model_: Predictor
    exposure_: float | None
    responses_: dict[str, "GaussianProcess"]
    guides_: dict[str, "GaussianProcess"]

    @each_response(side_by_side)
    def predict(  # type: ignore[override]
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        include_noise: bool = True,
        noise_sd: Any = None,
        exposure: Any = None,
    ) -> Any:
        """The expected response of each row, with its sd or the rows' covariance on request.

        `predict_interval`, `predict_distribution`, `log_density` and `sample_y` take
        `include_noise`, `noise_sd` and `exposure` too.

        Parameters
        ----------
        include_noise : bool
            Describe a new observation; if False, the underlying function, which is its mean.
        noise_sd : number or one a row, optional
            The new observations' known measurement error; by default the root mean square of
            those given to `fit`, on the scale on which the response is modelled.
        exposure : number or one a row, optional
            For a model that was fitted with one. By default it is 1, which predicts the rate.
        """
        options = {"noise_sd": noise_sd, "exposure": exposure}
        if not return_cov:
            return super().predict(X, return_std, include_noise=include_noise, **options)
        if return_std:
            raise ValueError("ask for return_std or return_cov, not both")
        rows = self._joint_rows(X, **options)
        mean = self.model_.distribution(rows, include_noise).mean
        return mean, self.model_.covariance(rows, include_noise)

    predict_interval = each_response(side_by_side)(TableRegressor.predict_interval)
    predict_distribution = each_response()(TableRegressor.predict_distribution)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², the share of the responses' variance that the predictions explain.

        Of several responses it is the mean, each over the rows that have it.
        """
        check_is_fitted(self)
        if self.responses_:
            per_row = {"sample_weight": sample_weight, "exposure": exposure}
            scores = several.where_measured(self.responses_, "score", X, y, per_row)
            return float(np.nanmean([score for _, score in scores]))
        predicted = self.predict(X, exposure=exposure)
        return float(
            r2_score(check_response(y, len(predicted)), predicted, sample_weight=sample_weight)
        )

    def log_density(self, X: Any, y: Any, censoring: Any = None, **options: Any) -> Floats:
        """Each row's log predictive density, in the units of `y`; at a limit, the log mass beyond.

        For a count, a binary response, an exact zero of an amount or a bound, it is a probability.
        `censoring` gives limits for these rows, in place of the estimator's.
        """
        check_is_fitted(self)
        if self.responses_:
            densities = np.full((len(as_frame(X)[0]), len(self.responses_)), np.nan)
            per_row = options | {"censoring": censoring}
            found = several.where_measured(self.responses_, "log_density", X, y, per_row)
            for column, (rows, values) in enumerate(found):
                densities[rows, column] = values
            return densities
        y = check_response(y, len(as_frame(X)[0]))
        y, side = responses.censored(y, self.censoring if censoring is None else censoring)
        parts = self._map_blocks(X, partial(read_at, "log_censored", [y, side]), options)
        return np.concatenate(parts)

    @each_response(side_by_side)
    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        include_noise: bool = True,
        noise_sd: Any = None,
        exposure: Any = None,
    ) -> Floats:
        """Joint draws of the response: a row for each row of `X`, a column for each draw."""
        settings.check_count("n_samples", n_samples, 1)
        rows, rng = self._joint_rows(X, noise_sd, exposure), np.random.default_rng(random_state)
        return self.model_.draw(rows, include_noise, n_samples, rng)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _reasons(self, X: Any) -> np.ndarray:
        if self.responses_:
            return several.reasons_of_all(self.responses_, X)
        return super()._reasons(X)

    def _encode(self, X: Any) -> Floats:
        self._check_fitted()
        return super()._encode(self._guided(X))

    def _guided(self, X: Any) -> Any:
        guesses = {name: guess(guide, X) for name, guide in self.guides_.items()}
        return beside(X, guesses) if guesses else X

    def _encode_with_options(self, X: Any) -> tuple[Floats, dict[str, Any]]:
        self._check_fitted()
        if not self.guides_:
            return self._encode(X), {}
        guesses, doubts = zip(*(guess_and_doubt(g, X) for g in self.guides_.values()), strict=True)
        matrix = super()._encode(beside(X, dict(zip(self.guides_, guesses, strict=True))))
        names = self.guides_ if self.encoder_.by_name else self.encoder_.names[-len(self.guides_) :]
        sds = pd.DataFrame(dict(zip(names, doubts, strict=True)))
        sds = sds.reindex(columns=self.encoder_.in_use, fill_value=0.0)
        return matrix, {"input_sd": sds.to_numpy()}

    def _as_tested(self, matrix: Floats) -> Floats:
        """A forecast is no stranger for its time, as far ahead as forecasts were held out."""
        for each in self.model_.parts[0].beyond:
            if isinstance(each.steps, Ahead):
                matrix = each.steps.drawn_in(matrix, each.extent)
        return matrix

    def _distribution(self, matrix: Floats, include_noise: bool = True, **given: Any) -> Predictive:
        return self.model_.distribution(self._rows(matrix, **given), include_noise)

    def _mean(self, matrix: Floats, include_noise: bool = True, **given: Any) -> Floats:
        return self.model_.mean(self._rows(matrix, **given), include_noise)

    def _new_rows(self, X: Any, noise_sd: Any, exposure: Any) -> Rows:
        matrix, options = self._encode_with_options(X)
        return self._rows(matrix, noise_sd, exposure, **options)

    def _rows(
        self, matrix: Floats, noise_sd: Any = None, exposure: Any = None, input_sd: Any = None
    ) -> Rows:
        if exposure is not None and self.exposure_ is None:
            raise ValueError(
                "this model was fitted without exposure, so it cannot predict with one"
            )
        exposures = (
            np.ones(len(matrix)) if exposure is None else responses.exposures(exposure, len(matrix))
        )
        known_sd = None if noise_sd is None else responses.known_errors(noise_sd, len(matrix))
        return Rows(matrix, exposures / (self.exposure_ or 1.0), known_sd, input_sd)

    def _joint_rows(self, X: Any, noise_sd: Any, exposure: Any) -> Rows:
        rows = self._new_rows(X, noise_sd, exposure)
        matrix = rows.matrix
        # A square matrix for each part, and the training rows' covariances with these.
        entries = len(matrix) * (
            len(self.model_.parts) * len(matrix)
            + min(len(self.model_.data), MOST_EXACTLY_CONDITIONED_ROWS)
        )
        work = f"A joint prediction for {len(matrix):,} rows"
        check_memory(8 * entries, work, "predict fewer rows at a time")
        return rows
