"""Gaussian process regression."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kriglet.default import update
from kriglet.default.holdout import replicates_and_holdout
from kriglet.default.plain import train_plain
from kriglet.default.task import Task
from kriglet.default.train import train_default
from kriglet.encoding.design import Design
from kriglet.encoding.frames import as_frame
from kriglet.encoding.growth import with_new_levels
from kriglet.encoding.novelty import NoveltyDetector
from kriglet.estimators import process_response as responses
from kriglet.estimators import process_settings as settings
from kriglet.estimators import several
from kriglet.estimators.insight import Insight
from kriglet.estimators.outlook import FutureAndGrid
from kriglet.estimators.process_predictions import ProcessPredictions
from kriglet.estimators.validation import check_groups, check_response
from kriglet.explain.concerns import ExtremeWarning, outliers
from kriglet.gp.kernels import Kernel
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import log_likelihood
from kriglet.model.axes import Axes
from kriglet.model.holdout import Holdout
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas

_OF_ONE_RESPONSE = "model_", "kernel_", "noise_", "tuning_", "log_likelihood_"


class GaussianProcess(Insight, FutureAndGrid, ProcessPredictions):
    """Gaussian process regression on a table, with nothing to tune.

    With no `kernel` it fits the default model, which works out the kind of response, scales its
    own inputs, and calibrates its intervals on held-out rows. With a `kernel` it fits the plain
    model: that kernel on the inputs as given, a constant mean and one noise level. Setting
    `mean="zero"`, `tuning="fixed"` or a `noise` other than 0 without a kernel also gives the plain
    model, of `Matern(ard=True)`.

    Parameters
    ----------
    kernel : Kernel, optional
        From `kriglet.kernels`, or your own.
    response : {"auto", "real", "amount", "count", "proportion", "binary"}
        What the response is. The default model works it out; the plain one takes it as real.
    bounds : (low, high), optional
        Values that no response can pass, though it may reach them. None leaves a side open.
    noise : float or Param, optional
        Without a kernel, 0 gives the default model for a simulator, which passes through its runs.
        With one it is the noise sd, in the response's units; a number is where tuning starts.
    mean : {"constant", "zero"}
        With a kernel: the prior mean, either the training responses' mean or zero.
    tuning : {"likelihood", "cv", "posterior", "prior_sampling", "fixed"}
        How the hyperparameters are set. A `Param` with a prior adds that prior's log density to
        the objective of `"likelihood"` and `"cv"`. Many series are always tuned by likelihood.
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
    outliers : {"auto", "keep", "drop"}
        What the default model does with a lone extreme. `"auto"` counts it in the mean and the
        tails but not in the curve, `"keep"` gives it full weight there too, and `"drop"` discards
        it.
    categorical : sequence of names or positions, optional
        Columns whose numbers are codes.
    time : a column, "auto" or None
        What forecasts run along: dates or numbers. `"auto"` takes a table's only column of dates.
    series : a column, "auto" or None
        The label of each row's series, in a table of many. `"auto"` takes a category within which
        the times do not repeat.
    holidays : str, optional
        A country or a region whose holidays get effects of their own, such as `"US"` or `"DE-BY"`.
    coordinates : two columns, "auto" or None
        Where each row lies. Columns named as a longitude and a latitude are on the sphere, and any
        others on a plane. `"auto"` takes those, an easting and a northing, or x and y in metres.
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
    exposure_ : float or None
        The training rows' mean exposure, if they had one. The summary and effects assume it.
    exposure_name_ : str or None
        The name of the Series that held it, which is the column that `kriglet predict` looks for.
    response_name_ : str or None
        Likewise for the response, whose name the plots show.
    axes_ : Axes
        Which of `encoder_.columns` are the `time`, the `series` and the `coordinates`.
    responses_ : dict
        After a fit to several responses, each one's own `GaussianProcess`, by name. Those have the
        attributes above. Otherwise it is empty.
    guides_ : dict
        In such a model, those of the other responses whose predictions are inputs to it.
    """

    __metadata_request__fit = dict.fromkeys(("groups", "noise_sd", "censoring", "exposure"), True)
    __metadata_request__predict = dict.fromkeys(
        ("return_std", "return_cov", "include_noise", "exposure"), True
    )
    __metadata_request__score = dict.fromkeys(("exposure",), True)

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        response: str = "auto",
        bounds: Any = None,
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
        time: Any = "auto",
        series: Any = "auto",
        holidays: str | None = None,
        coordinates: Any = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.response = response
        self.bounds = bounds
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
        self.time = time
        self.series = series
        self.holidays = holidays
        self.coordinates = coordinates
        self.random_state = random_state

    @serial_blas()
    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        noise_sd: Any = None,
        censoring: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Learn from a table and its responses.

        Parameters
        ----------
        X : data frame or array
            Numbers, categories, booleans and dates, with or without blanks.
        y : one number a row, or Yes or No; or a column for each of several responses
            Of several, any may be blank in any row. Each gets a model under the same arguments. One
            that was measured more often becomes an input to the others, if held-out rows gain by
            it. Arrays that `predict` and its kin return then have a column for each response, and
            other answers come in a dictionary by name.
        groups : one label a row, optional
            Rows that belong together, which are held out together when error bars are set.
        noise_sd : number or one a row, optional
            Known measurement errors, in the response's units. Further noise is still learned.
        censoring : (low, high) or an array of two columns, optional
            Limits for these rows, in place of the estimator's.
        exposure : one positive number a row, optional
            What the expected response is proportional to, such as years insured.
        """
        settings.check(self.get_params(deep=False))
        self._forget_fit()
        self.exposure_name_, self.response_name_ = _name_of(exposure), _name_of(y)
        self.responses_, self.guides_ = {}, {}
        self.exposure_ = None
        if exposure is not None:
            self.exposure_ = float(responses.exposures(exposure, len(as_frame(X)[0])).mean())
        per_row = {"noise_sd": noise_sd, "censoring": censoring, "exposure": exposure}
        if several.has_several(y):
            self._fit_several(X, y, per_row | {"groups": groups})
            return self
        matrix, y = self._learn_table(X, y)
        if len(y) < 2:
            raise ValueError("X has 1 sample, and a fit needs at least two rows")
        data = self._observations(matrix, y, **per_row)
        replicates, holdout = replicates_and_holdout(matrix, check_groups(groups, len(y)))
        self._train(replace(data, replicates=replicates), holdout, groups)
        return self

    @serial_blas()
    def update(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        noise_sd: Any = None,
        censoring: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Learn from more rows, without tuning again. The arguments are those of `fit`.

        The choices, hyperparameters and calibration stay, so fit afresh once the table has grown by
        half. Boosted trees learn nothing new, and lose weight instead. A response that the chosen
        kind or scale cannot hold, such as the first negative one, does bring a whole new fit.
        """
        check_is_fitted(self)
        per_row = {"noise_sd": noise_sd, "censoring": censoring, "exposure": exposure}
        if self.responses_:
            self.responses_ = several.update_each(
                self.responses_, X, y, per_row | {"groups": groups}
            )
            return self
        if (exposure is None) != (self.exposure_ is None):
            raise ValueError("update needs an exposure if, and only if, the fit had one")
        table = self._guided(X)
        encoder = with_new_levels(self.encoder_, table)
        matrix = encoder.encode(table, type(self).__name__)
        new = self._observations(matrix, check_response(y, len(matrix)), **per_row)
        data, holdout = update.joined(self.model_, new, check_groups(groups, len(new)))
        options = settings.options(self.get_params(deep=False), exposure is not None)
        responses.check(data, options)
        self.encoder_, self.novelty_ = encoder, NoveltyDetector.learn(encoder, data.matrix)
        if not update.can_take(self.model_, new):
            self._train(data, holdout, holdout.labels)
            return self
        self.model_ = update.updated(self.model_, data, holdout, options)
        if np.any(self.model_.outliers.rows >= len(data) - len(new)):
            self._warn_of_extremes()
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _fit_several(self, X: Any, Y: Any, per_row: dict[str, Any]) -> None:
        self.responses_, self.axes_ = several.fit_each(self, X, Y, per_row), Axes()
        self._learn_inputs(X)
        for absent in _OF_ONE_RESPONSE:
            setattr(self, absent, None)

    def _observations(
        self, matrix: Floats, y: Floats, noise_sd: Any, censoring: Any, exposure: Any
    ) -> Observations:
        """Each row is a site of its own, so far."""
        y, side = responses.censored(y, self.censoring if censoring is None else censoring)
        known_sd = responses.known_errors(0.0 if noise_sd is None else noise_sd, len(y))
        exposures = self._rows(matrix, None, exposure).exposure
        return Observations(matrix, y, side, known_sd, exposures, np.arange(len(y)))

    def _train(self, data: Observations, holdout: Holdout, groups: Any) -> None:
        arguments = self.get_params(deep=False)
        options = settings.options(arguments, has_exposure=self.exposure_ is not None)
        responses.check(data, options)
        design = Design.learn(self.encoder_, data.matrix)
        plan = settings.plan(arguments, data, holdout, groups)
        self.axes_ = settings.axes(arguments, self.encoder_, data.matrix)
        task = Task(data, holdout, self.encoder_, design.filler, options, plan, self.axes_)
        if settings.is_plain(arguments):
            is_centered = self.mean != "zero"
            self.model_, fit = train_plain(task, design, self.kernel, self.noise, is_centered)
        else:
            self.model_, fit = train_default(task)
        self.kernel_, sds = fit.family.hyperparameters(fit.theta)
        self.noise_ = float(sds[0])
        self.tuning_ = replace(fit.tuning, names=tuple(fit.family.space.names))
        self.log_likelihood_ = log_likelihood(fit)
        for doubt in self.tuning_.doubts:
            warnings.warn(doubt, stacklevel=4)
        self._warn_of_extremes()

    def _warn_of_extremes(self) -> None:
        for concern in outliers(self.model_) if self.outliers == "auto" else ():
            warnings.warn(concern.worded(), ExtremeWarning, stacklevel=5)

    def _named_inputs(self) -> tuple[Any, list[Any]]:
        return settings.named_inputs(self.get_params(deep=False))


def _name_of(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else None
