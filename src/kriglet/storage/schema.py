"""Format 3: every record that a model file may hold, with its fields and their types.

The names here are the format. A record's second entry says where its class is, and only that
changes when the class does. A class is imported when a file first holds it: import none up here.
`Ref` takes the names of records, or of the families that they are listed in.
Lengths of one name must agree within a record, and those in `shared` throughout the model.

`docs/model-files.md` says how to change what is stored.
"""

# Keywords spell a record's fields, whether it has them alone or shares them.
# ruff: noqa: C408

from typing import Any

import numpy as np

from kriglet.storage.bindings import Estimator, OwnKernel, Splitter, Twister
from kriglet.storage.fields import (
    BOOLEAN,
    FINITE,
    FLAG,
    INTEGER,
    KERNEL_CLASS,
    NONE,
    NUMBER,
    POSITIVE,
    SIZE,
    TEXT,
    Array,
    Choice,
    Either,
    FixedTuple,
    Given,
    Many,
    Ref,
    Within,
    booleans,
    count,
    finite,
    floats,
    integers,
    mapping,
    optional,
    position,
    positions,
    sizes,
)
from kriglet.storage.records import Record, Schema

BOUNDS = FixedTuple(NUMBER, NUMBER)
NUMBERS = Given(NUMBER)
COLUMNS = Given(NUMBER, TEXT)
SETTING = Given(NUMBER, Ref("Param", "Multiple"))
SEED = Given(INTEGER, Ref("RandomState"))
FOLDS = Given(INTEGER, Ref("splitter"))
ATTRIBUTE = Given(BOOLEAN, NUMBER, TEXT, Ref("kernel", "setting", "splitter", "RandomState"))

_MOST_ROWS = 10**8
INPUT, ROWS, HARMONICS = position("inputs"), count(1, _MOST_ROWS), count(0, 1000)
DOF = Within(NUMBER, 1e-3, np.inf)
# A part of a table keeps the labels that its rows had in the whole.
_ROW_LABELS = Within(integers("rows"), -1, _MOST_ROWS)

_SHARED = "rows", "inputs", "numbers", "terms", "hyperparameters"
_OUTPUT = Ref("Output", own=_SHARED)

# Fields that several records have in common.
_LABELS = mapping(optional(TEXT), FixedTuple(TEXT, TEXT))
_ANY_ESTIMATOR = dict(
    categorical=COLUMNS,
    not_missing=COLUMNS,
    requests=Many(FixedTuple(TEXT, TEXT, Either(NONE, BOOLEAN, TEXT))),
)
_ESTIMATOR = dict(**_ANY_ESTIMATOR, n_features_in_=INTEGER, labels_=_LABELS)
_PROCESS = dict(
    kernel=optional(Ref("kernel")), mean=TEXT, tuning=TEXT, n_starts=optional(INTEGER),
    n_draws=INTEGER, cv=FOLDS, solver=TEXT, n_neighbors=optional(INTEGER), random_state=SEED,
    time=COLUMNS, series=COLUMNS, holidays=optional(TEXT), coordinates=COLUMNS, exposure=COLUMNS,
)  # fmt: skip
_LINEAR = dict(
    **_ESTIMATOR, encoder_=Ref("TableEncoder"), novelty_=Ref("detector"),
    design_=Ref("Design"), intercept_=NUMBER, errors_=Ref("ErrorDistribution"),
    response_name_=optional(TEXT), n_samples_fit_=optional(INTEGER), weight_=optional(NUMBER),
)  # fmt: skip
_RIDGE = dict(
    **_LINEAR, standardize=FLAG, cv=FOLDS, random_state=SEED,
    scale_=sizes("terms"), coef_=finite("terms"), k_=NUMBER, lam_=NUMBER,
    cv_rmse_=floats(None, None), grid_=Ref("RidgeNeighborGrid"),
)  # fmt: skip
_DETECTOR = dict(
    design=Ref("Design"),
    lowest=floats("inputs"),
    highest=floats("inputs"),
    had_blanks=booleans("inputs"),
)
_TREND = dict(columns=COLUMNS, amplitude=SETTING, ard=FLAG)
_STATIONARY = dict(**_TREND, length_scale=SETTING, codes=Many(INTEGER))
_MARKOV = dict(columns=COLUMNS, amplitude=SETTING, length_scale=SETTING)
_COMBINATION = dict(columns=COLUMNS, terms=Many(Ref("kernel")))
_CURVE = dict(center=FINITE, scale=POSITIVE)
_FOLDS = dict(n_splits=INTEGER, shuffle=FLAG, random_state=SEED)
_SHUFFLES = dict(n_splits=INTEGER, test_size=NUMBERS, train_size=NUMBERS, random_state=SEED)


def _is(value: Any, record: str) -> bool:
    return SCHEMA.records[record].binding.holds(value)


def _holds_groups_out_first(model: Any) -> bool:
    is_grouped = [_is(each.scheme, "LeaveGroupOut") for each in model.regimes]
    return is_grouped[:1] == [True]


def _has_its_groups_columns(model: Any) -> bool:
    schemes = [each.scheme for each in model.regimes if _is(each.scheme, "NewGroups")]
    return all(each.column < each.matrix.shape[1] <= model.data.matrix.shape[1] for each in schemes)


def _has_all_noise_sds(member: Any) -> bool:
    return member.noise.basis(member.data.matrix[:1]).shape[1] == len(member.noise_sds)


def _suits_its_inputs(member: Any) -> bool:
    width = member.inputs(member.data.matrix[:1]).shape[1]
    shared = member.common.trends if _is(member, "PanelMember") else member.kernel
    leaves = [leaf for leaf in (member.kernel + shared).leaves() if not _is(leaf, "OwnKernel")]
    values = [getattr(leaf, name) for leaf in leaves for name in leaf.hyperparameters]
    codes = {code for leaf in leaves for code in getattr(leaf, "codes", ())}
    is_in_range = codes <= set(range(width)) and all(np.all(np.less_equal(0, v)) for v in values)
    return is_in_range and _suits(member.kernel + shared, width)


def _has_sound_metric(nearby: Any) -> bool:
    return bool(np.isfinite(nearby.metric(nearby.inputs(nearby.matrix[:1]))).all())


def _suits(kernel: Any, width: int | None = None) -> bool:
    """Whether each hyperparameter is one number, or one for each column, as far as is known."""
    return all(
        np.shape(getattr(leaf, name))
        in ((), (len(leaf.active(width) if width else leaf.columns or ()),))
        for leaf in (kernel.leaves() if kernel else ())
        if not _is(leaf, "OwnKernel") and (width or leaf.columns)
        for name in leaf.hyperparameters
    )


def _is_small(kernel: Any) -> bool:
    """Sums that share their terms can double in size with each record."""
    return len(list(kernel.leaves())) <= 10_000


def _has_sound_trees(member: Any) -> bool:
    width = member.inputs(member.data.matrix[:1]).shape[1]
    has_all = len(member.precisions) == len(member.unique.rows) and bool(member.bags)
    return has_all and all(
        bag.forest.fits(width) and len(bag.scores) == len(member.codes) for bag in member.bags
    )


def _has_all_values(member: Any) -> bool:
    from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend

    row = member.data.matrix[:1]
    width = member.kernel.gradient_length() + member.noise.basis(row).shape[1]
    shared = LocalPlusTrend(member.common.trends).features(member.inputs(row)).shape[1]
    widths = {each.coefficients.shape[1] for each in member.common.effects}
    return width == member.values.shape[1] and {shared} == {
        len(member.common.coefficients),
        *widths,
    }


def _has_equal_groups(imputer: Any) -> bool:
    return 0 < imputer.groups <= imputer.count <= 1000 and not imputer.count % imputer.groups


def _has_all_slopes(model: Any) -> bool:
    """A polynomial has as many again for each further power."""
    powers = model.polynomial_.basis.degree if _is(model, "LeastSquares") else 1
    return len(model.coef_) == powers * len(model.design_.sources)


# fmt: off
SCHEMA = Schema(
    shared=_SHARED,
    estimator=[
        Record("GaussianProcess", Estimator("estimators.gaussian_process.GaussianProcess"),
               **_ESTIMATOR, **_PROCESS, response=TEXT, bounds=NUMBERS, noise=SETTING,
               censoring=NUMBERS, target_transform=TEXT, outliers=TEXT,
               exposure_name_=optional(TEXT), outputs_=Ref("Outputs")),
        Record("GaussianProcessClassifier",
               Estimator("estimators.classifier.GaussianProcessClassifier"), **_ANY_ESTIMATOR,
               **_PROCESS, classes_=Given(BOOLEAN, NUMBER, TEXT), regressor_=Ref("GaussianProcess"),
               ).needing("two classes", lambda own: own.classes_.shape == (2,)),
        Record("LeastSquares", Estimator("estimators.least_squares.LeastSquares"), **_LINEAR,
               degree=INTEGER, polynomial_=Ref("Polynomial"), coef_=floats(None),
               ).needing("a slope for each term", _has_all_slopes),
        Record("RidgeNeighbors", Estimator("estimators.ridge_neighbors.RidgeNeighbors"), **_RIDGE,
               k=NUMBERS, lam=NUMBERS,
               ).needing("a slope for each term", _has_all_slopes),
        Record("RidgeNeighborsCV", Estimator("estimators.ridge_neighbors.RidgeNeighborsCV"),
               **_RIDGE, ks=NUMBERS, lams=NUMBERS,
               ).needing("a slope for each term", _has_all_slopes),
        Record("CompactModel", "estimators.compact.CompactModel", outputs_=Ref("ByResponse"),
               novelty_=Ref("OutlineDetector"), labels_=_LABELS, exposure_name_=optional(TEXT),
               n_features_in_=INTEGER, censoring=NUMBERS),
    ],
    compact=[
        Record("ByResponse", "estimators.by_response.ByResponse",
               by_name=mapping(optional(TEXT), Ref("CompactOutput")),
               ).needing("a model", lambda outputs: bool(outputs.by_name)),
        Record("CompactOutput", "estimators.compact.CompactOutput", encoder=Ref("TableEncoder"),
               model=Ref("Student", "TwoPartStudent"), exposure=optional(POSITIVE),
               weight=optional(POSITIVE), summary=Ref("CompactSummary")),
        Record("CompactSummary", "compact.summary.CompactSummary", rows=INTEGER, response=TEXT,
               rmse=NUMBER, full_rmse=NUMBER, held_back=INTEGER, increasing=Many(TEXT),
               decreasing=Many(TEXT)),
        Record("TwoPartStudent", "compact.student.TwoPartStudent", chance=Ref("Student"),
               size=Ref("Student")),
        Record("Student", "compact.student.Student", columns=Ref("Columns"), bins=Ref("Bins"),
               network=Ref("Network"), likelihood=Ref("likelihood"), outliers=Ref("Outliers"),
               dof=DOF, known=FINITE, widening=FINITE,
               ).needing("a network that suits its inputs", lambda student: student.is_sound),
        Record("Columns", "compact.features.Columns", filler=Ref("BlankFiller"),
               directions=floats("inputs"), ranks=mapping(INTEGER, floats(None)),
               cycles=Many(Ref("Cycle")), occasions=Many(Ref("Occasions"))),
        Record("Bins", "compact.features.Bins", sources=integers("bins"), starts=finite("bins"),
               widths=finite("bins")),
        Record("Network", "compact.network.Network", layers=Many(Array(np.float32, None, None)),
               center=finite("outputs"), scale=finite("outputs")),
    ],
    output=[
        Record("Outputs", "estimators.output.Outputs", by_name=mapping(optional(TEXT), _OUTPUT),
               domain=Ref("Domain", own=("rows",)),
               dropped=mapping(optional(TEXT), Within(integers(None), 0, _MOST_ROWS)),
               correlation=floats(None, None),
               ).needing("a model, and a correlation for each pair", lambda own: own.by_name
                         and own.correlation.shape == (len(own.by_name),) * 2),
        Record("Output", "estimators.output.Output", has_calendar=BOOLEAN,
               encoder=Ref("TableEncoder"),
               novelty=Ref("NoveltyDetector"), model=Ref("predictor"), exposure=optional(POSITIVE),
               weight=optional(POSITIVE), auxiliary=mapping(TEXT, Ref("Auxiliary")),
               auxiliary_correlation=floats(None, None),
               ).needing("a correlation for each pair of auxiliary outputs",
                         lambda own: own.auxiliary_correlation.shape == (len(own.auxiliary),) * 2),
        Record("Auxiliary", "estimators.auxiliary.Auxiliary", name=TEXT, output=_OUTPUT,
               uses_measured=BOOLEAN, predicted_share=NUMBER),
    ],
    table=[
        Record("Domain", "encoding.domain.Domain", encoder=Ref("TableEncoder"), axes=Ref("Axes"),
               matrix=floats("rows", "inputs")),
        Record("TableEncoder", "encoding.encoder.TableEncoder", names=Many(TEXT), by_name=BOOLEAN,
               columns=Many(Ref("Column"), "inputs"), left_out=mapping(TEXT, Ref("LeftOut"))),
        Record("LeftOut", "encoding.left_out.LeftOut", cell=TEXT, cause=Choice(
               "blank", "exposure", "numbering", "identifier", "text", "unknown form")),
        Record("Column", "encoding.columns.Column", name=TEXT,
               kind=Choice("number", "category", "date"), levels=Many(TEXT),
               notation=Ref("Notation")),
        Record("Notation", "encoding.notation.Notation", decimal=TEXT, unit=TEXT, typical=NUMBER,
               dates=TEXT, zone=TEXT, seasonal_zone=TEXT, first_year=count(0, 9999),
               missing=Many(TEXT)),
        Record("BlankFiller", "encoding.blanks.BlankFiller", numeric=positions("inputs", "numbers"),
               flagged=positions("inputs", None), center=finite("numbers"), scale=sizes("numbers"),
               low=finite("numbers"), high=finite("numbers"),
               precision=finite("numbers", "numbers")),
        Record("Outline", "encoding.novelty.Outline", center=floats("width"),
               whitener=floats("width", "numbers")),
    ],
    detector=[
        Record("NoveltyDetector", "encoding.novelty.NoveltyDetector", **_DETECTOR,
               sample=floats(None, "inputs")),
        Record("OutlineDetector", "encoding.novelty.OutlineDetector", **_DETECTOR,
               outline=Ref("Outline"), reach=NUMBER),
    ],
    linear=[
        Record("RidgePath", "linear.ridge.RidgePath", center=finite("terms"), level=FINITE,
               singular=sizes("rank"), directions=finite("terms", "rank"),
               projected=finite("rank")),
        Record("RidgeNeighborGrid", "linear.grid.RidgeNeighborGrid", ks=floats(1),
               lams=Within(floats(1), 0, np.inf),
               path=Ref("RidgePath"), searched=positions("terms", "searched"),
               points=finite("rows", "searched"), residuals=finite("rows", 1),
               weights=optional(floats("rows"))),
        Record("PowerBasis", "linear.polynomial.PowerBasis", middle=finite("width"),
               radius=sizes("width"), degree=count(1, 1000), columns=positions("width", "terms"),
               powers=Within(integers("terms"), 0, 1000)),
        Record("Polynomial", "linear.polynomial.Polynomial", basis=Ref("PowerBasis"),
               path=Ref("RidgePath"), n_rows=INTEGER, squared_error=NUMBER),
        Record("ErrorDistribution", "distributions.errors.ErrorDistribution", scale=SIZE,
               dof=DOF),
    ],
    predictor=[
        Record("Model", "model.model.Model", data=Ref("Observations"), axes=Ref("Axes"),
               regimes=Many(Ref("Regime")), calibration=Ref("Calibration"),
               likelihood=Ref("likelihood"), hyperparameters=Ref("Hyperparameters"),
               imputer=Ref("Imputer"),
               outliers=Ref("Outliers"), shared_noise=optional(Ref("SharedNoise")),
               lifts_mean=BOOLEAN,
               ).needing("a regime for rows among the data", _holds_groups_out_first,
               ).needing("groups that suit its inputs", _has_its_groups_columns),
        Record("TwoPart", "model.two_part.TwoPart", data=Ref("Observations"), chance=Ref("Model"),
               size=Ref("Model", own=("rows", "hyperparameters"))),
    ],
    stage=[
        Record("Observations", "gp.likelihoods.observations.Observations",
               matrix=floats("rows", "inputs"), y=finite("rows"), side=finite("rows"),
               known_sd=sizes("rows"), exposure=sizes("rows"), replicates=_ROW_LABELS,
               weight=sizes("rows")),
        Record("Regime", "model.regime.Regime", scheme=Ref("scheme"), stack=Ref("Stack"),
               growth=optional(Ref("PiecewiseLinear")), reach=NUMBER, rmse=NUMBER,
               correlation=NUMBER),
        Record("Hyperparameters", "model.model.Hyperparameters",
               member=Ref("ProcessMember", "PanelMember"), kernel=Ref("kernel"), noise_sd=NUMBER,
               tuning=Ref("Tuning"), recorded_log_likelihood=optional(NUMBER),
               ).needing("a kernel that suits its columns", lambda own: _suits(own.kernel)),
        Record("Stack", "model.stack.Stack", members=Many(Ref("member"), "members"),
               weights=sizes("members"), is_mixture=BOOLEAN, is_frugal=BOOLEAN),
        Record("Imputer", "model.imputation.imputer.Imputer", matrix=floats("rows", "inputs"),
               filler=Ref("BlankFiller"), axes=Ref("Axes"), is_dated=BOOLEAN,
               learned=positions("inputs", None), blank_codes=floats("inputs"), count=INTEGER,
               groups=INTEGER,
               ).needing("equal groups of a few imputations", _has_equal_groups),
        Record("Calibration", "model.calibration.Calibration", level=FINITE, dof=DOF,
               heteroscedastic=optional(Ref("HeteroscedasticScale")), optimism=FINITE,
               sample_size=DOF, retransformation=FINITE, known=FINITE,
               smoothed_variance=optional(Ref("PiecewiseLinear"))),
        Record("HeteroscedasticScale", "model.heteroscedastic.HeteroscedasticScale",
               nearby=Ref("NearbyErrors"), slopes=finite("features"), center=finite("features"),
               low=finite("features"), high=finite("features"), includes_function=BOOLEAN),
        Record("NearbyErrors", "model.heteroscedastic.NearbyErrors", inputs=Ref("inputs"),
               metric=Ref("Metric"), matrix=floats("rows", "inputs"), sizes=finite("rows"),
               ).needing("a metric that suits its inputs", _has_sound_metric),
        Record("Metric", "gp.solvers.metric.Metric",
               numbers=Within(integers("stepped"), 0, _MOST_ROWS),
               steps=floats("stepped"), codes=Within(integers("coded"), 0, _MOST_ROWS),
               code_gaps=floats("coded")),
        Record("Outliers", "model.outliers.Outliers", rows=positions("rows", None),
               chance=Within(NUMBER, 0, 1),
               excesses=finite("parts"), widths=sizes("parts"), weights=sizes("parts"),
               lift_sd=SIZE, bounds=BOUNDS, series=optional(Ref("SeriesIndex")),
               shares=sizes(None), keeps_mean=BOOLEAN, risk=optional(Ref("Risk")),
               discounted=INTEGER),
        Record("Risk", "model.outliers.Risk", highest=FINITE, offset=FINITE, share=POSITIVE,
               log_odds=Ref("ProcessMember", own=("rows",))),
        Record("SharedNoise", "model.copies.SharedNoise", inputs=Ref("inputs"),
               matrix=floats("unique", "inputs"), targets=finite("unique"), share=FINITE,
               reach=SIZE),
    ],
    scheme=[
        Record("LeaveGroupOut", "model.schemes.groups.LeaveGroupOut", labels=_ROW_LABELS),
        Record("RollingOrigin", "model.schemes.rolling.RollingOrigin", axes=Ref("Axes"),
               matrix=floats("rows", "inputs"), step=POSITIVE, longest=NUMBER),
        Record("SpatialBlocks", "model.schemes.blocks.SpatialBlocks", axes=Ref("Axes"),
               matrix=floats("rows", "inputs"), step=FINITE),
        Record("NewGroups", "model.schemes.groups.NewGroups", matrix=floats("rows", None),
               column=INPUT),
    ],
    axes=[
        Record("Axes", "encoding.axes.Axes", time=optional(INPUT),
               series=optional(Ref("SeriesIndex")), coordinates=Many(INPUT),
               depth=optional(INPUT), holidays=optional(TEXT), is_spherical=BOOLEAN),
        Record("SeriesIndex", "encoding.axes.SeriesIndex", columns=Many(INPUT),
               keys=floats(None, None),
               ).needing("a key of its own for each series", lambda own: own.has_distinct_keys),
        Record("SpatialFrame", "gp.inputs.spatial.SpatialFrame",
               columns=FixedTuple(INPUT, INPUT), is_spherical=BOOLEAN, origin=finite("space"),
               rotation=finite("space", "space"), axes=finite("space", None)),
        Record("Common", "model.common.Common", trends=Ref("kernel"), coefficients=finite(None),
               effects=Many(Ref("LabelEffects"))),
        Record("LabelEffects", "model.common.LabelEffects", column=INPUT, labels=floats("labels"),
               coefficients=finite("labels", None)),
    ],
    member=[
        Record("ProcessMember", "model.process.ProcessMember", name=TEXT, data=Ref("Observations"),
               unique=Ref("UniqueRows"), inputs=Ref("inputs"), kernel=Ref("kernel"),
               noise=Ref("Noise"), noise_sds=sizes(None), solver=Ref("solver"),
               ).needing("an sd for each part of the noise", _has_all_noise_sds,
               ).needing("hyperparameters that suit its inputs", _suits_its_inputs),
        Record("TreeMember", "model.trees.TreeMember", data=Ref("Observations"),
               unique=Ref("UniqueRows"), precisions=sizes(None), inputs=Ref("inputs"),
               codes=positions("inputs", None), bagging=Ref("Boosting", "ExtraTrees"),
               folds=_ROW_LABELS, bags=Many(Ref("Bag")),
               ).needing("trees that suit its inputs", _has_sound_trees),
        Record("PanelMember", "model.panel.PanelMember", name=TEXT, data=Ref("Observations"),
               unique=Ref("UniqueRows"), inputs=Ref("inputs"), series=Ref("SeriesIndex"),
               common=Ref("Common"),
               levels=finite("series"), loadings=finite("series"), scales=sizes("series"),
               kernel=Ref("kernel"), values=finite("series", None),
               noise=Ref("Noise"), solver=Ref("solver"),
               by_attributes=optional(Ref("ProcessMember", own=("rows",))),
               ).needing("hyperparameters that suit its inputs", _suits_its_inputs,
               ).needing("values that suit its kernels", _has_all_values),
        Record("PanelTrees", "model.panel_trees.PanelTrees", panel=Ref("PanelMember"),
               trees=Ref("TreeMember")),
    ],
    trees=[
        Record("Boosting", "model.ensembles.Boosting", folds=INTEGER, rows=INTEGER,
               prior_rows=NUMBER, leaves=INTEGER, rate=NUMBER),
        Record("ExtraTrees", "model.ensembles.ExtraTrees", folds=INTEGER, rows=INTEGER,
               prior_rows=NUMBER, trees=INTEGER),
        Record("Bag", "model.trees.Bag", forest=Ref("Forest"), scores=Many(floats(None))),
        Record("Forest", "model.forest.Forest", level=FINITE, depth=count(0, 64),
               roots=integers(None), columns=integers("nodes"), thresholds=floats("nodes"),
               children=integers("nodes", 2), values=finite("nodes")),
    ],
    process=[
        Record("UniqueRows", "gp.likelihoods.unique_rows.UniqueRows",
               of_row=Within(integers("rows"), -1, "unique"),
               rows=positions("rows", "unique"), targets=finite("unique"), counts=sizes("unique"),
               scatter=floats("unique"), known=sizes("unique"),
               site_variances=Within(floats("unique"), -np.inf, np.inf),
               shocks=sizes("unique"), offset=FINITE),
        Record("Noise", "gp.noise.Noise", blanks=Many(INPUT),
               terms=Many(Ref("Slope", "ByLevel"))),
        Record("Slope", "gp.noise.Slope", column=INPUT, knots=finite(None), rising=BOOLEAN),
        Record("ByLevel", "gp.noise.ByLevel", column=INPUT, shares=sizes(None)),
        Record("Tuning", "gp.tuning.problem.Tuning", draws=floats("draws", "hyperparameters"),
               weights=floats("draws"), names=Many(TEXT, "hyperparameters"),
               starts=Many(Ref("Start")), cv_mse=optional(NUMBER), ess=optional(NUMBER),
               pareto_k=optional(NUMBER), log_evidence=optional(NUMBER), r_hat=optional(NUMBER),
               divergences=optional(INTEGER), doubts=Many(TEXT)),
        Record("Start", "gp.tuning.problem.Start", initial=floats("hyperparameters"),
               final=floats("hyperparameters"), value=NUMBER),
    ],
    solver=[
        Record("ExactSolver", "gp.solvers.exact.ExactSolver"),
        Record("KalmanSolver", "gp.solvers.kalman.KalmanSolver"),
        Record("NeighborSolver", "gp.solvers.neighbors.NeighborSolver", neighbors=optional(ROWS),
               tuning_neighbors=ROWS, tuning_rows=ROWS, exact_rows=count(0, _MOST_ROWS),
               expert_rows=optional(ROWS)),
    ],
    inputs=[
        Record("Design", "encoding.design.Design", filler=Ref("BlankFiller"),
               levels=Many(FixedTuple(INPUT, floats(None)), make=list)),
        Record("WarpedInputs", "gp.inputs.warped.WarpedInputs", filler=Ref("BlankFiller"),
               warps=Many(Ref("warp"), "numbers"), features=Many(Ref("feature")),
               frame=optional(Ref("SpatialFrame"))),
        Record("ActiveSubspace", "gp.inputs.subspace.ActiveSubspace", warped=Ref("WarpedInputs"),
               axes=finite(None, None),
               ).needing("a weight for each number", lambda a: len(a.axes) == len(a.warped.varying),
               ),
        Record("SeriesInputs", "gp.inputs.for_trees.SeriesInputs", warped=Ref("WarpedInputs"),
               series=Ref("SeriesIndex"), kept=integers(None), varying=integers("varying"),
               usual=floats(None, "varying")),
        Record("TreeInputs", "gp.inputs.for_trees.TreeInputs", warped=Ref("WarpedInputs"),
               pairs=positions("inputs", None, 2)),
    ],
    warp=[
        Record("PiecewiseLinear", "gp.inputs.warps.PiecewiseLinear", knots=finite("knots"),
               heights=finite("knots")),
        Record("Logarithm", "gp.inputs.warps.Logarithm", origin=FINITE, low=FINITE, center=FINITE,
               scale=POSITIVE),
    ],
    feature=[
        Record("Cycle", "gp.inputs.features.Cycle", column=INPUT, period=POSITIVE, zone=TEXT),
        Record("Occasions", "gp.inputs.features.Occasions", column=INPUT, zone=TEXT,
               names=Many(TEXT), days=floats("days"), codes=floats("days")),
        Record("OffSale", "gp.inputs.off_sale.OffSale", axes=Ref("Axes"),
               lives=floats(None, 2)),
        Record("Group", "gp.inputs.features.Group", column=positions("inputs", None)),
        Record("Departure", "gp.inputs.features.Departure", column=INPUT, value=FINITE,
               step=POSITIVE),
    ],
    likelihood=[
        Record("Measured", "gp.likelihoods.measured.Measured", transform=Ref("curve"),
               bounds=BOUNDS, is_whole=BOOLEAN, is_rate=BOOLEAN, has_floor=BOOLEAN,
               keeps_mean=BOOLEAN),
        Record("Counted", "gp.likelihoods.counts.Counted", link=Ref("Transform"),
               dispersion=SIZE),
        Record("Accrued", "gp.likelihoods.amounts.Accrued", link=Ref("curve"), dispersion=SIZE),
        Record("Binary", "gp.likelihoods.binary.Binary", link=Ref("curve")),
        Record("Occurrence", "gp.likelihoods.binary.Occurrence", link=Ref("curve"),
               sizes_by_event=BOOLEAN),
    ],
    curve=[
        Record("Transform", "distributions.transforms.Transform", **_CURVE,
               power=optional(FINITE), knee=NUMBER, shift=NUMBER, ceiling=NUMBER),
        Record("Logit", "distributions.transforms.Logit", **_CURVE, low=FINITE, high=FINITE),
    ],
    kernel=[
        Record("SquaredExponential", "gp.kernels.stationary.SquaredExponential", **_STATIONARY),
        Record("Exponential", "gp.kernels.stationary.Exponential", **_STATIONARY),
        Record("Matern", "gp.kernels.stationary.Matern", **_STATIONARY, nu=NUMBER),
        Record("Periodic", "gp.kernels.periodic.Periodic", **_TREND, length_scale=SETTING,
               period=SETTING),
        Record("Constant", "gp.kernels.trends.Constant", **_TREND),
        Record("Linear", "gp.kernels.trends.Linear", **_TREND),
        Record("LevelEffects", "gp.kernels.trends.LevelEffects", **_TREND,
               levels=Many(floats(None))),
        Record("Seasons", "gp.kernels.trends.Seasons", **_TREND, harmonics=HARMONICS),
        Record("Harmonics", "gp.kernels.seasons.Harmonics", **_TREND, first=HARMONICS,
               last=HARMONICS,
               knots=finite(None)),
        Record("DriftingHarmonics", "gp.kernels.markov.DriftingHarmonics", **_MARKOV,
               first=HARMONICS, last=HARMONICS),
        Record("DampedTrend", "gp.kernels.markov.DampedTrend", **_MARKOV, reach=POSITIVE),
        Record("Ramps", "gp.kernels.trends.Ramps", **_TREND, knots=finite(None)),
        Record("SmoothTrend", "gp.kernels.trends.SmoothTrend", **_TREND, length=POSITIVE),
        Record("Curves", "gp.kernels.trends.Curves", **_TREND, harmonics=HARMONICS),
        Record("Sum", "gp.kernels.base.Sum", **_COMBINATION,
               ).needing("fewer terms", _is_small),
        Record("Product", "gp.kernels.base.Product", **_COMBINATION,
               ).needing("fewer terms", _is_small),
        Record("OwnKernel", OwnKernel(), kind=KERNEL_CLASS, attributes=mapping(TEXT, ATTRIBUTE)),
    ],
    setting=[
        Record("Param", "gp.kernels.params.Param", value=NUMBERS, fixed=FLAG, bounds=NUMBERS,
               prior=optional(Ref("LogNormal"))),
        Record("Multiple", "gp.kernels.params.Multiple", param=Ref("Param"), factor=NUMBER),
        Record("LogNormal", "gp.kernels.params.LogNormal", mu=NUMBER, sigma=NUMBER),
    ],
    splitter=[
        Record("KFold", Splitter("KFold"), **_FOLDS),
        Record("GroupKFold", Splitter("GroupKFold"), **_FOLDS),
        Record("RepeatedKFold", Splitter("RepeatedKFold"),
               n_splits=INTEGER, n_repeats=INTEGER, random_state=SEED),
        Record("ShuffleSplit", Splitter("ShuffleSplit"), **_SHUFFLES),
        Record("GroupShuffleSplit", Splitter("GroupShuffleSplit"), **_SHUFFLES),
        Record("LeaveOneOut", Splitter("LeaveOneOut")),
        Record("LeaveOneGroupOut", Splitter("LeaveOneGroupOut")),
        Record("PredefinedSplit", Splitter("PredefinedSplit"), test_fold=integers(None)),
        Record("TimeSeriesSplit", Splitter("TimeSeriesSplit"), n_splits=INTEGER,
               max_train_size=optional(INTEGER), test_size=optional(INTEGER), gap=INTEGER),
    ],
    generator=[
        Record("RandomState", Twister("RandomState"),
               key=Array(np.uint32, 624), pos=INTEGER, has_gauss=INTEGER, gauss=NUMBER),
    ],
)
# fmt: on
