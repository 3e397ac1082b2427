"""One prediction by the full model: a call beside CatBoost's, and a command beside an import."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import ANY, Result, at_most, timed
from peers import fit_catboost
from tables import Split, more_split

from kriglet import GaussianProcess, save


def run() -> list[Result]:
    houses = more_split("kings_county")
    return [*calls(houses), *commands(houses)]


def calls(houses: Split) -> list[Result]:
    split = Split(houses.X[:10_000], houses.y[:10_000], houses.X_test, houses.y_test)
    model, peer, row = (
        GaussianProcess().fit(split.X, split.y),
        fit_catboost(split),
        split.X_test[:1],
    )
    theirs, results = timed(lambda: peer.predict(row), 200)[0], []
    for name, ask, target, floor in (
        # On this table's log scale a mean needs its variance too.
        ("mean", model.predict, 1.5, 3.3),
        ("interval", model.predict_interval, 3, 4.8),
    ):
        ours = timed(lambda ask=ask: ask(row), 200)[0]
        note = f"{1e3 * ours:.2f} ms against {1e3 * theirs:.2f} ms"
        name = f"One row from a frame, 10,000 training rows: {name} over CatBoost's mean"
        results.append(Result(name, ours / theirs, at_most(target), at_most(floor), note))
    return results


def commands(houses: Split) -> list[Result]:
    theirs, results = _process("-c", "import sklearn.gaussian_process")[0], []
    with tempfile.TemporaryDirectory() as folder:
        model, row = Path(folder, "model.kriglet"), Path(folder, "row.csv")
        houses.X_test[:1].to_csv(row, index=False)
        for rows, target, floor, memory in ((500, 1.4, 2, ANY), (16_000, 1.8, 2.5, at_most(400))):
            save(GaussianProcess().fit(houses.X[:rows], houses.y[:rows]), model)
            ours, megabytes = _process("-m", "kriglet", "predict", str(model), str(row))
            name = f"kriglet predict on one row, {rows:,} training rows"
            ratio = f"{name}: time over importing scikit-learn's Gaussian process"
            note = f"{ours:.2f} s against {theirs:.2f} s"
            results += [
                Result(ratio, ours / theirs, at_most(target), at_most(floor), note),
                Result(f"{name}: peak MB", megabytes, memory, at_most(520)),
            ]
    return results


def _process(*arguments: str) -> tuple[float, float]:
    """The least seconds of five runs, and the peak memory in MB.

    The first leaves compiled bytecode behind, as installing a package does.
    """
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

    def peak() -> float:
        # Sampled, since the system's own peak for a child includes its parent's memory.
        command, most = [sys.executable, *arguments], 0
        child = psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        while child.poll() is None:
            time.sleep(0.01)
            with suppress(psutil.NoSuchProcess):
                most = max(most, child.memory_info().rss)
        if child.returncode:
            raise RuntimeError(f"python {' '.join(arguments)} failed")
        return most / 1e6

    return timed(peak, 5)
