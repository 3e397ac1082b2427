"""The models on offer. Free of the numerical stack, so that `--help` can list them."""

from dataclasses import dataclass
from math import inf

# Each model's name on the command line, and in a sentence. The simplest comes first.
TITLES = {
    "mean": "the mean",
    "seasonal-naive": "the seasonal naive forecast",
    "least-squares": "least squares",
    "ridge": "ridge regression",
    "neighbors": "nearest neighbours",
    "lmnn": "lm.nn",
    "boosting": "gradient boosting",
    "gp": "the Gaussian process",
}
# The others are only yardsticks, and have no model file.
SAVABLE = ("gp", "lmnn", "least-squares", "ridge", "neighbors")
# Each kind of response, and the widest range that it can have.
RANGES = {
    "auto": (-inf, inf),
    "real": (-inf, inf),
    "amount": (0.0, inf),
    "count": (0.0, inf),
    "proportion": (0.0, 100.0),
    "binary": (0.0, 1.0),
}


@dataclass(frozen=True)
class Settings:
    """The user's choices for the Gaussian process, and the degree of least squares."""

    transform: str = "auto"
    outliers: str = "auto"
    solver: str = "auto"
    degree: int = 1
    response: str = "auto"
    bounds: tuple[float, float] | None = None
    is_noise_free: bool = False
    holidays: str | None = None


def heading(model: str) -> str:
    """A model's name as the label of a row or a curve."""
    return capitalized(TITLES[model].removeprefix("the "))


def capitalized(title: str) -> str:
    """lm.nn keeps its own spelling."""
    return title if title == TITLES["lmnn"] else title[0].upper() + title[1:]
