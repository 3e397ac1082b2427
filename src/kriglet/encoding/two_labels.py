"""A response that is one of two labels, such as churned and stayed."""

import numpy as np
import pandas as pd

from kriglet.encoding.responses import yes_or_no
from kriglet.encoding.text.labels import label_key, match_labels, tidy
from kriglet.encoding.text.numbers import looks_like_number
from kriglet.runtime.arrays import Floats


def label_text(label: object) -> str:
    """A label of any type as text. One blank turns integers into floats, and 3.0 is still 3."""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def outcome_name(response: str | None, labels: tuple[str, str] | None) -> str:
    """What a model predicts, such as `price`, or of two labels `status = churned`."""
    return " = ".join(filter(None, [response, labels[1] if labels else None])) or "response"


def distinct_labels(cells: pd.Series) -> list[str]:
    """Each label in its commonest spelling, in the order of the alphabet."""
    counts = cells.value_counts()
    spellings = {label_key(cell): tidy(cell) for cell in counts.index[counts > 0][::-1]}
    return [spellings[key] for key in sorted(spellings)]


def two_labels(cells: pd.Series) -> tuple[str, str] | None:
    """Those of some text, if it has two, and they are neither numbers nor Yes and No."""
    labels = distinct_labels(cells)
    if len(labels) != 2 or all(map(looks_like_number, labels)):
        return None
    answers = yes_or_no(labels)
    return None if answers is not None else (labels[0], labels[1])


def labels_as_numbers(cells: pd.Series, labels: tuple[str, str]) -> Floats:
    """0 for the first label and 1 for the second, in any spelling; NaN for a blank or any other."""
    codes, distinct = pd.factorize(cells)
    meant = match_labels(map(label_text, distinct), labels)
    numbers = [labels.index(each) if each in labels else np.nan for each in meant]
    return np.array([*numbers, np.nan], dtype=float)[codes]
