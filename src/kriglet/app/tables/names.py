"""Column names, matched as a person would match them."""

from collections.abc import Sequence
from difflib import get_close_matches

from kriglet.app.phrases import listing
from kriglet.encoding.text.labels import UNNAMED_INDEX, loose, tidy, unguarded_text


def name_key(name: str) -> str:
    """What spellings of one name share. A header may be a comment, and start with `#`."""
    key = loose(unguarded_text(name))
    return key.lstrip("# ") or key


def find_name(wanted: str, names: Sequence[str], purpose: str, what: str = "column") -> str:
    """The one of `names` that `wanted` means, or an error that offers the nearest."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name_key(name) == name_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    by_key = {loose(name): name for name in names}
    nearest = alike or [by_key[key] for key in get_close_matches(loose(wanted), by_key, n=1)]
    hint = (
        f"did you mean {' or '.join(map(repr, nearest))}?"
        if nearest
        else f"the {what}s are {listing(names)}"
    )
    raise ValueError(f"there is no {what} {wanted!r} ({purpose}); {hint}")


def find_names(
    typed: Sequence[str], names: Sequence[str], purpose: str, what: str = "column"
) -> tuple[str, ...]:
    """Those that some entries mean. An entry that is no name itself lists several, with commas."""
    whole = set(map(name_key, names))
    pieces = [[entry] if name_key(entry) in whole else entry.split(",") for entry in typed]
    return tuple(find_name(name, names, purpose, what) for piece in pieces for name in piece)


def distinct_names(header: Sequence[str]) -> list[str]:
    """A name for each column: `column3` for a blank one, `age (2)` for a repeat."""
    names: dict[str, None] = {}
    if any(header) and not header[0]:
        header = [UNNAMED_INDEX, *header[1:]]
    for position, cell in enumerate(header, start=1):
        name = base = tidy(cell) or f"column{position}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)
