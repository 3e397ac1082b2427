"""What to try next.

arguments (`brief`) → a posterior for each response (`warp`, `curve`, `posterior`, `evidence`) → the
worth of a setting (`acquisition`, or `filling` until there is a model) → the best one in a `space`
→ a `batch` of them
"""

from kriglet.design.campaign import Campaign, suggest
from kriglet.design.goals import Objective
from kriglet.design.section import Section
from kriglet.design.space.constraints import names_in
from kriglet.design.space.factors import Category, Factor, encoded

__all__ = [
    "Campaign",
    "Category",
    "Factor",
    "Objective",
    "Section",
    "encoded",
    "names_in",
    "suggest",
]
