"""The choices behind `suggest`, for a lab's few rows, with inputs from 0 to 1 and scores of sd 1.

They were compared on replays of real campaigns, of test functions, and of regression tables taken
as pools of candidates.
"""

import numpy as np

from kriglet.distributions.predictive import UNBOUNDED
from kriglet.distributions.support import Support
from kriglet.gp.kernels import Constant, Exponential, Kernel, Matern
from kriglet.gp.kernels.params import LogNormal, Param, around
from kriglet.runtime.arrays import Bools, Floats

# The model is exact, and is conditioned afresh for each suggestion.
MOST_RUNS, MOST_SUGGESTIONS = 3000, 1000
# The front's boxes multiply with each objective, and nearly every run would be on the front.
MOST_OBJECTIVES = 4
# Further rows hardly move the hyperparameters.
MOST_TUNED_RUNS = 300
TUNING_TOLERANCE = 0.02

# What is weighed out is never quite as planned, so a run may miss a constraint by this share.
TOLERANCE_OF_RUNS = 0.01

# Among fewer results, or past a smaller gap, an extreme may be a skewed response's tail.
FEWEST_FOR_OUTLIERS, OUTLYING_GAP = 8, 2.0
# The Box–Cox powers for an explored response, if its results span this ratio.
POWERS, LEAST_RATIO_FOR_A_POWER = (1.0, 0.5, 0.0), 1.2
# This many sds beyond the results, the warp turns from linear to logarithmic.
LINEAR_REACH = 2.0
# A variance that leaves an outlier next to no say in the regression.
OUTLIER_VARIANCE = 4.0
# A bad result with this leave-one-out residual may be an outlier. It is one if the log Bayes factor
# passes the prior log odds against that.
OUTLYING_RESIDUAL, LOG_ODDS_AGAINST_AN_OUTLIER = 2.5, 3.5
# The noise variance of the residual process, by which ordinary results wear a good outlier down.
RESIDUAL_NOISE = 0.1
# That outlier may be a mistake, so each pending run leaves it only this share of its weight.
RESIDUAL_DECAY = 0.5

# The lower reference point lies this many sds below the worst run. At 1, the front's ends drew
# runs from its middle in `campaign_fronts`.
REFERENCE_MARGIN = 0.1
# Its weight, beside that of a typical setting. With it alone, a fifth of the reaction's runs in
# `campaign_fronts` yielded next to nothing; without it, the fronts' ends were never found.
WHOLE_FRONT_WEIGHT = 0.1
# A setting is avoided if its probability of success is under this share of the safest run's. In
# `campaign_failures`, 0.6 let over 40% of the runs fail, and at 0.8 mishaps hid the optimum.
LEAST_RELATIVE_SUCCESS = 0.75
INTEGRATION_POINTS = 1024
# Every integration point gains this share of the mean weight. With none, a square-root warp left
# Branin's valleys unexplored in `campaign_exploration`.
EVEN_WEIGHT = 0.5
# Two pending runs that are closer than this, in shares of the ranges, teach the same thing.
SEPARATION = 0.05
# By the time a campaign has this many runs for each of a factor's levels, it has tried them all.
RUNS_PER_LEVEL = 2
# Hyperparameters from few rows are uncertain, so errors are Student's t. A setting is chosen where
# the model is most hopeful (the optimiser's curse), so its scale is larger on the bad side.
ERROR_DOF, GOOD_SIDE_SCALE, BAD_SIDE_SCALE = 4, 1.15, 1.5
# A gain under this share of the results' range is not worth a run, nor is a smaller chance of one.
SMALLEST_GAIN, SMALLEST_CHANCE = 0.02, 0.1

# Of the logarithm of each length scale.
LENGTH_SCALE_PRIOR_SD = 1.0
# The lower bound keeps a simulator's covariance matrix well conditioned.
NOISE_SD = Param(0.15, bounds=(1e-3, 3.0), prior=LogNormal(np.log(0.15), 1.0))


def fewest_runs(factors: int) -> int:
    """How many distinct runs a model needs before it chooses better than filling the space does."""
    return min(factors + 2, 5)


def enough_runs(factors: int) -> int:
    """How many runs it takes before a model that sees nothing to gain is believed."""
    return 5 * factors


def natural_bounds(y: Floats, thresholds: list[float]) -> tuple[float, float]:
    """Those of the results' support, unless one of the user's aims or limits lies beyond."""
    support = Support.of(y, is_measured=True)
    if min(thresholds, default=0) < support.low:
        return UNBOUNDED
    return support.low, support.high if max(thresholds, default=0) <= support.high else np.inf


def kernel(is_category: Bools) -> Kernel:
    """A smooth function of all factors, plus an effect of each level that holds everywhere.

    The constant is free enough that good runs, which crowd together, do not raise it. The levels'
    effects have a firm prior: a few alike levels are no analysis that the untried are alike too.
    """
    codes, scales = _codes(is_category), _length_scales(is_category)
    lengths = [around(each, LENGTH_SCALE_PRIOR_SD) for each in scales]
    total = Constant(Param(2.0, fixed=True)) + Matern(
        amplitude=around(0.9, 0.5), length_scale=lengths, codes=codes, ard=True
    )
    for code in codes:
        total += Exponential(
            amplitude=around(1.7 / np.sqrt(len(scales)), 0.35),
            length_scale=Param(0.01, fixed=True),  # so short that levels share nothing
            columns=(code,),
            codes=(code,),
        )
    return total


def success_kernel(is_category: Bools) -> Kernel:
    """Of the log odds of success. A large amplitude makes a sharp edge, and a small one chance."""
    scale = float(0.6 * np.sqrt(len(is_category)))
    return Constant(Param(2.0, fixed=True)) + Matern(
        amplitude=around(6.0, 1.2),
        length_scale=around(scale, 0.7),
        codes=_codes(is_category),
        ard=True,
    )


def residual_kernel(is_category: Bools) -> Kernel:
    """What no other run predicted has a shorter range than what the others describe."""
    scales = 0.3 * _length_scales(is_category)
    return Matern(amplitude=1.0, length_scale=scales, codes=_codes(is_category))


def _length_scales(is_category: Bools) -> Floats:
    """Each factor matters less, the more there are (Hvarfner et al. 2024)."""
    return np.where(is_category, 0.8, 0.45) * np.sqrt(len(is_category))


def _codes(is_category: Bools) -> tuple[int, ...]:
    return tuple(np.flatnonzero(is_category).tolist())
