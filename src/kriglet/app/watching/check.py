"""Read a file as a model's training table was read, and score the model on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.models.fitting import in_the_commands_terms
from kriglet.app.tables.labeled import LabeledTable
from kriglet.app.tables.names import find_name, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_as_known
from kriglet.encoding.columns import Column
from kriglet.encoding.text.kinds import Kind
from kriglet.evaluation import Evaluation, evaluations
from kriglet.runtime.files import PathLike


@dataclass(frozen=True)
class Request:
    """Columns as the user typed them. Limits that are not given are the model's own."""

    target: str | None = None
    by: str | None = None
    group: str | None = None
    weight: str | None = None
    exposure: str | None = None
    noise: str | None = None
    censor_low: float | None = None
    censor_high: float | None = None


@dataclass(frozen=True)
class Check:
    """One response's scores, as `evaluate` gives them: `overall`, and for each label of `by`."""

    data: LabeledTable
    evaluation: Evaluation
    overall: pd.DataFrame
    by: str | None
    by_label: pd.DataFrame | None

    @property
    def target(self) -> str:
        return self.data.reading.roles.target

    @property
    def labels(self) -> tuple[str, str] | None:
        return self.data.reading.roles.labels.get(self.target)

    @property
    def rows(self) -> pd.DataFrame:
        """Each row's scores, by its line in the file."""
        rows = self.evaluation.rows
        return rows.set_axis(self.data.X.index[rows.index])


def checks(model: Any, path: PathLike, request: Request, options: ReadOptions) -> list[Check]:
    """One for each response."""
    models, encoder = _by_target(model, request.target), model.encoder_
    columns = {column.name: column for column in encoder.columns}

    def added(typed: str | None, kind: Kind, flag: str) -> str | None:
        """The name under which a column is read. An input is read as the model has it."""
        if typed is None:
            return None
        if name_key(typed) in map(name_key, [*models, request.exposure or "", request.noise or ""]):
            raise ValueError(f"{typed!r} plays another part, and so cannot be given to {flag}")
        name = next((name for name in columns if name_key(name) == name_key(typed)), typed)
        return columns.setdefault(name, Column(name, kind)).name

    weight = added(request.weight, "number", "--weight")
    if weight and columns[weight].kind != "number":
        raise ValueError(f"--weight needs numbers, and {weight!r} does not hold them")
    by, group = added(request.by, "category", "--by"), added(request.group, "category", "--group")
    roles = replace(_roles(models, request), use=tuple(columns), weight=weight)
    positions = () if encoder.by_name else encoder.names
    found = []
    for data in read_as_known(path, roles, list(columns.values()), (), options, positions):
        X = data.X if encoder.by_name else data.X.reindex(columns=list(encoder.names))
        given = {"exposure": data.exposure, "noise_sd": data.noise_sd}
        groups = None if group is None else data.X[group]
        own = models[data.reading.roles.target]
        limits = data.outcomes.with_shared_limits()[1:]
        with in_the_commands_terms(data):
            by_name = evaluations(own, X, _as_typed(data), data.weight, groups, limits, **given)
        (scored,) = by_name.values()
        by_label = None if by is None else scored.scores(_in_order(data.X[by]))
        found.append(Check(data, scored, scored.scores(), by, by_label))
    return found


def _by_target(model: Any, typed: str | None) -> dict[str, Any]:
    """The model of each response, by the name of its column."""
    if several := model.responses_:
        names = [find_name(typed, list(several), "--target", "response")] if typed else several
        return {name: several[name] for name in names}
    if not (name := typed or model.response_name_):
        raise ValueError("the model does not know its response's name, so give it with --target")
    return {name: model}


def _roles(models: dict[str, Any], request: Request) -> Roles:
    (target, model), *others = models.items()
    labels = {name: each.labels_.get(each.response_name_) for name, each in models.items()}
    own = model.censoring
    low, high = (
        own if isinstance(own, tuple | list) and not any(map(np.ndim, own)) else (None, None)
    )
    return Roles(
        target,
        other_targets=tuple(name for name, _ in others),
        noise=request.noise,
        exposure=request.exposure,
        censor_low=low if request.censor_low is None else request.censor_low,
        censor_high=high if request.censor_high is None else request.censor_high,
        labels={name: pair for name, pair in labels.items() if pair},
    )


def _as_typed(data: LabeledTable) -> Any:
    roles = data.reading.roles
    labels = roles.labels.get(roles.target)
    return np.array(labels)[data.y.astype(int)] if labels else data.y


def _in_order(labels: pd.Series) -> pd.Series:
    """Labels that are numbers go in their order, and not in the alphabet's."""
    if not isinstance(labels.dtype, pd.CategoricalDtype):
        return labels
    levels = labels.cat.categories
    numbers = pd.to_numeric(levels.to_numpy(object), errors="coerce")
    return labels.cat.reorder_categories(levels[np.argsort(numbers, kind="stable")])
