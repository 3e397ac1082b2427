"""The frame and the kernel of a map."""

from dataclasses import replace

import numpy as np

from kriglet.default import effort
from kriglet.default.task import Task
from kriglet.default.tuned import Tuned, tune_process
from kriglet.encoding.find_axes import determine
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.gp.kernels import Constant, Kernel, Matern
from kriglet.gp.kernels.fields import field
from kriglet.gp.kernels.params import Param, around

# A stretch in any direction is near a mixture of stretches in so many.
_DIRECTIONS = 8


def place_terms(warped: WarpedInputs, task: Task, scales: int = 2) -> list[Kernel]:
    """The same in every direction: a rough field, a smoother one, and one that changes in time."""
    place = warped.places(task.data.matrix.shape[1])
    spacing = 3 / np.sqrt(len(task.data))  # that of places spread evenly over the frame
    terms: list[Kernel] = [
        field(0.5, around(0.8), around(1.0), place, task.axes.depth),
        field(1.5, around(0.4), around(spacing**0.5), place, task.axes.depth),
    ]
    del terms[scales:]
    if task.axes.depth is not None:  # the profile that all places share
        columns = (task.axes.depth,)
        terms.append(
            Matern(nu=1.5, amplitude=around(0.7), length_scale=around(2.0), columns=columns)
        )
    if task.axes.time is not None:
        scale, over = around(spacing**0.5, 1.5), (*place, *_depth(task), task.axes.time)
        terms.append(
            Matern(nu=1.5, amplitude=around(0.3), length_scale=scale, columns=over, ard=True)
        )
    return terms


def names_of_places(task: Task) -> list[int]:
    """The labels of a panel's series that have one value at each place."""
    matrix, place = task.data.matrix, list(task.axes.coordinates)
    return [each for each in task.axes.labels if place and determine(matrix, place, [each])]


def _depth(task: Task) -> tuple[int, ...]:
    return () if task.axes.depth is None else (task.axes.depth,)


def anisotropic(task: Task, base: Tuned) -> WarpedInputs:
    """The base's inputs under a geometric anisotropy, learned on the pilot.

    One field gets a length scale along each of many directions, and those sum to an ellipse.
    """
    warped = base.spec.inputs.warped
    assert warped and warped.frame
    angles, frame = np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS, warped.frame
    axes = np.array([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / _DIRECTIONS)
    if frame.is_spherical:  # up, and along the Earth's axis, which is what varies across a globe
        polar = frame.rotation[2] / np.linalg.norm(frame.rotation[2]) / 2
        axes = np.c_[np.vstack([axes, np.zeros(_DIRECTIONS)]), [0, 0, 1], polar]
    inputs = replace(warped, frame=replace(frame, axes=axes))
    columns = *inputs.places(task.data.matrix.shape[1]), *_depth(task)
    directed = Matern(
        nu=1.5, amplitude=around(1.0), length_scale=around(0.5), columns=columns, ard=True
    )
    spec = replace(base.spec, inputs=inputs, kernel=directed + Constant(Param(1.0, fixed=True)))

    pilot, targets = effort.pilot_of(task, base.targets)
    tuned = next(tune_process(pilot, spec, targets, None).member.kernel.leaves())
    assert isinstance(tuned, Matern)
    scales = np.asarray(tuned.length_scale)[: axes.shape[1]]
    directions, sizes, _ = np.linalg.svd(axes / scales, full_matrices=False)
    stretch = directions * sizes / np.sqrt(sizes[0] * sizes[1])
    return replace(warped, frame=replace(frame, axes=stretch))
