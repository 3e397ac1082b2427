"""The `kriglet` command.

Each command imports the numerical stack inside its function, so that `--help` is instant.
"""

import atexit
import gc
from typing import Annotated

import typer

from kriglet import __version__
from kriglet.app.cli import compare, evaluate, fit, predict, study, suggest
from kriglet.app.cli.failures import PoliteGroup, unwinding_on_signals
from kriglet.app.cli.streams import prepare_streams

app = typer.Typer(
    cls=PoliteGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(compare.compare)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(suggest.suggest)
app.add_typer(study.app, name="study")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kriglet {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Regression on tables, with error bars that can be trusted and nothing to tune."""


def main(args: list[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    if args is None:
        # The process is ours. Imports make 400,000 objects and no garbage: a search costs 0.2 s.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    prepare_streams()
    with unwinding_on_signals():
        app(args, prog_name="kriglet")
