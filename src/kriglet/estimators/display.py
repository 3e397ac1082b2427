"""What an estimator shows of itself in a notebook."""

from typing import Any

from sklearn.utils import estimator_html_repr

from kriglet.explain import notebook

_NAMED_INPUTS = 20


class NotebookDisplay:
    """Mixed in before `BaseEstimator`, this adds what was learned to scikit-learn's diagram."""

    def _repr_html_(self) -> str:
        return estimator_html_repr(self) + (self._card() if self.__sklearn_is_fitted__() else "")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle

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
    return notebook.card("Fitted", notebook.facts(pairs), notebook.lists(choices))
