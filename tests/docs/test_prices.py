"""The tutorial on prices runs, and shows what its text says."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tutorials" / "prices.md"


def test_prices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
    why, comparables, whole = names["why"], names["comparables"], names["whole"].iloc[0]
    assert names["price"] == pytest.approx(95 * 4200 * 1.07 + 300 * 600, rel=0.05)
    assert why.sum() == pytest.approx(names["price"])
    assert why.area < 0 < why.garden < why.district
    assert abs(why.agent) < 0.01 * names["price"]
    assert set(comparables.district) == {"Centre"}
    assert comparables.area.between(75, 115).all()
    assert {*names["model"].interactions().iloc[0, :2]} == {"garden", "district"}
    assert whole.lower < names["prices"][400:].sum() < whole.upper
    assert whole.sd > 1.2 * names["as_if_independent"]
