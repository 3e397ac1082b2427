"""The ways to write that a cell has no value."""

from collections.abc import Collection
from itertools import combinations

import pandas as pd

_SPREADSHEET_ERRORS = {
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
    *("#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#getting_data", "#error!"),
}
# Eurostat's flags, in the order that it writes them. They may follow its blank too, a colon.
FLAGS = "bcdefnprsuz"
_COLONS = {f": {''.join(flags)}".strip() for n in range(4) for flags in combinations(FLAGS, n)}
_RUNS = {sign * length for sign in "*-–—." for length in range(1, 13)}

NO_VALUE = frozenset({"", "?", "na", "n/a", "<na>", "nan", "null", "\\n"} | _SPREADSHEET_ERRORS)
# Among words, these may well be categories: a house whose veneer is "None".
NO_NUMBER = NO_VALUE | _RUNS | _COLONS | {"none", "nat", "n.a.", "missing", "mm"}


def filled(cells: pd.Series, blanks: Collection[str]) -> pd.Series:
    """The cells that have a value, without the spaces around it. `blanks` are in lower case."""
    text = cells.astype("string[pyarrow]").fillna("").str.strip()
    return text[~text.str.lower().isin(list(blanks))]
