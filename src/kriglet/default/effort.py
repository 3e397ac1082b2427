"""How much work a table gets: its solver, its pilot, and how hard hyperparameters are sought."""

from dataclasses import replace

import numpy as np

from kriglet.default.task import Options, Task
from kriglet.gp.fit import Fit, Targets
from kriglet.gp.kernels import Kernel
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.solvers.kalman import KalmanSolver
from kriglet.gp.solvers.neighbors import ExactAfterTuning, NeighborSolver
from kriglet.gp.solvers.state_space import has_state_space, width_of
from kriglet.runtime.arrays import Floats, Ints, rows_by_label, spread_sample
from kriglet.runtime.memory import check_memory

MOST_EXACT_ROWS = 3000
# From here on Vecchia's likelihood is the quicker, and nearly as good a guide (`rules`: thousands).
MOST_EXACTLY_TUNED_ROWS = 1600
# On a larger table only the best of the screened candidates is tuned in full (`rules`: medium).
MOST_UNSCREENED_ROWS = 800
MOST_EXACTLY_CONDITIONED_ROWS = 8000
FOLDS = 10
# The optimum beats the truth by chance, by half a unit of log likelihood for each hyperparameter.
# The default leaves about a sixth of that unsought (`fit_times`).
_TOLERANCE_PER_HYPERPARAMETER = 0.08

# Choices are made on this many rows, where a fit takes a fraction of a second.
_PILOT_ROWS, _PILOT_TOLERANCE = 400, 1.0
# So many series stand for a panel. Its pilot has the latest rows of each.
_SAMPLED_SERIES, _PILOT_SERIES_ROWS = 12, 60
# Series that are solved one by one cost little, so their choices are made on more rows and series.
_PANEL_PILOT_ROWS, _SAMPLED_SERIES_ROWS = 3000, 100
_FEW_NEGATIVES = 8
_MATRICES_HELD = 5
# Rows times states and functions. The solver holds about five such arrays.
_MOST_KALMAN_ENTRIES = 50_000_000
# So many members keep their factors between predictions; more, only if those are small together.
_ALWAYS_KEPT_MEMBERS, _KEPT_MATRIX_ENTRIES = 8, 20_000_000


def solver_for(rows: int, options: Options, most_exact_rows: int = MOST_EXACT_ROWS) -> Solver:
    name, neighbors = options.solver, options.n_neighbors
    if name == "exact" or (name == "auto" and neighbors is None and rows <= most_exact_rows):
        work = f"The exact solver for {rows:,} rows"
        check_memory(_MATRICES_HELD * 8 * rows**2, work, 'use solver="neighbors"')
        return ExactSolver()
    if neighbors is None:
        return NeighborSolver(exact_rows=MOST_EXACTLY_CONDITIONED_ROWS if name == "auto" else 0)
    # Tuning holds every neighbourhood's pairs, so only a small table can afford large ones.
    if neighbors >= rows - 1:
        work = f"Conditioning each of {rows:,} rows on all the others"
        check_memory(_MATRICES_HELD * 8 * rows**3, work, 'use solver="exact"')
        return NeighborSolver(neighbors, neighbors)
    return NeighborSolver(neighbors, min(neighbors, NeighborSolver.tuning_neighbors))


def solver_of(
    kernel: Kernel, X: Floats, rows: int, options: Options, most_exact_rows: int = MOST_EXACT_ROWS
) -> Solver:
    """The Kalman solver, if it suits a default kernel on the inputs `X`; or else `solver_for`."""
    is_free = options.solver != "neighbors" and options.n_neighbors is None and not options.is_plain
    if is_free and has_state_space(kernel) and rows * width_of(kernel, X) <= _MOST_KALMAN_ENTRIES:
        return KalmanSolver()
    return solver_for(rows, options, most_exact_rows)


def with_tuning_solver(fit: Fit, options: Options) -> Fit:
    """The default tunes a large exact process on neighbours, unless distant rows matter to it."""
    is_free = options.solver == "auto" and not (options.is_plain or options.is_noise_free)
    is_large = fit.solver == ExactSolver() and len(fit.family.X) > MOST_EXACTLY_TUNED_ROWS
    by_neighbors = NeighborSolver(exact_rows=MOST_EXACT_ROWS)
    if is_free and is_large and by_neighbors.settled(fit.process).uses_neighbors:
        return replace(fit, solver=ExactAfterTuning())
    return fit


def pilot_rows(task: Task, panel_rows: int = _PANEL_PILOT_ROWS) -> Ints:
    """A sample, with any few negative responses, which unless outliers rule out every transform."""
    sample = spread_sample(len(task.data), _PILOT_ROWS)
    if task.is_pilot:
        return np.arange(len(task.data))
    if task.axes.series is not None and len(task.data) > _PILOT_ROWS:
        order = np.argsort(task.data.matrix[:, task.axes.time], kind="stable")
        count = max(
            panel_rows // min(len(order) // task.series_count, _SAMPLED_SERIES_ROWS),
            _SAMPLED_SERIES,
        )
        chosen = [
            order[task.series[order] == code] for code in sample_of_series(task.series, count)
        ]
        most = max(_PILOT_SERIES_ROWS, panel_rows // len(chosen))
        sample = np.sort(np.concatenate([rows[-most:] for rows in chosen]))
    negative = np.flatnonzero(task.data.y < 0)
    return np.union1d(sample, negative) if len(negative) <= _FEW_NEGATIVES else sample


def pilot_task(task: Task, rows: Ints | None = None) -> Task:
    pilot = task.take(pilot_rows(task) if rows is None else rows)
    pilot = replace(
        pilot, options=replace(task.options, solver="exact", n_neighbors=None), is_pilot=True
    )
    # Choices turn on small differences, which stopping short of the optimum would swamp.
    return pilot.with_plan(
        method="likelihood", starts=1, tolerance=_PILOT_TOLERANCE, tolerance_each=0.0
    )


def pilot_of(task: Task, targets: Targets) -> tuple[Task, Targets]:
    """The pilot with a row for each of its unique rows, and with the whole table's EP sites."""
    chosen = np.unique(targets.unique.of_row[pilot_rows(task, _PILOT_ROWS)])
    rows = targets.unique.rows[chosen[chosen >= 0]]
    return pilot_task(task, rows).with_plan(holds_ep_sites=True), targets.take(rows)


def sample_of_series(series: Ints, count: int = _SAMPLED_SERIES) -> list[int]:
    """The codes of some of the longer series."""
    by_length = sorted(rows_by_label(series), key=len, reverse=True)
    longer = sorted(int(series[rows[0]]) for rows in by_length[: max(len(by_length) // 2, count)])
    return [longer[at] for at in spread_sample(len(longer), count)]


def starts(rows: int, is_plain: bool) -> int:
    """The default's priors leave it one optimum worth having; a user's kernel may have several."""
    return 5 if is_plain and rows <= 1000 else 1


def tolerance(rows: int, is_plain: bool) -> float:
    """The gain in log likelihood that is too small to seek. Users read a plain model's optimum.

    A gain for each row is about the share by which errors shrink. Dearer steps must bring more.
    """
    each = 2e-5 if is_plain else min(max(2e-6 * rows, 3e-4), 4e-3)
    return each * min(rows, NeighborSolver.tuning_rows)


def tolerance_each(rows: int, is_plain: bool) -> float:
    """The same for each hyperparameter. A small table's steps are cheap (`error_bars`: Branin)."""
    return 0.0 if is_plain or rows <= _PILOT_ROWS else _TOLERANCE_PER_HYPERPARAMETER


def is_frugal(members: int, rows: int) -> bool:
    return members > _ALWAYS_KEPT_MEMBERS and members * rows**2 > _KEPT_MATRIX_ENTRIES
