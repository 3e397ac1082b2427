"""Runs that are chosen to make a model accurate, against as many at random."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from campaign_problems import FUNCTIONS
from harness import DATA, Result, at_most, between
from scipy.stats import qmc

from kriglet import GaussianProcess, suggest

SEEDS, FIRST_RUNS, MORE_RUNS = 6, 20, 20


@dataclass(frozen=True)
class Simulator:
    """A function of some columns, each of which runs between its two `ends`."""

    function: Callable[..., np.ndarray]
    ends: list[tuple[float, float]]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {f"x{i}": each for i, each in enumerate(self.ends)}

    def runs(self, shares: np.ndarray) -> pd.DataFrame:
        X = qmc.scale(shares, *np.transpose(self.ends))
        return self.measured(pd.DataFrame(X, columns=list(self.ranges)))

    def measured(self, settings: pd.DataFrame) -> pd.DataFrame:
        X = settings[list(self.ranges)]
        return X.assign(y=self.function(*X.to_numpy(float).T))

    def error(self, runs: pd.DataFrame) -> float:
        """The default model's root mean squared error over the ranges."""
        test = self.runs(qmc.Sobol(len(self.ends), seed=0).random(1024))
        model = GaussianProcess().fit(runs[list(self.ranges)], runs.y)
        return float(np.sqrt(np.mean((model.predict(test.drop(columns="y")) - test.y) ** 2)))

    def at_random(self, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        return self.runs(rng.random((FIRST_RUNS + MORE_RUNS, len(self.ends))))

    def explored(self, seed: int, size: int) -> pd.DataFrame:
        """The same first runs, and then batches of suggestions, with their intervals."""
        runs = self.at_random(seed)[:FIRST_RUNS]
        for _ in range(MORE_RUNS // size):
            batch = suggest(runs, explore="y", ranges=self.ranges, n=size, random_state=seed)
            runs = pd.concat([runs, batch.assign(y=self.measured(batch).y)], ignore_index=True)
        return runs


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    log_ratio = np.log(r / rw)
    resistance = 1 + 2 * length * tu / (log_ratio * rw**2 * kw) + tu / tl
    return 2 * np.pi * tu * (hu - hl) / (log_ratio * resistance)


def ishigami(a, b, c):
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def friedman(a, b, c, d, e):
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def _branin(a, b):
    return -FUNCTIONS["Branin"].evaluate(np.c_[a, b])


def _franke(a, b):
    a, b = 9 * a, 9 * b
    return (
        0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4)
        + 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
        + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
        - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2)
    )


def _circuit(rb1, rb2, rf, rc1, rc2, gain):
    base, emitter = 12 * rb2 / (rb1 + rb2), gain * (rc2 + 9)
    return ((base + 0.74) * emitter + 11.35 * rf + 0.74 * rf * emitter / rc1) / (emitter + rf)


def _piston(mass, area, volume, spring, pressure, ambient, gas):
    force = pressure * area + 19.62 * mass - spring * volume / area
    work = pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * work / swept**2))


def currin(a, b):
    ratio = (2300 * a**3 + 1900 * a**2 + 2092 * a + 60) / (100 * a**3 + 500 * a**2 + 4 * a + 20)
    return -np.expm1(-0.5 / np.maximum(b, 1e-9)) * ratio


def _pipe_flow(diameter, drop, length, viscosity):
    return np.pi * diameter**4 * drop / (128 * viscosity * length)


def _conversion(kelvin, minutes, dose):
    return -100 * np.expm1(-dose * minutes * np.exp(14 - 6000 / kelvin))


BOREHOLE = Simulator(
    borehole,
    [
        *[(0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110)],
        *[(63.1, 116), (700, 820), (1120, 1680), (9855, 12_045)],
    ],
)
TUNED_ON = {
    "Branin": Simulator(_branin, [(-5, 10), (0, 15)]),
    "Franke": Simulator(_franke, [(0, 1)] * 2),
    "Ishigami": Simulator(ishigami, [(-np.pi, np.pi)] * 3),
    "Friedman": Simulator(friedman, [(0, 1)] * 5),
    "borehole": BOREHOLE,
}
HELD_OUT = {
    "Currin": Simulator(currin, [(0, 1)] * 2),
    "conversion": Simulator(_conversion, [(300, 380), (5, 60), (0.5, 2)]),
    "pipe flow": Simulator(_pipe_flow, [(1, 3), (10, 50), (5, 20), (1, 2)]),
    "circuit": Simulator(
        _circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]
    ),
    "piston": Simulator(
        _piston,
        [
            *[(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000)],
            *[(90_000, 110_000), (290, 296), (340, 360)],
        ],
    ),
}


def run() -> list[Result]:
    return [*on_simulators(), on_a_map()]


def on_simulators() -> Iterator[Result]:
    """Ratios are geometric means."""
    suggested = []
    for title, simulators in {"tuned on": TUNED_ON, "held out": HELD_OUT}.items():
        logs: dict[int, dict[str, list[float]]] = {MORE_RUNS: {}, 5: {}}
        for (name, simulator), seed in product(simulators.items(), range(SEEDS)):
            at_random = simulator.error(simulator.at_random(seed))
            for size, by_name in logs.items():
                runs = simulator.explored(seed, size)
                suggested.append(runs[FIRST_RUNS:])
                by_name.setdefault(name, []).append(np.log(simulator.error(runs) / at_random))
        for size, by_name in logs.items():
            means = pd.DataFrame(by_name).mean()
            note = ", ".join(f"{name} {np.exp(mean):.2f}" for name, mean in means.items())
            name = f"explore, in batches of {size}: error over that of random runs ({title})"
            yield Result(name, np.exp(means.mean()), at_most(0.7), at_most(0.75), note)
    runs = pd.concat(suggested)
    held = runs.y.between(runs.lower, runs.upper).mean()
    name = "explored runs whose result was in the 95% interval"
    yield Result(name, held, between(0.92, 0.98), between(0.88, 0.995))


def on_a_map() -> Result:
    """Walker Lake, from a survey of its western half. Short-range scatter is most of the error."""
    table = pd.read_csv(DATA / "further" / "spatial" / "walker.csv.gz").query("part == 'test'")
    places, ratios = ["x", "y"], []
    for seed in range(SEEDS):
        ground = table.sample(4000, random_state=seed)[[*places, "V"]]
        test, reachable = ground[:2000], ground[2000:]
        survey = reachable[reachable.x < table.x.median()][:40]
        unsampled = reachable.drop(index=survey.index)
        chosen = suggest(survey, explore="V", candidates=unsampled[places], n=MORE_RUNS)
        errors = []
        for more in (unsampled.loc[chosen.index], unsampled.sample(MORE_RUNS, random_state=seed)):
            samples = pd.concat([survey, more])
            model = GaussianProcess(coordinates=places).fit(samples[places], samples.V)
            errors.append(np.sqrt(np.mean((model.predict(test[places]) - test.V) ** 2)))
        ratios.append(errors[0] / errors[1])
    name = "explore, 20 more places on a map: error over that of random places"
    return Result(name, np.exp(np.log(ratios).mean()), at_most(1), at_most(1.03))
