"""Results that can be recomputed stay out of pickles and model files."""

from functools import cached_property
from typing import Any


class Cached:
    """Leaves every `functools.cached_property` out of an object's stored state."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
