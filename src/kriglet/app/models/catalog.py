"""The models on offer. Free of the numerical stack, so that `--help` can list them."""

from dataclasses import dataclass

# Each model's name on the command line, and in a sentence. The simplest comes first.
TITLES = {
    "mean": "the mean",
    "least-squares": "least squares",
    "ridge": "ridge regression",
    "neighbors": "nearest neighbours",
    "lmnn": "lm.nn",
    "boosting": "gradient boosting",
    "gp": "the Gaussian process",
}
# The others are only yardsticks, and have no model file.
SAVABLE = ("gp", "lmnn", "least-squares", "ridge", "neighbors")


@dataclass(frozen=True)
class Settings:
    """The user's choices for the Gaussian process, and the degree of least squares."""

    transform: str = "auto"
    outliers: str = "auto"
    solver: str = "auto"
    degree: int = 1


def heading(model: str) -> str:
    """A model's name as the label of a row or a curve."""
    title = TITLES[model].removeprefix("the ")
    return title if model == "lmnn" else title[0].upper() + title[1:]
