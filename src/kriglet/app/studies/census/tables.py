"""The census study's tables."""

from kriglet.app.studies.census.models import SYMBOLS
from kriglet.app.studies.census.run import Study
from kriglet.app.studies.text import TextTable

_DIAGNOSTICS = {
    "log_likelihood": ("Log lik.", ".2f"),
    "cv_mse": ("CV MSE", ".4f"),
    "ess": ("ESS", ".0f"),
    "log_evidence": ("Log evid.", ".2f"),
}


def scores(study: Study, name: str) -> TextTable:
    """Test error, time and diagnostics of every model on one training set."""
    rows = [
        [
            key,
            f"{study.test_mse(name, key):.4f}",
            f"{row.seconds:.2f}",
            *(
                format(row.diagnostics[label], style) if label in row.diagnostics else ""
                for label, (_, style) in _DIAGNOSTICS.items()
            ),
        ]
        for key, row in study.rows[name].items()
    ]
    headings = ["Model", "Test MSE", "Seconds", *(title for title, _ in _DIAGNOSTICS.values())]
    lowest = list(study.rows[name]).index(study.best(name))
    return TextTable(f"{name}: test error and time", headings, rows, frozenset({(lowest, 1)}))


def hyperparameters(study: Study, name: str) -> TextTable:
    """What each tuning chose on one training set."""
    chosen = {key: row.hyperparameters for key, row in study.rows[name].items() if row.is_tuned}
    rows = [
        [key, *(f"{values[label]:.4g}" if label in values else "" for label in SYMBOLS)]
        for key, values in chosen.items()
    ]
    return TextTable(f"{name}: hyperparameters", ["Model", *SYMBOLS.values()], rows)


def all_tables(study: Study) -> list[TextTable]:
    return [table(study, name) for name in study.rows for table in (scores, hyperparameters)]
