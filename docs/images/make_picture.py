"""Draw the README's picture: the default model's predictions of ozone from temperature."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from kriglet import GaussianProcess

table = pd.read_csv(Path(__file__).parents[2] / "examples" / "ozone.csv")
model = GaussianProcess().fit(table[["sbtp"]], table.upo3)
grid = pd.DataFrame({"sbtp": range(20, 101)})

figure = Figure(figsize=(7.5, 3.4), layout="constrained")
axes = figure.subplots()
for level, shade in ((0.95, 0.15), (0.5, 0.3)):
    band = model.predict_interval(grid, level)
    axes.fill_between(
        grid.sbtp, *band, color="C0", alpha=shade, lw=0, label=f"{level:.0%} interval"
    )
axes.plot(grid.sbtp, model.predict(grid), color="C0", label="prediction")
axes.plot(table.sbtp, table.upo3, ".", color="0.25", markersize=4, label="a day in 1976")
axes.set(xlabel="temperature, °F", ylabel="ozone", xlim=(20, 100), ylim=(0, None))
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, loc="upper left")
figure.savefig(Path(__file__).with_name("ozone.png"), dpi=110)
