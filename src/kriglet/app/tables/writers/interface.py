"""What every format's writer offers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Protocol

import pandas as pd


class OutputError(ValueError):
    """The output cannot be written, through no fault of the table that is being read."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"cannot write {path}: {reason}")


class Write(Protocol):
    def __call__(self, chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = (), /) -> None:
        """Write columns of text and of numbers. `originals` are each row's first cells, as read."""


@dataclass(frozen=True)
class Format:
    """`open` takes the stream and the columns' names. `most_rows` leaves out the header."""

    open: Callable[[IO[bytes], list[str]], AbstractContextManager[Write]]
    most_rows: int | None = None
