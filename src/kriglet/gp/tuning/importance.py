"""Weighted draws: from the prior, or from a proposal that adapts to the posterior."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtri, softmax
from scipy.stats import multivariate_t

from kriglet.gp.tuning.diagnostics import pareto_k, warnings_about_weights, weighted_ess
from kriglet.gp.tuning.optimize import covariance_at
from kriglet.gp.tuning.problem import Problem, Tuning
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.parallel import distribute
from kriglet.runtime.threads import serial_blas

_BATCH = 125
_ADAPTING_ROUNDS = 5
_ADAPTING_DRAWS = 200
_MOST_BATCHES = 4


@dataclass(frozen=True)
class Proposal:
    """A mixture of Student-t's, whose heavy tails keep the weights bounded."""

    centers: Floats
    shapes: Floats
    shares: Floats
    dof: float = 5

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        part = rng.choice(len(self.shares), count, p=self.shares)
        normal = rng.standard_normal((count, self.centers.shape[1], 1))
        offsets = (np.linalg.cholesky(self.shapes)[part] @ normal)[:, :, 0]
        precisions = rng.chisquare(self.dof, (count, 1)) / self.dof
        return self.centers[part] + offsets / np.sqrt(precisions)

    def log_density(self, thetas: Floats) -> Floats:
        return logsumexp(self._log_parts(thetas), axis=0)

    def refitted(self, thetas: Floats, weights: Floats) -> "Proposal":
        """One step of weighted EM; each shape keeps a few draws' worth of its old self."""
        masses = softmax(self._log_parts(thetas), axis=0) * weights + 1e-12
        shares = masses.sum(axis=1)
        masses /= shares[:, None]
        centers = masses @ thetas
        offsets = thetas - centers[:, None]
        scatter = np.einsum("kn,kni,knj->kij", masses, offsets, offsets)
        memory = (5 / (5 + 1 / np.sum(masses**2, axis=1)))[:, None, None]
        shapes = (1 - memory) * scatter + memory * self.shapes
        return Proposal(centers, shapes, (shares + 0.02) / np.sum(shares + 0.02), self.dof)

    def extended(self, center: Floats, shape: Floats) -> "Proposal":
        shares = np.r_[0.9 * self.shares, 0.1]
        return Proposal(np.r_[self.centers, [center]], np.r_[self.shapes, [shape]], shares)

    def _log_parts(self, thetas: Floats) -> Floats:
        parts = zip(self.centers, self.shapes, self.shares, strict=True)
        return np.array(
            [np.log(s) + multivariate_t(c, v, self.dof).logpdf(thetas) for c, v, s in parts]
        )


def sample_prior(problem: Problem, draws: int, rng: np.random.Generator) -> Tuning:
    """Draws from the prior, each weighted by its marginal likelihood."""
    low, high = problem.prior_range()
    levels = rng.uniform(low, high, (draws, len(problem.start)))
    thetas = problem.prior_mean + problem.prior_sd * ndtri(levels)
    log_weights = log_posterior(problem, thetas) - problem.log_prior(thetas)
    return _weighted(thetas, log_weights, 'Use tuning="posterior".')


def sample_adaptively(
    problem: Problem, modes: Floats, draws: int, rng: np.random.Generator
) -> Tuning:
    """Importance sampling for a few hyperparameters, starting from the posterior's `modes`."""
    proposal = _adapted(problem, _around(problem, modes), rng)
    # Only draws from the final proposal count, so the adaptation cannot bias the evidence.
    thetas, log_weights = np.empty((0, len(problem.start))), np.empty(0)
    for _ in range(_MOST_BATCHES):
        fresh = proposal.draw(draws, rng)
        thetas = np.vstack([thetas, fresh])
        log_ratios = log_posterior(problem, fresh) - proposal.log_density(fresh)
        log_weights = np.r_[log_weights, log_ratios]
        if weighted_ess(log_weights) >= draws / 2:
            break
    return _weighted(np.clip(thetas, problem.lower, problem.upper), log_weights, "Raise n_draws.")


def log_posterior(problem: Problem, thetas: Floats) -> Floats:
    """Log likelihood plus log prior, for each row."""
    batches = [thetas[rows] for rows in blocks(len(thetas), _BATCH)]
    return np.concatenate(distribute(_log_posterior_batch, problem, batches, "Weighing draws"))


@serial_blas()
def _log_posterior_batch(problem: Problem, thetas: Floats) -> Floats:
    values = problem.log_prior(thetas)
    for row in np.flatnonzero(np.isfinite(values)):
        values[row] += problem.objective.value(thetas[row])
        progress.pulse()
    return values


def _adapted(problem: Problem, proposal: Proposal, rng: np.random.Generator) -> Proposal:
    """Refit to all trial draws so far, each round adding a part where the proposal is thinnest."""
    thetas, log_targets, used = np.empty((0, len(problem.start))), np.empty(0), []
    for _ in range(_ADAPTING_ROUNDS):
        # Trials cast wider than the proposal, to find any second mode or shelf.
        used.append(replace(proposal, shapes=2 * proposal.shapes))
        fresh = used[-1].draw(_ADAPTING_DRAWS, rng)
        thetas = np.vstack([thetas, fresh])
        log_targets = np.r_[log_targets, log_posterior(problem, fresh)]
        # Each draw is weighed against the mixture of all the proposals so far.
        log_mixture = logsumexp([each.log_density(thetas) for each in used], axis=0)
        weights = softmax(log_targets - log_mixture)
        neglected = thetas[np.argmax(log_targets - proposal.log_density(thetas))]
        proposal = proposal.extended(neglected, np.tensordot(proposal.shares, proposal.shapes, 1))
        for _ in range(3):
            proposal = proposal.refitted(thetas, weights)
    return proposal


def _around(problem: Problem, modes: Floats) -> Proposal:
    """For each distinct mode, Laplace's approximation and two wider ones along its longest axis."""
    centers, shapes = [], []
    for index, mode in enumerate(modes):
        if index and np.abs(modes[:index] - mode).max(axis=1).min() < 0.1:
            continue
        shape = covariance_at(problem, mode)
        variances, axes = np.linalg.eigh(shape)
        longest = np.sqrt(variances[-1]) * axes[:, -1]
        centers += [mode, mode + longest, mode - longest]
        shapes += [shape, 2 * shape, 2 * shape]
    return Proposal(np.array(centers), np.array(shapes), np.full(len(centers), 1 / len(centers)))


def _weighted(thetas: Floats, log_weights: Floats, remedy: str) -> Tuning:
    ess, k = weighted_ess(log_weights), pareto_k(log_weights)
    return Tuning(
        np.exp(thetas),
        softmax(log_weights),
        ess=ess,
        pareto_k=k,
        log_evidence=float(logsumexp(log_weights) - np.log(len(thetas))),
        doubts=warnings_about_weights(ess, k, len(thetas), remedy),
    )
