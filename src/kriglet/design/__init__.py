"""What to try next.

arguments (`problem`) → a `surrogate` for each response, and the probability of `success`
(`analysis`) → an `acquisition` function → its maximum over a `space` → a `batch` of those
"""

from kriglet.design.campaign import Campaign, suggest
from kriglet.design.goals import Objective
from kriglet.design.results import is_failure, without_bounds
from kriglet.design.slices import Quantity, Slice
from kriglet.design.space.constraints import names_in
from kriglet.design.space.factors import Category, Factor, encoded

__all__ = [
    "Campaign",
    "Category",
    "Factor",
    "Objective",
    "Quantity",
    "Slice",
    "encoded",
    "is_failure",
    "names_in",
    "suggest",
    "without_bounds",
]
