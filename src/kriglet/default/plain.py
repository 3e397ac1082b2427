"""The plain model: the user's kernel on the inputs as given, with nothing calibrated."""

from dataclasses import replace

import numpy as np

from kriglet.default import effort, response
from kriglet.default.assembly import draws_of
from kriglet.default.task import Task, Trained
from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.kernels import Kernel, Matern
from kriglet.gp.kernels.params import Setting
from kriglet.gp.likelihoods.interface import Likelihood
from kriglet.gp.methods import tune
from kriglet.model.calibration import Calibration
from kriglet.model.model import Model
from kriglet.model.stack import Stack
from kriglet.runtime import progress


def train_plain(
    task: Task, design: Design, kernel: Kernel | None, noise: Setting, is_centered: bool
) -> Trained:
    kernel = _located(kernel or Matern(ard=True), task.encoder, design)
    is_fixed = task.plan.method == "fixed"
    targets = Targets.of(
        task.data,
        _likelihood(task, is_centered),
        left_out=np.zeros(len(task.data), dtype=bool),
        copies_count=task.options.copies_count,
    )
    solver = effort.solver_for(targets, task.options)
    start = Fit.begin(Spec("your kernel", design, kernel, noise), targets, solver, None, is_fixed)
    with progress.task("Tuning"):
        fit = tune(start, task.plan)
    members, weights = draws_of(fit.settled())
    is_frugal = effort.is_frugal(len(members), len(task.data))
    stack = Stack(tuple(members), weights, task.filler, is_mixture=True, is_frugal=is_frugal)
    calibration = Calibration(known=float(targets.unique.known.mean()))
    return Trained(Model(task.data, task.holdout, stack, calibration, fit.targets.likelihood), fit)


def _likelihood(task: Task, is_centered: bool) -> Likelihood:
    """The kind is never guessed: the kernel's hyperparameters are in the response's units."""
    data, options = task.data, task.options
    if options.response in ("count", "binary"):
        linked = response.linked(options.response, data, options.has_exposure)
        return linked if is_centered else replace(linked, link=replace(linked.link, center=0.0))
    measured = response.measured(data, options)
    center = float(measured.transform.forward(data.rate).mean()) if is_centered else 0.0
    return replace(measured, transform=replace(measured.transform, center=center))


def _located(kernel: Kernel, encoder: TableEncoder, design: Design) -> Kernel:
    """The kernel with its columns, given by name or position, found in the design."""

    def locate(leaf: Kernel) -> Kernel:
        if leaf.columns is None:
            return leaf
        positions = []
        for wanted in [leaf.columns] if isinstance(leaf.columns, str | int) else leaf.columns:
            source = encoder.position(wanted, "the kernel's columns")
            positions += np.flatnonzero(design.sources == source).tolist()
        return replace(leaf, columns=tuple(positions))

    return kernel.map_leaves(locate)
