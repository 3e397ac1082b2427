"""The choices behind `suggest`, for a lab's few rows, with inputs from 0 to 1 and scores of sd 1.

They were compared on replays of real campaigns, of test functions, and of regression tables taken
as pools of candidates.
"""

import numpy as np

from kriglet.distributions.predictive import UNBOUNDED
from kriglet.distributions.support import Support
from kriglet.gp.kernels import Constant, Exponential, Kernel, Matern
from kriglet.gp.kernels.params import LogNormal, Param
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
FEWEST_TO_JUDGE, LONE_GAP = 8, 2.0
# This many sds beyond the results, the scale of scores turns from linear to logarithmic.
LINEAR_REACH = 2.0
# A variance that leaves a suspect result next to no say in the curve.
SUSPECT_VARIANCE = 4.0
# A bad result this many sds from what the others predict may be a failed run. It is suspect if
# that gains more log likelihood than the odds against any one run's failing.
SURPRISE, LOG_ODDS_AGAINST_FAILURE = 2.5, 3.5
# A lone good result's excess is worn down by ordinary results beside it, as if this were noise.
NOISE_OF_A_HIT = 0.1
# It may yet be a slip, so it keeps only this share of its pull for each run that is under way.
PULL_OF_A_HIT = 0.5

# Volume is counted from this many sds below the worst run, so that the front's ends are sought too.
MARGIN_OF_THE_FRONT = 1.0
# Two runs of a batch that are closer than this, in shares of the ranges, teach the same thing.
APART = 0.05
# By the time a campaign has this many runs for each of a factor's levels, it has tried them all.
RUNS_PER_LEVEL = 2
# Hyperparameters from few rows are uncertain, so errors are Student's t. A setting is chosen where
# the model is most hopeful, so they are wider still on the side of disappointment.
ERROR_FREEDOM, ERROR_WIDTH, WIDTH_OF_DISAPPOINTMENT = 4, 1.15, 1.5
# A gain under this share of the results' spread is not worth a run, nor is a smaller chance of one.
SMALLEST_GAIN, SMALLEST_CHANCE = 0.02, 0.1

# The sd of the prior on the logarithm of each length scale.
LENGTH_SCALE_SPREAD = 1.0
# The lower bound keeps a simulator's covariance matrix well conditioned.
NOISE_SD = Param(0.15, bounds=(1e-3, 3.0), prior=LogNormal(np.log(0.15), 1.0))


def fewest_runs(factors: int) -> int:
    """How many distinct runs a model needs before it chooses better than filling the space does."""
    return min(factors + 2, 5)


def enough_runs(factors: int) -> int:
    """How many runs it takes before a model that sees nothing to gain is believed."""
    return 5 * factors


def natural_bounds(y: Floats, marks: list[float]) -> tuple[float, float]:
    """Those of the results' support, unless one of the `marks` that the user named lies beyond."""
    support = Support.of(y, is_measured=True)
    if min(marks, default=0) < support.low:
        return UNBOUNDED
    return support.low, support.high if max(marks, default=0) <= support.high else np.inf


def kernel(is_category: Bools) -> Kernel:
    """A smooth function of all factors, plus an effect of each level that holds everywhere.

    The constant is free enough that good runs, which crowd together, do not raise it. The levels'
    effects have a firm prior: a few alike levels are no evidence that the untried are alike too.
    """
    codes, scales = _codes(is_category), _length_scales(is_category)
    total = Constant(Param(2.0, fixed=True)) + Matern(
        amplitude=_around(0.9, 0.5), length_scale=Param(scales), codes=codes, ard=True
    )
    for code in codes:
        total += Exponential(
            amplitude=_around(1.7 / np.sqrt(len(scales)), 0.35),
            length_scale=Param(0.01, fixed=True),  # so short that levels share nothing
            columns=(code,),
            codes=(code,),
        )
    return total


def kernel_of_a_hit(is_category: Bools) -> Kernel:
    """What no other run predicted is narrower than what the others describe."""
    scales = 0.3 * _length_scales(is_category)
    return Matern(amplitude=1.0, length_scale=scales, codes=_codes(is_category))


def _length_scales(is_category: Bools) -> Floats:
    """Each factor matters less, the more there are (Hvarfner et al. 2024)."""
    return np.where(is_category, 0.8, 0.45) * np.sqrt(len(is_category))


def _codes(is_category: Bools) -> tuple[int, ...]:
    return tuple(np.flatnonzero(is_category).tolist())


def _around(center: float, spread: float) -> Param:
    return Param(center, prior=LogNormal(np.log(center), spread))
