"""The commands of the spreadsheet tutorial run, and show what its text says."""

import io
import re
import shutil
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
STEP = re.compile(
    r"^cp (?P<source>\S+) (?P<copy>\S+)$|^cat > (?P<file>\S+) <<END\n(?P<text>.*?)^END$"
    r"|^kriglet (?P<command>[^\n]+)$",
    re.MULTILINE | re.DOTALL,
)


def test_tutorial(kriglet):
    page = (ROOT / "docs" / "tutorials" / "spreadsheet.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    assert STEP.sub("", script).strip() == ""
    outcomes = []
    for step in STEP.finditer(script):
        if step["source"]:
            shutil.copy(ROOT / step["source"], step["copy"])
        elif step["file"]:
            Path(step["file"]).write_text(step["text"])
        else:
            outcomes.append(kriglet(step["command"]))

    shuffled, _, _, predicted, _ = outcomes
    assert "--time 'day'" in shuffled.err
    assert "The most surprising rows" in Path("ozone.html").read_text(encoding="utf-8")
    days = pd.read_csv(io.StringIO(predicted.out), dtype={"case": str}).set_index("case")
    assert days.p_above_20["001"] < 0.05 < 0.5 < days.p_above_20["002"]
    assert days.unfamiliar[["001", "003"]].tolist() == ["no", "yes"]
    assert len(pd.read_excel("predictions.xlsx", engine="openpyxl")) == 3
