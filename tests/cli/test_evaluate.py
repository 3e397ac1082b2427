"""`kriglet evaluate`, and responses of two labels through every command."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import houses, policies

from kriglet import GaussianProcessClassifier, LeastSquares, evaluate, load, save

FIT = "fit houses.csv -t price --use area,town -o model"


def customers(rows, seed=0, labels=("churned", "stayed")):
    table = policies(rows, seed)
    return table[["age"]].assign(status=np.where(table.lapsed == "Yes", *labels))


@pytest.mark.parametrize("model", ["gp", "ridge"])
def test_the_command_gives_the_librarys_scores(kriglet, model):
    kriglet(f"{FIT} --model {model}")
    new = pd.read_csv("new.csv")
    record = json.loads(kriglet("evaluate model new.csv --by Town --weight area --json").out)
    overall, by_town = (
        evaluate(load("model"), new, new.price, by, sample_weight=new.area) for by in (None, "town")
    )
    assert {name: record[name] for name in overall} == pytest.approx(overall.iloc[0].to_dict())
    found = pd.DataFrame(record["by_label"]).set_index("label").rename_axis("town")
    pd.testing.assert_frame_equal(found, by_town, check_dtype=False)


def test_the_verdict_comes_first_and_the_report_keeps_text_as_text(kriglet):
    kriglet(FIT)
    new = houses(90, seed=2).assign(agent=["<b>Ames", "10", "9"] * 30)
    new.assign(price=new.price + 300 * (new.agent == "<b>Ames")).to_csv("later.csv", index=False)
    said = kriglet("evaluate model later.csv --by agent --report page.html").out
    assert said.startswith("The model of price, on 90 rows. Worse than it stated: its predictions")
    assert said.count("Where agent is") == said.count("Where agent is <b>Ames, it is worse") == 1
    assert said.index("\n9 ") < said.index("\n10 ")
    page = Path("page.html").read_text()
    assert "&lt;b&gt;Ames" in page
    assert "<b>" not in page


def test_a_model_remembers_its_exposure_and_its_limits(kriglet):
    policies(80).to_csv("old.csv", index=False)
    policies(200, seed=1).to_csv("later.csv", index=False)
    kriglet("fit old.csv -t claims --use age --exposure years -o claims")
    assert "No sign" in kriglet("evaluate claims later.csv --report page.html").out
    assert 'id="bands"' in Path("page.html").read_text()
    kriglet(f"{FIT} --censor-high 1200")
    assert "as censored" in kriglet("evaluate model new.csv").err


def test_a_limit_that_is_typed_in_cells_holds_for_the_other_rows(kriglet):
    kriglet(FIT)
    new = pd.read_csv("new.csv")
    new.assign(price=new.price.astype(str).mask(new.price < 900, "<900")).to_csv("typed.csv")
    typed, given = (
        json.loads(kriglet(f"evaluate model {rest} --json").out)
        for rest in ("typed.csv", "new.csv --censor-low 900")
    )
    assert (typed["bias"], typed["crps"]) == pytest.approx((given["bias"], given["crps"]))


def test_several_responses_are_scored_in_turn(kriglet):
    table = customers(40).assign(spend=lambda rows: rows.age.round() % 7 + 0.5)
    table.to_csv("both.csv", index=False)
    kriglet("fit both.csv -t spend,status --positive churned -o model")
    spend, status = json.loads(kriglet("evaluate model both.csv --json").out)
    assert (spend["labels"], status["labels"]) == (None, ["stayed", "churned"])
    assert (
        json.loads(kriglet("evaluate model both.csv -t status --json").out)["auc"] == status["auc"]
    )


def test_a_model_of_an_array_goes_by_position(kriglet):
    table = pd.read_csv("houses.csv")[["area", "price"]]
    table.to_csv("two.csv", index=False)
    save(model := LeastSquares().fit(table[["area"]].to_numpy(), table.price.to_numpy()), "model")
    assert "--target" in kriglet("evaluate model two.csv", 1).err
    record = json.loads(kriglet("evaluate model two.csv -t price --json").out)
    assert record["bias"] == pytest.approx(0, abs=1e-9)
    assert record["mae"] == pytest.approx(
        abs(model.predict(table.values[:, :1]) - table.price).mean()
    )


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--by price", 1, "plays another part"),
        ("--by twon", 1, "did you mean 'town'"),
        ("--weight town", 1, "--weight needs numbers"),
        ("--weight rooms", 1, "needs a weight of 0 or more"),
        ("--exposure area", 2, "fitted without one"),
        ("--noise-column area", 2, "needs a Gaussian process"),
        ("--report new.csv", 1, "new.csv"),
    ],
)
def test_what_could_have_no_effect_is_refused(kriglet, options, status, words):
    kriglet(f"{FIT} --model ridge")
    assert words in kriglet(f"evaluate model new.csv {options}", status).err


@pytest.mark.parametrize(
    ("labels", "options", "predicted"),
    [
        (("churned", "stayed"), "", "stayed"),
        (("churned", "stayed"), "--positive Churned --model least-squares", "churned"),
        (("Some", "None"), "", "Some"),
        (("2", "1"), "--response binary", "2"),
        (("Yes", "No"), "--positive no", "No"),
    ],
)
def test_the_commands_say_which_label_is_predicted(kriglet, labels, options, predicted):
    customers(60, labels=labels).to_csv("old.csv", index=False)
    note = f"chance that 'status' is '{predicted}'"
    assert note in kriglet(f"fit old.csv -t status -o model {options}").err
    outcome = kriglet("predict model old.csv")
    assert note in outcome.err
    rows = pd.read_csv(io.StringIO(outcome.out), dtype={"status": str}, keep_default_na=False)
    assert rows.groupby("status").prediction.mean().idxmax() == predicted
    assert f"status = {predicted}" in kriglet("evaluate model old.csv").out


def test_a_saved_classifier_serves_the_commands(kriglet):
    table = customers(60)
    save(GaussianProcessClassifier().fit(table[["age"]], table.status), "model")
    table[table.status == "stayed"].to_csv("later.csv", index=False)
    assert "is 'stayed'" in kriglet("predict model later.csv --explain").err
    assert json.loads(kriglet("evaluate model later.csv --json").out)["auc"] is None
    table.replace("churned", "left").to_csv("later.csv", index=False)
    assert "holds 'left', but the model's labels" in kriglet("evaluate model later.csv", 1).err


def test_compare_takes_two_labels_and_no_more(kriglet):
    customers(80).to_csv("old.csv", index=False)
    line = "compare old.csv -t status --models mean,ridge"
    record = json.loads(kriglet(f"{line} --positive churned --json --report page.html").out)
    assert "the chance that 'status' is 'churned'" in record["verdict"][0]
    assert f"(AUC) is {record['models'][0]['auc']:.3f}" in Path("page.html").read_text()
    assert "holds 'churned', 'stayed'" in kriglet(f"{line} --positive left", 1).err
    assert "one of two labels" in kriglet("compare houses.csv -t town", 1).err
