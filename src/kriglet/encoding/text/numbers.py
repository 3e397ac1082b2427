"""Numbers with either decimal mark, separated thousands, a currency, a unit or a flag."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.text.blanks import FLAGS
from kriglet.runtime.arrays import thinning

_SPACES = " \u00a0\u202f\u2009"
_GAP = f"[\t{_SPACES}]*"
_CURRENCY = (
    r"(?:[A-Z]{0,3}[$€£¥₹₩₽₺₪₱฿]|Rs\.?|kr\.?|zł|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD"
    "|INR|KRW|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|BRL|MXN|ZAR|AED|SAR|ILS|THB|IDR|MYR|PHP|NGN|KES)"
)
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_PLAIN = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
# Any word counts after a space. Without one, only the usual symbols do: 1Fam is a category.
_UNIT = (
    f"[{_SPACES}][A-Za-zµμΩ°][A-Za-zµμΩ/²³]{{0,7}}|[{_SPACES}][A-Za-zµμ/]{{0,7}}(?:m|ft|in|s)[23]"
    f"|[{_SPACES}]?(?:[%‰]|{_CURRENCY})|°[CF]?|[kcmµμ]?(?:[gmlLsVW]|Hz|Pa)[²³]?|h|min|lbs?|ft"
)
# Estimated, provisional, revised, a break in the series. Other letters may be a unit, as in 5 K.
_FLAG = r"(?: ?[*#†‡]+| (?:[EPRJbepru]|b[epu]|[be]?(?:ep|pu)|eu)| ?\([A-Za-z]\)| ?\[[A-Za-z]\])"
# Among bare numbers, so are the letters that could also be days or seconds.
_LIKELY_FLAG = " " + "".join(f"{letter}?" for letter in FLAGS)
_POWERS = {"k": "e3", "K": "e3", "M": "e6", "B": "e9"}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 32, 0xFFE5: 0xA5}


def _pattern(mark: str) -> str:
    """A number that has this decimal mark, and perhaps the other one between thousands."""
    point, other = re.escape(mark), "," if mark == "." else "."
    thousands = f"[1-9][0-9]{{0,2}}(?:[{other}'’{_SPACES}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return f"[-+−]?(?:(?:[0-9]+|{thousands}{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}"


_WITH_MARK = {mark: _pattern(mark) for mark in ".,"}
_EITHER = f"(?:{_WITH_MARK['.']}|{_WITH_MARK[',']})"
_WITH_UNIT = re.compile(
    rf"[-+−(]?{_GAP}({_CURRENCY}){_GAP}(?:\(?{_EITHER}[kKMB]?\)?|[-–])"
    rf"|\(?{_EITHER}[kKMB]??\)?({_UNIT})?\)?|[-–]{_GAP}({_CURRENCY})"
)
_UNDETECTED = r"(?:n\.?d\.?|n/d|bdl|bql|blq|no[nt][- ]?detect(?:ed)?|< ?(?:lo[dqr]|m?[dr]l|pql))"
_BELOW = (
    rf"(?i)^(?:{_UNDETECTED} ?\(?<? ?|[<≤]=? *)([-+]?[0-9.,][^)]*?)\)?(?: ?U)?$"
    "|^(.*[0-9]) (?-i:UJ?)$"
)
_ABOVE = "^[>≥]=? *"

NUMBER = re.compile(_EITHER)


@dataclass(frozen=True)
class Numbers:
    """A column of filled cells, and which of them are numbers under each decimal mark.

    `text` is what was `typed`, less flags and the `unit` that the cells have in common.
    """

    typed: pd.Series
    text: pd.Series
    unit: str
    fits: dict[str, pd.Series]
    has_flags: bool = False
    has_multiples: bool = False

    @classmethod
    def scan(cls, typed: pd.Series, usual_unit: str = "") -> "Numbers":
        fits = _fits(typed)
        is_bare = fits["."] | fits[","]
        if is_bare.all():
            return cls(typed, typed, "", fits)
        flagged = half_width(typed)
        text = flagged.str.replace(f"([0-9%)]){_FLAG}$", r"\1", regex=True)
        unit = _common_unit(text[~is_bare], len(text), usual_unit)
        if not unit and is_bare.any():
            text = text.str.replace(f"([0-9]){_LIKELY_FLAG}$", r"\1", regex=True)
        has_flags = bool((text != flagged).any())
        if unit:
            sign = re.escape(unit)
            if re.fullmatch(_CURRENCY, unit):  # an accountant's zero
                text = text.str.replace(f"^(?:{sign}{_GAP}[-–]|[-–]{_GAP}{sign})$", "0", regex=True)
            text = text.str.replace(rf"{_GAP}{sign}(\)?)$", r"\1", regex=True)
            text = text.str.replace(f"^([-+−(]?){_GAP}{sign}{_GAP}", r"\1", regex=True)
        text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
        text = text.str.replace("^(.*[.,][0-9]{2})-$", r"-\1", regex=True)
        multiplied = _with_exponents(text)
        return cls(typed, multiplied, unit, _fits(multiplied), has_flags, multiplied is not text)

    @property
    def is_number(self) -> pd.Series:
        return self.fits["."] | self.fits[","]

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark, if some cells can be read in one way only."""
        points, commas = self.fits["."].sum(), self.fits[","].sum()
        return None if points == commas else "." if points > commas else ","

    @property
    def ambiguous(self) -> pd.Series:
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


def half_width(text: pd.Series) -> pd.Series:
    """The cells with full-width digits and signs as the usual ones."""
    return text.str.translate(_FULL_WIDTH) if text.str.contains("[！-～]").any() else text


def unit_beside(cell: str) -> str | None:
    """The unit of one cell that is a number or a bound on one; `None` for any other cell."""
    cell = cell.strip() if cell.isascii() else cell.translate(_FULL_WIDTH).strip()
    if re.fullmatch(_UNDETECTED, cell, re.IGNORECASE):
        return ""
    cell = re.sub(_ABOVE, "", re.sub(_BELOW, r"\1\2", cell))
    match = _WITH_UNIT.fullmatch(re.sub(f"{_FLAG}$", "", cell))
    return match and "".join(match.groups("")).strip()


def looks_like_number(cell: str) -> bool:
    """Whether one cell could be a number, or a bound on one."""
    return unit_beside(cell) is not None


def holds_result(cell: str) -> bool:
    """Whether a cell that is no number still reports something, which a blank would lose."""
    return bool(re.search(rf"(?i)[\d<>≤≥∞]|^(?:{_UNDETECTED}|t|tr|trace|tntc|-?inf\w*)$", cell))


def code_values(codes: Iterable[str], mark: str = ".") -> list[float]:
    """The values of those codes for missing that are numbers, so that -200 matches -200.0."""
    values = []
    for code in map(str.strip, codes):
        if re.fullmatch(_PLAIN, code):
            values.append(float(code))
        elif NUMBER.fullmatch(code):
            numbers = Numbers.scan(pd.Series([code], dtype="string[pyarrow]"))
            values.append(numbers.values(mark).iloc[0])
    return values


def typical_size(values: Any) -> float:
    """The median magnitude of the numbers that have one, to three digits."""
    sizes = np.abs(np.asarray(values, dtype=float)[thinning(len(values), 10_000)])
    sizes = sizes[sizes > 0]
    return float(f"{np.median(sizes):.3g}") if len(sizes) else 0.0


def is_undetected(text: pd.Series) -> pd.Series:
    """Which cells say that a result was below a limit of detection, without giving the limit."""
    return text.str.lower().str.fullmatch(_UNDETECTED)


def split_bounds(text: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series]:
    """The cells without their sign of a bound, and which had one like `<2` and like `>2`."""
    text = half_width(text)
    limits = text.str.replace(_BELOW, r"\1\2", regex=True)
    return limits.str.replace(_ABOVE, "", regex=True), limits != text, text.str.match("[>≥]")


def _with_exponents(text: pd.Series) -> pd.Series:
    """1.5M as 1.5e6. A rare 12B among whole numbers is left to be a label or a typo."""
    marked = text[text.str.fullmatch(f"{_EITHER}[kKMB]")]
    is_measured = marked.str.contains("[.,]").any() or marked.str[-1].nunique() > 1
    if not (is_measured or len(marked) > len(text) / 2):
        return text
    for letter, power in _POWERS.items():
        text = text.str.replace(f"([0-9]){letter}$", rf"\1{power}", regex=True)
    return text


def _fits(text: pd.Series) -> dict[str, pd.Series]:
    return {mark: text.str.fullmatch(f"(?:{_WITH_MARK[mark]})").astype(bool) for mark in ".,"}


def _common_unit(text: pd.Series, total: int, usual: str) -> str:
    """The unit that most of `total` cells carry. A currency or the usual unit needs only one."""
    sample = text.iloc[thinning(len(text), 100)]
    units = [unit for cell in sample if (unit := unit_beside(cell))]
    unit = max(units, key=units.count, default="")
    is_common = units.count(unit) * len(text) / len(sample) > total / 2
    return unit if is_common or unit == usual or re.fullmatch(_CURRENCY, unit) else ""
