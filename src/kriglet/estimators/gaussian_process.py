"""Gaussian process regression."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from kriglet.distributions.predictive import Predictive
from kriglet.distributions.transforms import Transform
from kriglet.encoding.design import Design
from kriglet.encoding.encoder import as_frame
from kriglet.estimators import process_settings as settings
from kriglet.estimators.base import TableRegressor
from kriglet.estimators.validation import check_groups, check_response
from kriglet.explain.effects import effect_of
from kriglet.explain.summary import Summary, summarize
from kriglet.gp.kernels import Kernel, Matern
from kriglet.members import joint
from kriglet.members.model import Model
from kriglet.observations import warping
from kriglet.observations.dataset import Dataset
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas
from kriglet.training.fit import Fit
from kriglet.training.models import train_default, train_plain
from kriglet.training.recipes import default_recipes, plain_recipe
from kriglet.training.tunings import log_likelihood


class GaussianProcess(TableRegressor):
    """Gaussian process regression on a table, with nothing to tune.

    With no `kernel` it fits the default model, which scales its own inputs, transforms the
    response, sets aside wild rows and calibrates its intervals where held-out rows call for it.
    With a `kernel` it fits the plain model: that kernel on the inputs as given, a constant mean
    and one noise level. Setting `noise`, `mean="zero"` or `tuning="fixed"` without a kernel also
    gives the plain model, of `Matern(ard=True)`.

    Parameters
    ----------
    kernel : Kernel, optional
        From `kriglet.kernels`, or your own.
    noise : float or Param, optional
        With a kernel: the noise sd, in the response's units. A number is where tuning starts.
    mean : {"constant", "zero"}
        With a kernel: the prior mean, either the training responses' mean or zero.
    tuning : {"likelihood", "cv", "posterior", "prior_sampling", "fixed"}
        How the hyperparameters are set. A `Param` with a prior adds that prior's log density to
        the objective of `"likelihood"` and `"cv"`.
    n_starts : int, optional
        Starts of the optimiser: five for a kernel of yours on up to 1,000 rows, otherwise one.
    n_draws : int
        Draws for `"posterior"` and `"prior_sampling"`.
    cv : int or splitter, optional
        The folds of `tuning="cv"`; by default ten, shuffled, with groups kept together.
    solver : {"auto", "exact", "neighbors"}
        `"auto"` is exact up to 3,000 distinct rows.
    n_neighbors : int, optional
        Neighbours a row for the neighbour solver; by default chosen from the data.
    censoring : (low, high), optional
        A response at or beyond a limit is known only to lie beyond it. Each side is a number,
        one number a row, or None.
    target_transform : {"auto", "log", "none"}
        The scale on which the response is modelled. Results are always in its own units.
    outliers : {"auto", "keep"}
        Whether the default model may set wild responses aside.
    categorical : sequence of names or positions, optional
        Columns whose numbers are codes.
    random_state : int
        Seeds the starts, the default folds and the samplers.

    Attributes
    ----------
    kernel_ : Kernel
        With numbers for hyperparameters; of samplers, their posterior geometric means. The
        default model's are on its standardised scale: read `summary()` instead.
    noise_ : float
        The noise sd, on the same scale.
    log_likelihood_ : float
        The log marginal likelihood there.
    tuning_ : Tuning
        Every start's end point, the draws, and their diagnostics.
    """

    __metadata_request__fit = {"noise_sd": True}  # noqa: RUF012
    __metadata_request__predict = {"return_std": True, "return_cov": True, "include_noise": True}  # noqa: RUF012

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        noise: Any = None,
        mean: str = "constant",
        tuning: str = "likelihood",
        n_starts: int | None = None,
        n_draws: int = 1000,
        cv: Any = None,
        solver: str = "auto",
        n_neighbors: int | None = None,
        censoring: Any = None,
        target_transform: str = "auto",
        outliers: str = "auto",
        categorical: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.mean = mean
        self.tuning = tuning
        self.n_starts = n_starts
        self.n_draws = n_draws
        self.cv = cv
        self.solver = solver
        self.n_neighbors = n_neighbors
        self.censoring = censoring
        self.target_transform = target_transform
        self.outliers = outliers
        self.categorical = categorical
        self.random_state = random_state

    @serial_blas()
    def fit(
        self, X: Any, y: Any, groups: Any = None, noise_sd: Any = None, censoring: Any = None
    ) -> Self:
        """Learn from a table and its responses.

        Parameters
        ----------
        X : data frame or array
            Numbers, categories, booleans and dates, with or without blanks.
        y : one number a row
        groups : one label a row, optional
            Rows that belong together, which are held out together when error bars are set.
        noise_sd : number or one a row, optional
            Known measurement errors, in the response's units. Further noise is still learned.
        censoring : (low, high), optional
            Limits for these rows, in place of the estimator's.
        """
        settings.check(self.get_params(deep=False))
        matrix, y = self._learn_table(X, y)
        if len(y) < 2:
            raise ValueError("X has 1 sample, and a fit needs at least two rows")
        y, side = settings.censored(y, self.censoring if censoring is None else censoring)
        if side.all():
            raise ValueError("censoring leaves no response between its limits")
        known_sd = settings.known_errors(0.0 if noise_sd is None else noise_sd, len(y))
        data = Dataset.of(matrix, y, side, known_sd, check_groups(groups, len(y)))
        self.model_, fit = self._train(data, groups)
        self.kernel_, sds = fit.family.hyperparameters(fit.theta)
        self.noise_ = float(sds[0])
        self.tuning_ = replace(fit.tuning, names=tuple(fit.family.space.names))
        self.log_likelihood_ = log_likelihood(fit)
        for doubt in self.tuning_.doubts:
            warnings.warn(doubt, stacklevel=3)
        return self

    def predict(  # type: ignore[override]
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        include_noise: bool = True,
        noise_sd: Any = None,
    ) -> Any:
        """The expected response of each row, with its sd or the rows' covariance on request.

        `predict_interval`, `predict_distribution`, `log_density` and `sample_y` take
        `include_noise` and `noise_sd` too.

        Parameters
        ----------
        include_noise : bool
            Describe a new observation; if False, the underlying function.
        noise_sd : number or one a row, optional
            The new observations' known measurement error; by default the root mean square of
            those given to `fit`, on the scale on which the response is modelled.
        """
        if not return_cov:
            return super().predict(X, return_std, include_noise=include_noise, noise_sd=noise_sd)
        if return_std:
            raise ValueError("ask for return_std or return_cov, not both")
        matrix, marginal, function = self._jointly(X, include_noise, noise_sd)
        return marginal.mean, joint.covariance(self.model_, matrix, marginal, function)

    def log_density(self, X: Any, y: Any, censoring: Any = None, **options: Any) -> Floats:
        """Each row's log predictive density, in the units of `y`; at a limit, the log mass beyond.

        `censoring` gives limits for these rows, in place of the estimator's.
        """
        y = check_response(y, len(as_frame(X)[0]))
        y, side = settings.censored(y, self.censoring if censoring is None else censoring)
        parts = self._map_blocks(
            X, lambda rows, each: each.log_censored(y[rows], side[rows]), options
        )
        return np.concatenate(parts)

    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        include_noise: bool = True,
        noise_sd: Any = None,
    ) -> Floats:
        """Joint draws of the response: a row for each row of `X`, a column for each draw."""
        settings.check_count("n_samples", n_samples, 1)
        matrix, marginal, function = self._jointly(X, include_noise, noise_sd)
        return joint.draw(
            self.model_, matrix, marginal, function, n_samples, np.random.default_rng(random_state)
        )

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

    def _distribution(  # type: ignore[override]
        self, matrix: Floats, include_noise: bool = True, noise_sd: Any = None
    ) -> Predictive:
        known_sd = None if noise_sd is None else settings.known_errors(noise_sd, len(matrix))
        return self.model_.distribution(matrix, include_noise, known_sd)

    def _jointly(
        self, X: Any, include_noise: bool, noise_sd: Any
    ) -> tuple[Floats, Predictive, Predictive]:
        matrix = self._encode(X)
        settings.check_memory(len(matrix), "A joint prediction", "predict fewer rows at a time")
        marginal = self._distribution(matrix, include_noise, noise_sd)
        return (
            matrix,
            marginal,
            self._distribution(matrix, False, noise_sd) if include_noise else marginal,
        )

    def _train(self, data: Dataset, groups: Any) -> tuple[Model, Fit]:
        is_plain = (
            self.kernel is not None
            or self.noise is not None
            or self.mean == "zero"
            or self.tuning == "fixed"
        )
        solver = settings.choose_solver(self.solver, self.n_neighbors, data)
        plan = settings.make_plan(self.get_params(deep=False), data, groups, is_plain)
        design = Design.learn(self.encoder_, data.matrix)
        curve = warping.logarithm(data.y) if self.target_transform == "log" else Transform()
        if is_plain:
            recipe = plain_recipe(
                self.kernel or Matern(ard=True), self.noise, self.encoder_, design
            )
            center = float(curve.forward(data.y).mean()) if self.mean == "constant" else 0.0
            return train_plain(
                recipe, data, replace(curve, center=center), design.filler, solver, plan
            )
        # Known errors are stated in the response's units, so it stays in them.
        may_curve = self.target_transform == "auto" and not data.known_sd.any()
        recipes = default_recipes(self.encoder_, data.matrix, design.filler)
        return train_default(
            recipes,
            data,
            None if may_curve else curve,
            design.filler,
            solver,
            plan,
            self.outliers == "auto",
        )
