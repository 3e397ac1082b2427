"""What `kriglet predict` does for a forecast: `--ahead`, and its plot."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kriglet.app.predicting.made_rows import MadeRows
    from kriglet.app.predicting.request import Request


def future_rows(model: Any, ahead: int, exposure: str | None) -> "MadeRows":
    """The model's future, with any `exposure` at its series' mean."""
    from kriglet.app.predicting.made_rows import MadeRows

    table = model.future(ahead)
    if exposure:
        table[exposure] = model.usual_exposures(table)
    return MadeRows(table, is_future=True)


def is_forecast(model: Any, above: float | None) -> bool:
    """Whether a table's plot is a fan. With a place too, it is if the model has named series."""
    if (axes := getattr(model, "axes_", None)) is None:
        return False
    if axes.time is None and not axes.coordinates:
        raise ValueError("--plot draws a forecast or a map; fit with --time or --coordinates")
    return not axes.coordinates or (axes.series is not None and above is None)


def forecast_figure(model: Any, values: Any, request: "Request") -> "Figure":
    from kriglet import plots
    from kriglet.app.predicting.results import inputs_and_options

    future, known = inputs_and_options(model, values, request)
    exposure = known.get("exposure")
    if request.components:  # of the first response, if there are several
        first = next(iter(model.responses_), None)
        return plots.components(model, future, response=first, exposure=exposure)
    return plots.forecast(model, future, exposure=exposure)
