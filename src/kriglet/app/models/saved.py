"""A model file, opened for a command."""

from typing import Any

from kriglet import CompactModel, load
from kriglet.runtime.files import PathLike


def open_model(path: PathLike) -> Any:
    """The model in the file. Of a classifier, that is the model of its second label's chance."""
    model = load(path)
    return getattr(model, "regressor_", model)


def lack_of(model: Any, flag: str) -> str | None:
    """Why the model cannot heed an option, if it cannot."""
    if flag == "--weight":
        needed = "a model that was fitted with --weight, and not to a count or to two labels"
        return f"it needs {needed}" if model.weight_ is None else None
    if isinstance(model, CompactModel):
        return None if flag == "--noise-column" else "it needs a model fitted without --compact"
    if not hasattr(model, "predict_total"):
        return "it needs a Gaussian process"
    if flag != "--components":
        return None
    from kriglet.explain.components import why_no_components

    reasons = (why_no_components(each.model) for each in model.outputs_.by_name.values())
    return next(filter(None, reasons), None)
