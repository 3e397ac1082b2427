"""Numbers with either decimal mark, separated thousands, a currency sign or a unit."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = "$€£¥₹"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_PLAIN = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
# Any word counts after a space. Without one, only the usual symbols do: 1Fam is a category.
_UNIT = (
    f"[{_SPACES}][A-Za-zµμΩ°][A-Za-zµμΩ/²³]{{0,7}}[23]?"
    f"|[{_SPACES}]?[%‰{_CURRENCY}]|°[CF]?|[kcmµμ]?(?:[gmlLsVW]|Hz|Pa)[²³]?|h|min|lbs?|ft"
)


def _pattern(mark: str) -> str:
    """A number that has this decimal mark, and perhaps the other one between thousands."""
    point, other = re.escape(mark), "," if mark == "." else "."
    thousands = f"[1-9][0-9]{{0,2}}(?:[{other}'’{_SPACES}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return f"[-+−]?(?:(?:[0-9]+|{thousands}{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}"


_WITH_MARK = {mark: _pattern(mark) for mark in ".,"}
_EITHER = f"(?:{_WITH_MARK['.']}|{_WITH_MARK[',']})"
_WITH_UNIT = re.compile(f"[-−]?([{_CURRENCY}][{_SPACES}]?){_EITHER}|{_EITHER}({_UNIT})?")
_BOUND = "^[<>≤≥]=? *"

NUMBER = re.compile(_EITHER)


@dataclass(frozen=True)
class Numbers:
    """A column of filled cells, and which of them are numbers under each decimal mark.

    `text` is what was `typed`, less the `unit` that the cells have in common.
    """

    typed: pd.Series
    text: pd.Series
    unit: str
    fits: dict[str, pd.Series]

    @classmethod
    def scan(cls, typed: pd.Series) -> "Numbers":
        text, unit = typed, _common_unit(typed)
        if unit:
            space, sign = f"[{_SPACES}]?", re.escape(unit)
            text = text.str.replace(f"{space}{sign}$", "", regex=True)
            text = text.str.replace(f"^([-−]?){sign}{space}", r"\1", regex=True)
        fits = {mark: text.str.fullmatch(f"(?:{_WITH_MARK[mark]})") for mark in ".,"}
        return cls(typed, text, unit, fits)

    @property
    def share(self) -> float:
        """The share of the cells that are numbers."""
        return float((self.fits["."] | self.fits[","]).mean()) if len(self.text) else 1.0

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark, if some cells can be read in one way only."""
        points, commas = self.fits["."].sum(), self.fits[","].sum()
        return None if points == commas else "." if points > commas else ","

    @property
    def doubtful(self) -> pd.Series:
        """The cells whose value depends on the decimal mark, such as 1,234."""
        either = self.text[self.fits["."] & self.fits[","]]
        return either[either.str.contains("[.,]")]

    def values(self, mark: str) -> pd.Series:
        """The numbers, with NaN for each cell that is not a finite one."""
        text = self.text[self.fits[mark]]
        if mark == "," or not text.str.fullmatch(_PLAIN).all():
            text = text.str.replace("−", "-").str.replace(f"[^-+0-9eE{mark}]", "", regex=True)
            text = text.str.replace(",", ".")
        values = text.astype("float64[pyarrow]").astype(float)
        return values[np.isfinite(values)].reindex(self.text.index)


def looks_like_number(cell: str) -> bool:
    """Whether one cell could be a number, or a bound on one."""
    return bool(_WITH_UNIT.fullmatch(re.sub(_BOUND, "", cell.strip())))


def split_bounds(text: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """The cells without any leading `<` or `>`, and which of them had each."""
    below, above = text.str.match("[<≤]"), text.str.match("[>≥]")
    return text.str.replace(_BOUND, "", regex=True), below, above


def _common_unit(text: pd.Series) -> str:
    """The unit or currency sign that most cells carry, if there is one."""
    sample = text.iloc[:: len(text) // 100 + 1]
    matches = filter(None, map(_WITH_UNIT.fullmatch, sample))
    units = [(match[1] or match[2] or "").strip() for match in matches]
    commonest = max(units, key=units.count, default="")
    return commonest if units.count(commonest) > 0.8 * len(sample) else ""
