"""Intervals on Sobol indices from a few runs, on functions whose indices are known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from campaign_exploration import BOREHOLE, Simulator, friedman, ishigami
from campaign_exploration import HELD_OUT as SIMULATORS
from harness import Result, at_least, at_most
from scipy.stats import qmc

from kriglet import GaussianProcess

SEEDS = 8
KINDS = ["first_order", "total"]
# An index cannot be below 0, so no interval of a continuous posterior would hold one that is 0.
TOLERANCE = 0.005


def _g_function(*inputs):
    weights = (0, 1, 4.5, 9, 99)
    return np.prod(
        [(abs(4 * x - 2) + a) / (1 + a) for x, a in zip(inputs, weights, strict=True)], 0
    )


def _with_idle(function, ends, idle: int) -> Simulator:
    return Simulator(lambda *inputs: function(*inputs[: len(ends)]), ends + [(0, 1)] * idle)


TUNED_ON = {
    "Ishigami": _with_idle(ishigami, [(-np.pi, np.pi)] * 3, idle=1),
    "Friedman": _with_idle(friedman, [(0, 1)] * 5, idle=2),
    "borehole": BOREHOLE,
}
HELD_OUT = {
    "Sobol's g": Simulator(_g_function, [(0, 1)] * 5),
    "a product": _with_idle(lambda a, b, c: a * b + np.sin(2 * c), [(-1, 2)] * 3, idle=2),
    "conversion": _with_idle(SIMULATORS["conversion"].function, SIMULATORS["conversion"].ends, 1),
    "piston": SIMULATORS["piston"],
}


def true_indices(simulator: Simulator) -> np.ndarray:
    """By input and kind, from Jansen's estimators on the function itself."""
    width = len(simulator.ends)
    first, second = np.hsplit(qmc.Sobol(2 * width, seed=1).random(2**14), 2)
    at_first, at_second = (simulator.runs(each).y for each in (first, second))
    indices = []
    for is_swapped in np.eye(width, dtype=bool):
        mixed = simulator.runs(np.where(is_swapped, second, first)).y
        alone = at_first.var() - np.mean((at_second - mixed) ** 2) / 2
        indices.append([alone, np.mean((at_first - mixed) ** 2) / 2])
    return np.clip(np.array(indices) / at_first.var(), 0, 1)


def stated(simulator: Simulator, runs: int, noise: float, seeds: range) -> pd.DataFrame:
    """A row for each index of each design. `noise` is a share of the response's sd.

    The `truth` is over the ranges that the runs span, and the `nominal` one over those intended.
    """
    nominal, rows = true_indices(simulator), []
    for rng in map(np.random.default_rng, seeds):
        table = simulator.runs(rng.random((runs, len(simulator.ends))))
        X = table.drop(columns="y")
        y = table.y + noise * table.y.std() * rng.standard_normal(runs)
        shares = GaussianProcess().fit(X, y).sensitivity()
        truth = true_indices(replace(simulator, ends=list(zip(X.min(), X.max(), strict=True))))
        for place, kind in enumerate(KINDS):
            own = shares[[kind, f"{kind}_lower", f"{kind}_upper"]]
            own = own.set_axis(["index", "lower", "upper"], axis=1)
            rows.append(own.assign(truth=truth[:, place], nominal=nominal[:, place]))
    table = pd.concat(rows)
    ends = table.lower - TOLERANCE, table.upper + TOLERANCE
    return table.assign(held=table.truth.between(*ends), nominal_held=table.nominal.between(*ends))


def run() -> list[Result]:
    return list(coverages())


def coverages() -> Iterator[Result]:
    everything = []
    for title, simulators in {"tuned on": TUNED_ON, "held out": HELD_OUT}.items():
        for runs, noise in (30, 0.0), (80, 0.2):
            tables = {n: stated(s, runs, noise, range(SEEDS)) for n, s in simulators.items()}
            everything += tables.values()
            active = {name: table[table.truth > 0.01] for name, table in tables.items()}
            note = ", ".join(
                f"{name} {each.held.mean():.2f} (width {(each.upper - each.lower).mean():.2f})"
                for name, each in active.items()
            )
            name = f"indices above 0.01 in their 95% interval, {runs} runs, noise {noise} ({title})"
            covered, nominal = pd.concat(active.values())[["held", "nominal_held"]].mean()
            note += f"; over the intended ranges {nominal:.2f}"
            yield Result(name, covered, at_least(0.9), at_least(0.85), note)
    idle = pd.concat(everything).query("nominal < 0.001")
    yield Result("indices of 0 in their interval", idle.held.mean(), at_least(0.9), at_least(0.85))
    yield Result(
        "indices of 0 whose interval starts above 0.05",
        (idle.lower > 0.05).mean(),
        at_most(0.01),
        at_most(0.02),
        f"the largest estimate is {idle['index'].max():.2f}, and lower end {idle.lower.max():.2f}",
    )
