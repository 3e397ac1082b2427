"""`kriglet fit --compact`, and the notice for a file that holds the rows."""

from collections.abc import Sequence
from typing import Any

from kriglet import CompactModel, GaussianProcess, RidgeNeighborsCV
from kriglet.app.models.fitting import in_the_commands_terms
from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.names import find_names


def constrained(data: LabeledTable, **typed: Sequence[str] | None) -> dict[str, list[str]]:
    """The inputs that were named for `increasing` and for `decreasing`."""
    inputs = list(data.X.columns)
    return {
        way: list(find_names(names or (), inputs, f"given to --{way}", "input"))
        for way, names in typed.items()
    }


def compacted(gp: GaussianProcess, data: LabeledTable, ways: dict[str, list[str]]) -> CompactModel:
    with in_the_commands_terms(data):
        return gp.compact(**ways)


def compact_account(model: CompactModel) -> str:
    by_response = (f"Response {name!r}: {own.summary()}" for name, own in model.responses_.items())
    return "\n\n".join(by_response) or str(model.summary())


def about_rows(model: Any) -> list[str]:
    """What to say of a model whose file holds the training rows."""
    if isinstance(model, GaussianProcess):
        remedy = "add --compact"
    elif isinstance(model, RidgeNeighborsCV) and model.grid_.holds_rows:
        remedy = "use --model gp --compact"
    else:
        return []
    return [f"The file holds every training row. For one that holds none, {remedy}."]
