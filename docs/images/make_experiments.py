"""Draw the picture of the tutorial on experiments, from the tutorial's own campaign."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pages import run_page

names = run_page("tutorials/experiments.md")
runs, campaign = names["runs"], names["campaign"]

figure = Figure(figsize=(9, 3.4), layout="constrained")
progress, surface = figure.subplots(1, 2)
progress.axhline(92, color="0.5", linestyle=":", label="the optimum")
progress.step(runs.index + 1, runs["yield"].cummax(), where="post", color="0.3", lw=1)
for (ligand, own), mark in zip(runs.groupby("ligand"), "so^", strict=True):
    progress.plot(own.index + 1, own["yield"], mark, markersize=5, label=f"ligand {ligand}")
progress.set(xlabel="run", ylabel="yield")
progress.spines[["top", "right"]].set_visible(False)
progress.legend(frameon=False, loc="lower right")

heat, dose = np.meshgrid(np.linspace(20, 80, 60), np.geomspace(0.1, 10, 60))
grid = pd.DataFrame({"temperature": heat.ravel(), "catalyst": dose.ravel(), "ligand": "B"})
predicted = campaign.predict(grid).prediction.to_numpy().reshape(heat.shape)
figure.colorbar(surface.contourf(heat, dose, predicted, 10), label="predicted yield with B")
with_b = runs[runs.ligand == "B"]
surface.plot(with_b.temperature, with_b.catalyst, "o", color="white", mec="black", markersize=4)
surface.set(xlabel="temperature, °C", ylabel="catalyst, %", yscale="log")
figure.savefig(Path(__file__).with_name("experiments.png"), dpi=110)
