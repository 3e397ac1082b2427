"""One student's training: the teacher's answers for the transfer set, and the loss on them."""

from functools import partial

import numpy as np

from kriglet.compact.features import Bins, Columns
from kriglet.compact.network import Network, Singles
from kriglet.compact.perceptron import Perceptron
from kriglet.compact.rounding import rounded_likelihood, rounded_outliers
from kriglet.compact.student import Heads, Student
from kriglet.distributions import student as student_t
from kriglet.distributions.transforms import Curve
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.model import Model
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, spread_sample

# The `compact` benchmark checks these.
_BATCH_ROWS, _RATE, _WARM_UP_STEPS = 256, 0.01, 30
# The weight of the other outputs' losses, beside the mean's.
_SHAPE_WEIGHT = 0.05
# The share of the mean's loss that is in the user's units, and not on the latent scale.
_USERS_SHARE = 0.5
_VARIANCES = [Heads._fields.index(name) for name in ("log_total", "log_function")]
# A row's weight falls once its variance is so many times the median.
_UNSURE = 4.0
# On a standardised latent scale, this stands for a mean at the very end of its range.
_FARTHEST = 50.0
_SAMPLE_ROWS = 2000


class Trainer:
    """Teaches a student the latent function of one `Model`.

    The mean and the offset have a squared loss. Each variance `v` has the Gaussian cross-entropy,
    `log v + (teacher's variance + student's squared error) / v`, so it learns the student's own
    error too, and grows where a constraint holds the mean away from the teacher's.

    Attributes
    ----------
    divergence : the Kullback–Leibler divergence that the error in the location then leaves, by row.
    """

    def __init__(self, teacher: Model, columns: Columns, bins: Bins) -> None:
        self._teacher, self._columns, self._bins = teacher, columns, bins
        self._likelihood = rounded_likelihood(teacher.likelihood)
        self._rng = np.random.default_rng(0)
        directions = np.pad(columns.directions, (0, columns.width - len(columns.directions)))
        self._perceptron = Perceptron(directions[bins.sources], len(Heads._fields), self._rng)
        self.divergence = np.inf
        self._inputs: list[Floats] = []
        self._targets: list[Floats] = []
        self._scaling: tuple[Floats, Floats, Floats] | None = None

    def add(self, matrix: Floats, rows: Rows) -> None:
        """Ask the teacher about more `rows`, which the student will see as the `matrix`."""
        self._inputs.append(self._columns(matrix))
        self._targets.append(np.column_stack(self._answers(rows)))

    def train(self, steps: int) -> Student:
        """Go on from any earlier training, at a rate that falls to zero."""
        inputs, targets = np.vstack(self._inputs), np.vstack(self._targets)
        self._scaling = self._scaling or self._scaling_of(inputs, targets)
        feature_center, center, scale = self._scaling
        weights = self._weights(Heads(*targets.T), scale).astype(np.float32)
        scores = ((targets - center) / np.where(scale, scale, 1)).astype(np.float32)
        # Turns the errors of the first two outputs into the location's, in units of each variance.
        sds = np.sqrt(student_t.variance(self._dof) * np.exp(center[_VARIANCES]))
        units = scale[:2, None] / sds
        for step in range(1, steps + 1):
            batch = self._rng.integers(len(inputs), size=_BATCH_ROWS)
            features = (self._bins(inputs[batch]) - feature_center).astype(np.float32)
            slope = partial(_slope, scores[batch], weights[batch], units)
            rate = _RATE * min(step / _WARM_UP_STEPS, 1, 1.25 * (1 - step / (steps + 1)))
            self._perceptron.descend(self._perceptron.gradients(features, slope), rate)
            progress.pulse()
        first, *others = self._perceptron.layers
        uncentered = np.vstack([first[:-1], first[-1] - feature_center @ first[:-1]])
        network = Network.of([uncentered.astype(np.float32), *others], center, scale)
        sample = spread_sample(len(inputs), _SAMPLE_ROWS)
        self.divergence = self._divergence(network(self._bins(inputs[sample])), targets[sample])
        outliers = rounded_outliers(self._teacher.outliers)
        shape = self._likelihood, outliers, self._dof, self._known
        return Student(self._columns, self._bins, network, *shape)

    def _divergence(self, outputs: Floats, targets: Floats) -> float:
        """For an error d beside a variance v, at best `½ log(1 + d² / v)`."""
        errors = Heads(*(outputs - targets).T)
        variances = np.exp(Heads(*targets.T).log_total) * student_t.variance(self._dof)
        widened = variances + (errors.mean + errors.offset) ** 2
        return float(np.mean(np.log(widened) - np.log(variances)) / 2)

    def _answers(self, rows: Rows) -> Heads:
        """The outputs with which a student would predict these rows as the teacher does."""
        teacher, link = self._teacher, self._likelihood.link
        latent, rows = teacher.latent(rows)
        self._dof, self._known = latent.dof, latent.known
        observation = teacher.observation(latent, rows)
        mean = _finite(link.forward(teacher.likelihood.linked_value(observation)), link)
        location, total = teacher.likelihood.location_and_scale(latent, rows)
        offset = _finite(link.forward(location), link) - mean

        # A mixture, as of draws from a posterior, becomes one component with the same variance.
        departures = latent.means - (latent.means @ latent.weights)[:, None]
        between = departures**2 / student_t.variance(latent.dof)
        variances = ((each + between) @ latent.weights for each in (total, latent.function))
        log_total, log_function = (np.log(np.maximum(each, 1e-300)) for each in variances)
        log_risk = np.log(np.maximum(teacher.outliers.exposures(rows), 1e-3))
        return Heads(mean, offset, log_total, log_function, log_risk)

    def _scaling_of(self, inputs: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
        """The features' centre, and the outputs' centre and scale. A constant output stays so."""
        center, scale = targets.mean(axis=0), targets.std(axis=0)
        # The student's error is added to a variance, which may be far smaller.
        center[_VARIANCES] = np.log(np.exp(center[_VARIANCES]) + 1e-4 * scale[0] ** 2)
        scale[_VARIANCES] = 1.0
        features = self._bins(inputs[spread_sample(len(inputs), _SAMPLE_ROWS)])
        return features.mean(axis=0), center, scale

    def _weights(self, targets: Heads, scale: Floats) -> Floats:
        """For each row and output, in units of the mean's."""
        link, total = self._likelihood.link, np.exp(targets.log_total)
        stretch = (link.inverse(targets.mean + 0.01) - link.inverse(targets.mean - 0.01)) ** 2
        of_mean = 1 - _USERS_SHARE + _USERS_SHARE * stretch / (stretch.mean() or 1.0)
        # Where the teacher is far less sure than usual, the detail of its mean matters less.
        typical = np.median(total) + 1e-4 * scale[0] ** 2
        of_mean = of_mean / np.maximum(total / (_UNSURE * typical), 1)
        unit = max(scale[0] ** 2, 1e-6 * typical)
        of_shape = _SHAPE_WEIGHT * min(typical / unit + 1e-3, 10)
        of_offset = of_mean * scale[1] ** 2 / unit
        columns = of_mean, of_offset, of_shape, of_shape / 4, of_shape * scale[4] ** 2
        return np.column_stack(np.broadcast_arrays(*columns)) / of_mean.mean()


def _finite(latent: Floats, link: Curve) -> Floats:
    return latent if link.is_linear else np.clip(latent, -_FARTHEST, _FARTHEST)


def _slope(targets: Singles, weights: Singles, units: Floats, outputs: Singles) -> Singles:
    """The loss's derivative in each output."""
    slopes = outputs - targets
    own_error = np.log((slopes[:, :2] @ units) ** 2 + 1e-30)
    excess = np.logaddexp(targets[:, _VARIANCES], own_error) - outputs[:, _VARIANCES]
    # Capped, so that one extreme row cannot throw the weights off.
    slopes[:, _VARIANCES] = 1 - np.exp(np.clip(excess, -20, 2.5))
    slopes *= weights / len(targets)
    return slopes
