"""The census study's regions, from a folder of files or sampled from OpenML."""

from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

import numpy as np
from sklearn.datasets import fetch_openml

from kriglet.app.studies.reading import read_numbers
from kriglet.runtime.arrays import Bools, Floats

FILES = ("train1x.txt", "train1y.txt", "train2x.txt", "train2y.txt", "testx.txt", "testy.txt")
# The census recorded a price beyond these limits only as being beyond them.
LIMITS = float(np.log(15_000)), float(np.log(500_000))

_HOUSE_8L = 218  # OpenML's id
_INPUTS = ["P3", "P6p4", "P11p3", "P16p2", "P19p2", "H5p2", "H15p1", "H40p4"]
_TRAINING_ROWS, _TEST_ROWS = 250, 2500
_MEAN_OVERSHOOT = 1 / 3  # of a filled-in log price, beyond its limit


@dataclass(frozen=True)
class Regions:
    """Two training sets and the test inputs. The test responses are read only on request."""

    training: dict[str, tuple[Floats, Floats]]
    x_test: Floats
    read_y_test: Callable[[], Floats]


def load_census(folder: Path | None) -> Regions:
    """The regions in `FILES` of `folder`, or else a fixed sample of OpenML's house_8L."""
    return _sample_openml() if folder is None else _read_folder(folder)


def within_limits(y: Floats) -> Bools:
    """Which log prices the census recorded as they were."""
    return (y > LIMITS[0]) & (y < LIMITS[1])


def describe_source(folder: Path | None) -> str:
    """Where the rows came from, in a sentence."""
    if folder is not None:
        return f"The data are the files in {folder}."
    return (
        "The regions are a random sample of OpenML's house_8L, which is DELVE's census-house: "
        "the 1990 US census, processed by Rafal Kustra."
    )


def _read_folder(folder: Path) -> Regions:
    def inputs(name: str) -> Floats:
        return read_numbers(folder / f"{name}x.txt", columns=len(_INPUTS)).to_numpy(dtype=float)

    def responses(name: str, x: Floats) -> Floats:
        path = folder / f"{name}y.txt"
        y = read_numbers(path, columns=1).to_numpy(dtype=float)[:, 0]
        if len(y) != len(x):
            raise ValueError(f"{path} has {len(y)} rows, but {name}x.txt has {len(x)}")
        return y

    for name in FILES:
        (folder / name).stat()  # a missing file is reported now, not after all the fitting
    xs = {name: inputs(name) for name in ("train1", "train2")}
    training = {name: (x, responses(name, x)) for name, x in xs.items()}
    x_test = inputs("test")
    return Regions(training, x_test, lambda: responses("test", x_test))


def _sample_openml() -> Regions:
    try:
        table = fetch_openml(data_id=_HOUSE_8L, as_frame=True, n_retries=1).frame
    except (OSError, HTTPException) as error:
        raise ConnectionError(
            f"could not fetch house_8L from OpenML ({error}); the study needs a network, "
            "or a folder of its files given with --data"
        ) from error
    priced = table[table["price"] > 0]
    sample = priced.sample(2 * _TRAINING_ROWS + _TEST_ROWS, random_state=0)
    x = sample[_INPUTS].to_numpy(dtype=float, copy=True)
    x[:, 0] = np.log(x[:, 0])
    y = _fill_in_beyond_limits(np.log(sample["price"].to_numpy(dtype=float)))

    first, second, test = np.split(np.arange(len(y)), [_TRAINING_ROWS, 2 * _TRAINING_ROWS])
    training = {"train1": (x[first], y[first]), "train2": (x[second], y[second])}
    return Regions(training, x[test], lambda: y[test])


def _fill_in_beyond_limits(y: Floats) -> Floats:
    low, high = LIMITS
    overshoot = np.random.default_rng(0).exponential(_MEAN_OVERSHOOT, len(y))
    return np.select([y < low, y > high], [low - overshoot, high + overshoot], y)
