"""Progress of long work, drawn in a notebook or on a terminal, and nowhere else."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

_QUIET_SECONDS, _NOTEBOOK_SECONDS = 1.0, 0.5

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

    def __str__(self) -> str:
        has_steps = (self.total or 0) > 1
        return f"{self.description} {self.done}/{self.total}" if has_steps else self.description


class _Nowhere:
    """Where progress goes when no one is watching."""

    def draw(self, lines: list[_Line]) -> None:
        pass

    def close(self) -> None:
        pass


class _Terminal(_Nowhere):
    """A bar for each task, which leaves no trace."""

    def __init__(self, console: Console) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        self._bars = Progress(
            *columns,
            console=console,
            transient=True,
            redirect_stdout=False,
            get_time=time.monotonic,
        )
        self._drawn: dict[_Line, TaskID] = {}
        self._bars.start()

    def draw(self, lines: list[_Line]) -> None:
        for line in self._drawn.keys() - set(lines):
            self._bars.remove_task(self._drawn.pop(line))
        for line in lines:
            if line not in self._drawn:
                self._drawn[line] = self._bars.add_task(line.description, total=line.total)
                self._bars.tasks[-1].start_time = line.began
            self._bars.update(self._drawn[line], completed=line.done)

    def close(self) -> None:
        self._bars.stop()


class _Notebook(_Nowhere):
    """One line of text that is rewritten in place. Rich's bars would need ipywidgets there."""

    def __init__(self) -> None:
        from IPython.display import display

        self._handle = display({"text/plain": ""}, raw=True, display_id=True)
        self._next = 0.0

    def draw(self, lines: list[_Line]) -> None:
        if lines and (now := time.monotonic()) >= self._next:
            self._next = now + _NOTEBOOK_SECONDS
            text = f"{' › '.join(map(str, lines))} ({now - lines[0].began:.0f} s)"
            self._handle.update({"text/plain": text}, raw=True)

    def close(self) -> None:
        self._handle.update({"text/plain": ""}, raw=True)


class _Display:
    """The tasks under way. Nothing is drawn, or built, for work that ends quickly."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.lines: list[_Line] = []
        self._is_main = threading.current_thread() is threading.main_thread()
        self._screen: _Nowhere | None = None

    def show_if_slow(self) -> None:
        if self._is_main and time.monotonic() - self.began >= _QUIET_SECONDS:
            self._screen = self._screen or _screen()
            self._screen.draw(self.lines)

    def remove(self, line: _Line) -> None:
        self.lines.remove(line)
        if self._screen:
            self._screen.draw(self.lines)

    def close(self) -> None:
        if self._screen:
            self._screen.close()


def _screen() -> _Nowhere:
    console = Console(stderr=True)
    if console.is_jupyter:
        return _Notebook()
    return _Terminal(console) if _is_terminal() else _Nowhere()


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a task while the block runs; call what it yields after each of `total` steps."""
    outer = _current.get()
    display, line = outer or _Display(), _Line(description, total, time.monotonic())
    token = _current.set(display)
    display.lines.append(line)
    display.show_if_slow()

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
