"""A training table's inputs: without the useless ones, and with one spelling for each category."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.columns import ColumnReader, spelled_as
from kriglet.app.tables.labeled import LabeledTable, all_inputs
from kriglet.app.tables.leaks import near_copies
from kriglet.app.tables.limits import check_limit
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import Settled
from kriglet.encoding.screening import Screening, looks_measured
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.labels import label_key

_FEW_LEVELS = 12


def screened(
    tables: list[LabeledTable],
    reader: ColumnReader,
    kinds: Mapping[str, Kind],
    codes: Collection[str],
    kept: Collection[str],
) -> list[LabeledTable]:
    """All responses get the same inputs."""
    X, fullest = all_inputs(tables), max(tables, key=len)
    responses = [
        np.asarray(pd.Series(each.y, each.X.index).reindex(X.index), float) for each in tables
    ]
    found = {n: Column.learn(X[n], kinds[n], reader.notation(n)) for n in X.columns}
    columns, left_out = Screening(X, list(found.values()), responses, codes, kept).inputs()
    inputs = X[[column.name for column in columns]].copy()
    for column in columns:
        name, advice = column.name, "leave it out with --drop"
        check_limit("categories", len(column.levels), f"column {name!r}", advice)
        if merged := sorted(set(found[name].levels) - set(column.levels)):
            inputs[name] = spelled_as(column.levels, inputs[name])
            reader.note(
                f"In {name!r}, {listing(merged)} counted as other spellings of a category; "
                "--categorical keeps spellings apart."
            )
        elif name not in codes and len(set(map(label_key, column.levels))) < len(column.levels):
            reader.note(f"In {name!r}, like spellings stay apart, since their responses differ.")

    roles = fullest.reading.roles
    warnings = [
        f"Read {each.name!r} as categories, in no order, since cells such as "
        f"{each.levels[-1][:40]!r} are in no known form of number or date."
        for each in columns
        if each.name not in (*codes, *roles.series)
        and len(each.levels) > _FEW_LEVELS
        and looks_measured(each)
    ]
    for name, why in left_out.items():
        advice = "" if why.cause == "blank" else " Naming it in --use keeps it."
        said = warnings if why.cause == "unknown form" else fullest.reading.notes
        said.append(f"Left out {name!r}, {why}.{advice}")
    marked = tuple(name for name in roles.categorical if name in inputs)
    settled = Settled({column.name: column.notation for column in columns})

    def with_inputs(data: LabeledTable) -> LabeledTable:
        own, known = inputs.loc[data.X.index], data.reading
        reading = replace(
            known,
            roles=replace(known.roles, use=tuple(inputs.columns), categorical=marked),
            columns=list(columns),
            left_out={name: str(why) for name, why in left_out.items()},
            warnings=near_copies(own, data.y, known.roles.target) + warnings,
        )
        return replace(data, X=settled.mark(own), reading=reading)

    return list(map(with_inputs, tables))
