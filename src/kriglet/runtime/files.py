"""Write a file whole or not at all, and never over one of the inputs."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

PathLike = str | os.PathLike[str]


def source(name: PathLike) -> PathLike | IO[Any]:
    """What is read for an input of this name: `"-"` is standard input."""
    return sys.stdin if name == "-" else name


def is_same_file(first: PathLike | IO[Any], second: PathLike | IO[Any]) -> bool:
    """Whether two paths or open streams lead to one regular file."""
    try:
        one, other = (
            Path(each).stat() if isinstance(each, str | os.PathLike) else os.fstat(each.fileno())
            for each in (first, second)
        )
    except (OSError, ValueError):  # no such file, or a stream that has none behind it
        return False
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)


def check_destination(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that cannot or must not be written, before any long work is done for it."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if any(is_same_file(path, source(other)) for other in inputs):
        raise ValueError(f"will not write over {path}, which is an input; choose another name")


@contextmanager
def atomic_write(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error."""
    check_destination(path, inputs=inputs)
    path = Path(path)
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, never replaced.
        with _blaming(path), path.open("wb") as stream:
            yield stream
        return

    destination = path.resolve()  # through a symbolic link, which stays a link
    draft = destination.with_name(f".kriglet-{secrets.token_hex(6)}.part")
    with _blaming(path, draft):
        try:
            with draft.open("xb") as stream:
                if destination.exists():
                    shutil.copymode(destination, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, *, inputs: Iterable[PathLike] = ()) -> None:
    """Write `text` as UTF-8, with the guarantees of `atomic_write`."""
    with atomic_write(path, inputs=inputs) as stream:
        stream.write(text.encode())


@contextmanager
def _blaming(path: Path, draft: Path | None = None) -> Iterator[None]:
    """Name `path` in a system error that names no file, as a full disk's does, or the draft."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
