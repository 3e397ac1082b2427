"""How a command ends when something goes wrong: a line on stderr and a conventional status."""

import os
import sys
import warnings
from typing import Any

import typer
from typer.core import TyperGroup

from kriglet.app.cli.terminal import tell

FAILED = 1
CLOSED_PIPE = 141  # 128 + SIGPIPE, as a shell reports it. Typer itself gives 130 for Ctrl-C.


class PoliteGroup(TyperGroup):
    """Runs a command so that the user's mistakes and the library's warnings are plain lines."""

    def invoke(self, ctx: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes stdout again at exit, and would complain then.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(CLOSED_PIPE) from None
        except (ValueError, OSError, MemoryError) as error:
            tell(f"error: {_explain(error)}")
            raise typer.Exit(FAILED) from None
        return result


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(f"warning: {message}")


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory for this table"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())
