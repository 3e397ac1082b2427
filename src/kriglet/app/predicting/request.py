"""What `kriglet predict` is asked for. Free of the numerical stack, as `--help` must be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """What to add to each row, beyond its prediction and sd.

    Attributes
    ----------
    level : the chance that the interval from `lower` to `upper` holds the response.
    quantiles : levels, each of which gets a column.
    thresholds : values, each of which gets a column with the chance of exceeding it.
    noise : the column that holds each new measurement's known sd.
    reasons : whether to add why each unfamiliar row is so.
    exposure : the column that holds each row's exposure.
    explain : whether to add each input's contribution, and the training rows most like it.
    average : whether a total is to be divided by its rows.
    components : whether to add the trend, the seasons and the other parts of a forecast.
    above : a limit, whose chance of being exceeded is `chance_above`.
    weight : the column that holds each row's weight.
    by : for totals, the columns that label them, or "" for one total. None writes the rows.
    """

    level: float = 0.95
    quantiles: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    noise: str | None = None
    reasons: bool = False
    exposure: str | None = None
    explain: bool = False
    average: bool = False
    above: float | None = None
    components: bool = False
    weight: str | None = None
    by: str | None = None
