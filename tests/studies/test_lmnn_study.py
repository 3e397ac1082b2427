import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, REFERENCE, needs_shared
from typer.testing import CliRunner

from kriglet.app.cli import app
from kriglet.app.studies.lmnn.data import load_cases

CASES = ["art", "ozone", "ozone_standardized"]
OZONE = Path(__file__).parents[2] / "examples" / "ozone.csv"


def study(*arguments):
    return CliRunner().invoke(app, ["study", "lmnn", *map(str, arguments)])


@pytest.fixture
def folder(tmp_path):
    """Small files in which the response is a straight line of the first input."""
    rng = np.random.default_rng(0)
    for case, names in [("art", ["x"]), ("ozone", ["small", "<b>$\\large$"])]:
        for part in ["train", "test"]:
            x = rng.normal(size=(40, len(names))) * [1, 1000][: len(names)]
            table = pd.DataFrame(np.column_stack([x[:, 0], x]), columns=["y", *names])
            table["y"] += rng.normal(0, 0.01, 40)
            path = tmp_path / f"{case}-{part}.dat"
            table.to_csv(path, sep=" ", index=False, header=case == "ozone")
    return tmp_path


@needs_shared
def test_every_cell_matches_the_reference():
    found = json.loads(study("--data", DATA / "lmnn", "--json").stdout)
    reference = json.loads((REFERENCE / "lmnn.json").read_text())
    assert found.keys() == reference.keys()
    for case in CASES:
        for table in ["cv_rmse", "test_rmse"]:
            np.testing.assert_allclose(found[case][table], reference[case][table], rtol=1e-7)


@needs_shared
def test_the_example_ozone_days_are_the_published_ones():
    def days(case):
        x, y = np.vstack([case.x_train, case.x_test]), np.append(case.y_train, case.y_test)
        return sorted(np.column_stack([x, y]).tolist())

    assert days(load_cases(None, OZONE)["ozone"]) == days(load_cases(DATA / "lmnn")["ozone"])


def test_the_terminal_shows_every_cell_and_marks_the_choice():
    printed, found = (
        study("--ozone", OZONE).stdout,
        json.loads(study("--ozone", OZONE, "--json").stdout),
    )
    for case in CASES:
        cells = np.append(found[case]["cv_rmse"], found[case]["test_rmse"])
        assert all(f"{cell:#.4g}" in printed for cell in cells)
        assert f"*{np.min(found[case]['cv_rmse']):#.4g}" in printed


def test_with_no_files_it_runs_the_generated_case_and_says_how_to_add_ozone(tmp_path):
    result = study("--json", "--report", tmp_path / "page.html")
    found, page = json.loads(result.stdout), " ".join((tmp_path / "page.html").read_text().split())
    assert list(found) == ["method", "art"]
    assert "--ozone examples/ozone.csv" in result.stderr
    assert f"separate least-squares fit gives {found['art']['test_rmse'][-1][0]:#.6g}" in page
    assert "standardis" not in page


def test_an_ozone_table_too_short_to_split_is_refused(folder):
    assert "needs more than 230 rows" in study("--ozone", folder / "ozone-test.dat").stderr


def test_ozones_columns_are_found_by_name(tmp_path):
    pd.read_csv(OZONE).iloc[:, ::-1].assign(remarks="checked").to_csv(tmp_path / "saved.csv")
    plain, saved = (study("--json", "--ozone", each) for each in (OZONE, tmp_path / "saved.csv"))
    assert saved.stdout == plain.stdout
    assert "Left out 'unnamed index', 'remarks'" in saved.stderr


def test_folds_change_cross_validation_only():
    five, three = (json.loads(study("--json", "--folds", n).stdout)["art"] for n in (5, 3))
    assert five["test_rmse"] == three["test_rmse"]
    assert five["cv_rmse"] != three["cv_rmse"]


def test_the_write_up_follows_the_files(folder):
    found = json.loads(study("--data", folder, "--json", "--report", folder / "page.html").stdout)
    page = " ".join((folder / "page.html").read_text().split())
    assert f"separate least-squares fit gives {found['ozone']['test_rmse'][-1][0]:#.6g}" in page
    assert "nearest neighbours alone falls from" in page
    assert f"expecting an RMSE of {np.min(found['art']['cv_rmse']):#.4g}" in page

    assert html.escape("<b>$\\large$") in page
    assert page.count("<img") == 5
    assert not re.search(r"(src|href)=\"(?!data:)", page)


@pytest.mark.parametrize(
    ("name", "line", "text", "message"),
    [
        ("art-train.dat", 1, "0.5", "art-train.dat: line 1 has 1 cell"),
        ("art-test.dat", 7, "1 2 3", "art-test.dat: line 7 has 3 cells"),
        ("ozone-train.dat", 4, "1 2,x 3", "ozone-train.dat: line 4, column 'small', holds '2,x'"),
        ("ozone-train.dat", 4, '1 "a; b" 3', "holds 'a; b', which is not a number"),
        ("ozone-test.dat", 1, "small y <b>$\\large$", "ozone-test.dat: its columns are in another"),
        ("ozone-test.dat", 9, "NaN 2 3", "ozone-test.dat: line 9 lacks a number"),
    ],
)
def test_a_bad_line_is_named(folder, name, line, text, message):
    lines = (folder / name).read_text().splitlines()
    lines[line - 1] = text
    (folder / name).write_text("\n".join(lines))
    result = study("--data", folder)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert " --" not in result.stderr


def test_a_missing_file_is_named(folder):
    (folder / "ozone-test.dat").unlink()
    assert "ozone-test.dat: No such file" in study("--data", folder).stderr


@pytest.mark.parametrize("folds", [1, 51])
def test_impossible_folds_are_refused(folds):
    assert "--folds must be from 2 to the 50 training rows" in study("--folds", folds).stderr


def test_the_report_never_replaces_an_input(folder):
    before = (folder / "art-test.dat").read_bytes()
    assert study("--data", folder, "--report", folder / "art-test.dat").exit_code == 1
    assert (folder / "art-test.dat").read_bytes() == before
