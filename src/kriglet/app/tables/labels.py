"""A file's responses that hold two labels, such as churned and stayed."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.app.phrases import listing
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.roles import Roles
from kriglet.encoding.responses import yes_or_no
from kriglet.encoding.text.blanks import NO_NUMBER, NO_VALUE
from kriglet.encoding.text.labels import label_key
from kriglet.encoding.text.numbers import looks_like_number
from kriglet.encoding.two_labels import distinct_labels, labels_as_numbers, two_labels

# Two labels are not spelled in more ways than this, which spares reading every number as one.
_MOST_SPELLINGS = 50


def with_found_labels(roles: Roles, text: pd.DataFrame, reader: ColumnReader) -> Roles:
    """The roles, with the labels of each response that has two. The second is predicted."""
    found, wanted = {}, roles.positive and label_key(roles.positive)
    for target in roles.targets:
        cells = _labelled(text[target], reader)
        if cells.nunique() > _MOST_SPELLINGS or len(labels := distinct_labels(cells)) != 2:
            continue
        is_plain = yes_or_no(labels) is not None or set(map(label_key, labels)) == {"0", "1"}
        is_text = two_labels(cells) and not any(map(looks_like_number, labels))
        if wanted and wanted in map(label_key, labels):
            labels.sort(key=lambda label: label_key(label) == wanted)
        elif is_text or (roles.is_binary and not is_plain):
            flag = f"--positive {shlex.quote(labels[0])}"
            reader.note(f"To predict the other label of {target!r}, give {flag}.")
        else:
            continue
        found[target] = labels[0], labels[1]
    if wanted and not any(label_key(second) == wanted for _, second in found.values()):
        held = listing(distinct_labels(_labelled(text[roles.target], reader)))
        raise ValueError(
            f"--positive must be one of a response's two labels, but {roles.target!r} holds {held}"
        )
    return replace(roles, labels=found)


def with_labels_as_numbers(text: pd.DataFrame, roles: Roles, reader: ColumnReader) -> pd.DataFrame:
    """The cells, with 0 and 1 in place of each response's labels."""
    coded = {}
    for target in roles.labels.keys() & set(roles.targets):
        labels = no, yes = roles.labels[target]
        numbers = labels_as_numbers(text[target], labels)
        others = reader.filled(text[target][np.isnan(numbers)], NO_NUMBER)
        if len(others):
            raise ValueError(
                f"line {others.index[0]}: {target!r} holds {others.iloc[0][:60]!r}, "
                f"but the model's labels are {no!r} and {yes!r}"
            )
        digits = np.select([numbers == 0, numbers == 1], ["0", "1"], "")
        coded[target] = pd.Series(digits, text.index, text[target].dtype)
        reader.note(labels_note(target, labels))
    return text.assign(**coded)


def labels_note(target: str | None, labels: tuple[str, str]) -> str:
    subject = "the response" if target is None else repr(target)
    return f"A prediction is the chance that {subject} is {labels[1]!r}, and not {labels[0]!r}."


def _labelled(cells: pd.Series, reader: ColumnReader) -> pd.Series:
    """The filled cells. A word such as None is a label, unless there are two without it."""
    without = reader.filled(cells, NO_NUMBER)
    is_one = without.nunique() <= _MOST_SPELLINGS and len(distinct_labels(without)) < 2
    return reader.filled(cells, NO_VALUE) if is_one else without
