import runpy
from pathlib import Path

import pytest

PAGES = Path(__file__).resolve().parents[1] / "docs" / "images" / "pages.py"


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    """Run a page of the manual's Python in an empty folder, and give the names that it defines."""
    monkeypatch.chdir(tmp_path)
    return runpy.run_path(str(PAGES))["run_page"]
