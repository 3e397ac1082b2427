"""A figure worse than its floor fails the benchmarks; a missed target is only shown."""

import runpy
from importlib import import_module
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    harness, run = import_module("harness"), runpy.run_path(str(FOLDER / "run.py"))

    def judge(value):
        results = [harness.Result("cover", value, harness.between(93, 97), harness.between(90, 98))]
        run["conclude"](results)
        return run["table"](results).splitlines()[-1]

    return judge


def test_a_met_target_is_plain(judge):
    assert judge(95) == "| cover | 95 | ≥ 93, ≤ 97 | ≥ 90, ≤ 98 |  |"


@pytest.mark.parametrize("value", [91, 97.5])
def test_a_missed_target_is_shown_and_passes(judge, value):
    assert "≤ 97 **missed** | ≥ 90, ≤ 98 |" in judge(value)


@pytest.mark.parametrize("value", [89, 99, float("nan")])
def test_a_figure_past_its_floor_fails(judge, value):
    with pytest.raises(SystemExit, match="cover"):
        judge(value)
