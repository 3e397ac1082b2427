"""The archive around an encoded model: its entries, its version, and its failures."""

import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kriglet import __version__
from kriglet.estimators.base import TableRegressor
from kriglet.runtime.files import PathLike, atomic_write
from kriglet.storage.codec import Decoder, Encoder, UnknownClassError

FORMAT = 1
_MANIFEST = "model.json"


def save(model: TableRegressor, path: PathLike) -> None:
    """Write a fitted model to a file, which appears whole or not at all.

    The file of a Gaussian process, or of lm.nn that uses neighbours, contains every training row.
    That of least squares, or of ridge regression (K = ∞), contains none: only coefficients, and
    the inputs' means, ranges and covariances. Every file holds the column names and the category
    labels.

    Parameters
    ----------
    model : GaussianProcess, RidgeNeighbors, RidgeNeighborsCV or LeastSquares
        The fitted model.
    path : str or path
        Where to write it.

    Raises
    ------
    TypeError
        If the model holds something that a model file cannot, such as a function.
    """
    if not isinstance(model, TableRegressor):
        raise TypeError(f"save takes a kriglet model and then a path, not {type(model).__name__}")
    check_is_fitted(model)
    encoder = Encoder()
    manifest = {"format": FORMAT, "kriglet": __version__, "model": encoder.encode(model, "model")}
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so the same model always gives the same bytes.
        text = json.dumps(manifest, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(_entry(number)), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def load(path: PathLike, kernels: Iterable[type] = ()) -> Any:
    """Read a model that `save` or `kriglet fit` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str or path
        The model file.
    kernels : iterable of classes
        Any kernel classes of your own that the model uses. They are never imported by name.

    Returns
    -------
    estimator
        The fitted model, which predicts as it did when it was saved.

    Raises
    ------
    ValueError
        If the file is damaged, comes from a newer kriglet, or needs a class that was not given.
    """
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return _read(archive, kernels)
        except (_NewerFormatError, UnknownClassError) as error:
            raise ValueError(f"{path} {error}") from None
        except Exception as error:  # damage can surface in any of the zip, JSON and array readers
            raise ValueError(f"{path} is not a kriglet model, or is damaged ({error})") from error


class _NewerFormatError(Exception):
    pass


def _read(archive: zipfile.ZipFile, kernels: Iterable[type]) -> TableRegressor:
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise _NewerFormatError(
            f"has format {manifest['format']}, from a newer kriglet ({manifest.get('kriglet')}); "
            f"this one ({__version__}) reads up to format {FORMAT}, so upgrade it"
        )

    def read_array(number: int) -> np.ndarray:
        # Reading the entry whole is what verifies its checksum.
        content = io.BytesIO(archive.read(_entry(number)))
        return np.lib.format.read_array(content, allow_pickle=False)

    model = Decoder(read_array, kernels).decode(manifest["model"])
    if not isinstance(model, TableRegressor):
        raise TypeError("it holds no estimator")
    return model


def _entry(number: int) -> str:
    return f"arrays/{number}.npy"
