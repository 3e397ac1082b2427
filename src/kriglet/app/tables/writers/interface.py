"""What every format's writer offers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from kriglet.encoding.lattice import Lattice
from kriglet.runtime.arrays import Floats


class OutputError(ValueError):
    """The output cannot be written, through no fault of the table that is being read."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"cannot write {path}: {reason}")


class Write(Protocol):
    def __call__(self, chunk: pd.DataFrame, originals: Sequence[Sequence[str]] = (), /) -> None:
        """Write columns of text and of numbers. `originals` are each row's first cells, as read."""


@runtime_checkable
class Georeference(Protocol):
    """Where the rows that are being written lie. `header` names the columns before the results."""

    crs: Any
    header: list[str]

    def raster_cells(self) -> tuple[Lattice | None, Floats]:
        """The lattice of the rows so far, if they have one, and their places."""

    def with_numbers(self, chunk: pd.DataFrame) -> pd.DataFrame: ...

    def geometries(self, chunk: pd.DataFrame) -> list[dict[str, Any] | None]: ...


@dataclass(frozen=True)
class Format:
    """`open` takes the stream and the columns' names. `most_rows` leaves out the header.

    Attributes
    ----------
    is_gis : whether `open` takes a `Georeference` too.
    holds_polygons : whether a row may stand for an area, and not just a place.
    """

    open: Callable[..., AbstractContextManager[Write]]
    most_rows: int | None = None
    is_gis: bool = False
    holds_polygons: bool = False
