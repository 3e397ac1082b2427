"""The exact solver's speed and memory, beside scikit-learn, GPyTorch and bare LAPACK."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable

import numpy as np
from harness import ANY, Result, at_least, at_most, timed
from peers import fit_sklearn, gpytorch_likelihood
from scipy.linalg import lapack
from tables import Split, more_split, rmse, splits

from kriglet import GaussianProcess, kernels
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.runtime.threads import serial_blas

FIRST_FIT = """
import time, numpy as np, kriglet
model, X = kriglet.GaussianProcess(solver={!r}), np.random.default_rng(0).normal(size=(30, 3))
began = time.perf_counter()
model.fit(X, X[:, 0]).predict(X)
print(time.perf_counter() - began)
"""


def run() -> list[Result]:
    return [
        *same_kernel(),
        *one_likelihood(),
        *default_model(),
        *one_row(),
        *updating(),
        *joint_draws(),
        *memory(),
        *compiling(),
    ]


def same_kernel() -> list[Result]:
    """Both training sets of 250 rows, and two sets of 1,000 test rows scored on the last 500."""
    small = list(splits("census", 2))
    X, y = small[0].X_test, small[0].y_test
    large = [Split(X[at : at + 1000], y[at : at + 1000], X[2000:], y[2000:]) for at in (0, 1000)]
    results = []
    for samples, repeats, floor in ((small, 7, 8), (large, 2, 8)):
        (ours, error), (theirs, peer_error) = (
            np.mean([_time_and_error(fit, sample, repeats) for sample in samples], axis=0)
            for fit in (_fit_one_kernel, fit_sklearn)
        )
        name = f"Same kernel, {len(samples[0].y):,} rows"
        note = f"{ours:.3f} s against {theirs:.2f} s"
        results += [
            Result(
                f"{name}: times as fast as scikit-learn",
                theirs / ours,
                at_least(10),
                at_least(floor),
                note,
            ),
            Result(
                f"{name}: RMSE over scikit-learn's",
                error / peer_error,
                at_most(1.01),
                at_most(1.01),
            ),
        ]
    return results


def one_likelihood() -> list[Result]:
    census = next(splits("census", 1))
    X, y = (
        (each - each.mean(axis=0)) / each.std(axis=0)
        for each in (census.X_test.to_numpy(), census.y_test)
    )
    kernel = kernels.SquaredExponential(amplitude=1.0, length_scale=np.full(8, 2.0))
    process, matrix = Process(kernel, X, y, np.full(len(y), 0.3)), kernel(X) + 0.3 * np.eye(len(y))
    scorer = ExactSolver().scorer(process)
    with serial_blas():
        ours, _ = timed(lambda: scorer.likelihood_score(process), 7)
    bare, _ = timed(
        lambda: lapack.dpotri(lapack.dpotrf(matrix.T, clean=False)[0], overwrite_c=True), 7
    )
    theirs, _ = timed(gpytorch_likelihood(X, y), 3)
    name = "Likelihood with gradient, 2,500 rows"
    return [
        Result(
            f"{name}: times as fast as GPyTorch",
            theirs / ours,
            at_least(4),
            at_least(4.5),
            f"{ours:.2f} s against {theirs:.2f} s",
        ),
        Result(
            f"{name}: time over bare LAPACK's",
            ours / bare,
            at_most(1.5),
            at_most(1.6),
            f"LAPACK {bare:.2f} s",
        ),
    ]


def default_model() -> list[Result]:
    split = next(splits("concrete", 1))
    ours, _ = timed(lambda: GaussianProcess().fit(split.X, split.y), 2)
    theirs, _ = timed(lambda: fit_sklearn(split.X, split.y))
    bare, _ = timed(
        lambda: GaussianProcess(target_transform="none", outliers="keep").fit(split.X, split.y), 2
    )
    return [
        Result(
            "Default fit of concrete: time over that of scikit-learn's one kernel",
            ours / theirs,
            at_most(1),
            at_most(0.85),
            f"{ours:.1f} s against {theirs:.1f} s",
        ),
        Result(
            "Its time over that with no transform or wild rows sought",
            ours / bare,
            at_most(1.5),
            at_most(1.2),
        ),
    ]


def one_row() -> list[Result]:
    """A call for each row, as an optimiser makes them. scikit-learn is spared its scaler."""
    split = next(splits("concrete", 1))
    scaled = ((split.X - split.X.mean()) / split.X.std()).to_numpy()
    order = np.random.default_rng(0).permutation(len(scaled))
    X, y, row = scaled[order[:200]], split.y[order[:200]], scaled[order[-1:]]

    def seconds(model) -> float:
        return timed(lambda: model.predict(row, return_std=True), 300)[0]

    theirs, results = seconds(fit_sklearn(X, y)[-1]), []
    for label, model, target, floor in (
        ("the same kernel", _fit_one_kernel(X, y), 1, 1.2),
        ("the default", GaussianProcess().fit(X, y), 4, 4.6),
    ):
        name, ours = f"One row from 200, {label}: time over scikit-learn's", seconds(model)
        note = f"{1e3 * ours:.2f} ms against {1e3 * theirs:.2f} ms"
        results.append(Result(name, ours / theirs, at_most(target), at_most(floor), note))
    return results


def updating() -> list[Result]:
    """Ten more rows, with the first prediction after them, which does the factorising."""
    results = []
    for name, split in (
        ("concrete", next(splits("concrete", 1))),
        ("abalone", more_split("abalone")),
    ):
        fitting, model = timed(lambda s=split: GaussianProcess().fit(s.X[:-10], s.y[:-10]))
        seconds, _ = timed(
            lambda s=split, m=model: m.update(s.X[-10:], s.y[-10:]).predict(s.X[:10])
        )
        label, note = (
            f"{name}: update's time over the fit's",
            f"{seconds:.2f} s against {fitting:.1f} s",
        )
        results.append(Result(label, seconds / fitting, at_most(0.1), at_most(0.2), note))
    return results


def joint_draws() -> list[Result]:
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(500, 4)), rng.normal(size=(10_000, 4))
    model = GaussianProcess().fit(X, np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, 500))
    seconds, _ = timed(lambda: model.sample_y(new, 10))
    return [Result("Ten joint draws at 10,000 rows, seconds", seconds, at_most(30), at_most(60))]


def memory() -> list[Result]:
    rng, results = np.random.default_rng(0), []
    for inputs in (8, 64):
        X = rng.normal(size=(2000, inputs))
        model = GaussianProcess(kernels.SquaredExponential(ard=True))
        matrices = _peak_bytes(model.fit, X, np.sin(X[:, 0]) + rng.normal(0, 0.3, 2000)) / (
            8 * 2000**2
        )
        results.append(
            Result(
                f"Fitting with {inputs} inputs: n × n matrices held",
                matrices,
                at_most(5),
                at_most(2.5),
            )
        )
    model, new = (
        GaussianProcess().fit(X[:250, :8], np.sin(X[:250, 0])),
        rng.normal(size=(1_000_000, 8)),
    )
    for rows in (100_000, 1_000_000):
        # The answers take 16 bytes a row, once in blocks and once joined.
        spare = (_peak_bytes(model.predict, new[:rows], True) - 16 * rows) / 1e6
        results.append(
            Result(f"Predicting {rows:,} rows: MB beyond the answers", spare, ANY, at_most(55))
        )
    return results


def compiling() -> list[Result]:
    results = []
    for solver, floor in (("exact", 6), ("neighbors", 13)):
        with tempfile.TemporaryDirectory() as cache:
            command, environment = (
                [sys.executable, "-c", FIRST_FIT.format(solver)],
                os.environ | {"NUMBA_CACHE_DIR": cache},
            )
            first, later = (
                float(subprocess.check_output(command, env=environment)) for _ in range(2)
            )
        results.append(
            Result(
                f"First fit ever, {solver} solver, seconds",
                first,
                at_most(10),
                at_most(floor),
                f"then {later:.1f} s",
            )
        )
    return results


def _fit_one_kernel(X, y) -> GaussianProcess:
    return GaussianProcess(kernels.SquaredExponential(ard=True), n_starts=1).fit(X, y)


def _time_and_error(fit: Callable, split: Split, repeats: int) -> tuple[float, float]:
    seconds, model = timed(lambda: fit(split.X.to_numpy(), split.y), repeats)
    return seconds, rmse(model.predict(split.X_test.to_numpy()), split.y_test)


def _peak_bytes(function: Callable, *arguments: object) -> int:
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
