"""Read the files, and choose the batch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.planning.request import Range, TypedRequest
from kriglet.app.tables.cells import display_name, naming_file
from kriglet.app.tables.names import find_name, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.runs import Sheet
from kriglet.design import Campaign, Category, names_in
from kriglet.encoding.text.kinds import Kind

# What an earlier batch brought along, if it was pasted into the sheet whole.
_OWN_COLUMN = re.compile(r"(.*_)?(prediction|lower|upper|p_better|p_fail)")


@dataclass(frozen=True)
class Plan:
    """`sheet` holds the runs as they were typed, and `candidates` likewise."""

    campaign: Campaign
    batch: pd.DataFrame
    sheet: Sheet
    candidates: Sheet
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        """The sheet's own in their order, so that the batch can be pasted under it, then others."""
        needed = [*self.campaign.factors, *self.campaign.problem.responses]
        added = self.campaign.batch_columns.names
        return list(dict.fromkeys([*self.sheet.names, *self.candidates.names, *needed, *added]))


def make_plan(
    runs: str | None, candidates: str | None, request: TypedRequest, options: ReadOptions
) -> Plan:
    expected = [*request.goals, *request.ranges]
    sheet = Sheet.read(runs, options, expected, is_pasted=True) if runs else Sheet()
    with naming_file(runs or ""):
        request = request.respelled(sheet.name_for)
    pool = _read_candidates(candidates, sheet, options) if candidates else Sheet()
    known = list(dict.fromkeys([*sheet.names, *pool.names, *request.ranges, *request.goals]))
    constrained = names_in(request.constraints, known) if sheet.names else []
    codes = [find_name(name, known, "--categorical") for name in request.categorical]

    table, factors = None, _kinds_of_ranges(request.ranges)
    if candidates:
        # Before any run, every column of the candidates may be a factor.
        shared = [name for name in pool.names if name in sheet.names or sheet.text.empty]
        with naming_file(candidates):
            kinds = _kinds_of_columns(pool, {*shared, *constrained} - {*request.goals}, codes)
            table = pool.values(kinds).dropna(axis=1, how="all")
        factors = {name: kinds[name] for name in shared if name in table}
    measured = dict.fromkeys([*request.goals, *constrained])
    responses = [name for name in measured if name in sheet.names and name not in factors]
    with naming_file(runs or ""):
        values = sheet.values(factors, responses)

    campaign = Campaign(
        values,
        maximize=request.maximize,
        minimize=request.minimize,
        aim=request.aim,
        explore=request.explore,
        candidates=table,
        ranges=request.ranges or None,
        constraints=request.constraints,
        bounds=request.bounds,
    )
    same = [find_name(name, campaign.factors, "--same", "factor") for name in request.same]
    batch = campaign.suggest(request.size, same, request.seed)
    notes = [*sheet.notes, *pool.notes, *_unused(campaign, sheet, pool, constrained)]
    return Plan(campaign, batch, sheet, pool, list(dict.fromkeys(notes)))


def _read_candidates(path: str, sheet: Sheet, options: ReadOptions) -> Sheet:
    """The table, with its columns spelled as the sheet's are."""
    pool = Sheet.read(path, options, sheet.names)
    if pool.text.empty:
        raise ValueError(f"{display_name(path)}: there are no candidates")
    spellings = {name_key(name): name for name in sheet.names if name not in pool.names}
    pool.text = pool.text.rename(
        columns=lambda name: name if name in sheet.names else spellings.pop(name_key(name), name)
    )
    return pool


def _kinds_of_ranges(ranges: dict[str, Range]) -> dict[str, Kind]:
    return {
        name: "category" if isinstance(values[0], str) else "number"
        for name, values in ranges.items()
    }


def _kinds_of_columns(table: Sheet, wanted: set[str], codes: list[str]) -> dict[str, Kind]:
    names = [name for name in table.names if name in wanted and not _is_ours(name, table)]
    return {name: "category" if name in codes else table.kind_of(name) for name in names}


def _is_ours(name: str, sheet: Sheet) -> bool:
    found = {match[2] for each in sheet.names if (match := _OWN_COLUMN.fullmatch(each))}
    was_pasted = "p_better" in found or found >= {"prediction", "lower", "upper"}
    return was_pasted and bool(_OWN_COLUMN.fullmatch(name))


def _unused(campaign: Campaign, sheet: Sheet, pool: Sheet, constrained: list[str]) -> Iterator[str]:
    used = {*campaign.factors, *campaign.problem.responses, *constrained}
    remedy = "a column in both tables" if pool.names else "a --range, which may be a single value"
    names = dict.fromkeys([*sheet.names, *pool.names])
    if unused := [name for name in names if name not in used and not _is_ours(name, sheet)]:
        yield f"Did not use {listing(unused)}. A factor needs {remedy}."
    if lines := campaign.problem.runs.index[~campaign.analysis.is_allowed].tolist():
        yield (
            f"Runs outside the ranges or constraints inform the model, but cannot be the best: "
            f"line {listing(lines)}."
        )
    for stated, met in zip(campaign.problem.space.factors, campaign.analysis.factors, strict=True):
        others = met.levels[int(stated.count) :] if isinstance(met, Category) else ()
        if others and not pool.names:
            yield f"The sheet has {listing(others)} for {met.name!r}, which its --range lacks."
