import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).resolve().parent
PAGES = TESTS.parent / "docs" / "images" / "pages.py"


def pytest_addoption(parser):
    parser.addoption("--reseed", type=int, default=0, help="draw other tables in every test")


def pytest_configure(config):
    """Only generators that a test makes are changed, and not the library's own."""
    if not (shift := config.getoption("--reseed")):
        return
    usual = np.random.default_rng

    def shifted(seed=None):
        is_of_a_test = TESTS in Path(sys._getframe(1).f_code.co_filename).parents
        return usual([shift, *np.ravel(seed)] if is_of_a_test and seed is not None else seed)

    np.random.default_rng = shifted


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    """Run a page of the manual's Python in an empty folder, and give the names that it defines."""
    monkeypatch.chdir(tmp_path)
    return runpy.run_path(str(PAGES))["run_page"]
