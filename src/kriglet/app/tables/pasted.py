"""A sheet of runs with batches pasted under it, each perhaps with its header and predictions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from kriglet.app.tables.formats.source import Row, Source, is_blank
from kriglet.app.tables.names import name_key
from kriglet.encoding.text.numbers import looks_like_number

# A prediction and its interval. Fewer cells too many may be a number split at its comma.
_FEWEST_PREDICTIONS = 3


def as_one_table(source: Source, expected: Collection[str]) -> Source:
    """With every row under the first header that has the `expected` names."""
    wanted = set(map(name_key, expected))
    return replace(source, rows=_aligned(source.rows, wanted, source.notes))


def _aligned(rows: Iterator[Row], wanted: set[str], notes: list[str]) -> Iterator[Row]:
    first: list[str] = []
    latest: list[str] = []
    for line, cells in rows:
        keys = [name_key(cell) for cell in cells]
        is_header = wanted <= set(keys)
        if is_header and len(set(keys) & set(first) - {""}) > 1:
            latest = keys
            notes.append(f"Read the rows below line {line} by the header that is repeated there.")
            continue
        if is_header and not any(map(looks_like_number, cells)):
            first = latest = keys
        if latest == first:
            yield line, _without_predictions(cells, first)
        else:
            yield line, _by_name(cells, latest, first)


def _by_name(cells: Sequence[str], own: list[str], header: list[str]) -> Sequence[str]:
    """Cells that stand under their `own` names, in the order of the header's."""
    if not is_blank(cells[len(own) :]):
        return cells  # which the reader will refuse, as too many
    named = dict(zip(own, cells, strict=False))
    return [named.get(name, "") if name else "" for name in header]


def _without_predictions(cells: Sequence[str], header: list[str]) -> Sequence[str]:
    """Less any numbers beyond the last named column, which a batch brought along."""
    named = max((place + 1 for place, name in enumerate(header) if name), default=0)
    beyond = cells[named:]
    if named < 2 or len(beyond) < _FEWEST_PREDICTIONS or is_blank(cells[:named]):
        return cells
    if not all(looks_like_number(cell) for cell in beyond if cell.strip()):
        return cells
    return [*cells[:named], *[""] * (len(header) - named)]
