"""Labels, which may differ in letter case or spacing and still be the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

BLANK, NA = "", "NA"
# The name given to an index that has none, as pandas and R write their row numbers.
UNNAMED_INDEX = "unnamed index"
# What a spreadsheet would run, and the same behind the apostrophe that stops it.
FORMULA = r"(\s*[=+\-@]\s*\S|[\t\r])"
GUARDED = re.compile(f"^'+{FORMULA}")

_FULL_STOP = re.compile(r"(?<=\w)\.$")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0{0,2})?")


def tidy(text: str) -> str:
    """The text without extra spaces or padding, and with its accents composed."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def unguarded_text(text: str) -> str:
    return GUARDED.sub(r"\1", text)


def loose(text: str) -> str:
    """What two spellings share when they differ only in letter case or spacing."""
    return tidy(text).casefold()


def label_key(label: str) -> str:
    """What spellings of one label share. A spreadsheet turns 020 into 20, a script into 20.0."""
    key = _FULL_STOP.sub("", loose(unicodedata.normalize("NFKC", unguarded_text(label))))
    if whole := _WHOLE_NUMBER.fullmatch(key):
        return whole[1].lstrip("0") or "0"
    return {"true": "1", "false": "0"}.get(key, key)


def match_labels(labels: Iterable[str], levels: Sequence[str]) -> list[str]:
    """Each label as the level that it means; one that means none of them stays as it is."""
    exact = set(levels)
    labels = list(labels)
    if exact.issuperset(labels):
        return labels
    alike = _by_key(tuple(levels))
    return [label if label in exact else alike.get(label_key(label), label) for label in labels]


@lru_cache  # a long table is matched block by block, against the same thousands of levels
def _by_key(levels: tuple[str, ...]) -> dict[str, str]:
    alike = {label_key(level): level for level in levels}
    # R writes a blank as NA, and pandas reads NA as a blank.
    for one, other in (BLANK, NA), (NA, BLANK):
        if other in levels:
            alike.setdefault(label_key(one), other)
    return alike


def did_you_mean(wanted: object, names: Iterable[object]) -> str:
    """The end of a message about an unknown name, which offers the nearest, if any is near."""
    nearest = get_close_matches(str(wanted), list(map(str, names)), n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
