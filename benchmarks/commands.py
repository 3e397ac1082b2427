"""What a command costs, from start to finish."""

import os
import subprocess
import sys

from harness import DATA, Result, at_most, timed


def run() -> list[Result]:
    table = DATA / "tables" / "ames.csv"
    command = [sys.executable, "-m", "kriglet", "compare", table, "--target", "SalePrice"]
    before = _children_seconds()
    wall, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True))
    minutes = (_children_seconds() - before) / 60
    note = f"{wall:.0f} s on the clock"
    return [Result("kriglet compare on ames, CPU minutes", minutes, at_most(2), at_most(2.3), note)]


def _children_seconds() -> float:
    used = os.times()
    return used.children_user + used.children_system
