"""Progress of long work, drawn on stderr when a person is watching."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 1.0

_current: ContextVar["_Display | None"] = ContextVar("display", default=None)


def _is_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # a windowed program has none, and a daemon's is closed
        return False


@dataclass(eq=False)
class _Line:
    description: str
    total: int | None
    began: float
    done: int = 0
    drawn: TaskID | None = None


class _Display:
    """One line for each task under way. Nothing is drawn, or built, for work that ends quickly."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.lines: list[_Line] = []
        self._is_main = threading.current_thread() is threading.main_thread()
        self._bars: Progress | None = None

    def show_if_slow(self) -> None:
        if not self._is_main or time.monotonic() - self.began < _QUIET_SECONDS:
            return
        self._bars = self._bars or _started_bars()
        for line in self.lines:
            if line.drawn is None:
                line.drawn = self._bars.add_task(line.description, total=line.total)
                self._bars.tasks[-1].start_time = line.began
            self._bars.update(line.drawn, completed=line.done)

    def remove(self, line: _Line) -> None:
        self.lines.remove(line)
        if self._bars and line.drawn is not None:
            self._bars.remove_task(line.drawn)

    def close(self) -> None:
        if self._bars and self._bars.live.is_started:
            self._bars.stop()


def _started_bars() -> Progress:
    """Bars that are drawn if anyone is there to see them."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, get_time=time.monotonic
    )
    if console.is_jupyter or _is_terminal():
        bars.start()
    return bars


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a task while the block runs; call what it yields after each of `total` steps."""
    outer = _current.get()
    display, line = outer or _Display(), _Line(description, total, time.monotonic())
    token = _current.set(display)
    display.lines.append(line)

    def advance() -> None:
        line.done += 1
        display.show_if_slow()

    try:
        yield advance
    finally:
        display.remove(line)
        _current.reset(token)
        if outer is None:
            display.close()


def pulse() -> None:
    """Say that work goes on, from inside a step whose length is unknown."""
    if display := _current.get():
        display.show_if_slow()
