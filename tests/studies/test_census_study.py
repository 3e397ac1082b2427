import json
import re
import shutil
from types import SimpleNamespace
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shared_data import DATA, REFERENCE, needs_shared
from typer.testing import CliRunner

from kriglet.app.cli import app
from kriglet.app.studies.census import data, models, run, tables
from kriglet.distributions.continuous import StudentMixture

SETS = ["train1", "train2"]
# By how a row's key starts or ends.
TOLERANCES = {
    "least_squares|linear": {"test_mse": 1e-6},
    "likelihood$": {"test_mse": 0.0005, "log_likelihood": 0.005},
    "cv$": {"test_mse": 0.003, "cv_mse": 0.0005},
    "posterior$": {"test_mse": 0.002, "log_evidence": 0.25},
}


def study(*arguments):
    return CliRunner().invoke(app, ["study", "census", *map(str, arguments)])


@pytest.fixture(scope="module")
def original_run(tmp_path_factory):
    page = tmp_path_factory.mktemp("original") / "page.html"
    found = json.loads(study("--data", DATA / "census", "--json", "--report", page).stdout)
    return found, " ".join(page.read_text().split())


@pytest.fixture
def original(original_run):
    return original_run[0]


@needs_shared
def test_the_page_claims_no_more_than_the_run_shows(original_run):
    found, page = original_run
    winners = re.findall(r"<b>(\w+)</b> has the lowest", page)
    assert len(winners) == 2
    assert "It is no sure winner: its lead over squared_likelihood" in page
    for name, winner in zip(SETS, winners, strict=True):
        assert found[name][winner].get("ess", np.inf) > 100
        assert 0.9 < found[name][winner]["test_coverage"] < 0.98
        assert found[name]["linear_fixed"]["test_log_density"] < -np.log(2 * np.pi) / 2
    for rival in ("absolute", "squared"):  # each within 0.3 of it in log evidence
        assert f"training rows cannot choose between the {rival} and combined kernels" in page


@needs_shared
@pytest.mark.parametrize("name", SETS)
def test_the_original_files_match_the_reference(original, name):
    reference = json.loads((REFERENCE / "census.json").read_text())
    assert original.keys() == reference.keys()
    for key, expected in reference[name].items():
        found = original[name][key]
        assert found.keys() > expected.keys()
        (tolerances,) = (each for kind, each in TOLERANCES.items() if re.search(kind, key))
        for quantity, within in tolerances.items():
            assert found[quantity] == pytest.approx(expected[quantity], abs=within), key
        if "hyperparameters" in expected:
            assert found["hyperparameters"] == pytest.approx(expected["hyperparameters"], rel=0.05)


@needs_shared
@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("kernel", models.KERNELS)
def test_prior_draws_roughly_follow_the_posterior(original, name, kernel):
    prior, posterior = (original[name][f"{kernel}_{tuning}"] for tuning in models.SAMPLED)
    assert posterior["ess"] >= 400
    assert 1 <= prior["ess"] <= 25
    assert prior["test_mse"] == pytest.approx(posterior["test_mse"], abs=0.02)
    assert -4 <= prior["log_evidence"] - posterior["log_evidence"] <= 2


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    """Log prices that are a plane with little noise, a few of them below the lower limit."""
    folder, rng = tmp_path_factory.mktemp("census"), np.random.default_rng(0)
    for name in [*SETS, "test"]:
        x = rng.uniform(size=(30, 8))
        np.savetxt(folder / f"{name}x.txt", x)
        np.savetxt(folder / f"{name}y.txt", 9.3 + 2 * x[:, 1] + rng.normal(0, 0.1, 30))
    return folder


@pytest.fixture
def folder(small_files, tmp_path):
    return shutil.copytree(small_files, tmp_path / "census")


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(models, "_STARTS", 2)
    monkeypatch.setattr(models, "_DRAWS", 100)


def test_the_tables_and_write_up_follow_the_files(folder, few_draws):
    result = study("--data", folder, "--folds", 3, "--report", folder / "page.html")
    page = " ".join((folder / "page.html").read_text().split())
    winners = re.findall(r"^(\w+) +\*", result.stdout, flags=re.MULTILINE)
    assert re.findall(r"<b>(\w+)</b> has the lowest", page) == winners
    assert len(winners) == 2
    assert "3-fold cross validation" in page
    censored = np.sum(np.loadtxt(folder / "train1y.txt") <= np.log(15_000))
    assert f"{censored} in train1" in page
    assert "train1, squared_prior_sampling: The draws are too few" in result.stderr


def test_responses_that_are_not_log_prices_get_no_censored_row(folder, few_draws):
    for name in [*SETS, "test"]:
        np.savetxt(folder / f"{name}y.txt", np.loadtxt(folder / f"{name}y.txt") - 10)
    found = json.loads(study("--data", folder, "--json", "--report", folder / "page.html").stdout)
    assert list(found["train1"])[-1] == "combined_posterior"
    assert "Censored" not in (folder / "page.html").read_text()


def test_test_responses_are_read_after_the_last_prediction(folder, monkeypatch):
    events = []
    regions = data.load_census(folder)

    def fit_and_predict(*_):
        events.append("predict")
        return run.Row(None, np.zeros(30), StudentMixture.single(np.zeros(30), np.ones(30)), 0.0)

    def read_y_test():
        events.append("read")
        return np.full(30, 2.0)

    monkeypatch.setattr(run, "_fit_and_predict", fit_and_predict)
    found = run.run_study(data.Regions(regions.training, regions.x_test, read_y_test), 5)
    assert events == ["predict"] * 36 + ["read"]
    log_density = f"{stats.norm.logpdf(2):.3f}"
    assert tables.scores(found, "train1").rows[1][1:5] == [
        "4.0000",
        "≈ +0.0000",
        log_density,
        "0.0%",
    ]


def test_bad_files_are_named_before_any_fitting(folder):
    np.savetxt(folder / "train2y.txt", np.ones(29))
    assert "train2y.txt has 29 rows, but train2x.txt has 30" in study("--data", folder).stderr
    np.savetxt(folder / "train1x.txt", np.ones((30, 7)))
    assert "train1x.txt: expected 8 numbers a line" in study("--data", folder).stderr
    (folder / "testy.txt").unlink()
    assert "testy.txt: No such file" in study("--data", folder).stderr


def test_without_a_network_the_error_names_the_option(monkeypatch):
    def unreachable(**_):
        raise URLError("no route")

    monkeypatch.setattr(data, "fetch_openml", unreachable)
    result = study()
    assert result.exit_code == 1
    assert re.fullmatch("error: .*needs a network.*--data\n", result.stderr)


def test_the_openml_sample_is_disjoint_logged_and_filled_in(monkeypatch):
    names = ["P3", "P6p4", "P11p3", "P16p2", "P19p2", "H5p2", "H15p1", "H40p4"]
    table = pd.DataFrame(dict.fromkeys(names, np.arange(1.0, 5001)))
    table["price"] = np.tile([0, 14_999, 40_000, 500_001], 1250)
    by_id = {218: SimpleNamespace(frame=table)}
    monkeypatch.setattr(data, "fetch_openml", lambda data_id, **_: by_id[data_id])

    regions = data.load_census(None)
    parts = [*regions.training.values(), (regions.x_test, regions.read_y_test())]
    assert [len(y) for _, y in parts] == [250, 250, 2500]
    x, y = (np.concatenate(each) for each in zip(*parts, strict=True))
    assert len(np.unique(x[:, 1])) == 3000
    np.testing.assert_allclose(x[:, 0], np.log(x[:, 1]))
    price = table["price"].to_numpy()[x[:, 1].astype(int) - 1]
    np.testing.assert_array_equal(np.digitize(y, data.LIMITS), np.digitize(price, [15e3, 5e5]))
    assert len(np.unique(y)) == np.sum(price != 40_000) + 1
