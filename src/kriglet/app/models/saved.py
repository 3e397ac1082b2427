"""A model file, opened for a command."""

from typing import Any

from kriglet import load
from kriglet.runtime.files import PathLike


def open_model(path: PathLike) -> Any:
    """The model in the file. Of a classifier, that is the model of its second label's chance."""
    model = load(path)
    return getattr(model, "regressor_", model)
