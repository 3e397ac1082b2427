"""Answers for one response, or for several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

Own = TypeVar("Own")


@dataclass(frozen=True)
class ByResponse(Generic[Own]):
    """What answers for each response, by its name. A lone one may have no name."""

    by_name: dict[Any, Own]

    @property
    def are_several(self) -> bool:
        return len(self.by_name) > 1

    @property
    def first(self) -> Own:
        return next(iter(self.by_name.values()))

    def name_of(self, own: Own) -> Any:
        return next(name for name, each in self.by_name.items() if each is own)

    def each(self, ask: Callable[..., Any], *arguments: Any) -> Any:
        """`ask(output, *arguments)`: the one answer, or a dictionary of several."""
        answers = {name: ask(output, *arguments) for name, output in self.by_name.items()}
        return answers if self.are_several else answers.popitem()[1]

    def side_by_side(self, ask: Callable[[Own], Any]) -> Any:
        """Responses come after the rows, and after both axes of a covariance, as usual."""
        first, *others = answers = [ask(output) for output in self.by_name.values()]
        if not others:
            return first
        if isinstance(first, tuple):
            return tuple(np.stack(parts, axis=-1) for parts in zip(*answers, strict=True))
        return np.stack(answers, axis=1)
