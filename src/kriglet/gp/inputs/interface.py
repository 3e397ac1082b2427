"""What every input transform has in common."""

from collections.abc import Callable

from kriglet.runtime.arrays import Floats

# From encoded rows to the columns that a kernel sees, each row by itself, with no blanks left.
InputTransform = Callable[[Floats], Floats]
