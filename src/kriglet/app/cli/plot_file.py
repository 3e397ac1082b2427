"""The file that `kriglet predict --plot` writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from kriglet.app.cli.streams import check_files
from kriglet.runtime.files import PathLike, atomic_write, is_same_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ".png", ".svg", ".pdf"


def check_plot(plot: Path, inputs: Sequence[PathLike], output: Path | None) -> None:
    if plot.suffix.lower() not in _FORMATS:
        raise typer.BadParameter(f"the formats are {', '.join(_FORMATS)}", param_hint="--plot")
    if output and (plot.resolve() == output.resolve() or is_same_file(plot, output)):
        raise typer.BadParameter("it needs another file than --output", param_hint="--plot")
    check_files(inputs, plot)


def write_plot(figure: "Figure", path: Path) -> None:
    from kriglet.explain.plots.canvas import save_figure

    with atomic_write(path) as stream:
        save_figure(figure, stream, path.suffix[1:].lower())
