"""The model of `kriglet fit --compact`."""

from collections.abc import Sequence

from kriglet import CompactModel, GaussianProcess
from kriglet.app.models.fitting import in_the_commands_terms
from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.names import find_names


def constrained(data: LabeledTable, **typed: Sequence[str] | None) -> dict[str, list[str]]:
    """The inputs that were named for `increasing` and for `decreasing`."""
    inputs = list(data.X.columns)
    return {
        direction: list(find_names(names or (), inputs, f"given to --{direction}", "input"))
        for direction, names in typed.items()
    }


def compacted(
    gp: GaussianProcess, data: LabeledTable, directions: dict[str, list[str]]
) -> CompactModel:
    with in_the_commands_terms(data):
        return gp.compact(**directions)
