"""Which of a file's first rows names the columns. Where that is unsure, reading stops."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from kriglet.app.phrases import counted
from kriglet.app.tables.block import Block, filled_in, words_in
from kriglet.app.tables.formats.source import Row, as_typed
from kriglet.app.tables.names import name_key

# Words that make a sentence, and no column's name.
_GRAMMAR = {"of", "the", "for", "and", "is", "are", "was", "were", "with"}
# A column that is often blank throughout.
_REMARKS = re.compile("note|comment|remark|event|flag", re.IGNORECASE)
# So many rows of numbers under a name make a table, where one may be a preamble's.
_FEWEST_ROWS, _NUMBER = 2, re.compile(r"\s*[-+]?[.,]?\d")
_SENTENCE = "it reads as a sentence"
_EITHER_WAY = "its # may mark a comment, or name the first column"


@dataclass(frozen=True)
class Candidate:
    """A row as the header that it would make.

    Attributes
    ----------
    position : its place among the rows of the sample.
    wanted : the column in which it puts each expected name that it has.
    fault : why it does not give each column a name, if it does not.
    """

    position: int
    names: list[str]
    wanted: dict[str, int]
    is_comment: bool
    fault: str


@dataclass
class HeaderSearch:
    """A file's first rows, what its table's rows are like, and names that it should have."""

    sample: list[Row]
    block: Block
    expected: Collection[str]
    delimiter: str | None

    def __post_init__(self) -> None:
        self._rows = rows = [cells for _, cells in self.sample]
        block = self.block
        self._data = [
            i for i, row in enumerate(rows) if block.is_data(row) and not block.is_comment(row)
        ]
        self._top = self._data[0] if self._data else len(rows)
        self._keys = {name_key(name): name for name in self.expected}

    @property
    def top(self) -> list[Row]:
        """The rows down to the first that looks like data."""
        return self.sample[: self._top + 1]

    def best(self) -> Candidate | None:
        """The header, or `None` for a table that plainly has none."""
        # A header may hold numbers (years, wavelengths), and so look like the first row of data.
        last = self._data[-1] if self._data else len(self._rows)
        others = set(self._data[1:])
        every = [self.at(i) for i in range(len(self._rows)) if i <= last and i not in others]
        whole = [each for each in every if not each.fault and self._names_most(each)]
        named = [each for each in whole if each.wanted and not self._is_above_header(each, every)]
        if named:
            header = self._agreed(named)
            self._refuse_table_above(header, every)
            return header

        is_numbered = all(re.fullmatch(r"column\d+", key) for key in self._keys)
        above = [
            each
            for each in whole
            if each.position < self._top
            and not each.wanted
            and not (is_numbered and each.is_comment)
        ]
        best = max(
            above, key=lambda each: (not each.is_comment, words_in(each.names)), default=None
        )
        faulty = [each for each in every[: self._top] if each.fault]
        if best:  # a title may well hold a name, but what follows a header is no title
            faulty = [each for each in faulty if each.wanted and each.position > best.position]
        if faulty and not is_numbered:
            raise self._refusal(max(faulty, key=lambda each: (len(each.wanted), each.position)))
        return best

    def at(self, position: int) -> Candidate:
        row = self._rows[position]
        names, ambiguity = self._uncommented(row)
        if _lacks_row_numbers(names, self._rows[position + 1 :]):
            names = ["", *names]
        keys = list(map(name_key, names))
        wanted = {name: keys.index(key) for key, name in self._keys.items() if key in keys}
        is_comment = self.block.is_comment(row) and names[:1] != ["#"]
        fault = ambiguity or self._fault(names, is_comment)
        return Candidate(position, names, wanted, is_comment, fault)

    def _uncommented(self, row: Sequence[str]) -> tuple[list[str], str]:
        """The row less any `#` that only marks a comment, and why that is unsure, if it is."""
        first, *rest = row
        if not first.startswith("#") or first.startswith("# of "):
            return list(row), ""
        if name := first.lstrip("# "):
            return [first if first in self.expected else name, *rest], ""
        # A lone # may also head a column of numbered rows.
        labels = [self._rows[i][0].strip() for i in self._data]
        are_whole = bool(labels) and all(map(str.isdecimal, labels))
        longest = max((len(self._rows[i]) for i in self._data), default=self.block.cells)
        if self.delimiter == " ":
            is_counted = are_whole and labels[0] in ("0", "1")
            if is_counted and len(row) == longest:
                return list(row), ""
            return rest, _EITHER_WAY if is_counted and _REMARKS.match(row[-1]) else ""
        if len(row) != longest + 1 or (are_whole and self.delimiter != "\t"):
            return list(row), ""
        if self.delimiter == "\t" and 0 in self.block.units and not are_whole:
            return rest, ""
        return rest, _EITHER_WAY

    def _fault(self, names: list[str], is_comment: bool) -> str:
        block, is_spaced = self.block, self.delimiter == " "
        if is_spaced and _GRAMMAR & set(names):
            return _SENTENCE
        # Rows may stop short of the header, unless its length may come of a name that was split.
        may_be_split = is_spaced or is_comment or _is_spaced_unevenly(names)
        if len(names) < block.width or (may_be_split and filled_in(names[block.cells :])):
            advice = " (a space ends a name)" if is_spaced and len(names) > block.cells else ""
            return f"it has {counted(len(names), 'name')} for {block.cells:,} columns{advice}"
        return ""

    def _names_most(self, candidate: Candidate) -> bool:
        """Spreadsheets pad a title with blanks. pandas leaves only its index unnamed."""
        names = candidate.names
        index = next((i for i, name in enumerate(names) if name.strip()), 0)
        return filled_in(names) > (self.block.filled - index) / 2

    def _is_above_header(self, candidate: Candidate, every: list[Candidate]) -> bool:
        """Whether a row between it and the data is likelier, be that one faulty or not."""
        for below in self._between(candidate, every):
            if below.fault:
                is_likelier = bool(below.wanted) and len(below.names) >= self.block.width
                is_likelier &= below.fault != _SENTENCE
            else:
                is_likelier = filled_in(below.names[1:]) > filled_in(candidate.names[1:])
                is_likelier |= _is_spaced_out(candidate.names) and not _is_spaced_out(below.names)
            if is_likelier:
                return True
        return False

    def _agreed(self, named: list[Candidate]) -> Candidate:
        """The row with most of the expected names, unless one below it has them elsewhere."""

        def matches(each: Candidate) -> tuple[int, int]:
            return len(each.wanted), sum(name in map(str.strip, each.names) for name in each.wanted)

        first = max(
            named, key=lambda e: (matches(e), e.position not in self._data, not e.is_comment)
        )
        others = [each for each in self._between(first, named) if matches(each) == matches(first)]
        for other in others:
            if other.wanted != first.wanted:
                raise ValueError(
                    f"the header may be {self._shown(first)}, or {self._shown(other)}; "
                    "delete the one that is not"
                )
        # Above two columns, a key and its value look like a header. Below one, units do.
        return others[-1] if others and (len(first.names) == 2 or first.is_comment) else first

    def _refuse_table_above(self, header: Candidate, every: list[Candidate]) -> None:
        """Two files joined into one would lose the first, as if it were a preamble."""
        for above in (each for each in every if each.position < header.position):
            rows = self._rows[above.position + 1 : header.position][:_FEWEST_ROWS]
            has_rows = len(rows) == _FEWEST_ROWS and all(
                len(row) == len(above.names)
                and all(_NUMBER.match(row[at]) for at in above.wanted.values())
                for row in rows
            )
            if has_rows and above.wanted.keys() == header.wanted.keys():
                raise ValueError(
                    f"there are two tables, under {self._shown(above)} and {self._shown(header)}; "
                    "give them the same columns and one header, or delete one"
                )

    def _between(self, candidate: Candidate, others: list[Candidate]) -> list[Candidate]:
        """Those below it, and above its first row of data."""
        end = next((i for i in self._data if i > candidate.position), 0)
        return [each for each in others if candidate.position < each.position < end]

    def _refusal(self, likeliest: Candidate) -> ValueError:
        return ValueError(
            f"no line is certainly the header. The likeliest is {self._shown(likeliest)}, but "
            f"{likeliest.fault}. Correct it, or use --no-header and the names column1, column2, …"
        )

    def _shown(self, candidate: Candidate) -> str:
        line, row = self.sample[candidate.position]
        return f"line {line}, {as_typed(row, self.delimiter)}"


def _lacks_row_numbers(header: list[str], body: list[Sequence[str]]) -> bool:
    """Whether the rows start with numbers that have no name, as R writes them."""
    return bool(body) and all(
        row[0] == str(number) and len(row) == len(header) + 1 and row[-1].strip()
        for number, row in enumerate(body, start=1)
    )


def _is_spaced_out(names: list[str]) -> bool:
    """Whether a space follows each delimiter, as in a sentence with commas."""
    return len(names) > 1 and all(name.startswith(" ") for name in names[1:])


def _is_spaced_unevenly(names: list[str]) -> bool:
    """Whether a space follows only some delimiters, as where `Depth, m` lacks its quotes."""
    return any(name.startswith(" ") for name in names[1:]) and not _is_spaced_out(names)
