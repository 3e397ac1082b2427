"""How much work a table gets: its solver, and how hard its hyperparameters are sought."""

from kriglet.default.task import Options
from kriglet.gp.fit import Targets
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Solver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.runtime.memory import check_memory

MOST_EXACT_ROWS = 3000
MOST_EXACTLY_CONDITIONED_ROWS = 8000
# Choices are made on this many rows, where a fit takes a fraction of a second.
PILOT_ROWS = 400
PILOT_TOLERANCE, PILOT_DRIFT = 1.0, 0.03
# A sibling has a share of the weight, and its errors are averaged with others'.
SIBLING_TOLERANCE = 2.0
FOLDS = 10

_MANY_STARTS_ROWS = 1000
_MATRICES_HELD = 5
# So many members keep their factors between predictions; more, only if those are small together.
_ALWAYS_KEPT_MEMBERS = 8
_KEPT_MATRIX_ENTRIES = 20_000_000


def solver_for(targets: Targets, options: Options) -> Solver:
    name, neighbors, unique = options.solver, options.n_neighbors, len(targets.unique.rows)
    if name == "exact" or (name == "auto" and unique <= MOST_EXACT_ROWS):
        work = f"The exact solver for {unique:,} rows"
        check_memory(_MATRICES_HELD * 8 * unique**2, work, 'use solver="neighbors"')
        return ExactSolver()
    if neighbors is None:
        return NeighborSolver(exact_rows=MOST_EXACTLY_CONDITIONED_ROWS if name == "auto" else 0)
    # Tuning holds every neighbourhood's pairs, so only a small table can afford large ones.
    if neighbors >= unique - 1:
        work = f"Conditioning each of {unique:,} rows on all the others"
        check_memory(_MATRICES_HELD * 8 * unique**3, work, 'use solver="exact"')
        return NeighborSolver(neighbors, neighbors)
    return NeighborSolver(neighbors, min(neighbors, NeighborSolver.tuning_neighbors))


def starts(rows: int, is_plain: bool) -> int:
    """The default's priors leave it one optimum worth having; a user's kernel may have several."""
    return 5 if is_plain and rows <= _MANY_STARTS_ROWS else 1


def tolerance(rows: int, is_plain: bool) -> float:
    """The gain in log likelihood that is too small to seek. Users read a plain model's optimum.

    A gain for each row is about the share by which errors shrink. Dearer steps must bring more.
    """
    each = 2e-5 if is_plain else min(max(2e-6 * rows, 3e-4), 4e-3)
    return each * min(rows, NeighborSolver.tuning_rows)


def is_frugal(members: int, rows: int) -> bool:
    return members > _ALWAYS_KEPT_MEMBERS and members * rows**2 > _KEPT_MATRIX_ENTRIES
