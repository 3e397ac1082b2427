"""Cross validate and test the grid of K and λ on each case."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kriglet.app.studies.lmnn.data import Case
from kriglet.lmnn import lm_nn, lm_nn_cross_val, lm_nn_test_err
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats

KS = (1, 2, 4, 8, 16, 32, np.inf)
LAMS = (0, 0.1, 1, 10, 100, 1000, np.inf)

Cell = tuple[int, int]  # positions in KS and LAMS


@dataclass(frozen=True)
class Outcome:
    """One case's two tables, K by λ, and the cell that cross validation chose."""

    case: Case
    folds: int
    cv_rmse: Floats
    test_rmse: Floats
    chosen: Cell

    @property
    def best(self) -> Cell:
        """The cell that hindsight would choose."""
        return divmod(int(self.test_rmse.argmin()), len(LAMS))

    def predict(self, x: Floats, cell: Cell) -> Floats:
        return lm_nn(self.case.x_train, self.case.y_train, x, KS[cell[0]], LAMS[cell[1]])


def run_study(cases: dict[str, Case], folds: int) -> dict[str, Outcome]:
    """Each case's outcome, by `folds`-fold cross validation."""
    fewest = min(len(case.y_train) for case in cases.values())
    if not 2 <= folds <= fewest:
        raise ValueError(f"--folds must be from 2 to the {fewest} training rows; got {folds}")
    outcomes = {}
    with progress.task("The lm.nn study", len(cases)) as advance:
        for name, case in cases.items():
            outcomes[name] = _run_case(case, folds)
            advance()
    return outcomes


def as_record(outcomes: dict[str, Outcome]) -> dict[str, Any]:
    """The outcomes for JSON, which has no infinity: that is spelled `"inf"`."""
    ks, lams = ([value if np.isfinite(value) else "inf" for value in grid] for grid in (KS, LAMS))
    record: dict[str, Any] = {
        "method": f"Rows are K = {', '.join(map(str, ks))}; columns are lambda = "
        f"{', '.join(map(str, lams))}; {outcomes['art'].folds} folds."
    }
    for name, outcome in outcomes.items():
        record[name] = {
            "cv_rmse": outcome.cv_rmse.tolist(),
            "test_rmse": outcome.test_rmse.tolist(),
            "k": ks[outcome.chosen[0]],
            "lam": lams[outcome.chosen[1]],
        }
    return record


def label(setting: float) -> str:
    """A value of K or λ, as it is shown."""
    return f"{setting:g}" if np.isfinite(setting) else "∞"


def pair_label(cell: Cell) -> str:
    return f"K = {label(KS[cell[0]])}, λ = {label(LAMS[cell[1]])}"


def _run_case(case: Case, folds: int) -> Outcome:
    training = case.x_train, case.y_train
    found = lm_nn_cross_val(*training, folds, KS, LAMS, verbose=False)
    test_rmse = lm_nn_test_err(*training, case.x_test, case.y_test, KS, LAMS, verbose=False)
    return Outcome(case, folds, found.rmse, test_rmse, (KS.index(found.k), LAMS.index(found.lam)))
