"""Constraints are read as a person writes them, and every suggestion keeps to them."""

import numpy as np
import pandas as pd
import pytest

from kriglet import suggest
from kriglet.design.space.constraints import parse

NAMES = ["a", "b", "ab", "Temp (°C)", "2-MeTHF", "class"]


@pytest.mark.parametrize(
    ("text", "weights", "bound"),
    [
        ("a + 2*b <= 10", {"a": 1, "b": 2}, 10),
        ("2a + ab/4 ≤ 1e1", {"a": 2, "ab": 0.25}, 10),
        ("a >= 3 * (b - 1)", {"a": -1, "b": 3}, 3),
        ("-A − .5 = b", {"a": -1, "b": -1}, 0.5),
        ("Temp (°C) - 2-MeTHF < 05", {"Temp (°C)": 1, "2-MeTHF": -1}, 5),
        ("`class` <= 1", {"class": 1}, 1),
    ],
)
def test_forms(text, weights, bound):
    (constraint,) = parse(text, NAMES)
    assert (constraint.weights, constraint.bound) == (weights, bound)


def test_a_chain_is_two_constraints():
    low, high = parse("1 <= a < 3", NAMES)
    columns = {"a": np.arange(5.0)}
    assert (low.holds(columns) & high.holds(columns)).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a * b <= 1", "not linear"),
        ("1 / a <= 1", "not linear"),
        ("a / 0 <= 1", "divides by zero"),
        ("a ** 2 <= 1", "cannot read"),
        ("a + b", "cannot read"),
        ("a != 1", "cannot read"),
        ("a(1) <= 1", "cannot read"),
        ("(a <= 1) <= 1", "cannot read"),
        ("a <= 0,5", "cannot read"),
        ("", "cannot read"),
        ("(" * 400 + "a" + ")" * 400 + "<1", "cannot read"),
        ("a - a <= 1", "no column"),
        ("a <= 1e999", "too large"),
        ("clas <= 1", "did you mean 'class'"),
        ("a+" * 600 + "a <= 1", "at most 1,000 characters"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, NAMES)


def test_text_is_never_run(tmp_path):
    with pytest.raises(ValueError, match="constraint"):
        parse(f"open('{tmp_path}/made', 'w') <= 1", [*NAMES, "open"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("ranges", "constraints"),
    [
        (dict.fromkeys("abc", (0, 1)), ["a + b + c == 1", "a >= 0.2", "b <= 2*c"]),
        (dict.fromkeys("abcdefgh", (0, 100, 5)), ["a+b+c+d+e+f+g+h == 100"]),
        ({"a": (0, 100), "b": (0.01, 5, "log"), "c": range(0, 60, 10)}, ["a + b + c == 100"]),
        ({"a": (0, 1), "b": (0, 1), "c": (0, 1)}, ["a + b <= 1", "a + b >= 1"]),
        ({"a": (0, 1), "b": (0, 1), "c": (0, 1)}, ["0.3*a + 0.7*b == 0.5", "a == c"]),
        ({"a": (0, 1), "b": (0, 1)}, ["a >= 0.12341", "a <= 0.12349"]),
        ({"a": range(300), "b": range(300), "c": [1, 4, 9]}, ["7*a + 11*b + c == 1000", "a < 90"]),
    ],
)
def test_designs_and_suggestions_meet_them(ranges, constraints):
    ask = {"maximize": "y", "ranges": ranges, "constraints": constraints}
    runs = suggest(n=6, **ask)[list(ranges)].assign(y=lambda each: each.a - each.b)
    both = pd.concat([runs, suggest(runs, n=2, **ask)])[list(ranges)]
    assert len(both.drop_duplicates()) == 8
    for text in constraints:
        left, sign, right = text.rpartition("==") if "==" in text else (text, "", "")
        if sign:
            np.testing.assert_allclose(both.eval(left), both.eval(f"{right} + 0 * a"), atol=1e-9)
        else:
            assert both.eval(text.replace("<=", "- 1e-9 <=").replace(">=", "+ 1e-9 >=")).all()


def test_a_mixture_is_rounded_and_still_adds_up():
    ranges = dict.fromkeys("abcd", (0, 100))
    design = suggest(maximize="y", ranges=ranges, constraints="a + b + c + d = 100", n=12)
    tenths = 10 * design[list(ranges)].to_numpy()
    np.testing.assert_allclose(tenths, tenths.round(), atol=1e-9)
    assert set(tenths.round().sum(axis=1)) == {1000}


@pytest.mark.parametrize(
    ("ranges", "constraints", "message"),
    [
        ({}, ["a <= 0.9", "a + b >= 1.5", "b <= 0.2"], r"meets 'a \+ b >= 1.5' and 'b <= 0.2'$"),
        ({"a": range(0, 9, 2), "b": range(0, 9, 2)}, ["a + b == 7"], "impossible"),
        ({}, ["a < 0"], "impossible"),
        ({}, ["y >= 3", "y <= 2"], "impossible"),
        ({}, ["y + a <= 3"], "on factors alone, or on one response"),
        ({}, ["y == 3"], "aim at the value"),
        ({"b": ["A", "B"]}, ["b <= 1"], "'b' is not a number"),
    ],
)
def test_impossible_sets(ranges, constraints, message):
    with pytest.raises(ValueError, match=message):
        suggest(maximize="y", ranges={"a": (0, 1), "b": (0, 1)} | ranges, constraints=constraints)


def test_candidates_are_filtered_by_any_of_their_columns():
    table = pd.DataFrame({"x": np.arange(20.0), "price": np.arange(20) % 4})
    runs = pd.DataFrame({"x": [0.0, 5, 10], "y": [1, 2, 3]})
    chosen = suggest(runs, maximize="y", candidates=table, constraints="price < 1", n=4)
    assert sorted(chosen.index) == [4, 8, 12, 16]
    with pytest.raises(ValueError, match="no candidate meets 'price > 3'"):
        suggest(runs, maximize="y", candidates=table, constraints="price > 3")
