"""The cases of the lm.nn study: from a folder of files, or generated with ozone as an extra."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kriglet.app.studies.reading import read_numbers
from kriglet.runtime.arrays import Floats

FILES = ("art-train.dat", "art-test.dat", "ozone-train.dat", "ozone-test.dat")

ADDING_OZONE = (
    "The ozone table has a licence of its own, and is not installed with kriglet. To add its two "
    "cases, give --ozone examples/ozone.csv, from kriglet's repository."
)

# The response comes first. A table without it is taken by position.
_OZONE_COLUMNS = "upo3", "vdht", "wdsp", "hmdt", "sbtp", "ibht", "dgpg", "ibtp", "vsty", "day"
_OZONE_TRAINING_ROWS = 230
_ART_TRAINING_ROWS, _ART_TEST_ROWS = 50, 1000


@dataclass(frozen=True)
class Case:
    """Training and test rows, with the names of the inputs."""

    inputs: list[str]
    x_train: Floats
    y_train: Floats
    x_test: Floats
    y_test: Floats

    @classmethod
    def of_tables(cls, train: pd.DataFrame, test: pd.DataFrame) -> "Case":
        """From two tables that have the response first."""
        fit, score = train.to_numpy(dtype=float), test.to_numpy(dtype=float)
        return cls(list(train.columns[1:]), fit[:, 1:], fit[:, 0], score[:, 1:], score[:, 0])

    def standardized(self) -> "Case":
        """Both sets of inputs in units of the training rows' sd, about their mean."""
        mean = self.x_train.mean(axis=0)
        sd = np.where(np.ptp(self.x_train, axis=0) > 0, self.x_train.std(axis=0, ddof=1), 1.0)
        return replace(self, x_train=(self.x_train - mean) / sd, x_test=(self.x_test - mean) / sd)


def load_cases(folder: Path | None, ozone_table: Path | None = None) -> dict[str, Case]:
    """The cases by name: from `FILES` in `folder`, or generated and split from `ozone_table`."""
    if folder is not None:
        paths = [folder / name for name in FILES]
        art, ozone = _read_case(*paths[:2], header=False), _read_case(*paths[2:], header=True)
    elif ozone_table is not None:
        art, ozone = _generate_art(), _split_ozone(ozone_table)
    else:
        return {"art": _generate_art()}
    return {"art": art, "ozone": ozone, "ozone_standardized": ozone.standardized()}


def describe_source(folder: Path | None, ozone_table: Path | None) -> str:
    """Where the rows came from, in a sentence or two."""
    if folder is not None:
        return f"The data are the files in {folder}."
    art = "The art rows are generated: x uniform on (0, 1), y = sin(1 + x²) plus noise of sd 0.03."
    if ozone_table is None:
        return f"{art} {ADDING_OZONE}"
    return (
        f"{art} The ozone rows are those of {ozone_table}, split at random. The table in kriglet's "
        "examples is Breiman and Friedman's (1985) days in Los Angeles, from Chong Gu's R package "
        "gss."
    )


def _read_case(train_path: Path, test_path: Path, *, header: bool) -> Case:
    train = read_numbers(train_path, header=header)
    if min(train.shape) < 2:
        raise ValueError(f"{train_path}: needs two or more rows, each a response and its inputs")
    test = read_numbers(test_path, header=header, columns=train.shape[1])
    if set(test) == set(train) and list(test) != list(train):
        raise ValueError(f"{test_path}: its columns are in another order than in {train_path.name}")
    return Case.of_tables(train, test)


def _generate_art() -> Case:
    rng = np.random.default_rng(0)
    x = rng.uniform(size=_ART_TRAINING_ROWS + _ART_TEST_ROWS)
    table = pd.DataFrame({"y": rng.normal(np.sin(1 + x**2), 0.03), "x": x})
    return Case.of_tables(table[:_ART_TRAINING_ROWS], table[_ART_TRAINING_ROWS:])


def _split_ozone(path: Path) -> Case:
    days = read_numbers(path, header=True, known=_OZONE_COLUMNS).sample(frac=1, random_state=0)
    if len(days) <= _OZONE_TRAINING_ROWS or days.shape[1] < 2:
        raise ValueError(
            f"{path}: needs more than {_OZONE_TRAINING_ROWS} rows, each a response and its inputs"
        )
    return Case.of_tables(days[:_OZONE_TRAINING_ROWS], days[_OZONE_TRAINING_ROWS:])
