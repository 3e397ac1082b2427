"""Draw the pictures of the tutorial on experiments, from the tutorial's own campaign."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pages import run_page

names = run_page("tutorials/experiments.md")
campaign, front, shares = names["campaign"], names["front"], names["shares"]
everything = names["runs"].assign(
    **{name: pd.to_numeric(names["runs"][name], errors="coerce") for name in ("yield", "impurity")}
)
runs = everything[: len(campaign.problem.runs)]
is_failed = runs["yield"].isna()
FAILED = {"marker": "X", "ls": "", "color": "black", "mec": "white", "mew": 0.5, "ms": 7}

figure = Figure(figsize=(9, 3.5), layout="constrained")
progress, surface = figure.subplots(1, 2)
progress.axhline(87, color="0.5", linestyle=":")
progress.step(runs.index + 1, runs["yield"].cummax().ffill(), where="post", color="0.3", lw=1)
for (ligand, own), mark in zip(runs.groupby("ligand"), "so^", strict=True):
    progress.plot(own.index + 1, own["yield"], mark, markersize=5, label=f"ligand {ligand}")
progress.plot(runs.index[is_failed] + 1, np.full(is_failed.sum(), -5), label="failed", **FAILED)
progress.set(xlabel="run", ylabel="yield")
progress.spines[["top", "right"]].set_visible(False)
progress.legend(
    frameon=False,
    loc="lower center",
    bbox_to_anchor=(0.5, 1),
    ncols=4,
    columnspacing=0.6,
    handletextpad=0,
)

heat, dose = np.meshgrid(np.linspace(20, 80, 60), np.geomspace(0.1, 10, 60))
grid = pd.DataFrame({"temperature": heat.ravel(), "catalyst": dose.ravel(), "ligand": "B"})
predicted, risk = campaign.predict(grid)[["prediction", "p_fail"]].to_numpy().T.reshape(2, 60, 60)
figure.colorbar(surface.contourf(heat, dose, predicted, 10), label="predicted yield with B")
surface.contourf(heat, dose, risk, [0.5, 1], colors="white", alpha=0.75)
surface.text(78, 6.5, "likely to fail", ha="right")
surface.plot("temperature", "catalyst", "wo", data=runs[~is_failed], mec="black", markersize=4)
surface.plot(runs.temperature[is_failed], runs.catalyst[is_failed], **FAILED)
surface.set(xlabel="temperature, °C", ylabel="catalyst, %", yscale="log")
figure.savefig(Path(__file__).with_name("experiments.png"), dpi=110)

figure = Figure(figsize=(9, 3.2), layout="constrained")
trade, ranking = figure.subplots(1, 2)
trade.axhline(60, color="0.5", linestyle=":", label="limit")
trade.plot(everything.impurity, everything["yield"], "o", color="0.7", markersize=4, label="run")
trade.plot(front.impurity, front["yield"], "o-", markersize=5, label="front")
trade.set(xlabel="impurity", ylabel="yield")
trade.legend(frameon=False)
shares = shares.sort_values("total")
ranking.hlines(shares.index, shares.total_lower, shares.total_upper)
ranking.plot(shares.total, shares.index, "o")
ranking.set(xlabel="total Sobol index, with its 95% interval", xlim=(0, 1), ylim=(-0.5, 2.5))
for axes in (trade, ranking):
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(Path(__file__).with_name("experiments-front.png"), dpi=110)
