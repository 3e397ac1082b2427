"""What a compact model says of itself."""

from dataclasses import dataclass

from kriglet.explain import notebook
from kriglet.explain.numerals import shown


@dataclass(frozen=True, repr=False)
class CompactSummary:
    """What a compact model lost against the full one. Print it, or read its fields.

    Attributes
    ----------
    rows : int
        The number of rows that the full model learned.
    response : str
        The kind of response, as in `Summary`.
    rmse, full_rmse : float
        The held-out root mean squared error of this model, and that of the full one.
    held_back : int
        How many of the rows were kept out of its training, to measure the difference.
    increasing, decreasing : tuple of str
        The inputs with which its predictions never fall, and never rise.
    """

    rows: int
    response: str
    rmse: float
    full_rmse: float
    held_back: int
    increasing: tuple[str, ...]
    decreasing: tuple[str, ...]

    @property
    def loss(self) -> float:
        """The share by which its RMSE exceeds the full model's."""
        return self.rmse / self.full_rmse - 1 if self.full_rmse else 0.0

    def __repr__(self) -> str:
        return "\n".join([self._title, "", *(f"{name:17}{text}" for name, text in self._facts)])

    def _repr_html_(self) -> str:
        return notebook.card(self._title, notebook.facts(self._facts))

    @property
    def _title(self) -> str:
        return f"Compact model of a Gaussian process on {self.rows:,} rows"

    @property
    def _facts(self) -> list[tuple[str, str]]:
        own, full = (shown(each, digits=4) for each in (self.rmse, self.full_rmse))
        measured = f"measured on {self.held_back:,} of the rows, which it was not fitted to"
        constraints = ("Never falls with", self.increasing), ("Never rises with", self.decreasing)
        return [
            ("Held-out RMSE", f"{own}, against the full model's {full}"),
            ("Lost", f"{self.loss:,.1%}, {measured}"),
            *((title, ", ".join(map(repr, names))) for title, names in constraints if names),
        ]
