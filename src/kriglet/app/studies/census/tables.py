"""The census study's tables."""

from kriglet.app.studies.census.models import SYMBOLS
from kriglet.app.studies.census.run import Study
from kriglet.app.studies.text import TextTable
from kriglet.distributions.scores import LEVEL

_DIAGNOSTICS = {
    "log_likelihood": ("Log lik.", ".2f"),
    "cv_mse": ("CV MSE", ".4f"),
    "ess": ("ESS", ".0f"),
    "log_evidence": ("Log evid.", ".2f"),
}


def scores(study: Study, name: str) -> TextTable:
    """Test scores and time of every model on one training set."""
    best = study.best(name)

    def behind_best(key: str) -> str:
        gap = study.difference(name, key, best)
        return "" if key == best else f"{'' if gap.is_clear else '≈ '}{gap.difference:+.4f}"

    rows = [
        [
            key,
            f"{study.test_mse(name, key):.4f}",
            behind_best(key) if row.is_reliable else "unreliable",
            f"{study.log_densities(name, key).mean():.3f}",
            f"{study.coverage(name, key):.1%}",
            f"{row.seconds:.2f}",
        ]
        for key, row in study.rows[name].items()
    ]
    headings = ["Model", "Test MSE", "Gap", "Log density", f"{LEVEL:.0%} covers", "Seconds"]
    lowest = frozenset({(list(study.rows[name]).index(best), 1)})
    return TextTable(f"{name}: test scores, ranked among the reliable fits", headings, rows, lowest)


def diagnostics(study: Study, name: str) -> TextTable:
    """What each Gaussian process says of itself, from the training rows alone."""
    rows = [
        [
            key,
            *(
                format(row.diagnostics[label], style) if label in row.diagnostics else ""
                for label, (_, style) in _DIAGNOSTICS.items()
            ),
        ]
        for key, row in study.rows[name].items()
        if row.diagnostics
    ]
    headings = ["Model", *(title for title, _ in _DIAGNOSTICS.values())]
    return TextTable(f"{name}: diagnostics", headings, rows)


def hyperparameters(study: Study, name: str) -> TextTable:
    """What each tuning chose on one training set."""
    chosen = {key: row.hyperparameters for key, row in study.rows[name].items() if row.is_tuned}
    rows = [
        [key, *(f"{values[label]:.4g}" if label in values else "" for label in SYMBOLS)]
        for key, values in chosen.items()
    ]
    return TextTable(f"{name}: hyperparameters", ["Model", *SYMBOLS.values()], rows)


def all_tables(study: Study) -> list[TextTable]:
    kinds = scores, diagnostics, hyperparameters
    return [table(study, name) for name in study.rows for table in kinds]
