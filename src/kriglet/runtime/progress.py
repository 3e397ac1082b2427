"""Progress of long work, drawn on stderr when a person is watching."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 1.0

_current: ContextVar["_Display | None"] = ContextVar("display", default=None)


def _is_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # a windowed program has none, and a daemon's is closed
        return False


class _Display:
    """One line for each task under way. Nothing is drawn for work that ends quickly."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self.watched = (console.is_jupyter or _is_terminal()) and (
            threading.current_thread() is threading.main_thread()
        )
        self.began = time.monotonic()
        self.bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
        )

    def show_if_slow(self) -> None:
        if self.watched and time.monotonic() - self.began > _QUIET_SECONDS:
            self.bars.start()

    def close(self) -> None:
        if self.bars.live.is_started:
            self.bars.stop()


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a task while the block runs; call what it yields after each of `total` steps."""
    outer = _current.get()
    display = outer or _Display()
    token = _current.set(display)
    line = display.bars.add_task(description, total=total)

    def advance() -> None:
        display.bars.advance(line)
        display.show_if_slow()

    try:
        yield advance
    finally:
        display.bars.remove_task(line)
        _current.reset(token)
        if outer is None:
            display.close()


def pulse() -> None:
    """Say that work goes on, from inside a step whose length is unknown."""
    if display := _current.get():
        display.show_if_slow()
