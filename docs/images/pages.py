"""Run the Python on a page of the manual, for its pictures and for the tests."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]


def run_page(name: str, blocks: int | None = None) -> dict:
    """The names that the page's code defines, or that its first few `blocks` do."""
    page, names = (DOCS / name).read_text(encoding="utf-8"), {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL)[:blocks]:
        exec(block, names)
    return names
