"""Read the files, and choose the batch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd

from kriglet.app.planning.request import TypedRequest
from kriglet.app.tables.cells import display_name
from kriglet.app.tables.names import find_name, listing, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.runs import Sheet
from kriglet.design import Campaign, Category, names_in
from kriglet.encoding.text.kinds import Kind

# What an earlier batch brought along, if it was pasted into the sheet whole.
_OWN_COLUMN = re.compile(r"(.*_)?(prediction|lower|upper|p_better|p_fail)")


@dataclass(frozen=True)
class Plan:
    """`sheet` and `listed` are the runs and the candidates, as typed."""

    campaign: Campaign
    batch: pd.DataFrame
    sheet: Sheet
    listed: Sheet
    notes: list[str]

    @property
    def chances(self) -> dict[str, str]:
        """The batch's last columns, which hold probabilities, by what they are of."""
        is_there = {
            "better": bool(self.campaign.problem.objectives),
            "fail": self.campaign.analysis.is_failed.any(),
        }
        events = [event for event in is_there if is_there[event]]
        last = self.batch.columns[self.batch.shape[1] - len(events) :]
        return dict(zip(events, last, strict=True))

    @property
    def estimates(self) -> list[str]:
        """The columns before those: each response's prediction, and its interval's two ends."""
        end = self.batch.shape[1] - len(self.chances)
        return list(self.batch.columns[end - 3 * len(self.campaign.problem.responses) : end])

    @property
    def columns(self) -> list[str]:
        """The sheet's own in their order, so that the batch can be pasted under it, then others."""
        needed = [*self.campaign.factors, *self.campaign.problem.responses]
        added = [*self.estimates, *self.chances.values()]
        return list(dict.fromkeys([*self.sheet.names, *self.listed.names, *needed, *added]))


def make_plan(
    runs: str | None, candidates: str | None, request: TypedRequest, options: ReadOptions
) -> Plan:
    goals = [*request.maximize, *request.minimize, *request.aim, *request.explore]
    expected = [*goals, *request.ranges]
    sheet = Sheet.read(runs, options, expected, is_pasted=True) if runs else Sheet()
    with _blaming(runs):
        maximize = [sheet.name_for(name, "--maximize") for name in request.maximize]
        minimize = [sheet.name_for(name, "--minimize") for name in request.minimize]
        aim = {sheet.name_for(name, "--aim"): value for name, value in request.aim.items()}
        explore = [sheet.name_for(name, "--explore") for name in request.explore]
        ranges = {sheet.name_for(name, "--range"): each for name, each in request.ranges.items()}
        bounds = {sheet.name_for(name, "--bounds"): each for name, each in request.bounds.items()}
    goals = [*maximize, *minimize, *aim, *explore]
    listed = _candidates(candidates, sheet, options) if candidates else Sheet()
    known = list(dict.fromkeys([*sheet.names, *listed.names, *ranges, *goals]))
    named = names_in(request.constraints, known) if sheet.names else []

    kinds: dict[str, Kind] = {
        name: "category" if isinstance(each[0], str) else "number" for name, each in ranges.items()
    }
    codes = [find_name(name, known, "--categorical") for name in request.categorical]
    shared = [name for name in listed.names if name in sheet.names or sheet.text.empty]
    with _blaming(candidates):
        offered: dict[str, Kind] = {
            name: "category" if name in codes else listed.kind_of(name)
            for name in listed.names
            if name in (*shared, *named) and name not in goals and not _is_ours(name, listed)
        }
        table = listed.values(offered) if candidates else None
    if table is not None:
        table = table.dropna(axis=1, how="all")
        kinds = {name: kind for name, kind in offered.items() if name in table and name in shared}
    responses = [n for n in dict.fromkeys([*goals, *named]) if n in sheet.names and n not in kinds]
    with _blaming(runs):
        values = sheet.values(kinds, responses)

    campaign = Campaign(
        values,
        maximize=maximize,
        minimize=minimize,
        aim=aim,
        explore=explore,
        candidates=table,
        ranges=ranges or None,
        constraints=request.constraints,
        bounds=bounds,
    )
    same = [find_name(name, campaign.factors, "--same", "factor") for name in request.same]
    batch = campaign.suggest(request.size, same, request.seed)
    notes = [*sheet.notes, *listed.notes, *_unused(campaign, sheet, listed, named)]
    return Plan(campaign, batch, sheet, listed, list(dict.fromkeys(notes)))


def _candidates(path: str, sheet: Sheet, options: ReadOptions) -> Sheet:
    """The table, with its columns spelled as the sheet's are."""
    listed = Sheet.read(path, options, sheet.names)
    if listed.text.empty:
        raise ValueError(f"{display_name(path)}: there are no candidates")
    spellings = {name_key(name): name for name in sheet.names if name not in listed.names}
    listed.text = listed.text.rename(
        columns=lambda name: name if name in sheet.names else spellings.pop(name_key(name), name)
    )
    return listed


def _is_ours(name: str, sheet: Sheet) -> bool:
    found = {match[2] for each in sheet.names if (match := _OWN_COLUMN.fullmatch(each))}
    was_pasted = "p_better" in found or found >= {"prediction", "lower", "upper"}
    return was_pasted and bool(_OWN_COLUMN.fullmatch(name))


def _unused(campaign: Campaign, sheet: Sheet, listed: Sheet, named: list[str]) -> Iterator[str]:
    used = {*campaign.factors, *campaign.problem.responses, *named}
    remedy = "a column in both tables" if listed.names else "a --range, which may be a single value"
    names = dict.fromkeys([*sheet.names, *listed.names])
    if idle := [name for name in names if name not in used and not _is_ours(name, sheet)]:
        yield f"Did not use {listing(idle)}. A factor needs {remedy}."
    if lines := campaign.problem.runs.index[~campaign.analysis.is_allowed].tolist():
        yield (
            f"Runs outside the ranges or constraints inform the model, but cannot be the best: "
            f"line {listing(lines)}."
        )
    for stated, met in zip(campaign.problem.space.factors, campaign.analysis.factors, strict=True):
        others = met.levels[int(stated.count) :] if isinstance(met, Category) else ()
        if others and not listed.names:
            yield f"The sheet has {listing(others)} for {met.name!r}, which its --range lacks."


@contextmanager
def _blaming(path: str | None) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{display_name(path or '')}: {error}") from error
