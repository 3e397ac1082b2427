"""`suggest`, as a lab would use it."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from kriglet import suggest
from kriglet.design import Campaign

SQUARE = {"a": (0, 1), "b": (0, 1)}
PEAK = 0.7, 0.3


def hill(table):
    return 90 - 100 * distance(table, PEAK) ** 2


def distance(table, point):
    return np.hypot(table.a - point[0], table.b - point[1])


def sheet(count=25, noise=1.0, seed=0):
    runs = pd.DataFrame(qmc.LatinHypercube(2, seed=seed).random(count), columns=["a", "b"])
    return runs.assign(y=hill(runs) + np.random.default_rng(seed).normal(0, noise, count))


def test_first_design_covers_every_kind_of_range():
    ranges = {
        "temperature": (20, 80),
        "dose": (0.01, 10, "log"),
        "passes": range(1, 5),
        "speed": (0.1, 0.7, 0.2),
        "ligand": ["A", "B", "C"],
        "stirred": [True, False],
        "hours": 5,
    }
    design = suggest(maximize="y", ranges=ranges, n=12)
    assert design.columns.tolist() == [*ranges, "prediction", "lower", "upper", "p_better"]
    assert design.prediction.isna().all()
    assert np.histogram(design.temperature, 4, (20, 80))[0].min() >= 2
    assert np.histogram(np.log10(design.dose), 3, (-2, 1))[0].min() >= 3
    assert design.temperature.equals(design.temperature.round(1))
    assert all(float(f"{dose:.3g}") == dose for dose in design.dose)
    assert design.passes.dtype.kind == "i"
    assert design.passes.value_counts().to_dict() == dict.fromkeys(range(1, 5), 3)
    assert set(design.speed) == {0.1, 0.3, 0.5, 0.7}
    assert design.ligand.value_counts().tolist() == [4, 4, 4]
    assert (design.stirred.sum(), set(design.hours)) == (6, {5})


def test_a_design_is_better_spread_than_a_latin_hypercube_and_follows_its_seed():
    first, again, other = (
        suggest(maximize="y", ranges=SQUARE, n=16, random_state=seed) for seed in (0, 0, 1)
    )
    assert first.equals(again)
    assert not first.equals(other)
    rivals = [pdist(qmc.LatinHypercube(2, seed=seed).random(16)).min() for seed in range(9)]
    assert pdist(first[["a", "b"]]).min() > np.median(rivals)


def test_results_that_are_all_equal_get_more_design():
    assert suggest(sheet().assign(y=0), maximize="y", ranges=SQUARE, n=2).prediction.isna().all()


@pytest.mark.parametrize(("goal", "scale"), [("maximize", 1e-9), ("minimize", -1e9)])
def test_a_batch_is_diverse_and_near_the_optimum(goal, scale):
    runs = sheet().assign(y=lambda each: scale * each.y)
    batch = suggest(runs, ranges=SQUARE, **{goal: "y"})
    assert distance(batch, PEAK).min() < 0.06
    assert pdist(batch[["a", "b"]]).min() > 0.045
    assert (scale * hill(batch)).between(batch.lower, batch.upper).all()
    assert 0.05 < batch.p_better[0] < 0.95


def test_runs_under_way_count_as_earlier_choices():
    table = pd.DataFrame(np.random.default_rng(0).random((500, 2)), columns=["a", "b"])
    table = table.set_index("c" + table.index.astype(str)).assign(name=lambda each: each.index)
    whole = suggest(sheet(), maximize="y", candidates=table, n=4)
    later = suggest(pd.concat([sheet(), whole[:2]]), maximize="y", candidates=table, n=2)
    assert later.index.tolist() == whole.index[2:].tolist() == later.name.tolist()


def test_a_large_table_gives_its_best_rows_and_its_own_results_are_not_seen():
    table = pd.DataFrame(np.random.default_rng(0).random((30_000, 2)), columns=["a", "b"])
    batch = suggest(sheet(), maximize="y", candidates=table.assign(y=-hill(table)))
    assert hill(batch).min() > 87


def test_nothing_is_suggested_twice_until_the_space_runs_out():
    ranges = {"p": ["A", "B"], "q": [1, 2, 3]}
    runs = pd.DataFrame({"p": ["a ", "A", "B", "B"], "q": [1, 2.0, 1, 3], "y": [1, 2, None, 4]})
    with pytest.warns(UserWarning, match="Only 2 of 5"):
        batch = suggest(runs, maximize="y", ranges=ranges)
    assert sorted(zip(batch.p, batch.q, strict=True)) == [("A", 3), ("B", 2)]
    with pytest.raises(ValueError, match="every setting has been run"):
        suggest(pd.concat([runs, batch]), maximize="y", ranges=ranges)


def test_untried_levels_get_tried():
    runs = sheet().assign(ligand=np.resize(["A", "B", "retired"], 25))
    batch = suggest(runs, maximize="y", ranges=SQUARE | {"ligand": list("ABCD")}, n=3)
    assert {"C", "D"} <= set(batch.ligand) <= set("ABCD")


def test_same_holds_a_factor_and_leaves_the_others_room():
    batch = suggest(sheet(), maximize="y", ranges=SQUARE, same="a", n=4)
    assert (batch.a.nunique(), batch.b.nunique()) == (1, 4)

    table = pd.DataFrame({"a": [0.7, 0.7, 0.5, 0.5, 0.5], "b": [0.3, 0.4, 0.1, 0.3, 0.5]})
    assert set(suggest(sheet(), maximize="y", candidates=table, same="a", n=3).a) == {0.5}

    mixture = {"ranges": dict.fromkeys("abc", (0, 1)), "constraints": "a + b + c == 1"}
    runs = suggest(maximize="y", n=8, **mixture).assign(y=lambda each: each.a)
    batch = suggest(runs, maximize="y", same="a", n=3, **mixture)
    assert (batch.a.nunique(), batch.b.nunique()) == (1, 3)
    np.testing.assert_allclose(batch.a + batch.b + batch.c, 1)


def test_aim():
    runs = sheet().assign(pH=lambda each: 5 + 3 * each.a + each.b)
    batch = suggest(runs, aim={"pH": 7}, ranges=SQUARE, n=3)
    np.testing.assert_allclose(5 + 3 * batch.a + batch.b, 7, atol=0.05)


def test_an_aim_below_zero_lifts_the_floor_of_positive_results():
    runs = sheet().query("a > 0.4").assign(drift=lambda each: each.a - 0.4)
    assert suggest(runs, aim={"drift": -0.1}, ranges=SQUARE, n=1).prediction.item() < -0.05


def test_a_limit_on_a_response_that_has_blanks():
    runs = sheet().assign(impurity=lambda each: (5 * each.a).where(each.index % 5 > 0))
    campaign = Campaign(runs, maximize="y", ranges=SQUARE, constraints="impurity <= 2")
    batch = campaign.suggest(3)
    assert batch.a.between(0.33, 0.41).all()
    np.testing.assert_allclose(batch.impurity_prediction, 5 * batch.a, atol=0.05)
    assert campaign.best.a.item() <= 0.4


def test_a_limit_that_no_run_has_met_is_sought():
    runs = sheet().query("a > 0.25").assign(impurity=lambda each: 5 * each.a)
    campaign = Campaign(runs, maximize="y", ranges=SQUARE, constraints="impurity <= 1")
    assert campaign.best.empty
    assert campaign.suggest(1).a.item() < 0.2


def test_two_objectives_spread_along_the_front():
    runs = sheet(noise=0).assign(cost=lambda each: each.a)
    campaign = Campaign(runs, maximize="y", minimize="cost", ranges=SQUARE)
    batch = campaign.suggest(5)
    assert batch.a.max() - batch.a.min() > 0.3
    assert abs(batch.b - PEAK[1]).max() < 0.15
    beaten = [((runs.y > y) & (runs.cost < cost)).any() for y, cost in runs[["y", "cost"]].values]
    assert set(campaign.best.index) == set(runs.index[np.logical_not(beaten)])


@pytest.mark.parametrize("limit", ["y >= 80", "cost <= 0.3"])
def test_a_limit_on_an_objective_cuts_the_front(limit):
    runs = sheet(noise=0).assign(cost=lambda each: each.a)
    campaign = Campaign(runs, maximize="y", minimize="cost", ranges=SQUARE, constraints=limit)
    batch = campaign.suggest(5).assign(y=hill, cost=lambda each: each.a)
    assert batch.eval(limit).all()
    assert campaign.best.eval(limit).all()
    assert np.ptp(batch.a) > 0.15


def test_a_good_outlier_is_followed_up_but_does_not_take_the_whole_batch():
    runs = sheet()
    far = distance(runs, PEAK).idxmax()
    runs.loc[far, "y"] = 900
    campaign = Campaign(runs, maximize="y", ranges=SQUARE)
    batch = campaign.suggest(6)
    assert campaign.best.index.item() == far
    assert distance(batch, runs.loc[far, ["a", "b"]].tolist())[0] < 0.1
    assert batch.upper[distance(batch, PEAK) < 0.15].min() < 110


@pytest.mark.parametrize("slip", [-9000, 0])
def test_a_bad_outlier_at_the_optimum_does_not_drive_the_search_away(slip):
    runs = sheet()
    runs.loc[distance(runs, PEAK).idxmin(), "y"] = slip
    assert distance(suggest(runs, maximize="y", ranges=SQUARE), PEAK).median() < 0.1


def test_replicates_outweigh_one_lucky_result():
    results = {0.1: [40, 52, 46], 0.3: [58, 79, 55, 56], 0.5: [74, 68, 76, 73], 0.9: [50, 39, 44]}
    runs = pd.DataFrame([(a, y) for a in results for y in results[a]], columns=["a", "y"])
    best = Campaign(runs, maximize="y", ranges={"a": (0, 1)}).best
    assert (best.a.item(), best.y.item()) == (0.5, 72.75)


def test_more_runs_stop_looking_worthwhile_at_the_optimum():
    runs, chances = sheet(6, noise=0), []
    for _ in range(4):
        campaign = Campaign(runs, maximize="y", ranges=SQUARE)
        batch = campaign.suggest(4)
        chances.append(campaign.outlook(batch).is_promising)
        runs = pd.concat([runs, batch.assign(y=hill)], ignore_index=True)
    assert (chances[0], chances[-1]) == (True, False)
    assert runs.y.max() > 89.9


def test_a_bound_counts_as_its_limit_and_nothing_detected_as_zero():
    runs = sheet(5).assign(y=["<5", " > 99", "n.d.", "7", None])
    results = Campaign(runs, maximize="y", ranges=SQUARE).analysis.results["y"]
    np.testing.assert_array_equal(results, [5, 99, 0, 7, np.nan])


def test_predictions_stop_at_bounds():
    campaign = Campaign(sheet(noise=3), maximize="y", ranges=SQUARE, bounds={"y": (None, 91)})
    assert campaign.predict(pd.DataFrame([PEAK], columns=["a", "b"])).upper.item() == 91


def test_a_run_with_a_blank_factor_is_left_out_with_a_warning():
    runs = sheet()
    runs.loc[3, "b"] = np.nan
    with pytest.warns(UserWarning, match="index 3, which has no 'b'"):
        assert len(Campaign(runs, maximize="y", ranges=SQUARE).problem.runs) == 24


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"maximize": None}, "name a response"),
        ({"maximize": "yy"}, "no column 'yy'; did you mean 'y'"),
        ({"minimize": "y"}, "two goals"),
        ({"maximize": "a"}, "cannot have a range"),
        ({"aim": {"z": "high"}}, "aim must give a number"),
        ({"ranges": None}, "either candidates or ranges"),
        ({"ranges": {"a": (1, 0)}}, "from a finite number up"),
        ({"ranges": {"a": (0, 1, "log")}}, "start above 0"),
        ({"ranges": {"a": (0, 1, 2)}}, "step"),
        ({"ranges": {"a": []}}, "must be"),
        ({"ranges": None, "candidates": pd.DataFrame({"c": [1]})}, "share a column"),
        ({"ranges": None, "candidates": pd.DataFrame({"a": [1, None]})}, "index 1 has no 'a'"),
        ({"same": "y"}, "no factor"),
        ({"bounds": {"a": (0, 1)}}, "no goal"),
        ({"n": 0}, "whole number"),
        ({"runs": sheet(5).assign(y=[1, 2, "tar", 4, 5])}, "'tar' in the row .* write 'failed'"),
        ({"explore": "y"}, "either explores or"),
        ({"runs": sheet(3001)}, "more than 3,000 runs"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises(ValueError, match=message):
        suggest(**{"runs": sheet(5), "maximize": "y", "ranges": SQUARE} | change)


def test_the_added_columns_are_named_around_the_users_own():
    ranges = {"lower": (0, 1), "upper": (1, 2)}
    campaign = Campaign(maximize="yield", ranges=ranges)
    added = campaign.batch_columns
    assert list(campaign.suggest(2)) == [*ranges, *added.names]
    assert added.estimates == {"yield": ["kriglet_prediction", "kriglet_lower", "kriglet_upper"]}
    assert added.chances == {"better": "kriglet_p_better"}
