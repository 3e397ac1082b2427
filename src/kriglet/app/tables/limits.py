"""The largest table that is taken into memory."""

LIMITS = {
    "bytes": 2_000_000_000,
    "rows": 10_000_000,
    "columns": 2_000,
    "cells": 200_000_000,
    "categories": 20_000,
    "characters": 2_000_000,
}


class LimitError(ValueError):
    """A sound file that is too large."""


def check_limit(what: str, count: int, owner: str = "the table", advice: str = "") -> None:
    """Refuse a `count` beyond the limit on `what`."""
    if count > LIMITS[what]:
        advice = advice or "use a part of it"
        raise LimitError(f"{owner} has more than {LIMITS[what]:,} {what}, the limit; {advice}")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    check_limit("columns", columns)
    check_limit("rows", rows)
    check_limit("cells", rows * columns)


def check_line(length: int, owner: str = "a line") -> None:
    """Refuse a line of text that is too long to be a table's row."""
    check_limit("characters", length, owner, "check that the file is a table")
