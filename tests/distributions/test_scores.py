"""The CRPS and what a distribution expects of it, against closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from kriglet.distributions.composed import Hurdle
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Bernoulli, NegativeBinomial
from kriglet.distributions.scores import Outcomes, crps_rows


def measured(y, low=-np.inf, high=np.inf):
    return Outcomes(np.asarray(y, float), np.full(len(y), low), np.full(len(y), high))


def normal(rows, mean=3.0, sd=2.0):
    return StudentMixture.single(np.full(rows, mean), np.full(rows, sd), np.inf)


def test_a_normal_crps_matches_its_closed_form():
    z = np.array([-30, -2.3, -0.4, 0, 0.1, 1, 3.9, 7])
    exact = 2 * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    found = crps_rows(normal(len(z)), measured(3 + 2 * z))
    np.testing.assert_allclose(found.crps, exact, rtol=0.005)
    np.testing.assert_allclose(found.stated_crps, 2 / np.sqrt(np.pi), rtol=0.005)


def test_that_of_yes_or_no_is_the_brier_score():
    chance, y = np.array([0.001, 0.3, 0.3, 0.9]), np.array([1, 0, 1, 1])
    found = crps_rows(Bernoulli(chance), measured(y))
    np.testing.assert_allclose(found.crps, (y - chance) ** 2)
    np.testing.assert_allclose(found.stated_crps, chance * (1 - chance))
    np.testing.assert_allclose(found.expected_sd**2, chance * (1 - chance))


def test_that_of_a_count_is_a_sum_over_whole_numbers():
    rate, y, values = np.array([0.07, 0.07, 2, 2]), np.array([0, 2, 1, 9]), np.arange(200)[:, None]
    cdf = stats.nbinom.cdf(values, 4, 1 / (1 + rate / 4))
    found = crps_rows(NegativeBinomial(rate, np.full(4, 0.25)), measured(y))
    np.testing.assert_allclose(found.crps, np.sum((cdf - (y <= values)) ** 2, axis=0), rtol=1e-3)


@pytest.mark.parametrize("limits", [(-np.inf, np.inf), (2.0, np.inf), (1.0, 3.5)])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_what_is_stated_is_what_draws_give(limits, has_zeros):
    rows = 4000
    law = Hurdle(np.full(rows, 0.3), normal(rows, 4, 0.7)) if has_zeros else normal(rows)
    outcomes = measured(law.draws((np.arange(rows)[:, None] + 0.5) / rows)[:, 0], *limits)
    found = crps_rows(law, outcomes)
    stated = found[["stated_crps", "stated_crps_sd", "expected", "expected_sd"]].mean()
    seen = found.crps.mean(), found.crps.std(), outcomes.actual.mean(), outcomes.actual.std()
    np.testing.assert_allclose(stated, seen, rtol=0.02)
