"""Results as text, for the terminal and the page alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    """Rows that start with a label. `marked` holds the row and column of each cell to stress."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    marked: frozenset[tuple[int, int]] = frozenset()
