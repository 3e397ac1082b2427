"""The lm.nn study's tables."""

from kriglet.app.studies.lmnn.run import KS, LAMS, Cell, Outcome, label, pair_label
from kriglet.app.studies.text import TextTable
from kriglet.runtime.arrays import Floats


def case_tables(name: str, outcome: Outcome) -> list[TextTable]:
    """The cross-validation table and the test table, each with its lowest cell marked."""
    return [
        _grid(
            f"{name}: {outcome.folds}-fold cross-validation RMSE", outcome.cv_rmse, outcome.chosen
        ),
        _grid(f"{name}: test RMSE", outcome.test_rmse, outcome.best),
    ]


def choices(outcomes: dict[str, Outcome]) -> TextTable:
    """What cross validation chose for each case, beside the best pair on its test rows."""
    rows = [
        [
            name,
            pair_label(outcome.chosen),
            f"{outcome.test_rmse[outcome.chosen]:#.4g}",
            pair_label(outcome.best),
            f"{outcome.test_rmse[outcome.best]:#.4g}",
        ]
        for name, outcome in outcomes.items()
    ]
    headings = ["Case", "Chosen", "Test RMSE", "Best on test", "Test RMSE"]
    return TextTable("What cross validation chose", headings, rows)


def all_tables(outcomes: dict[str, Outcome]) -> list[TextTable]:
    grids = [table for name, outcome in outcomes.items() for table in case_tables(name, outcome)]
    return [*grids, choices(outcomes)]


def _grid(title: str, rmse: Floats, lowest: Cell) -> TextTable:
    rows = [
        [f"K = {label(k)}", *(f"{cell:#.4g}" for cell in row)]
        for k, row in zip(KS, rmse, strict=True)
    ]
    headings = ["", *(f"λ = {label(lam)}" for lam in LAMS)]
    return TextTable(title, headings, rows, frozenset({(lowest[0], lowest[1] + 1)}))
