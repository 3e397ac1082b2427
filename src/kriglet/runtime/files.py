"""Write a file whole or not at all, and never over one of the inputs."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that cannot or must not be written, before any long work is done for it."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"will not write over {path}, which is an input; choose another name")


@contextmanager
def atomic_write(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error."""
    check_destination(path, inputs=inputs)
    path = Path(path)
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, never replaced.
        with path.open("wb") as stream:
            yield stream
        return

    destination = path.resolve()  # through a symbolic link, which stays a link
    draft = destination.with_name(f".kriglet-{secrets.token_hex(6)}.part")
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
