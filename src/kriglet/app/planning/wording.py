"""How a campaign stands, in words and tables, for the terminal and the report alike."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from kriglet.app.phrases import joined, number
from kriglet.app.planning.output import setting, typed_cells
from kriglet.app.planning.plan import Plan
from kriglet.app.tables.names import counted
from kriglet.design import Campaign

Table = tuple[list[str], list[list[str]]]

LEGEND = (
    "Each prediction is a median, with the interval that holds 95% of results. “Chance” is that "
    "of beating the best result so far."
)


def goal(campaign: Campaign) -> str:
    """Such as `the highest yield and the lowest cost`."""
    words = {1: "the highest {name}", -1: "the lowest {name}", 0: "{name} nearest to {aim:g}"}
    brief = campaign.brief
    wanted = [words[each.sign].format(name=each.name, aim=each.aim) for each in brief.objectives]
    limits = [
        f"{each.name} {word} {end:g}"
        for each in brief.limits
        for word, end in (("at least", each.low), ("at most", each.high))
        if math.isfinite(end)
    ]
    return joined(wanted) + (f", with {joined(limits)}" if limits else "")


def verdict(plan: Plan) -> list[str]:
    """The runs so far, the best of them, and whether to go on."""
    waiting = int(plan.campaign.evidence.is_waiting.sum())
    finished = len(plan.campaign.brief.runs) - waiting
    count = f"{counted(finished, 'run')} finished" if finished else "No runs finished"
    count += f", and {waiting:,} under way." if waiting else "."
    return [count, *(_best(plan.campaign) if finished else []), _prospects(plan)]


def batch_table(plan: Plan) -> Table:
    campaign, batch = plan.campaign, plan.batch
    columns = {name: typed_cells(plan, name) for name in campaign.factors}
    if plan.listed.names:
        columns = {"Line": list(map(str, batch.index))} | columns
    headings, cells = list(columns), list(columns.values())
    for name, three in _estimates(campaign, batch[plan.added[:-1]]):
        headings.append(f"Predicted {name}")
        cells.append(three)
    if not (chances := batch[plan.added[-1]]).hasnans:
        headings.append("Chance")
        cells.append([_percent(chance) for chance in chances])
    return headings, [list(row) for row in zip(*cells, strict=True)]


def best_table(campaign: Campaign) -> Table:
    """The best run, or the runs on the front."""
    best, shown = campaign.best, [*campaign.factors, *campaign.brief.responses]
    headings = ["Line", *shown]
    cells = [list(map(str, best.index))]
    cells += [list(map(setting, best[name])) for name in campaign.factors]
    cells += [list(map(_result, best[name])) for name in campaign.brief.responses]
    for name, three in _estimates(campaign, best.iloc[:, len(shown) :]):
        headings.append(f"Likely true {name}")
        cells.append(three)
    return headings, [list(row) for row in zip(*cells, strict=True)]


def _best(campaign: Campaign) -> list[str]:
    best, brief = campaign.best, campaign.brief
    if best.empty:
        return ["No run with every result is yet within the ranges and the constraints."]
    if len(brief.objectives) > 1:
        return [f"The trade-off front has {counted(len(best), 'setting')} so far."]
    name, line = brief.objectives[0].name, best.index[0]
    where = ", ".join(f"{factor} = {setting(best[factor].iloc[0])}" for factor in campaign.factors)
    estimates = dict(_estimates(campaign, best.iloc[:, -3 * len(brief.responses) :]))
    likely = f"; its true value is likely {estimates[name][0]}" if name in estimates else ""
    said = [
        f"The best setting so far is {where} (line {line}), "
        f"where {name} was {_result(best[name].iloc[0])}{likely}."
    ]
    evidence = campaign.evidence
    for row in evidence.leaders(evidence.results):
        if any(evidence.settings[row] != evidence.settings[brief.runs.index == line][0]):
            said.append(
                f"The best single result, {_result(evidence.results[name][row])} on line "
                f"{brief.runs.index[row]}, may be partly luck; repeating that run would tell."
            )
    return said


def _prospects(plan: Plan) -> str:
    prospects = plan.campaign.outlook(plan.batch)
    if not plan.campaign.evidence.objectives:
        return (
            "More runs are needed: there are too few different results for a model, "
            "so these spread evenly over the settings."
        )
    chance = f"the best of these has a chance of {_percent(prospects.chance)} of a real gain"
    if prospects.is_promising:
        return f"More runs look worthwhile: {chance}."
    if prospects.is_early:
        return "More runs look worthwhile, since too little has been tried to rule out a gain."
    return f"More runs do not look worthwhile within these settings: {chance}."


def _estimates(campaign: Campaign, columns: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """For each response with a model, its three columns as `85.2 (80.1 to 90.3)`."""
    names = campaign.brief.responses
    values = columns.to_numpy().reshape(len(columns), len(names), 3)
    return [
        (name, [_with_interval(three) for three in values[:, place]])
        for place, name in enumerate(names)
        if name in campaign.evidence.posteriors
    ]


def _with_interval(three: Sequence[float]) -> str:
    middle, low, high = (number(each, 10 * (three[2] - three[1]) or None) for each in three)
    return f"{middle} ({low} to {high})"


def _result(value: Any) -> str:
    return "" if pd.isna(value) else f"{float(value):.6g}"


def _percent(chance: float) -> str:
    if math.isnan(chance):
        return "unknown"
    return "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
