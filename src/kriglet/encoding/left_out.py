"""Why a table's column is not an input."""

from dataclasses import dataclass

CAUSES = {
    "blank": "blank in every row",
    "exposure": "the exposure, and not an input",
    "numbering": "a numbering of the rows, for which held-out rows show no use",
    "identifier": "an identifier: named like one, with a different whole number in every row",
    "text": "an identifier or free text: most of its values appear only once",
    "unknown form": "numbers or dates in an unknown form, or an identifier",
}


@dataclass(frozen=True)
class LeftOut:
    """A key of `CAUSES`, and any cell that shows it. As text, it ends "the column is ..."."""

    cause: str
    cell: str = ""

    def __str__(self) -> str:
        example = f": it has cells such as {self.cell!r}" if self.cell else ""
        return CAUSES[self.cause] + example
