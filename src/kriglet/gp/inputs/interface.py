"""What every input transform has in common."""

from typing import Protocol

from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.runtime.arrays import Floats


class InputTransform(Protocol):
    """From encoded rows to the columns that a kernel sees."""

    def __call__(self, matrix: Floats) -> Floats:
        """Each row by itself, with no blanks left."""

    @property
    def warped(self) -> WarpedInputs | None:
        """What makes its first columns, with the calendar's; None for a user's kernel."""

    def in_own_units(self, lengths: Floats) -> Floats | None:
        """Lengths along its columns, as lengths along the numeric inputs; None if it mixes them."""


class AsGiven:
    """For rows that are ready for a kernel, and have no units of the user's."""

    warped = None

    def __call__(self, matrix: Floats) -> Floats:
        return matrix

    def in_own_units(self, lengths: Floats) -> None:
        return None
