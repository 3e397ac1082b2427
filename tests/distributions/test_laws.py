"""Each distribution against the same law, written out with SciPy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import special, stats
from scipy.integrate import quad

from kriglet.distributions import student
from kriglet.distributions.composed import Hurdle, Mixed, Scaled
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import AnyEvent, Bernoulli, NegativeBinomial, Rounded
from kriglet.distributions.predictive import UNBOUNDED, Predictive
from kriglet.distributions.transforms import Logit, Transform
from kriglet.distributions.within import Within

INF = np.inf
LEVELS = np.array([0.003, 0.11, 0.37, 0.52, 0.83, 0.998])


@dataclass
class Law:
    """A list of `atoms`, each a value and its mass, and a `density` between `low` and `high`."""

    atoms: list = field(default_factory=list)
    density: Callable = lambda y: 0.0
    low: float = -INF
    high: float = INF

    def mass(self, y):
        return sum(mass for value, mass in self.atoms if value == y)

    def expect(self, function, top=INF):
        edges = np.unique(np.clip([-INF, -5, 0, 1, 5, 30, INF], self.low, min(top, self.high)))
        spread = sum(quad(lambda y: function(y) * self.density(y), *e)[0] for e in pairwise(edges))
        return spread + sum(function(value) * mass for value, mass in self.atoms if value <= top)

    def cdf(self, y):
        return self.expect(lambda _: 1, y)


def clipped(law, low=-INF, high=INF):
    atoms = [(low, law.cdf(low)), (high, law.sf(high))]
    first, last = law.support()
    ends = max(low, first), min(high, last)
    return Law([atom for atom in atoms if atom[1]], law.pdf, *ends)


def whole(mass, values):
    masses = mass(np.array(values))
    return Law(list(zip(values, masses, strict=True)), low=min(values), high=max(values))


def rounded(law, low, high):
    edges = np.r_[-INF, np.arange(low, high) + 0.5, INF]
    return whole(lambda _: np.diff(law.cdf(edges)), range(low, high + 1))


def blend(share, first, second):
    parts = (1 - share, first), (share, second)
    return Law(
        [(value, weight * mass) for weight, law in parts for value, mass in law.atoms],
        lambda y: sum(weight * law.density(y) for weight, law in parts if law.low < y < law.high),
        min(first.low, second.low),
        max(first.high, second.high),
    )


def logit_normal(location, scale):
    """Between −0.1 and 1.1, and then held within 0 and 1."""
    z = stats.norm(location, scale)
    atoms = [(0, z.cdf(special.logit(1 / 12))), (1, z.sf(special.logit(11 / 12)))]
    return Law(
        atoms, lambda y: z.pdf(np.log((y + 0.1) / (1.1 - y))) * 1.2 / (y + 0.1) / (1.1 - y), 0, 1
    )


def row(value):
    return np.array([float(value)])


def one(location, scale, **shape):
    return StudentMixture(row(location)[:, None], row(scale)[:, None], **shape)


def two(**shape):
    weights = np.array([0.6, 0.4])
    return StudentMixture(np.array([[0.5, 2.0]]), np.array([[1.0, 0.5]]), weights, **shape)


LOG, POSITIVE = Transform(0.0), (0.0, INF)
COUNTS = NegativeBinomial(row(3), row(0.5)), whole(stats.nbinom(2, 0.4).pmf, range(120))
CASES = {
    "t within bounds": (one(1, 2, dof=5, bounds=(0, 4)), clipped(stats.t(5, 1, 2), 0, 4)),
    "t mostly past a bound": (one(-3, 1, dof=4, bounds=POSITIVE), clipped(stats.t(4, -3, 1), 0)),
    "normal under a bound": (
        one(0.2, 0.5, transform=Transform(center=3, scale=2), bounds=(-INF, 4)),
        clipped(stats.norm(3.4, 1), high=4),
    ),
    "mixture within bounds": (
        two(bounds=(0, 2.5)),
        blend(0.4, clipped(stats.norm(0.5, 1), 0, 2.5), clipped(stats.norm(2, 0.5), 0, 2.5)),
    ),
    "mixture over a bound": (
        two(dof=6, bounds=POSITIVE),
        blend(0.4, clipped(stats.t(6, 0.5, 1), 0), clipped(stats.t(6, 2, 0.5), 0)),
    ),
    "shifted log": (
        one(0.3, 0.5, transform=Transform(0.0, shift=1.0), bounds=POSITIVE),
        clipped(stats.lognorm(0.5, -1, np.exp(0.3)), 0),
    ),
    "logit": (one(1, 1.5, transform=Logit(-0.1, 1.1), bounds=(0, 1)), logit_normal(1, 1.5)),
    "bernoulli": (Bernoulli(row(0.3)), whole(stats.bernoulli(0.3).pmf, [0, 1])),
    "any event": (AnyEvent(row(0.3), row(0.4), row(1)), whole(stats.bernoulli(0.3).pmf, [0, 1])),
    "negative binomial": COUNTS,
    "nearly poisson": (NegativeBinomial(row(3), row(1e-6)), whole(stats.poisson(3).pmf, range(40))),
    "rounded": (Rounded(one(4, 3, bounds=(0, 9))), rounded(stats.norm(4, 3), 0, 9)),
    "rounded near zero": (
        Rounded(one(0.1, 0.4, bounds=(0, 3))),
        rounded(stats.norm(0.1, 0.4), 0, 3),
    ),
    "scaled": (Scaled(one(1, 1, bounds=POSITIVE), row(3)), clipped(stats.norm(3, 3), 0)),
    "mixed": (
        Mixed(one(1, 1, bounds=POSITIVE), one(12, 6, bounds=POSITIVE), row(0.05)),
        blend(0.05, clipped(stats.norm(1, 1), 0), clipped(stats.norm(12, 6), 0)),
    ),
    "mixed past a bound": (
        Mixed(one(1, 1, bounds=POSITIVE), one(-3, 2), row(0.05)),
        blend(0.05, clipped(stats.norm(1, 1), 0), clipped(stats.norm(-3, 2))),
    ),
    "mixed counts": (
        Mixed(COUNTS[0], Rounded(one(40, 8, bounds=POSITIVE)), row(0.05), is_whole=True),
        blend(0.05, COUNTS[1], rounded(stats.norm(40, 8), 0, 119)),
    ),
    "hurdle": (
        Hurdle(row(0.6), one(0, 0.5, transform=LOG, bounds=POSITIVE)),
        blend(0.6, Law([(0, 1)], low=0, high=0), clipped(stats.lognorm(0.5))),
    ),
    "hurdle whose size can be zero": (
        Hurdle(row(0.6), one(1, 1, bounds=POSITIVE)),
        blend(0.6, Law([(0, 1)], low=0, high=0), clipped(stats.norm(1, 1), 0)),
    ),
    "within two bounds": (Within(row(3), row(1), (1, 6)), clipped(stats.beta(2, 3, 1, 5))),
    "within a low bound": (Within(row(3), row(1), (1, INF)), clipped(stats.gamma(4, 1, 0.5))),
    "within a high bound": (
        Within(row(3), row(1), (-INF, 5)),
        Law([], lambda y: stats.gamma.pdf(5 - y, 4, scale=0.5), high=5),
    ),
    "within no bounds": (Within(row(3), row(2), UNBOUNDED), clipped(stats.norm(3, 2))),
}
ENDLESS = ("negative binomial", "nearly poisson", "mixed counts")
each_case = pytest.mark.parametrize(("predictive", "law"), CASES.values(), ids=CASES)


@each_case
def test_mean_and_sd(predictive, law):
    mean = law.expect(lambda y: y)
    assert predictive.mean[0] == pytest.approx(mean, rel=1e-3)
    assert predictive.sd[0] ** 2 == pytest.approx(law.expect(lambda y: (y - mean) ** 2), rel=2e-3)


@each_case
def test_chances_and_densities(predictive, law):
    for y in (-2.0, 0.0, 0.3, 1.0, 2.5, 4.0, 9.0):
        up_to, mass = law.cdf(y), law.mass(y)
        assert predictive.cdf(y)[0] == pytest.approx(up_to, abs=1e-5), y
        assert predictive.below(y)[0] == pytest.approx(up_to - mass, abs=1e-5), y
        expected = mass or (law.density(y) if law.low < y < law.high else 0)
        if y % 1 == 0 or len(law.atoms) <= 2:  # a count's is smoothed between whole numbers
            assert np.exp(predictive.log_density(y))[0] == pytest.approx(expected, 1e-4, 1e-9), y
        for side, beyond in ((-1, up_to), (1, 1 - up_to + mass)):
            found = np.exp(predictive.log_censored(row(y), row(side)))[0]
            assert found == pytest.approx(beyond, abs=1e-5), (y, side)


@each_case
def test_quantile_is_the_least_value_that_reaches_its_level(predictive, law):
    """The test above vouches for `cdf` and `below`."""
    levels = np.r_[0, LEVELS, 1]
    for level, y in zip(LEVELS, predictive.quantile(levels)[0, 1:-1], strict=True):
        assert predictive.below(y)[0] - 1e-7 <= level <= predictive.cdf(y)[0] + 1e-7
        assert law.mass(y) or law.density(y)


@pytest.mark.parametrize("name", CASES)
def test_levels_0_and_1_give_the_ends(name):
    predictive, law = CASES[name]
    ends = law.low, INF if name in ENDLESS else law.high
    np.testing.assert_allclose(predictive.quantile([0, 1])[0], ends, atol=1e-12)


@each_case
def test_places_of_its_own_draws_are_uniform(predictive, law):
    many = predictive.take(np.zeros(1000, dtype=int))
    draws = many.quantiles(np.random.default_rng(1).uniform(size=(1000, 1)))[:, 0]
    assert stats.kstest(many.pit(draws), "uniform").pvalue > 0.001


@each_case
def test_rows_keep_their_own_answers_when_joined_and_taken(predictive, law):
    def shrunk(each):
        parts = {name: getattr(each, name) for name in each.per_row}
        parts = {n: shrunk(p) if isinstance(p, Predictive) else 0.8 * p for n, p in parts.items()}
        return replace(each, **parts)

    def answers(each):
        return np.c_[each.mean, each.sd, each.cdf(2), each.log_density(1), each.quantile(LEVELS)]

    other = shrunk(predictive)
    joined = Predictive.concatenate([predictive, other]).take(np.array([1, 0, 1]))
    expected = np.concatenate([answers(each) for each in (other, predictive, other)])
    np.testing.assert_allclose(answers(joined), expected)


def test_an_endless_quantile_in_one_row_leaves_the_others_alone():
    rows = two().take(np.zeros(2, dtype=int))
    found = rows.quantiles(np.array([[0.3], [1.0]]))[:, 0]
    np.testing.assert_allclose(found, [two().quantile(0.3)[0], INF])


@pytest.mark.parametrize("dof", [3.0, 8.0, INF])
@pytest.mark.parametrize("ends", [(-1, 2), (-INF, 0.5), (3, INF), (-9, -6), (-INF, INF)])
def test_clipped_moments(dof, ends):
    law = clipped(stats.t(dof), *ends)
    mean, variance = student.clipped_moments(*map(row, ends), dof)
    assert mean[0] == pytest.approx(law.expect(lambda y: y), abs=1e-8)
    assert variance[0] == pytest.approx(law.expect(lambda y: (y - mean[0]) ** 2), rel=1e-4)


def test_logit_curve():
    curve, y = Logit(2, 6, center=0.5, scale=3), np.array([2.01, 3, 5.9])
    np.testing.assert_allclose(curve.forward(y), (special.logit((y - 2) / 4) - 0.5) / 3)
    np.testing.assert_allclose(curve.inverse(curve.forward(y)), y)
    slopes = (curve.forward(y + 1e-7) - curve.forward(y - 1e-7)) / 2e-7
    np.testing.assert_allclose(np.exp(curve.log_slope(y)), slopes, rtol=1e-6)
    assert curve.forward(np.array([1.0, 7.0])).tolist() == [-INF, INF]
    assert curve.log_slope(np.array([1.0, 7.0])).tolist() == [-INF, -INF]
