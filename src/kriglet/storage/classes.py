"""Every class that a model file may hold.

The names, and the attributes stored under them, are part of the format: a class may move or be
renamed, but its name here stays.
"""

from sklearn import model_selection

from kriglet.distributions.errors import ErrorDistribution
from kriglet.distributions.transforms import Logit, Transform
from kriglet.encoding.blanks import BlankFiller
from kriglet.encoding.columns import Column
from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.notation import Notation
from kriglet.encoding.novelty import NoveltyDetector, Outline, OutlineDetector
from kriglet.estimators.gaussian_process import GaussianProcess
from kriglet.estimators.least_squares import LeastSquares
from kriglet.estimators.ridge_neighbors import RidgeNeighbors, RidgeNeighborsCV
from kriglet.gp.kernels import base, params, periodic, stationary, trends
from kriglet.gp.likelihoods.amounts import Accrued
from kriglet.gp.likelihoods.binary import Binary, Occurrence
from kriglet.gp.likelihoods.counts import Counted
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.sites import Sites
from kriglet.gp.maps.features import CalendarDay, Cycle, Departure
from kriglet.gp.maps.ramp import Ramp
from kriglet.gp.maps.view import View
from kriglet.gp.noise import Noise, Slope
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.tuning.problem import Start, Tuning
from kriglet.linear.grid import RidgeNeighborGrid
from kriglet.linear.polynomial import Polynomial, PowerBasis
from kriglet.linear.ridge import RidgePath
from kriglet.model.calibration import Calibration
from kriglet.model.copies import SharedNoise
from kriglet.model.holdout import Holdout
from kriglet.model.locality import Locality, Unevenness
from kriglet.model.model import Model
from kriglet.model.process import ProcessMember
from kriglet.model.stack import Stack
from kriglet.model.strays import Strays
from kriglet.model.two_part import TwoPart

_SPLITTERS = (
    *("KFold", "GroupKFold", "RepeatedKFold", "ShuffleSplit", "GroupShuffleSplit"),
    *("LeaveOneOut", "LeaveOneGroupOut", "PredefinedSplit", "TimeSeriesSplit"),
)

CLASSES: dict[str, type] = {
    # Estimators
    "GaussianProcess": GaussianProcess,
    "LeastSquares": LeastSquares,
    "RidgeNeighbors": RidgeNeighbors,
    "RidgeNeighborsCV": RidgeNeighborsCV,
    # The table and the response
    "BlankFiller": BlankFiller,
    "Column": Column,
    "Design": Design,
    "ErrorDistribution": ErrorDistribution,
    "Notation": Notation,
    "NoveltyDetector": NoveltyDetector,
    "Outline": Outline,
    "OutlineDetector": OutlineDetector,
    "TableEncoder": TableEncoder,
    "Transform": Transform,
    # lm.nn and least squares
    "Polynomial": Polynomial,
    "PowerBasis": PowerBasis,
    "RidgeNeighborGrid": RidgeNeighborGrid,
    "RidgePath": RidgePath,
    # Kernels and their hyperparameters
    "Constant": trends.Constant,
    "Curves": trends.Curves,
    "Exponential": stationary.Exponential,
    "LevelEffects": trends.LevelEffects,
    "Linear": trends.Linear,
    "LogNormal": params.LogNormal,
    "Matern": stationary.Matern,
    "Multiple": params.Multiple,
    "Param": params.Param,
    "Periodic": periodic.Periodic,
    "Product": base.Product,
    "Seasons": trends.Seasons,
    "SquaredExponential": stationary.SquaredExponential,
    "Sum": base.Sum,
    # A fitted Gaussian process
    "Calibration": Calibration,
    "ExactSolver": ExactSolver,
    "Locality": Locality,
    "Cycle": Cycle,
    "CalendarDay": CalendarDay,
    "Departure": Departure,
    "Observations": Observations,
    "Measured": Measured,
    "Counted": Counted,
    "Accrued": Accrued,
    "Binary": Binary,
    "Occurrence": Occurrence,
    "Logit": Logit,
    "TwoPart": TwoPart,
    "Stack": Stack,
    "ProcessMember": ProcessMember,
    "Holdout": Holdout,
    "Unevenness": Unevenness,
    "Strays": Strays,
    "SharedNoise": SharedNoise,
    "Metric": Metric,
    "Model": Model,
    "NeighborSolver": NeighborSolver,
    "Noise": Noise,
    "Ramp": Ramp,
    "Sites": Sites,
    "Slope": Slope,
    "Start": Start,
    "Tuning": Tuning,
    "View": View,
    **{f"sklearn.{name}": getattr(model_selection, name) for name in _SPLITTERS},
}
