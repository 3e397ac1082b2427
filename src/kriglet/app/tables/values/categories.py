"""Categories, whose labels may differ in letter case or spacing and still be the same."""

import re
from collections.abc import Sequence

import pandas as pd

from kriglet.app.tables.names import loose, tidy

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0*)?")


def commonest_spellings(text: pd.Series) -> list[str]:
    """One label for each category: the way that it is most often spelled."""
    spellings: dict[str, str] = {}
    for label in text.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(_key(str(label)), tidy(str(label)))
    return list(spellings.values())


def as_categories(text: pd.Series, known: Sequence[str]) -> pd.Series:
    """The cells as a categorical column, each spelled as the `known` label that it means."""
    exact = {tidy(label): label for label in known}
    alike = {_key(label): label for label in known}
    codes, distinct = pd.factorize(text)
    labels = [exact.get(label) or alike.get(_key(label), label) for label in map(tidy, distinct)]
    return pd.Series(pd.Categorical(labels).take(codes), index=text.index)


def _key(label: str) -> str:
    """A spreadsheet turns the code 020 into 20, and a script may turn it into 20.0."""
    key = loose(label)
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key
