"""Draw the picture of the tutorial on prices, from the tutorial's own code."""

from pathlib import Path

from pages import run_page

from kriglet import plots

names = run_page("tutorials/prices.md", blocks=2)
figure = plots.explanation(names["model"], names["house"])
figure.savefig(Path(__file__).with_name("prices.png"), dpi=110)
