"""The apostrophe that keeps a spreadsheet from running text, such as `+Mg`, as a formula."""

import pyarrow as pa
import pyarrow.compute as pc

from kriglet.encoding.text.labels import FORMULA, GUARDED
from kriglet.encoding.text.numbers import NUMBER

_HARMLESS = rf"^\s*(?:{NUMBER.pattern}\s*%?|-+)\s*$"


def guarded(cells: pa.Array) -> pa.Array:
    """With an apostrophe before each cell that looks like a formula, and is no number."""
    is_formula = pc.match_substring_regex(cells, f"^{FORMULA}")
    is_risky = pc.and_not(is_formula, pc.match_substring_regex(cells, _HARMLESS))
    return pc.if_else(is_risky, pc.binary_join_element_wise("'", cells, ""), cells)


def unguarded(cells: pa.Array) -> pa.Array:
    """Without such apostrophes. A spreadsheet keeps them, so they may come back in any format."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, GUARDED.pattern, r"\1")
