"""What a batch asks of an acquisition function."""

from typing import Protocol, Self

from kriglet.runtime.arrays import Floats


class Acquisition(Protocol):
    def __call__(self, X: Floats, /) -> Floats:
        """Its logarithm at each scaled setting."""

    def with_pending(self, X: Floats, /) -> Self:
        """Allowing for runs at these settings, whose results are not known yet."""
