"""The member that is boosted trees over all of a panel's series, each put on one scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.member import Belief, Member
from kriglet.model.panel import PanelMember
from kriglet.model.trees import TreeMember
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class PanelTrees(Member):
    """A series is `level + loading · trees`, with the levels and loadings of a `panel`."""

    name = "boosted trees over all series"

    panel: PanelMember
    trees: TreeMember

    @property
    def data(self) -> Observations:  # type: ignore[override]
        return self.panel.data

    @property
    def unique(self) -> UniqueRows:  # type: ignore[override]
        return self.panel.unique

    def mean(self, matrix: Floats) -> Floats:
        frame = self.panel.frame(matrix)
        return frame.levels + frame.loadings * self.trees.mean(matrix)

    def moments(self, matrix: Floats) -> Belief:
        return Belief(self.mean(matrix), *np.zeros((2, len(matrix))))

    def leave_out(self, labels: Ints) -> Belief:
        belief, frame = self.trees.leave_out(labels), self.panel.frame(self.data.matrix, labels)
        return belief._replace(mean=frame.levels + frame.loadings * belief.mean)

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        panel = self.panel.with_rows(data, unique).centered()
        return replace(self, panel=panel, trees=self.trees.given(data, on_one_scale(panel)))


def on_one_scale(panel: PanelMember) -> UniqueRows:
    levels, loadings = panel.levels[panel.codes], panel.loadings[panel.codes]
    return replace(panel.unique, targets=(panel.unique.targets - levels) / loadings)
