"""The columns that a user's kernel names."""

from dataclasses import replace
from typing import Any

import numpy as np

from kriglet.encoding.design import Design
from kriglet.encoding.encoder import TableEncoder
from kriglet.gp.kernels.base import Kernel


def located(kernel: Any, encoder: TableEncoder, design: Design) -> Kernel:
    """A user's kernel, with its columns, given by name or position, found in the design."""

    def locate(leaf: Kernel) -> Kernel:
        if leaf.columns is None:
            return leaf
        positions = []
        for wanted in [leaf.columns] if isinstance(leaf.columns, str | int) else leaf.columns:
            source = encoder.position(wanted, "the kernel's columns")
            positions += np.flatnonzero(design.sources == source).tolist()
        return replace(leaf, columns=tuple(positions))

    return kernel.map_leaves(locate)
