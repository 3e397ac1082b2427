"""How a command ends when something goes wrong: a line on stderr and a conventional status."""

import errno
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from kriglet.app.cli.terminal import tell
from kriglet.app.phrases import as_option
from kriglet.runtime.errors import ArgumentError

FAILED = 1
CLOSED_PIPE = 141  # 128 + SIGPIPE, as a shell reports it. Typer itself gives 130 for Ctrl-C.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class PoliteGroup(TyperGroup):
    """Runs a command so that the user's mistakes and the library's warnings are plain lines."""

    def invoke(self, ctx: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            _abandon_stdout()
            raise typer.Exit(CLOSED_PIPE) from None
        except (ValueError, OSError, MemoryError) as error:
            if _is_from_stdout(error):
                _abandon_stdout()
            tell(f"error: {_explain(error)}")
            raise typer.Exit(FAILED) from None
        return result


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that no draft is left behind."""
    wanted = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    # One that is ignored, as under nohup, stays ignored.
    fatal = [each for each in wanted if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def _is_from_stdout(error: Exception) -> bool:
    """Every other write that runs out of room names its file."""
    return isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename


def _abandon_stdout() -> None:
    """Python flushes stdout again at exit, and would complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(f"warning: {message}")


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory for this table"
    if isinstance(error, OSError) and (error.filename or _is_from_stdout(error)):
        return f"{error.filename or 'standard output'}: {error.strerror}"
    message = error.worded(spell=as_option) if isinstance(error, ArgumentError) else str(error)
    return " ".join(message.splitlines())
