"""Draw the picture of the tutorial on prices, from the tutorial's own code."""

from pathlib import Path

from matplotlib.figure import Figure
from pages import run_page

names = run_page("tutorials/prices.md", blocks=3)
why, house = names["why"], names["house"].iloc[0]
steps = why.drop("baseline").sort_values(key=abs, ascending=False)

figure = Figure(figsize=(7.5, 3.2), layout="constrained")
axes = figure.subplots()
bars = axes.barh(
    ["baseline", *(f"{name}: {house[name]}" for name in steps.index), "price"],
    [why.baseline, *steps, why.sum()],
    left=[0, *(why.baseline + steps.cumsum() - steps), 0],
    color=["#7a8594", *("#1f5fa8" if step > 0 else "#c8601a" for step in steps), "#7a8594"],
)
signed = [f"{round(step, -3):+z,.0f}".replace("-", "−") for step in steps]
ends = [f"{round(end, -3):,.0f}" for end in (why.baseline, why.sum())]
axes.bar_label(bars, [ends[0], *signed, ends[1]], padding=4)
axes.invert_yaxis()
axes.set(xticks=[], xlim=(0, 1.25 * why.sum()))
axes.tick_params(length=0)
axes.spines[:].set_visible(False)
figure.savefig(Path(__file__).with_name("prices.png"), dpi=110)
