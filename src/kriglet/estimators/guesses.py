"""A guide's predictions, as inputs to the model of another response."""

from typing import TYPE_CHECKING, Any

import numpy as np

from kriglet.encoding.frames import as_frame
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats, Ints, spread_sample

if TYPE_CHECKING:
    from kriglet.estimators.gaussian_process import GaussianProcess

_SAMPLE_ROWS = 200


def guess(guide: "GaussianProcess", X: Any) -> Floats:
    return guide.predict(X, include_noise=False)


def guess_and_doubt(guide: "GaussianProcess", X: Any) -> tuple[Floats, Floats]:
    """The doubt is the sd beyond that at held-out rows, which a guided model has allowed for."""
    mean, sd = guide.predict(X, return_std=True, include_noise=False)
    model, *others = guide.model_.parts
    if others:
        return mean, sd
    rows = spread_sample(len(model.data), _SAMPLE_ROWS)
    typical = Rows.typical(model.data.matrix[rows])
    usual = model.likelihood.function(model.held_out_latent(rows, model.holdout), typical).sd
    usual_variance = np.mean(usual**2) / (guide.exposure_ or 1.0) ** 2
    return mean, np.sqrt(np.maximum(sd**2 - usual_variance, 0))


def held_out_guess(guide: "GaussianProcess", seen: Ints, X: Any, rows: Ints) -> Floats:
    """The guide's rate at some rows, each without its own measurement, as a new row will be."""
    model, guesses, was_seen = guide.model_, guess(guide, X), np.isin(rows, seen)
    if len(own := seen.searchsorted(rows[was_seen])):
        exposures = model.data.exposure[own] * (guide.exposure_ or 1.0)
        guesses[was_seen] = model.held_out(own, model.holdout).mean / exposures
    return guesses


def beside(X: Any, columns: dict[str, Floats]) -> Any:
    """The table with further columns after its own."""
    frame, by_name = as_frame(X)
    frame = frame.assign(**columns)
    return frame if by_name else frame.to_numpy()
