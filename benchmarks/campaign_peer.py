"""BoTorch's default model with log expected improvement, behind the call of `kriglet.suggest`.

Its campaigns take a quarter of an hour, so the benchmark reads a record of them. Run this file to
make the record again.
"""

import numpy as np
import pandas as pd
import torch
from botorch.acquisition import qLogExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from campaign_problems import PEER_RECORD, contest
from gpytorch.mlls import ExactMarginalLogLikelihood

SEEDS = 8


def botorch_suggest(
    runs: pd.DataFrame,
    *,
    maximize: str,
    n: int,
    random_state: int,
    minimize: str | None = None,
    candidates: pd.DataFrame | None = None,
    ranges: dict[str, tuple[float, float]] | None = None,
) -> pd.DataFrame:
    """Inputs are one-hot or scaled to the unit cube, and the settings are its tutorials'."""
    torch.manual_seed(random_state)
    Y = torch.tensor(np.c_[runs[maximize], -runs[[minimize] if minimize else []]].astype(float))
    if candidates is not None:
        coded = pd.get_dummies(pd.concat([runs[candidates.columns], candidates])).astype(float)
        X = torch.tensor(((coded - coded.min()) / (coded.max() - coded.min())).to_numpy())
        choices = X[len(runs) :]
        chosen, _ = optimize_acqf_discrete(_acquisition(X[: len(runs)], Y), n, choices)
        return candidates.iloc[torch.cdist(chosen, choices).argmin(dim=1).numpy()]
    low, high = np.transpose(list(ranges.values()))
    X = torch.tensor((runs[list(ranges)].to_numpy() - low) / (high - low))
    cube = torch.tensor([[0.0] * len(low), [1.0] * len(low)], dtype=X.dtype)
    chosen, _ = optimize_acqf(_acquisition(X, Y), cube, n, num_restarts=10, raw_samples=512)
    return pd.DataFrame(low + (high - low) * chosen.numpy(), columns=list(ranges))


def _acquisition(X: torch.Tensor, Y: torch.Tensor) -> object:
    model = SingleTaskGP(X, Y)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    if Y.shape[1] == 1:
        return qLogExpectedImprovement(model, Y.max())
    reference = Y.amin(dim=0) - 0.1 * (Y.amax(dim=0) - Y.amin(dim=0))
    return qLogNoisyExpectedHypervolumeImprovement(model, reference, X, prune_baseline=True)


if __name__ == "__main__":
    record = pd.DataFrame([contest(botorch_suggest, seed) for seed in range(SEEDS)])
    record.to_csv(PEER_RECORD, index_label="seed", float_format="%.6g")
