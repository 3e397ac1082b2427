"""What an estimator shows of itself in a notebook."""

from typing import Any

from sklearn import get_config
from sklearn.utils import estimator_html_repr

from kriglet.explain import notebook

_NAMED_INPUTS = 20


class NotebookDisplay:
    """Mixed in before `BaseEstimator`, this shows a fitted model as a card.

    scikit-learn's diagram would read every attribute, and some take long to compute.
    """

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return estimator_html_repr(self)
        return notebook.card(repr(self), self._card())

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        shown = {"text/html": self._repr_html_()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self)} | shown

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def _card(self) -> str:
        raise NotImplementedError


def model_card(model: Any, choices: dict[str, list[str]]) -> str:
    """Only what is known without computing, since a notebook shows whatever `fit` returns."""
    names = model.encoder_.in_use
    more = f", and {len(names) - _NAMED_INPUTS:,} more" if len(names) > _NAMED_INPUTS else ""
    pairs = [("Inputs", ", ".join(names[:_NAMED_INPUTS]) + more)]
    if rows := getattr(model, "n_samples_fit_", None):
        pairs.insert(0, ("Rows", f"{rows:,}"))
    pairs += [
        ("Predicts", f"the chance that {name or 'the response'} is {yes!r}, and not {no!r}")
        for name, (no, yes) in model.labels_.items()
    ]
    return notebook.facts(pairs) + notebook.lists(choices)
