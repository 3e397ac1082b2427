"""The values that a file's response can take, and the refusal of any that it cannot."""

import numpy as np

from kriglet.app.models.catalog import Settings
from kriglet.app.tables.labeled import LabeledTable
from kriglet.distributions.support import Support


def support_of(settings: Settings, *tables: LabeledTable) -> Support:
    y = np.concatenate([table.y for table in tables])
    is_measured = settings.is_noise_free or any(
        table.is_censored or table.noise_sd is not None for table in tables
    )
    has_exposure = tables[0].exposure is not None
    return Support.of(y, settings.response, settings.bounds, is_measured, has_exposure)


def checked_support(settings: Settings, *tables: LabeledTable) -> Support:
    """The tables' support. A response that cannot be what the options say is refused by line."""
    support = support_of(settings, *tables)
    for table in tables:
        if len(faulty := np.flatnonzero(~support.holds(table.y))):
            first, reading = faulty[0], table.reading
            more = f" (and so on {len(faulty) - 1:,} more)" if len(faulty) > 1 else ""
            raise ValueError(
                f"{_rule(settings, support, table.y[first])}, but {reading.roles.target!r} is "
                f"{table.y[first]:.15g} on line {table.X.index[first]} of {reading.file}{more}"
            )
    return support


def _rule(settings: Settings, support: Support, value: float) -> str:
    """The rule that the value breaks."""
    stated = f"--response {settings.response}"
    if settings.response == "binary":
        return f"{stated} needs 0 and 1, or two labels"
    if support.low <= value <= support.high:
        return f"{stated} needs whole numbers"
    limit = f"below {support.low:.15g}" if value < support.low else f"above {support.high:.15g}"
    return f"{'--bounds' if settings.bounds else stated} allows nothing {limit}"
