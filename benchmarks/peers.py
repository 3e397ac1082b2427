"""The other libraries, each set up with care."""

import warnings

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import Split


def fit_sklearn(X, y):
    """Standardised inputs and response, a length scale per input, learned noise, one start."""
    width = X.shape[1]
    kernel = ConstantKernel() * RBF(np.full(width, np.sqrt(width))) + WhiteKernel(0.1, (1e-10, 10))
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(
            StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True)
        ).fit(X, y)


def fit_catboost(split: Split):
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(verbose=0, allow_writing_files=False, cat_features=_text(split.X))
    return model.fit(for_catboost(split.X), split.y)


def predict_catboost(split: Split) -> np.ndarray:
    return fit_catboost(split).predict(for_catboost(split.X_test))


def predict_catboost_chances(split: Split) -> np.ndarray:
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(verbose=0, allow_writing_files=False, cat_features=_text(split.X))
    return model.fit(for_catboost(split.X), split.y).predict_proba(for_catboost(split.X_test))


def for_catboost(X: pd.DataFrame) -> pd.DataFrame:
    return X.fillna(dict.fromkeys(_text(X), ""))


def _text(X: pd.DataFrame) -> list[str]:
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


def predict_gpboost(X, y, X_test) -> np.ndarray:
    """Vecchia's approximation with 30 neighbours, Matérn-3/2 with a length scale per input."""
    import gpboost

    model = gpboost.GPModel(
        gp_coords=X,
        cov_function="matern_ard",
        cov_fct_shape=1.5,
        gp_approx="vecchia",
        num_neighbors=30,
    )
    model.fit(y=y, X=np.ones((len(y), 1)))
    return model.predict(gp_coords_pred=X_test, X_pred=np.ones((len(X_test), 1)), predict_var=True)[
        "mu"
    ]


def gpytorch_likelihood(X, y):
    """A function that evaluates the exact likelihood and its gradient, in double precision."""
    import gpytorch
    import torch

    inputs, targets = torch.tensor(X), torch.tensor(y)
    kernel = gpytorch.kernels.ScaleKernel(
        gpytorch.kernels.RBFKernel(ard_num_dims=X.shape[1])
    ).double()
    noise = gpytorch.likelihoods.GaussianLikelihood().double()

    def evaluate() -> None:
        with gpytorch.settings.fast_computations(False, False, False):
            prior = gpytorch.distributions.MultivariateNormal(
                torch.zeros_like(targets), kernel(inputs)
            )
            noise(prior).log_prob(targets).backward()

    return evaluate
