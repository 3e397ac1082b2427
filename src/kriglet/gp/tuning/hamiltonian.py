"""Hamiltonian Monte Carlo, for more hyperparameters than importance sampling can reach."""

import math

import numpy as np
from scipy.linalg import cholesky
from scipy.optimize import brentq
from scipy.special import expit

from kriglet.gp.tuning.diagnostics import chain_diagnostics, pareto_k, warnings_about_chains
from kriglet.gp.tuning.importance import Proposal, log_posterior
from kriglet.gp.tuning.optimize import covariance_at
from kriglet.gp.tuning.problem import Problem, Tuning
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats
from kriglet.runtime.parallel import distribute
from kriglet.runtime.threads import serial_blas

_CHAINS = 4
_WARM_UP = 60
_ACCEPTANCE = 0.8
_PATH_LENGTH = 3.0
_MOST_LEAPS = 24
_DIVERGENT_ENERGY = 50.0

Chain = tuple[Floats, int]


def sample_chains(problem: Problem, mode: Floats, draws: int, rng: np.random.Generator) -> Tuning:
    """Several chains, in coordinates whitened first by Laplace's covariance and then by a trial."""
    covariance = covariance_at(problem, mode)
    trial, _ = _run_chains(problem, covariance, [mode] * _CHAINS, _WARM_UP, rng)
    pooled = trial.reshape(-1, len(mode))
    weight = len(pooled) / (len(pooled) + 4 * len(mode))
    covariance = weight * np.cov(pooled.T) + (1 - weight) * covariance
    length = max(math.ceil(draws / _CHAINS), 8)
    chains, divergences = _run_chains(problem, covariance, list(trial[:, -1]), length, rng)
    ess, r_hat = chain_diagnostics(chains)
    thetas = chains.reshape(-1, len(mode))
    log_evidence, k = _bridge(problem, thetas, covariance, rng)
    return Tuning(
        np.exp(thetas),
        np.full(len(thetas), 1 / len(thetas)),
        ess=ess,
        pareto_k=k,
        log_evidence=log_evidence,
        r_hat=r_hat,
        divergences=divergences,
        doubts=warnings_about_chains(ess, r_hat, divergences, len(thetas)),
    )


def _run_chains(
    problem: Problem,
    covariance: Floats,
    starts: list[Floats],
    length: int,
    rng: np.random.Generator,
) -> Chain:
    jobs = list(zip(starts, rng.integers(2**32, size=len(starts)).tolist(), strict=True))
    shared = problem, cholesky(covariance, lower=True), length
    chains = distribute(_run_chain, shared, jobs, "Sampling")
    return np.array([thetas for thetas, _ in chains]), sum(failures for _, failures in chains)


@serial_blas()
def _run_chain(shared: tuple[Problem, Floats, int], job: tuple[Floats, int]) -> Chain:
    """Leapfrog paths, each with a Metropolis test. Moves before 0 only adapt the step size."""
    (problem, root, length), (theta, seed) = shared, job
    rng = np.random.default_rng(seed)
    value, gradient = problem.score(theta)
    step, divergences, kept = 0.3, 0, []
    for move in range(-_WARM_UP // 2, length):
        momentum = rng.standard_normal(len(theta))
        energy = momentum @ momentum / 2 - value
        size = step * rng.uniform(0.7, 1.2)
        # Paths of one fixed length could return to where they began.
        leaps = min(int(np.ceil(_PATH_LENGTH * rng.uniform(0.4, 1.4) / step)), _MOST_LEAPS)
        end, end_value, end_gradient = theta, value, gradient
        for _ in range(leaps):
            momentum = momentum + size / 2 * end_gradient @ root
            end, momentum = _drift(problem, root, end, momentum, size)
            end_value, end_gradient = problem.score(end)
            momentum = momentum + size / 2 * end_gradient @ root
            error = momentum @ momentum / 2 - end_value - energy
            if not error < _DIVERGENT_ENERGY:
                break
        chance = np.exp(min(-float(error), 0.0)) if error < _DIVERGENT_ENERGY else 0.0
        if rng.random() < chance:
            theta, value, gradient = end, end_value, end_gradient
        if move < 0:
            step *= np.exp((chance - _ACCEPTANCE) / np.sqrt(move + _WARM_UP // 2 + 2))
        else:
            kept.append(theta)
            divergences += chance == 0
        progress.pulse()
    return np.array(kept), int(divergences)


def _drift(
    problem: Problem, root: Floats, theta: Floats, momentum: Floats, time: float
) -> tuple[Floats, Floats]:
    """Move in a straight line, bouncing off the bounds, which keeps the move reversible."""
    while True:
        velocity = root @ momentum
        room = np.where(velocity > 0, problem.upper, problem.lower) - theta
        arrivals = np.divide(room, velocity, out=np.full(len(theta), np.inf), where=velocity != 0)
        wall = np.argmin(arrivals)
        if not arrivals[wall] < time:
            return theta + time * velocity, momentum
        theta, time, normal = theta + arrivals[wall] * velocity, time - arrivals[wall], root[wall]
        momentum = momentum - 2 * (momentum @ normal) / (normal @ normal) * normal


def _bridge(
    problem: Problem, thetas: Floats, covariance: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """The log evidence by bridge sampling (Meng and Wong, 1996), and its proposal's Pareto k."""
    fitting, posterior = np.array_split(thetas, 2)
    shape = (np.cov(fitting.T) + covariance) / 2
    proposal = Proposal(fitting.mean(axis=0)[None], shape[None], np.ones(1), dof=20)
    from_posterior, from_proposal = (
        log_posterior(problem, each) - proposal.log_density(each)
        for each in (posterior, proposal.draw(len(posterior), rng))
    )

    def imbalance(log_evidence: float) -> float:
        to_posterior = expit(from_proposal - log_evidence).sum()
        return to_posterior - expit(log_evidence - from_posterior).sum()

    log_evidence = brentq(imbalance, from_posterior.min() - 1000, from_posterior.max() + 1000)
    return float(log_evidence), pareto_k(from_proposal)
