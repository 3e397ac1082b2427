"""What each rule of the default model buys: the same problems, fitted with it and without."""

import time
import warnings
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import problems
from harness import ANY, Result, at_least
from tables import rmse

from kriglet import GaussianProcess


class Rule(NamedTuple):
    """`without` gives the names in `kriglet.default` that switch it off, with their values."""

    name: str
    problems: str
    buys: str
    without: dict[str, object]


# fmt: off
RULES = (
    Rule("The weights' prior", "census", "NLL", {"stacking._PRIOR_PER_HYPERPARAMETER": 0}),
    Rule("Bayes factors", "small", "RMSE", {"screening._with_prior_weight": lambda *args: args[1]}),
    Rule("Neighbours bear an extreme out", "hot_spots", "RMSE", {"outliers._COINCIDENCE": 0}),
    Rule("Large whole numbers are no counts", "series", "time", {"response._LARGEST_COUNT": 1e99}),
    Rule("Copies share noise", "copies", "RMSE", {"assembly.shared_noise": lambda _: None}),
    Rule("Candidates are screened", "medium", "time", {"effort.MOST_UNSCREENED_ROWS": np.inf}),
    Rule("Tuning is on neighbours", "thousands", "time", {"effort.MOST_EXACTLY_TUNED_ROWS": 1e9}),
    Rule("Trees are randomised too", "hundreds", "RMSE", {"trees._MOST_TO_RANDOMIZE": 0}),
    Rule("A candidate must promise a gain", "large", "time", {"screening._LEAST_GAIN": -1}),
    Rule("Trees must promise a gain", "largest", "time", {"trees._LEAST_SHARES": (0, 0)}),
    Rule("Trees see differences of inputs", "large", "RMSE", {"trees._MOST_PAIRS": 0}),
)
# fmt: on


def run() -> list[Result]:
    warnings.simplefilter("ignore", UserWarning)
    problems.training_tables()
    scores("simulators")  # compile before any clock runs
    return [measured(rule) for rule in RULES]


def measured(rule: Rule) -> Result:
    usual = with_all_rules(rule.problems)
    with ExitStack() as patches:
        for name, value in rule.without.items():
            patches.enter_context(patch(f"kriglet.default.{name}", value))
        rises = dict(
            zip(("RMSE", "NLL", "time"), 100 * (scores(rule.problems) - usual), strict=True)
        )
    note = ", ".join(f"{name} {rise:+.1f}" for name, rise in rises.items() if name != rule.buys)
    name = f"{rule.name} ({rule.problems}): rise in {rule.buys} without it, %"
    return Result(name, rises[rule.buys], at_least(0.5), ANY, note)


def scores(name: str) -> np.ndarray:
    """The mean log RMSE, the mean NLL, and the log of the processor's time."""
    errors, began = [], time.process_time()
    for split in getattr(problems, name)():
        belief = GaussianProcess().fit(split.X, split.y).predict_distribution(split.X_test)
        predicted = belief.quantile(0.5) if name == "spoiled" else belief.mean
        # A response that is nearly a step function of its inputs can have any density.
        nll = -belief.log_density(split.y_test).clip(-20, 3).mean()
        errors.append([np.log(rmse(predicted, split.y_test)), nll])
    return np.r_[np.mean(errors, axis=0), np.log(time.process_time() - began)]


with_all_rules = cache(scores)
