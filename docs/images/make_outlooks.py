"""Draw the pictures that the tutorials' own code saves."""

import contextlib
from pathlib import Path

from pages import run_page

with contextlib.chdir(Path(__file__).resolve().parent):
    for name in ("forecast", "map", "simulator"):
        run_page(f"tutorials/{name}.md")
