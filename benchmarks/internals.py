"""What the low-level code and each large-table posterior buy, beside the plain way to do it."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from harness import Result, at_least, timed
from scipy.linalg import lapack as scipy_lapack
from tables import rmse, splits
from threadpoolctl import threadpool_limits

from kriglet import GaussianProcess, kernels
from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import lapack
from kriglet.gp.solvers.experts import LocalExperts
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.nearest import NearestPosterior
from kriglet.gp.solvers.regression import RegressionPosterior

RNG = np.random.default_rng(0)
WORTHWHILE, AHEAD = at_least(1.2), at_least(1.0)


def run() -> list[Result]:
    with threadpool_limits(1, "blas"):
        return [*simd(), direct_lapack(), *experts(), nearest(), regression()]


@numba.njit(fastmath=True)
def plain_distances(left, right, runs, caps, weights, out):
    """Innermost is the loop that the compiler vectorises best."""
    at = 0
    for row, start, length in runs:
        own = out[at : at + length]
        own[:] = 0
        for column in range(len(left)):
            others, value = right[column, start : start + length], left[column, row]
            cap, weight = caps[column], weights[column]
            for j in range(length):
                own[j] += weight * min(abs(value - others[j]), cap) ** 2
        at += length


def simd() -> list[Result]:
    points, ones = by_column(RNG.normal(size=(4800, 10))), np.ones(10)
    shapes = {
        "neighbourhoods of 32": Pairs.triangles(points, np.full(150, 32)),
        "a matrix of 600 rows": Pairs.triangle(points, np.arange(600)),
    }
    results = []
    for name, pairs in shapes.items():
        plain = (points, points, pairs.runs, 9 * ones, ones, out := np.empty(pairs.size))
        ours, found = timed(lambda p=pairs: p.distances(np.arange(10), 9 * ones, True, ones), 50)
        theirs = timed(lambda given=plain: plain_distances(*given), 50)[0]
        np.testing.assert_allclose(found, out)
        title = f"Distances in {name}: plain Numba's time over SIMD's"
        results.append(Result(title, theirs / ours, WORTHWHILE, AHEAD))
    return results


def direct_lapack() -> Result:
    """Two candidates are tuned at once, and each step inverts a covariance."""
    covariance = kernels.Matern(amplitude=1.0, length_scale=1.0)(RNG.normal(size=(1000, 4)))
    covariance = np.asfortranarray(covariance + 0.1 * np.eye(1000))

    def direct(_):
        lapack.factorize(matrix := covariance.copy("F"))
        lapack.invert(matrix, is_threaded=False)

    def wrapped(_):
        upper = scipy_lapack.dpotrf(covariance.copy("F"), overwrite_a=True, clean=False)[0]
        scipy_lapack.dpotri(upper, overwrite_c=True)

    with ThreadPoolExecutor(2) as pool:
        ours, theirs = (
            timed(lambda f=f: list(pool.map(f, range(20))), 3)[0] for f in (direct, wrapped)
        )
    title = "Inverting on two threads: time through SciPy's wrappers over direct calls"
    return Result(title, theirs / ours, WORTHWHILE, AHEAD)


def experts() -> list[Result]:
    """On a smooth table many neighbours count, and experts share one solve between them."""
    split = next(splits("kin40k", 1))
    model = GaussianProcess(kernels.SquaredExponential(ard=True)).fit(split.X, split.y)
    member = model.model_.stack.members[0]
    process, X = member.process(), member.inputs(model.encoder_.encode(split.X_test))
    y = model.model_.likelihood.transform.forward(split.y_test)
    (ours, shared), (theirs, own) = (
        timed(lambda make=make: make().predict(X).mean)
        for make in (
            lambda: LocalExperts(process, member.solver.expert_rows, 23),
            lambda: NearestPosterior(process, 95, 23),
        )
    )
    title = "kin40k: RMSE from each row's 95 neighbours over that from local experts"
    note = f"{theirs:.1f} s against {ours:.1f} s"
    return [Result(title, rmse(own, y) / rmse(shared, y), WORTHWHILE, AHEAD, note)]


def nearest() -> Result:
    """On a very large table, experts must be found for every training row before any new one."""
    X = RNG.uniform(size=(400_000, 5))
    kernel = kernels.Matern(amplitude=1.0, length_scale=0.5)
    process = Process(kernel, X, np.sin(4 * X.sum(axis=1)), np.full(len(X), 0.01))
    ours = timed(lambda: NearestPosterior(process, 31, 23).predict(X[:5000] + 0.01))[0]
    theirs = timed(lambda: LocalExperts(process, 128, 23).predict(X[:5000] + 0.01))[0]
    title = "5,000 rows from 400,000: time by local experts over that by neighbours"
    return Result(title, theirs / ours, WORTHWHILE, AHEAD, f"{theirs:.1f} s against {ours:.1f} s")


def regression() -> Result:
    """A kernel of trends alone needs no neighbours."""
    X = RNG.uniform(size=(50_000, 8))
    kernel = kernels.Linear(amplitude=1.0) + kernels.Constant(amplitude=1.0)
    process = Process(kernel, X, X.sum(axis=1), np.full(len(X), 0.01))
    ours = timed(lambda: RegressionPosterior(process).predict(X[:5000]), 2)[0]
    nearly = Process(
        kernel + kernels.Matern(amplitude=1e-6, length_scale=1.0),
        X,
        process.targets,
        process.variances,
    )
    theirs = timed(lambda: NearestPosterior(nearly, 31, 23).predict(X[:5000]), 2)[0]
    title = "Trends alone on 50,000 rows: time by neighbours over that by regression"
    return Result(title, theirs / ours, WORTHWHILE, AHEAD)
