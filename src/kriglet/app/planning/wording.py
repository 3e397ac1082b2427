"""How a campaign stands, in words and tables, for the terminal and the report alike."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.phrases import counted, joined, number
from kriglet.app.planning.output import setting, typed_cells
from kriglet.app.planning.plan import Plan
from kriglet.design import Campaign

Table = tuple[list[str], list[list[str]]]

# By what the chance is of: its heading, and what the legend says of it.
_CHANCES = {
    "better": ("Chance", "“Chance” is that of improving on the results so far."),
    "fail": ("Risk", "“Risk” is the chance that the run fails."),
}


def goal(campaign: Campaign) -> str:
    """Such as `the highest yield and the lowest cost`."""
    words = {1: "the highest {name}", -1: "the lowest {name}", 0: "{name} nearest to {aim:g}"}
    problem = campaign.problem
    wanted = [words[each.sign].format(name=each.name, aim=each.aim) for each in problem.objectives]
    if problem.explored:
        wanted = [f"an accurate model of {joined(problem.explored)}"]
    limits = [
        f"{each.name} {word} {end:g}"
        for each in problem.limits
        for word, end in (("at least", each.low), ("at most", each.high))
        if math.isfinite(end)
    ]
    return joined(wanted) + (f", with {joined(limits)}" if limits else "")


def verdict(plan: Plan) -> list[str]:
    """The runs so far, the best of them, and whether to go on."""
    campaign, analysis = plan.campaign, plan.campaign.analysis
    has_result = not np.all(analysis.is_pending | analysis.is_failed)
    best = _best(campaign) if has_result and campaign.problem.objectives else []
    return [_count(campaign), *best, _advice(plan)]


def legend(plan: Plan) -> str:
    """What the figures in the batch's table are."""
    sentences = [_CHANCES[event][1] for event in _stated_chances(plan)]
    if plan.campaign.analysis.surrogates:
        median = "Each prediction is a median, with the interval that holds 95% of results."
        sentences.insert(0, median)
    return " ".join(sentences)


def batch_table(plan: Plan) -> Table:
    campaign, batch = plan.campaign, plan.batch
    columns = [(name, typed_cells(plan, name)) for name in campaign.factors]
    if plan.candidates.names:
        columns.insert(0, ("Line", list(map(str, batch.index))))
    for name, cells in _estimates(campaign, batch, campaign.batch_columns.estimates):
        columns.append((f"Predicted {name}", cells))
    for event, chances in _stated_chances(plan).items():
        columns.append((_CHANCES[event][0], list(map(_percent, chances))))
    return _table(columns)


def best_table(campaign: Campaign) -> Table:
    """The best run, or the runs on the front."""
    best = campaign.best
    columns = [("Line", list(map(str, best.index)))]
    columns += [(name, list(map(setting, best[name]))) for name in campaign.factors]
    columns += [(name, list(map(_result, best[name]))) for name in campaign.problem.responses]
    for name, cells in _estimates(campaign, best, campaign.best_columns.estimates):
        columns.append((f"Likely true {name}", cells))
    return _table(columns)


def _table(columns: list[tuple[str, list[str]]]) -> Table:
    headings, cells = zip(*columns, strict=True)
    return list(headings), [list(row) for row in zip(*cells, strict=True)]


def _stated_chances(plan: Plan) -> dict[str, pd.Series]:
    names = plan.campaign.batch_columns.chances
    chances = {event: plan.batch[name] for event, name in names.items()}
    return {event: each for event, each in chances.items() if not each.hasnans}


def _count(campaign: Campaign) -> str:
    analysis = campaign.analysis
    pending, failed = int(analysis.is_pending.sum()), int(analysis.is_failed.sum())
    finished = len(analysis.settings) - pending
    count = f"{counted(finished, 'run')} finished" if finished else "No runs finished"
    if failed:
        count += f", of which {failed:,} failed"
    return count + (f", and {pending:,} under way." if pending else ".")


def _best(campaign: Campaign) -> list[str]:
    best, problem = campaign.best, campaign.problem
    if best.empty:
        return ["No run with every result is yet within the ranges and the constraints."]
    if len(problem.objectives) > 1:
        return [f"The trade-off front has {counted(len(best), 'setting')} so far."]
    name, line = problem.objectives[0].name, best.index[0]
    where = ", ".join(f"{factor} = {setting(best[factor].iloc[0])}" for factor in campaign.factors)
    estimates = dict(_estimates(campaign, best, campaign.best_columns.estimates))
    likely = f"; its true value is likely {estimates[name][0]}" if name in estimates else ""
    sentences = [
        f"The best setting so far is {where} (line {line}), "
        f"where {name} was {_result(best[name].iloc[0])}{likely}."
    ]
    analysis = campaign.analysis
    for row in analysis.pareto_rows(analysis.results):
        if any(analysis.settings[row] != analysis.settings[problem.runs.index == line][0]):
            sentences.append(
                f"The best single result, {_result(analysis.results[name][row])} on line "
                f"{problem.runs.index[row]}, may be partly luck; repeating that run would tell."
            )
    return sentences


def _advice(plan: Plan) -> str:
    analysis = plan.campaign.analysis
    if analysis.has_model:
        return _fall_in_error(plan) if analysis.explored else _prospects(plan)
    where = " that look least likely to fail" if analysis.is_failed.any() else ""
    return (
        "More runs are needed: there are too few different results for a model, "
        f"so these spread evenly over the settings{where}."
    )


def _fall_in_error(plan: Plan) -> str:
    campaign = plan.campaign
    before, after = campaign.error(), campaign.error(plan.batch)
    shares = (1 - after / before).fillna(0)
    falls = [
        f"in {name}, now about {_roughly(before[name])}, by {_percent(shares[name])}"
        for name in campaign.analysis.explored
    ]
    runs = "These runs and those under way" if campaign.analysis.is_pending.any() else "These runs"
    return f"{runs} should cut the typical error {joined(falls)}."


def _prospects(plan: Plan) -> str:
    prospects = plan.campaign.outlook(plan.batch)
    chance = f"the best of these has a chance of {_percent(prospects.chance)} of a real gain"
    if prospects.is_promising:
        return f"More runs look worthwhile: {chance}."
    if prospects.is_early:
        return "More runs look worthwhile, since too little has been tried to rule out a gain."
    return f"More runs do not look worthwhile within these settings: {chance}."


def _estimates(
    campaign: Campaign, table: pd.DataFrame, columns: dict[str, list[str]]
) -> list[tuple[str, list[str]]]:
    """For each response with a model, its three columns as `85.2 (80.1 to 90.3)`."""
    return [
        (name, [_with_interval(three) for three in table[own].to_numpy()])
        for name, own in columns.items()
        if name in campaign.analysis.surrogates
    ]


def _with_interval(three: Sequence[float]) -> str:
    middle, low, high = (number(each, 10 * (three[2] - three[1]) or None) for each in three)
    return f"{middle} ({low} to {high})"


def _roughly(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def _result(value: Any) -> str:
    return "" if pd.isna(value) else f"{float(value):.6g}"


def _percent(chance: float) -> str:
    if math.isnan(chance):
        return "unknown"
    return "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
