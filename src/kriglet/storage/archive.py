"""The archive around a model's records: its entries, its version, and its failures."""

import io
import json
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from kriglet import __version__
from kriglet.runtime.files import PathLike, atomic_write
from kriglet.storage.fields import DamageError, Ref, UnknownKernelError
from kriglet.storage.records import Reader, Writer, check_keys
from kriglet.storage.schema import SCHEMA

FORMAT = 3
_ROOT = Ref("estimator")
_MANIFEST = "model.json"
# A file may unpack to this many bytes more than it takes. `save` compresses no more than that.
MOST_UNPACKED = 50_000_000


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model to a file, which appears whole or not at all.

    The file of a Gaussian process, or of lm.nn that uses neighbours, contains every training row.
    That of least squares, or of ridge regression (K = ∞), contains none: only coefficients, and
    the inputs' means, ranges and covariances. Nor does that of a compact model. Every file holds
    the column names and the category labels.

    Parameters
    ----------
    model : any kriglet estimator, or a CompactModel
        The fitted model.
    path : str or path
        Where to write it.

    Raises
    ------
    TypeError
        If the model holds something that a model file cannot, such as a function.
    """
    writer = Writer(SCHEMA)
    if not _ROOT.holds(model, writer):
        raise TypeError(f"save takes a kriglet model and then a path, not {type(model).__name__}")
    model._check_fitted()
    root = _ROOT.write(model, writer, "model")
    try:
        _read_back(writer, root, writer.kernels)
    except DamageError as error:  # better now, while the model is at hand, than on loading
        raise TypeError(f"a model file cannot hold this model: {error}") from None
    manifest = {"format": FORMAT, "kriglet": __version__, "model": root, "records": writer.records}
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries no date, so the same model always gives the same bytes.
        text = json.dumps(manifest, allow_nan=False)
        method = zipfile.ZIP_DEFLATED if len(text) < MOST_UNPACKED else zipfile.ZIP_STORED
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text, method)
        for number, array in enumerate(writer.arrays):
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
                _check_size(archive, stream.seek(0, io.SEEK_END))
                return _read(archive, {kind.__name__: kind for kind in kernels})
        except (_NewerFormatError, UnknownKernelError) as error:
            raise ValueError(f"{path} {error}") from None
        except Exception as error:  # damage can surface in any of the zip, JSON and array readers
            raise ValueError(f"{path} is not a kriglet model, or is damaged ({error})") from error


class _NewerFormatError(Exception):
    pass


def _check_size(archive: zipfile.ZipFile, size: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > size + MOST_UNPACKED:
        raise DamageError(
            f"it would unpack to {unpacked / 1e6:,.0f} MB, and the limit is "
            f"{MOST_UNPACKED / 1e6:,.0f} MB more than the file's own size"
        )


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    """A whole entry, which verifies its checksum. No more is unpacked than it declares."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DamageError(f"{name} is compressed by a method that sets no bound")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _read(archive: zipfile.ZipFile, kernels: dict[str, type]) -> Any:
    manifest = json.loads(_content(archive, _MANIFEST), parse_constant=_refuse)
    version = manifest.get("format")
    if type(version) is not int or version < 1:
        raise DamageError(f"its format is {version!r}")
    if version > FORMAT:
        raise _NewerFormatError(
            f"has format {version}, from a newer kriglet ({manifest.get('kriglet')}); "
            f"this one ({__version__}) reads up to format {FORMAT}, so upgrade it"
        )
    if not isinstance(manifest.get("kriglet"), str):
        raise DamageError("it names no release of kriglet")

    @cache
    def array(number: int) -> np.ndarray:
        content = io.BytesIO(_content(archive, _entry(number)))
        return np.lib.format.read_array(content, allow_pickle=False)

    if version < FORMAT:
        from kriglet.storage import format1, format2

        parse = format1.convert if version == 1 else format2.parse
        writer = Writer(SCHEMA)
        root = _ROOT.write(format2.convert(parse(manifest, array)), writer, "model")
        return _read_back(writer, root, kernels)
    check_keys(manifest, {"format", "kriglet", "model", "records"}, _MANIFEST)
    return Reader(SCHEMA, manifest["records"], array, kernels).whole(_ROOT, manifest["model"])


def _read_back(writer: Writer, root: Any, kernels: dict[str, type]) -> Any:
    return Reader(SCHEMA, writer.records, writer.arrays.__getitem__, kernels).whole(_ROOT, root)


def _refuse(constant: str) -> None:
    raise DamageError(f"{constant} is not JSON")


def _entry(number: int) -> str:
    return f"arrays/{number}.npy"
