"""The plots show the model's own figures, and the user's text as it is."""

import io
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import houses, policies

from kriglet import GaussianProcess, plots
from kriglet.explain.plots import held_out
from kriglet.explain.plots.effects import effects_chart

# As mathematics, this would not parse.
ODD = r"$\frac$ cost"


@pytest.fixture(scope="module")
def gp():
    table = houses(50).replace({"Bern": ODD}).rename(columns={"rooms": ODD})
    return GaussianProcess().fit(table.drop(columns="price"), table.price)


def points(figure):
    return sorted(tuple(xy) for dots in figure.axes[0].collections for xy in dots.get_offsets())


def test_scatter_plots_hold_the_held_out_rows(gp):
    rows = gp.summary().residuals
    actual, errors = (
        zip(rows.predicted, y, strict=True) for y in (rows.actual, rows.actual - rows.predicted)
    )
    assert points(plots.predicted_vs_actual(gp)) == sorted(actual)
    assert points(plots.residuals(gp)) == sorted(errors)


def test_response_goes_by_its_own_name_unless_given_another(gp):
    assert plots.predicted_vs_actual(gp).axes[0].get_ylabel() == "actual price"
    assert plots.effects(gp, "area", "francs").axes[0].get_ylabel() == "francs"
    unnamed = GaussianProcess(tuning="fixed").fit([[1], [2], [3]], [1, 4, 9])
    assert plots.residuals(unnamed).axes[0].get_xlabel() == "predicted response"


@pytest.mark.parametrize("top", [4e5, 5e5, 6.2e5, 8e5, 9.9e5])
def test_long_level_names_leave_room_between_the_ticks(top):
    levels = ["none", "MUNICIPAL WATERWORKS"]
    curve = pd.DataFrame({"value": levels, "mean": 2e5, "lower": 1e5, "upper": 3e5})
    figure = effects_chart({"sewer": curve}, "price", "amount", (8e4, top))
    figure.draw_without_rendering()
    ticks = [tick for tick in figure.axes[0].get_xticklabels() if tick.get_position()[0] <= top]
    boxes = [tick.get_window_extent() for tick in ticks if tick.get_position()[0] >= 8e4]
    assert min(right.x0 - left.x1 for left, right in pairwise(boxes)) > 3


def test_calibration_curve_passes_through_the_coverage(gp):
    levels, held = plots.calibration(gp).axes[0].lines[-1].get_data()
    assert np.interp(0.95, levels, held) == pytest.approx(gp.summary().coverage)


def test_narrow_intervals_fall_below_the_diagonal():
    figure = held_out.calibration({"narrow": pd.DataFrame({"pit": [0.001, 0.999, 0.5, 0.01]})})
    levels, held = figure.axes[0].lines[-1].get_data()
    assert np.interp(0.9, levels, held) == 0.25


def test_effects_start_with_the_input_that_matters_most(gp):
    first, *others = plots.effects(gp).axes
    assert (first.get_xlabel(), len(others)) == ("area", 3)
    np.testing.assert_allclose(first.lines[0].get_ydata(), gp.effect("area")["mean"])


def test_names_and_levels_are_not_read_as_mathematics(gp):
    image = io.BytesIO()
    plots.effects(gp, ["town", ODD], response=ODD).savefig(image, format="png")
    assert image.getvalue().startswith(b"\x89PNG")


def test_lone_extreme_is_marked_even_among_too_many_rows_to_draw():
    rows = pd.DataFrame({"predicted": np.arange(20_000.0), "wild": np.arange(20_000) == 7})
    rows["actual"] = rows.predicted + 1e6 * rows.wild
    marks = held_out.residuals(rows, "y").axes[0].collections[-1]
    assert (marks.get_label(), marks.get_offsets().tolist()) == ("lone extreme", [[7, 1e6]])


def test_binary_response_is_plotted_as_chances():
    table = policies(80)
    model = GaussianProcess().fit(table[["age"]], table.lapsed)
    rows = model.summary().residuals.sort_values("predicted")
    halves = [rows[:40].mean(), rows[40:].mean()]
    drawn = plots.calibration(model).axes[0].lines[0].get_xydata()
    np.testing.assert_allclose(drawn, [[half.predicted, half.actual] for half in halves])
    errors = plots.residuals(model).axes[0].lines[-1].get_ydata()
    assert errors.mean() == pytest.approx((rows.actual - rows.predicted).mean())
    assert len(plots.predicted_vs_actual(model).axes[0].patches) == 2
    assert plots.effects(model, response="lapse").axes[0].get_ylabel() == "chance of lapse"


def test_counts_are_plotted_by_band_of_prediction():
    table = policies(120)
    model = GaussianProcess().fit(table[["age"]], table.claims)
    rows = model.summary().residuals.sort_values("predicted")[["predicted", "actual"]]
    thirds = rows.groupby(np.arange(120) // 40).mean()
    np.testing.assert_allclose(
        plots.predicted_vs_actual(model).axes[0].lines[-1].get_xydata(), thirds
    )


def test_an_explanation_steps_from_the_baseline_to_the_prediction(gp):
    row = houses(3).rename(columns={"rooms": ODD}).iloc[1]
    (axes,) = plots.explanation(gp, row).axes
    parts = gp.explain(row.to_dict()).iloc[0]
    assert axes.get_yticklabels()[1].get_text() == f"area: {row.area:g}"
    assert axes.patches[0].get_width() == pytest.approx(parts.area)
    ends = axes.lines[0].get_xdata()
    np.testing.assert_allclose(ends, [parts.baseline, gp.predict([row.to_dict()])[0]])


def test_whole_numbers_have_their_effects_at_whole_numbers(gp):
    assert gp.effect(ODD)["value"].tolist() == [1, 2, 3, 4, 5, 6]
    assert (gp.effect("area")["value"] % 1).any()


@pytest.mark.parametrize(
    "name",
    ["predicted_vs_actual", "residuals", "calibration", "effects", "interaction", "forecast"],
)
def test_a_plot_keeps_to_the_axes_that_it_is_given(gp, name):
    figure = Figure(figsize=(5, 2))
    other, own = figure.subplots(1, 2)
    periods = [3] if name == "forecast" else []
    assert getattr(plots, name)(gp, *periods, ax=own) is figure
    assert (own.has_data(), other.has_data()) == (True, False)
    assert (figure.axes, figure.legends, *figure.get_size_inches()) == ([other, own], [], 5, 2)


def test_panels_need_axes_each(gp):
    assert plots.effects(gp, ax=Figure().subplots(1, 2)).axes[1].has_data()
    with pytest.raises(ValueError, match="needs 2 axes, but ax has 1"):
        plots.effects(gp, ["area", "town"], ax=Figure().subplots())
