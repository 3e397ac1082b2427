"""The report's pictures of what lies beyond the table: a series' future, or a map's gaps."""

from typing import Any, NamedTuple

from matplotlib.figure import Figure

from kriglet import plots
from kriglet.app.compare.comparison import Comparison
from kriglet.app.phrases import counted, joined

# A forecast is drawn over this share of the past, up to so many periods.
_AHEAD_SHARE, _MOST_PERIODS = 0.2, 90
_MOST_NAMED = 4


class ForecastOrMap(NamedTuple):
    forecast: Figure | None = None
    periods: str = ""
    unknown: str = ""
    map: Figure | None = None
    variogram: Figure | None = None
    components: Figure | None = None


def mapped_inputs(gp: Any) -> list[str]:
    """The coordinates, if they make a map. A panel's only say where its series are."""
    if gp is None or gp.axes_.series is not None:
        return []
    return [gp.encoder_.in_use[at] for at in gp.axes_.coordinates]


def forecast_or_map(comparison: Comparison) -> ForecastOrMap:
    """Dates alone make no series, if other inputs change with them and the user names no time."""
    gp, data = comparison.gp, comparison.validation.training
    if gp is None:
        return ForecastOrMap()
    roles, axes, names = data.reading.roles, gp.axes_, gp.encoder_.in_use
    if mapped_inputs(gp):
        return ForecastOrMap(map=plots.map(gp), variogram=plots.variogram(gp))
    if axes.time is None:
        return ForecastOrMap()
    moments = data.X[names[axes.time]]
    series = axes.series_of(gp.encoder_.encode(data.X))
    length = moments.groupby(series, observed=True).nunique().median()
    periods = min(max(round(_AHEAD_SHARE * length), 1), _MOST_PERIODS)
    if (forecasts := comparison.validation.forecasts) is not None:
        periods = int(forecasts["step"].max())
    future = gp.future(periods)
    unknown = [name for name in future if future[name].isna().all()]
    is_plain = axes.series is not None or forecasts is not None
    if unknown and not is_plain and (roles.time is None or roles.is_time_assumed):
        return ForecastOrMap()
    if len(unknown) > _MOST_NAMED:
        unknown[_MOST_NAMED - 1 :] = [f"{len(unknown) - _MOST_NAMED + 1} other inputs"]
    figure = plots.forecast(gp, future)
    found = ForecastOrMap(figure, counted(periods, "period"), joined(unknown) if unknown else "")
    if not gp.component_names_:
        return found
    return found._replace(components=plots.components(gp, future))
