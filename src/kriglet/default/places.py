"""The frame and the kernel of a map."""

from dataclasses import replace

import numpy as np

from kriglet.default.kernels import around
from kriglet.default.task import Task
from kriglet.gp.fit import Fit, Recipe
from kriglet.gp.kernels import Constant, Kernel, Matern, Sum
from kriglet.gp.kernels.params import Param
from kriglet.gp.maps.view import View

# A stretch in any direction is near a mixture of stretches in so many.
_DIRECTIONS = 8


def place_terms(view: View, task: Task, scales: int = 2) -> list[Kernel]:
    """The same in every direction: a rough field, a smoother one, and one that changes in time."""
    place, spacing = view.places(task.data.matrix.shape[1]), 3 / np.sqrt(len(task.data))
    terms: list[Kernel] = [
        Matern(nu=0.5, amplitude=around(0.8), length_scale=around(1.0), columns=place),
        Matern(nu=1.5, amplitude=around(0.4), length_scale=around(spacing**0.5), columns=place),
    ]
    del terms[scales:]
    if task.axes.time is not None:
        scale, columns = around(spacing**0.5, 1.5), (*place, task.axes.time)
        terms.append(
            Matern(nu=1.5, amplitude=around(0.3), length_scale=scale, columns=columns, ard=True)
        )
    return terms


def in_all_directions(recipe: Recipe, task: Task) -> Recipe:
    """One field with a length scale along each of many directions, to learn a stretch from."""
    view = recipe.inputs
    assert isinstance(view, View) and view.ground
    angles, ground = np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS, view.ground
    axes = np.array([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / _DIRECTIONS)
    if ground.is_spherical:  # up, and along the Earth's axis, which is what varies across a globe
        polar = ground.frame[2] / np.linalg.norm(ground.frame[2]) / 2
        axes = np.c_[np.vstack([axes, np.zeros(_DIRECTIONS)]), [0, 0, 1], polar]
    view = replace(view, ground=replace(ground, axes=axes))
    columns = view.places(task.data.matrix.shape[1])
    field = Matern(
        nu=1.5, amplitude=around(1.0), length_scale=around(0.5), columns=columns, ard=True
    )
    return replace(recipe, inputs=view, kernel=Sum((field, Constant(Param(1.0, fixed=True)))))


def stretched(recipe: Recipe, directional: Fit) -> Recipe:
    """The recipe on ground that is stretched as a fit `in_all_directions` found it to be."""
    view, own = recipe.inputs, directional.recipe.inputs
    assert isinstance(view, View) and view.ground and isinstance(own, View) and own.ground
    field = next(directional.family.hyperparameters(directional.theta)[0].leaves())
    assert isinstance(field, Matern)
    directions, sizes, _ = np.linalg.svd(own.ground.axes / field.length_scale, full_matrices=False)
    ground = replace(view.ground, axes=directions * sizes / np.sqrt(sizes[0] * sizes[1]))
    return replace(recipe, name="a learned direction", inputs=replace(view, ground=ground))
