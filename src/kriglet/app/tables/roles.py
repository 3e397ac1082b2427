"""The part that each column plays in a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from kriglet.app.tables.names import find_name, find_names


@dataclass(frozen=True)
class Roles:
    """Column names as the user typed them. One entry of a list may name several, with commas.

    Attributes
    ----------
    target, other_targets : the response, and any further ones.
    use : the inputs; if empty, every column that has no other part.
    drop : columns that are not inputs.
    categorical : columns of codes, to be taken as categories.
    group : rows that share its value are held out together.
    time, series, coordinates : when each row was, of what, and where. They are inputs too.
    unsought : those of these three that the model is not to look for by itself.
    may_drop_time : whether `use` or `drop` may leave the time just to order the rows.
    is_time_assumed : whether the time was found in the table, and not named by the user.
    noise : each response's known measurement sd.
    exposure : what each response is proportional to.
    weight : how much each row counts.
    censor_low, censor_high : a response at or beyond these is known only to lie beyond them.
    positive : of a response's two labels, the one to predict.
    is_binary : whether any two values are to count as labels, though they be numbers.
    labels : for each response that has two, those that stand for 0 and for 1.
    """

    target: str
    use: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    other_targets: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    series: tuple[str, ...] = ()
    coordinates: tuple[str, ...] = ()
    unsought: tuple[str, ...] = ()
    may_drop_time: bool = False
    is_time_assumed: bool = False
    noise: str | None = None
    exposure: str | None = None
    weight: str | None = None
    censor_low: float | None = None
    censor_high: float | None = None
    positive: str | None = None
    is_binary: bool = False
    labels: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def targets(self) -> tuple[str, ...]:
        return self.target, *self.other_targets

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time, *self.series, *self.coordinates]))

    @property
    def per_row(self) -> tuple[str, ...]:
        """The columns of numbers that describe each response, and are not inputs."""
        return tuple(filter(None, [self.noise, self.exposure, self.weight]))

    def resolved(self, names: Sequence[str]) -> "Roles":
        """The same roles under the file's own `names`, with `use` listing every input."""

        def one(typed: str | None, option: str) -> str | None:
            return None if typed is None else find_name(typed, names, option)

        def several(typed: Sequence[str], option: str) -> tuple[str, ...]:
            return find_names(typed, names, option)

        target, *others = dict.fromkeys(several(self.targets, "--target"))
        roles = replace(
            self,
            target=target,
            other_targets=tuple(others),
            group=one(self.group, "--group"),
            noise=one(self.noise, "--noise-column"),
            use=several(self.use, "--use"),
            drop=several(self.drop, "--drop"),
            categorical=several(self.categorical, "--categorical"),
            time=one(self.time, "--time"),
            series=several(self.series, "--series"),
            coordinates=several(self.coordinates, "--coordinates"),
            exposure=one(self.exposure, "--exposure"),
            weight=one(self.weight, "--weight"),
        )
        roles._check_parts()
        return replace(roles, use=roles._inputs(names))

    def _check_parts(self) -> None:
        parts = *self.use, *self.categorical, *self.axes, self.group, self.noise
        for target in self.targets:
            if target in (*parts, *self.drop, *self.per_row):
                raise ValueError(f"{target!r} is the response, and cannot play another part too")
        for part, name in (("exposure", self.exposure), ("weight", self.weight)):
            if name and (name in parts or self.exposure == self.weight):
                raise ValueError(f"{name!r} is the {part}, and cannot play another part too")
        if self.noise and self.other_targets:
            raise ValueError("--noise-column holds the sd of one response; give one --target")
        if len(self.coordinates) not in (0, 2, 3):
            raise ValueError(
                "--coordinates needs two columns, as in --coordinates lon,lat, and may add a depth"
            )
        if len(set(self.axes)) < len(self.axes):
            raise ValueError("--time, --series and --coordinates need a different column each")

    def _inputs(self, names: Sequence[str]) -> tuple[str, ...]:
        needed = [name for name in self.axes if not (self.may_drop_time and name == self.time)]
        if both := [name for name in needed if name in self.drop]:
            raise ValueError(
                f"{both[0]!r} says when or where each row is, so --drop cannot have it"
            )
        others = {*self.targets, self.group, *self.per_row}
        chosen = set(self.use or set(names) - others) - set(self.drop) | set(needed)
        if not chosen:
            raise ValueError(f"no column is left to predict {self.target!r} from")
        return tuple(name for name in names if name in chosen)
