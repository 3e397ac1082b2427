import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[1] / "docs"


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    """Run a page of the manual's Python in an empty folder, and give the names that it defines."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        page, names = (DOCS / name).read_text(encoding="utf-8"), {"__name__": __name__}
        for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(block, names)
        return names

    return run
