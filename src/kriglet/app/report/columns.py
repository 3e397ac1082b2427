"""Each of a file's columns, described so that a misreading would stand out."""

from typing import NamedTuple

import pandas as pd

from kriglet.app.phrases import counted
from kriglet.app.tables.labeled import LabeledTable
from kriglet.explain.numerals import shown

_EXAMPLES = 4


class ColumnFacts(NamedTuple):
    name: str
    part: str
    content: str = ""
    blanks: str = ""


def describe_columns(data: LabeledTable) -> list[ColumnFacts]:
    """The part that each column played and, for those in use, what it was found to hold."""
    reading, roles = data.reading, data.reading.roles
    parts = {roles.group: "groups", roles.time: "order in time", roles.noise: "measurement sd"}
    facts = []
    for name in reading.names:
        if name == roles.target:
            facts.append(_measured(name, "response", pd.Series(data.y)))
        elif name == roles.exposure:
            facts.append(_measured(name, "exposure", pd.Series(data.exposure)))
        elif name == roles.weight:
            facts.append(_measured(name, "weight", pd.Series(data.weight)))
        elif name in data.X:
            facts.append(_measured(name, "input", data.X[name]))
        elif name in reading.left_out:
            facts.append(ColumnFacts(name, "left out", reading.left_out[name]))
        else:
            facts.append(ColumnFacts(name, parts.get(name, "left out on request")))
    return facts


def _measured(name: str, part: str, values: pd.Series) -> ColumnFacts:
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels = [str(label)[:40] for label in values.value_counts().index]
        more = ", …" if len(labels) > _EXAMPLES else ""
        content = f"{counted(len(labels), 'label')}: {', '.join(labels[:_EXAMPLES])}{more}"
    else:
        kind = "numbers" if values.dtype == float else "dates"
        content = f"{kind} from {shown(values.min(), values)} to {shown(values.max(), values)}"
    blanks = values.isna().sum()
    return ColumnFacts(name, part, content, f"{blanks:,}" if blanks else "")
