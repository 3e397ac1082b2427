"""Gaussian process regression."""

import warnings
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from kriglet.encoding.axes import Axes
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import Settled, TableEncoder
from kriglet.encoding.frames import as_frame
from kriglet.encoding.future import future_of
from kriglet.encoding.grid import Region
from kriglet.estimators import arguments, explaining, per_row, scoring
from kriglet.estimators.base import TableRegressor
from kriglet.estimators.compact import CompactModel
from kriglet.estimators.draws import joint_draws
from kriglet.estimators.exposure import exposure_column, exposure_to_learn
from kriglet.estimators.kept_rows import KeptRows
from kriglet.estimators.output import Output, Outputs
from kriglet.estimators.per_row import PerRow
from kriglet.estimators.predicting import OutputsPredictor
from kriglet.estimators.responses import Responses, name_of, read_responses
from kriglet.estimators.training import fitted_outputs, updated_outputs
from kriglet.estimators.validation import check_chance, check_count
from kriglet.estimators.weights import among
from kriglet.explain.choices import choices
from kriglet.explain.effects import effect_of
from kriglet.explain.sensitivity import interaction_table, sensitivity_table
from kriglet.explain.summary import Summary
from kriglet.gp.kernels import Kernel
from kriglet.gp.tuning.problem import Tuning
from kriglet.joint.totals import totals
from kriglet.model.predictor import Predictor
from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import serial_blas


class GaussianProcess(OutputsPredictor[Outputs], TableRegressor):
    """Gaussian process regression on a table, with nothing to tune.

    With no `kernel` it fits the default model, which works out the kind of response, scales its
    own inputs, and calibrates its intervals on held-out rows. With a `kernel` it fits the plain
    model: that kernel on the inputs as given, a constant mean and one noise level. Setting
    `mean="zero"`, `tuning="fixed"` or a `noise` other than 0 without a kernel also gives the plain
    model, of `Matern(ard=True)`. An argument that could have no effect is refused.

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
        the objective of `"likelihood"` and `"cv"`. Many series can only be tuned by likelihood.
    n_starts : int, optional
        Starts of the optimiser: five for a kernel of yours on up to 1,000 rows, otherwise one.
    n_draws : int
        Draws for `"posterior"` and `"prior_sampling"`.
    cv : int or splitter, optional
        The folds of `tuning="cv"`; by default ten, shuffled, with groups kept together.
    solver : {"auto", "exact", "neighbors"}
        `"auto"` predicts exactly up to 3,000 distinct rows. The default model is tuned on
        neighbours from 1,600 on.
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
    exposure : a column, optional
        What the expected response is proportional to, such as years insured. It is not an input.
        Being in `X`, it follows the rows through scikit-learn's tools.
    categorical : sequence of names or positions, optional
        Columns whose numbers are codes.
    not_missing : list, optional
        Values that look like a code for missing, such as -9999 or `"9999-12-31"`, but are real.
    time : a column, "auto" or None
        What forecasts run along: dates or numbers. `"auto"` takes a table's column of dates,
        if any others follow from it or are fixed within each series.
    series : a column or a list of them, "auto" or None
        The labels that name each row's series, in a table of many. `"auto"` takes the fewest
        columns, of text or whole numbers, within which the times do not repeat.
    holidays : str, optional
        A country or a region whose holidays get effects of their own, such as `"US"` or `"DE-BY"`.
        A weekly or monthly row gets those of the period that it stands for.
    coordinates : two or three columns, "auto" or None
        Where each row lies. Columns named as a longitude and a latitude are on the sphere, and any
        others on a plane. `"auto"` takes those, an easting and a northing, or x and y in metres.
        A third is depth, which gets a length scale of its own.
    random_state : int
        Seeds the starts, the default folds and the samplers.

    Attributes
    ----------
    kernel_ : Kernel
        With numbers for hyperparameters; of samplers, their posterior geometric means. The default
        model's is that of its heaviest member, on a standardised scale: read `summary()` instead.
    noise_ : float
        The noise sd, on the same scale.
    log_likelihood_ : float
        The log marginal likelihood there, of the rows that the model has learned. Under the
        neighbour solver it covers a sample of them, of about 4,000 at most.
    tuning_ : Tuning
        Every start's end point, the draws, and their diagnostics.
    n_samples_fit_ : int
        The number of rows that it has learned.
    exposure_ : float or None
        The training rows' mean exposure, if they had one. The summary and effects assume it.
    exposure_name_ : str or None
        The name of its column or Series, which is the column that `kriglet predict` looks for.
    weight_ : float or None
        The training rows' mean weight, which a row to predict has by default. It is None without
        weights, and for a count or a binary response, whose distribution no weight changes.
    response_name_ : str or None
        The name of the response's Series, which the plots show.
    response_kind_ : str or None
        The value of `response=` that it was fitted under, such as `"count"`; None for several.
    component_names_ : list
        The columns of `components`. It is empty for a model that has none.
    labels_ : dict
        For each response that held two labels, by its name, those that stand for 0 and for 1.
    axes_ : Axes
        Which of `encoder_.columns` are the `time`, the `series` and the `coordinates`.
    domain_ : Domain
        The training table's inputs, encoded, from which `future` and `grid` are made.
    responses_ : dict
        After a fit to several responses, each one's own `GaussianProcess`, by name. Only those
        have the first five attributes. Otherwise it is empty.
    guides_ : dict
        In such a model, those of the other responses that are inputs to it.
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
        n_draws: int = arguments.DRAWS,
        cv: Any = None,
        solver: str = "auto",
        n_neighbors: int | None = None,
        censoring: Any = None,
        target_transform: str = "auto",
        outliers: str = "auto",
        exposure: str | int | None = None,
        categorical: Any = None,
        not_missing: Any = None,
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
        self.exposure = exposure
        self.categorical = categorical
        self.not_missing = not_missing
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
        sample_weight: Any = None,
    ) -> Self:
        """Learn from a table and its responses.

        Parameters
        ----------
        X : data frame or array
            Numbers, categories, booleans and dates, with or without blanks.
        y : one number a row, or one of two labels; or a column for each of several responses
            Of several, any may be blank in any row. Each gets a model under the same arguments. One
            that was measured more often becomes an input to the others, if held-out rows gain by
            it. Arrays that `predict` and its kin return then have a column for each response, and
            other answers come in a dictionary by name.
            Text such as `<0.5` or `>100` is censored at that value.
        groups : one label a row, optional
            Rows that belong together, which are held out together when error bars are set.
        noise_sd : number or one a row, optional
            Known measurement errors, in the response's units. Further noise is still learned.
        censoring : (low, high) or an array of two columns, optional
            Limits for these rows, in place of the estimator's. An array of rows × responses × 2
            gives each of several responses its own.
        exposure : one positive number a row, optional
            What the expected response is proportional to, if no column of `X` holds that.
        sample_weight : one number a row, optional
            A row of weight w is as precise as the mean of w rows. Only the ratios matter, and a
            weight of zero drops the row.
        """
        settings = self.get_params(deep=False)
        arguments.check(settings)
        self._forget_fit()
        rows = len(as_frame(X)[0])
        y, censoring = self._learn_labels(y), self._limits(censoring)
        responses, limits = read_responses(y, rows, censoring=censoring)
        exposure = exposure_to_learn(X, self.exposure, exposure)
        self.exposure_name_ = name_of(exposure)
        given = PerRow.of(rows, groups, noise_sd, limits, exposure, sample_weight)
        kept = KeptRows.of(X, responses, given)
        X, responses, given = kept.X, kept.responses, kept.given
        for at, (name, values) in enumerate(responses.items()):
            self._refuse_codes(X, name, values, given.limits[:, at])
        categorical, named = arguments.named_inputs(settings)
        # A kernel of the user's is written for the columns that they gave.
        encoder, matrix = self._learn_columns(
            X,
            responses,
            categorical,
            as_given=self.kernel is not None,
            named=named,
            exposure=None if self.exposure is None else self.exposure_name_,
        )
        domain = arguments.domain(settings, encoder, matrix, next(iter(responses.values())))
        with among(kept.rows):
            outputs = fitted_outputs(settings, X, domain, responses, given)
        self.outputs_ = replace(outputs, dropped=kept.dropped)
        explaining.warn_of_new_concerns(self.outputs_, None, self.outliers == "auto")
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
        sample_weight: Any = None,
    ) -> Self:
        """Learn from more rows, without tuning again. The arguments are those of `fit`.

        The choices, hyperparameters and calibration stay, so fit afresh once the table has grown by
        half. Boosted trees learn nothing new, and lose weight instead. Rows that the model cannot
        hold bring a whole new fit: the first negative response, or with `noise=0` a run that the
        kernel cannot pass through. Without `noise_sd`, the rows get the root mean square so far,
        and without `sample_weight` the mean.
        """
        outputs, rows = self._outputs, len(as_frame(X)[0])
        responses, limits = self._responses(X, y, self._limits(censoring))
        exposure = exposure_to_learn(X, exposure_column(outputs.domain.encoder, X), exposure)
        given = PerRow.of(rows, groups, noise_sd, limits, exposure, sample_weight)
        kept, settings = KeptRows.of(X, responses, given), self.get_params(deep=False)
        self._refuse_new_codes(kept)
        with among(kept.rows):
            grown = updated_outputs(settings, outputs, kept.X, kept.responses, kept.given)
        self.outputs_ = replace(grown, dropped=kept.dropped_after(outputs))
        explaining.warn_of_new_concerns(self.outputs_, outputs, self.outliers == "auto")
        return self

    def predict(  # type: ignore[override]
        self,
        X: Any,
        return_std: bool = False,
        return_cov: bool = False,
        include_noise: bool = True,
        noise_sd: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        """The expected response of each row, with its sd or the rows' covariance on request.

        `predict_interval`, `predict_distribution`, `log_density` and `sample_y` take
        `include_noise`, `noise_sd`, `exposure` and `sample_weight` too.

        Parameters
        ----------
        include_noise : bool
            Describe a new observation; if False, the underlying function, which is its mean.
        noise_sd : number or one a row, optional
            The new observations' known measurement error; by default the root mean square of
            those given to `fit`, on the scale on which the response is modelled.
        exposure : number or one a row, optional
            A model that was fitted with one needs it, unless its column is in `X`. With 1, it
            predicts the rate.
        sample_weight : number or one a row, optional
            For a model that was fitted with them: the new observations' weights, by default the
            training rows' mean. They change the noise, and not the expected response.
        """
        given = {"noise_sd": noise_sd, "exposure": exposure, "sample_weight": sample_weight}
        options = {"include_noise": include_noise, **given}
        if not return_cov:
            return super().predict(X, return_std, **options)
        if return_std:
            raise ValueError("ask for return_std or return_cov, not both")
        return self._outputs.side_by_side(lambda own: own.mean_and_covariance(X, **options))

    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        include_noise: bool = True,
        noise_sd: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
    ) -> Floats:
        """Joint draws of the response: a row for each row of `X`, a column for each draw.

        Several responses lie along a middle axis, and are correlated as their errors are.
        """
        check_count("n_samples", n_samples, 1)
        given = {"noise_sd": noise_sd, "exposure": exposure, "sample_weight": sample_weight}
        rng = np.random.default_rng(random_state)
        return joint_draws(self._outputs, X, n_samples, rng, include_noise=include_noise, **given)

    def predict_total(
        self,
        X: Any,
        by: Any = None,
        level: float = 0.95,
        noise_sd: Any = None,
        exposure: Any = None,
        average: bool = False,
        quantiles: Any = (),
        sample_weight: Any = None,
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
        noise_sd, exposure, sample_weight : optional
            As in `predict`.
        average : bool
            Describe the mean of the responses, in a column `average`, in place of their sum.
            The cells of a grid in longitude and latitude count by their areas.
        quantiles : a chance, or a list of them
            Each adds a column such as `q0.9`: the value that the sum stays within with that chance.
            An order of that size meets the demand at that service level.
        """
        check_chance("level", level)
        chances = list(dict.fromkeys(np.ravel(() if quantiles is None else quantiles).tolist()))
        for chance in chances:
            check_chance("quantiles", chance)
        labels, index = per_row.labels(X, by, self.encoder_)

        def total(output: Output) -> pd.DataFrame:
            rows = output.rows(X, True, noise_sd, exposure, sample_weight, are_joint=True)
            return totals(output.model, rows, labels, level, chances, average).set_axis(index)

        return self._outputs.each(total)

    def log_density(self, X: Any, y: Any, censoring: Any = None, **options: Any) -> Floats:
        """Each row's log predictive density, in the units of `y`; at a limit, the log mass beyond.

        For a count, a binary response, an exact zero of an amount or a bound, it is a probability.
        `censoring` gives limits for these rows, in place of the estimator's.
        """
        responses, limits = self._responses(X, y, self._limits(censoring))
        return scoring.log_densities(self._outputs, X, responses, limits, options)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², the share of the responses' variance that the predictions explain.

        Of several responses it is the mean, each over the rows that have it.
        """
        return scoring.mean_r2(self._outputs, X, self._responses(X, y)[0], sample_weight, exposure)

    def future(self, periods: int) -> pd.DataFrame:
        """The next `periods` times of each series, as a table that is ready for `predict`.

        Times follow the table's own calendar, such as every fourth week, the 30th, or opening
        hours. A series keeps its labels and any input that is fixed within it, and an input that
        only restates the time, such as the weekday, follows it. Any other is blank, which widens
        the interval; fill in those that you know. A column for the exposure gets its series' mean.

        Where most series run to the table's end, all go on from there. One that stopped earlier is
        left out, and a warning names it. Otherwise each goes on from its own end.
        """
        check_count("periods", periods, 1)
        table = future_of(self.domain_, periods)
        if name := self.encoder_.exposure:
            table[name] = self.usual_exposures(table)
        return table

    def usual_exposures(self, X: Any) -> Floats:
        """The mean exposure of each row's series in training; for an unseen series, of all rows."""
        return self._outputs.first.usual_exposures(X)

    def grid(
        self, size: Any, within: Any = None, crs: Any = None, depth: float | None = None
    ) -> pd.DataFrame:
        """Evenly spaced places over the data, `size` along its longer side, ready for `predict`.

        The first coordinate changes fastest. Any time is the latest. Other inputs are blank, and so
        are interpolated from the samples; fill in those that you know. Longitudes are written as
        the data writes them.

        Parameters
        ----------
        size : int or data frame
            A data frame gives places of your own. It gets a blank column for any input it lacks.
        within : GeoJSON or its path, a shapely geometry, a list or dictionary of those, optional
            Polygons for the grid to cover instead. The column `area` names each place's, and a
            place in two has a row for each. It needs the `gis` extra.
        crs : str, optional
            The samples' coordinate system, such as `"EPSG:25832"`, to bring `within` into. Samples
            in longitude and latitude need none.
        depth : float, optional
            For a model with a third coordinate; by default the sampled value nearest to 0.
        """
        grid = Region(self.domain_).grid(size, within, crs, depth)
        if grid.areas and grid.areas.overlap:
            warnings.warn(
                f"The polygons overlap, so take totals by={grid.area_column!r}: a total of all "
                "the rows would count some places twice.",
                stacklevel=2,
            )
        table, name = grid.table, self.encoder_.exposure
        if name and (name not in table or table[name].isna().all()):
            return table.assign(**{name: self.exposure_})
        return table

    def summary(self) -> Summary:
        """What was chosen, how well held-out rows are predicted, and whether to trust the fit."""
        return self._outputs.each(explaining.summary, self._outputs, self.labels_)

    def compact(self, increasing: Any = None, decreasing: Any = None) -> CompactModel:
        """A small model that predicts nearly as this one does, and holds no training row.

        Its `summary()` says what it lost. A model of many series, or of a time alone, has none.

        Parameters
        ----------
        increasing, decreasing : names or positions of columns, optional
            Inputs with which the predicted mean may never fall, and never rise. That holds exactly,
            for every row and every response. They are numbers, dates, or Yes and No.
        """
        from kriglet.estimators.compacting import compacted  # predicting does without it

        self._check_fitted()
        return compacted(self, increasing, decreasing)

    def effect(
        self, column: str | int, level: float = 0.95, by: str | int | None = None
    ) -> pd.DataFrame:
        """The function along one input, with the others at their medians or commonest levels.

        The columns are `value`, `mean`, and the ends `lower` and `upper` of the band at `level`.
        With `by`, there is a curve for a low, a middling and a high value of that other input, or
        for each of its four commonest levels, and the column `by` says which.
        """
        return self._outputs.each(lambda own: effect_of(own.model, own.encoder, column, level, by))

    def explain(self, X: Any, exposure: Any = None) -> pd.DataFrame:
        """Why each prediction is what it is: a `baseline`, and what each input adds to it.

        Each row sums to its prediction, in the response's units. The baseline is the mean
        prediction of rows that stand for the training table, at this row's `exposure`. The rest are
        Shapley values against those rows, estimated from a fixed sample of orders, so a row gets
        the same ones in any company. They describe the model, and need not be causes.

        A column that the model left out adds 0. An input that is itself called `baseline` appears
        as `baseline (input)`.
        """
        return self._outputs.each(explaining.contributions, X, exposure)

    def components(self, X: Any, exposure: Any = None) -> pd.DataFrame:
        """Each forecast, or fitted value, as a sum of parts in the response's units.

        The columns are `trend`; a season for each cycle that the table can show, such as `yearly`
        and `weekly`; `holidays`, with any days that recur; and `other inputs`, which is what those
        add by differing from their usual values in the row's series. Each row sums to its
        prediction. It needs a model that has a time, and the default kernel.
        """
        return self._outputs.each(explaining.components, X, exposure)

    def similar(self, X: Any, k: int = 5, return_responses: bool = False) -> Any:
        """The positions of the `k` training rows most like each row of `X`, the nearest first.

        Each input counts by how far it moves the prediction, so these are the rows that the model
        leans on, as a valuer does on comparable sales. Lone extremes are never among them. With
        `return_responses`, a second array holds those rows' responses.
        """
        check_count("k", k, 1)
        return self._outputs.each(explaining.similar, self._outputs, X, k, return_responses)

    def sensitivity(self) -> pd.DataFrame:
        """By input, Sobol's `first_order` and `total` shares of the variance of predictions.

        The first is what the input does alone, and the second adds its interactions. Each input
        varies as it does in the training table, but independently of the others. So of two inputs
        that move together, each is credited only with what the model does when it alone changes,
        and combinations that the table lacks count too. Distinct values that are spread evenly, as
        a simulator's runs are, stand for their whole range.

        `first_order_lower`, `first_order_upper`, `total_lower` and `total_upper` are 95% intervals
        for the true function's shares, from draws of the posterior.
        """
        return self._outputs.each(lambda output: sensitivity_table(output.model, output.encoder))

    def interactions(self) -> pd.DataFrame:
        """Pairs of inputs whose effects do not merely add, the strongest first.

        The columns are the inputs, `first` and `second`, and the `share` of the variance of
        predictions that needs both, with inputs varying as in `sensitivity`. The pairs are those of
        the six inputs that matter most. `effect(first, by=second)` shows one.
        """
        return self._outputs.each(lambda output: interaction_table(output.model, output.encoder))

    @property
    def kernel_(self) -> Kernel:
        return self._only_output.hyperparameters.kernel

    @property
    def noise_(self) -> float:
        return self._only_output.hyperparameters.noise_sd

    @property
    def log_likelihood_(self) -> float:
        return self._only_output.hyperparameters.log_likelihood

    @property
    def tuning_(self) -> Tuning:
        return self._only_output.hyperparameters.tuning

    @property
    def n_samples_fit_(self) -> int:
        return len(self.model_.data)

    @property
    def model_(self) -> Predictor:
        return self._only_output.model

    @property
    def encoder_(self) -> TableEncoder:
        outputs = self._outputs
        return outputs.domain.encoder if outputs.are_several else outputs.first.encoder

    @property
    def axes_(self) -> Axes:
        return self._outputs.domain.axes if self._outputs.are_several else self.model_.axes

    @property
    def domain_(self) -> Domain:
        return self._outputs.domain

    @property
    def component_names_(self) -> list[str]:
        return explaining.names_of_components(self._only_output)

    @property
    def responses_(self) -> dict[str, Self]:
        by_name = self._outputs.by_name
        return {name: self._of_one(name, by_name[name]) for name in self._several_names()}

    @property
    def guides_(self) -> dict[str, Self]:
        auxiliary = {} if self._outputs.are_several else self._outputs.first.auxiliary
        return {name: self._of_one(each.name, each.output) for name, each in auxiliary.items()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "outputs_")

    @property
    def _only_output(self) -> Output:
        if self._outputs.are_several:
            raise AttributeError("each of several responses has its own; look in responses_")
        return self._outputs.first

    def _of_one(self, name: str | None, output: Output) -> Self:
        one = copy(self)
        one.outputs_ = replace(self.outputs_, by_name={name: output}, correlation=np.eye(1))
        one.labels_ = {key: own for key, own in self.labels_.items() if key == name}
        return one

    def _responses(self, X: Any, y: Any, censoring: Any = None) -> tuple[Responses, Floats]:
        names, rows = list(self._outputs.by_name), len(as_frame(X)[0])
        return read_responses(self._as_numbers(y), rows, names, censoring)

    def _refuse_new_codes(self, new: KeptRows) -> None:
        domain = self._outputs.domain
        if not Settled.of(new.X):
            matrix = domain.encoder.encode(new.X)
            domain.encoder.refuse_codes(matrix, self.not_missing, domain.matrix)
        for at, (name, output) in enumerate(self._outputs.by_name.items()):
            limits, learned = new.given.limits[:, at], output.model.data.y
            self._refuse_codes(new.X, name, new.responses[name], limits, learned)

    def _limits(self, censoring: Any) -> Any:
        return self.censoring if censoring is None else censoring

    def _reasons(self, X: Any) -> np.ndarray:
        return self.outputs_.reasons(X)

    def _choices(self) -> dict[str, list[str]]:
        return {
            f"Chosen for {name or 'the response'}": list(choices(own.model, own.encoder))
            for name, own in self.outputs_.by_name.items()
        }
