"""A model file, opened for a command."""

from typing import Any

from kriglet import CompactModel, load
from kriglet.runtime.files import PathLike


def open_model(path: PathLike) -> Any:
    """The model in the file. Of a classifier, that is the model of its second label's chance."""
    model = load(path)
    return getattr(model, "regressor_", model)


def lack_of(model: Any, flag: str) -> str | None:
    """Why the model cannot heed an option that is for a Gaussian process, if it cannot."""
    if isinstance(model, CompactModel):
        return None if flag == "--noise-column" else "it needs a model fitted without --compact"
    return None if hasattr(model, "predict_total") else "it needs a Gaussian process"
