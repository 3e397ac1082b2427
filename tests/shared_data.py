"""The real data and reference answers, which lie beside the checkout and not in it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
REFERENCE = SHARED / "reference"

needs_shared = pytest.mark.skipif(
    not DATA.is_dir(), reason="needs the real data in ../shared, which is not beside this checkout"
)
