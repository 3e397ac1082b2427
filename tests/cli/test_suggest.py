"""`kriglet suggest`, on sheets as a lab keeps them."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

TUTORIAL = Path(__file__).resolve().parents[2] / "docs" / "tutorials" / "experiments.md"
CHROMIUM = shutil.which("chromium")
RANGES = "--range temperature=20..80:5 --range ligand=A,B"
SHEET = """\
Run;Temperature;Ligand;Yield;Notes
1;20;A;<5;
2;40;A;41,5;cloudy
3;60;a;70,5;
4;80;A;52;
5;30;B;15;
6;60;B;48,5;
7;65;A;;under way
"""


def read(text):
    return pd.read_csv(io.StringIO(text))


def test_a_batch_has_the_columns_of_the_sheet(kriglet):
    Path("runs.csv").write_text(SHEET)
    outcome = kriglet(f"suggest runs.csv --maximize yield {RANGES} -n 3")
    batch = read(outcome.out)
    assert list(batch) == [
        *SHEET.split("\n")[0].split(";"),
        "prediction",
        "lower",
        "upper",
        "p_better",
    ]
    assert batch.Yield.isna().all()
    assert batch.prediction.between(batch.lower, batch.upper).all()
    settings = list(zip(batch.Temperature, batch.Ligand, strict=True))
    assert settings[0] in [(55, "A"), (50, "A"), (70, "A")]
    assert not {(60, "A"), (65, "A")} & set(settings)
    assert "6 runs finished, and 1 under way" in outcome.err
    assert "Temperature = 60, Ligand = A (line 4), where Yield was 70.5" in outcome.err
    assert "More runs look worthwhile" in outcome.err
    assert "Did not use 'Run', 'Notes'" in outcome.err


@pytest.mark.parametrize("content", ["", "temperature,ligand,yield\n", "ligand\n"])
def test_a_sheet_with_no_runs_gets_a_design(kriglet, content):
    Path("runs.csv").write_text(content)
    outcome = kriglet(f"suggest runs.csv --maximize yield {RANGES} -n 4")
    assert read(outcome.out).ligand.value_counts().tolist() == [2, 2]
    assert "No runs finished" in outcome.err


def test_an_output_serves_as_the_next_sheet(kriglet):
    ask = "--aim pH=7 --range base=A,B,C --range 'solvent=1,4-dioxane;THF' -n 3"
    kriglet(f"suggest {ask} -o runs.xlsx")
    outcome = kriglet(f"suggest runs.xlsx {ask}")
    first, second = pd.read_excel("runs.xlsx", engine="openpyxl"), read(outcome.out)
    assert list(first) == list(second)
    assert len(pd.concat([first, second]).drop_duplicates(["base", "solvent"])) == 6
    assert "3 under way" in outcome.err
    assert "Did not use" not in outcome.err


def test_failed_runs_are_counted_and_each_suggestion_has_its_risk(kriglet):
    Path("runs.csv").write_text(SHEET + "8;75;B;FAILED;\n9;80;B;failed: boiled over;\n")
    outcome = kriglet(f"suggest runs.csv --maximize yield {RANGES} -o next.csv --report r.html")
    assert "8 runs finished, of which 2 failed, and 1 under way" in outcome.out
    assert "Risk" in outcome.out
    assert pd.read_csv("next.csv").p_fail.between(0.01, 0.5).all()
    assert "Chance of failure" in Path("r.html").read_text(encoding="utf-8")


def test_exploring_says_how_far_the_error_should_fall(kriglet):
    Path("runs.csv").write_text(SHEET)
    outcome = kriglet(f"suggest runs.csv --explore yield {RANGES} --report r.html")
    assert list(read(outcome.out))[-3:] == ["prediction", "lower", "upper"]
    error, fall = re.search(r"in Yield, now about (\S+), by (\d+)%", outcome.err).groups()
    assert 1 < float(error) < 30
    assert 10 < int(fall) < 90
    assert "Margin of error in Yield" in Path("r.html").read_text(encoding="utf-8")


def test_a_batch_lines_up_under_a_sheet_that_holds_earlier_predictions(kriglet):
    header = "temperature,ligand,yield,prediction,lower,upper,p_better,notes"
    Path("runs.csv").write_text(f"{header}\n20,A,failed,,,,,tar\n")
    batch = kriglet(f"suggest runs.csv --maximize yield {RANGES}").out
    assert batch.startswith(f"{header},p_fail\n")


CLEAN = (
    "run,temperature,ligand,yield\n1,20,A,4\n2,40,A,41.5\n3,60,A,70\n4,30,B,15.5\n5,80,B,failed\n"
)
ADDED = "prediction,lower,upper,p_better"


@pytest.mark.parametrize(
    "pasted",
    [
        CLEAN.replace("4,30,", "run,temperature,ligand,yield\n4,30,"),
        CLEAN.split("4,30")[0]
        + f"run,temperature,ligand,yield,{ADDED}\n4,30,B,15.5,9,1,20,0.1\n5,80,B,failed\n",
        CLEAN.split("4,30")[0] + "\nligand,Yield,temperature\nB,15.5,30\nB,failed,80\n",
        CLEAN.replace("15.5", "15.5,9,1,20,0.1"),
        CLEAN.replace("\n", ",,,,\n").replace("15.5,,,,", "15.5,9,1,20,0.1"),
        CLEAN.replace(",", ";").replace("41.5", "41,5"),
        CLEAN.replace("70", "70%"),
        "Optimising:,yield\n" + CLEAN,
    ],
)
def test_a_sheet_that_was_pasted_together_reads_as_the_clean_one(kriglet, pasted):
    batches = []
    for text in (CLEAN, pasted):
        Path("runs.csv").write_text(text)
        batches.append(kriglet(f"suggest runs.csv --maximize yield {RANGES} -n 2").out)
    assert batches[0] == batches[1]


def test_sodium_is_no_blank(kriglet):
    Path("runs.csv").write_text("metal,yield\nNa,\nK,5\n")
    outcome = kriglet("suggest runs.csv --maximize yield --range metal=Li,Na,K -n 2")
    assert read(outcome.out).metal.tolist() == ["Li"]


def test_candidates_come_back_as_typed(kriglet):
    Path("runs.csv").write_text(SHEET)
    rows = [f"00{t},{t}.0,{ligand},=x,{t / 10}" for t in range(20, 85, 5) for ligand in "AB"]
    Path("stock.csv").write_text("\n".join(["lot,temperature,ligand,memo,price", *rows]))
    line = "suggest runs.csv --maximize yield --candidates stock.csv --constraint price<=5"
    outcome = kriglet(f"{line} --same ligand -n 2 -o next.csv")
    batch = pd.read_csv("next.csv", dtype=str)
    assert batch.loc[0, ["lot", "Temperature", "memo"]].tolist() == ["0050", "50.0", "'=x"]
    assert set(batch.Ligand) == {"A"}
    assert "Predicted Yield" in outcome.out


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (RANGES, 2, "name a response"),
        ("--maximize yield", 2, "either --candidates"),
        ("--maximize yield --range temperature=20-80", 2, "two dots"),
        ("--maximize yield --range temperature=0,5..1", 2, "decimal points"),
        ("--maximize yield --range temperature", 2, "needs a name"),
        (f"--maximize yield {RANGES} --range Ligand=C", 2, "twice"),
        (f"--aim yield=high {RANGES}", 2, "not a number"),
        (f"--maximize yield {RANGES} --bounds yield=100", 2, "LOW..HIGH"),
        (f"--maximize yeild {RANGES}", 1, "did you mean 'Yield'"),
        (f"--maximize notes {RANGES}", 1, "line 3, column 'Notes'"),
        (f"--maximize notes {RANGES}", 1, "write failed as"),
        (f"--maximize yield --explore yield {RANGES}", 2, "either explores or"),
        (f"--maximize yield {RANGES} --same run", 1, "no factor 'run'"),
        (f"--maximize yield {RANGES} --constraint temperature>90", 1, "impossible"),
        (f"--maximize yield {RANGES} -o runs.csv", 1, "will not write over"),
        (f"--maximize yield {RANGES} -o a.csv --report a.csv", 2, "same file"),
    ],
)
def test_mistakes(kriglet, options, status, message):
    Path("runs.csv").write_text(SHEET)
    outcome = kriglet(f"suggest runs.csv {options}", status)
    assert message in " ".join(outcome.err.split())
    assert (outcome.out, Path("runs.csv").read_text()) == ("", SHEET)


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")
def test_the_report_draws_and_names_stay_text(kriglet):
    name, rng = "<b>strength</b> $x^$", np.random.default_rng(0)
    runs = pd.DataFrame(rng.dirichlet([1, 1, 1], 12), columns=list("abc"))
    runs.assign(**{name: runs.a * runs.b, "cost": runs.a}).to_csv("runs.csv", index=False)
    mixture = "--range a=0..1:0.1 --range b=0..1:0.1 --range c=0..1:0.1 --constraint a+b+c=1"
    kriglet(f"suggest runs.csv --maximize '{name}' --minimize cost {mixture} --report r.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.goto(Path("r.html").resolve().as_uri())
        widths = page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)")
        assert (len(widths), min(widths) > 0) == (5, True)
        assert page.inner_text("h1") == f"Seeking the highest {name} and the lowest cost"
        assert page.locator("#batch tbody tr").count() == 5
        assert page.locator("#front tbody tr").count() > 1
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_the_tutorial_reaches_its_optimum(kriglet, run_page):
    first, later = re.findall(r"```sh\nkriglet (.*?)\n```", TUTORIAL.read_text(encoding="utf-8"))
    kriglet(first)
    names = run_page("tutorials/experiments.md")
    assert names["true_yield"](names["campaign"].best).item() > 84.7
    assert not names["outlook"].is_promising
    assert names["plate"].temperature.unique() == pytest.approx([44], abs=1)
    assert names["front"]["yield"].min() > 58
    shares = names["shares"]
    assert shares.total_upper.ligand < shares.total_lower.drop("ligand").min()
    assert names["blends"][["water", "ethanol", "glycerol"]].sum(axis=1).round(9).eq(100).all()

    sheet = pd.read_csv("runs.csv")
    assert sheet.ligand.value_counts().tolist() == [3, 3, 3]
    sheet.assign(**{"yield": names["true_yield"]}).to_csv("runs.csv", index=False)
    assert "More runs look worthwhile" in kriglet(later).out
    assert "Predicted yield, with" in Path("campaign.html").read_text(encoding="utf-8")
