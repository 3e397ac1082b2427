"""The part that each column plays in a regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kriglet.app.tables.names import find_name, name_key


@dataclass(frozen=True)
class Roles:
    """Column names as the user typed them. One entry of a list may name several, with commas.

    Attributes
    ----------
    target : the response.
    use : the inputs; if empty, every column but the response, `group`, `noise` and `exposure`.
    drop : columns that are not inputs.
    categorical : columns of codes, to be taken as categories.
    group : rows that share its value are held out together.
    time : the order of the rows.
    noise : each response's known measurement sd.
    exposure : what each response is proportional to.
    censor_low, censor_high : a response at or beyond these is known only to lie beyond them.
    """

    target: str
    use: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    noise: str | None = None
    exposure: str | None = None
    censor_low: float | None = None
    censor_high: float | None = None

    def resolved(self, names: Sequence[str]) -> "Roles":
        """The same roles under the file's own `names`, with `use` listing every input."""

        def one(typed: str | None, option: str) -> str | None:
            return None if typed is None else find_name(typed, names, option)

        def several(typed: Sequence[str], option: str) -> tuple[str, ...]:
            whole = set(map(name_key, names))
            pieces = [[entry] if name_key(entry) in whole else entry.split(",") for entry in typed]
            return tuple(find_name(name, names, option) for piece in pieces for name in piece)

        target = find_name(self.target, names, "--target")
        group, noise = one(self.group, "--group"), one(self.noise, "--noise-column")
        use, drop = several(self.use, "--use"), several(self.drop, "--drop")
        categorical, time = several(self.categorical, "--categorical"), one(self.time, "--time")
        exposure = one(self.exposure, "--exposure")
        if target in (*use, *drop, *categorical, group, noise, time, exposure):
            raise ValueError(f"{target!r} is the response, and cannot play another part too")
        if exposure and exposure in (*use, *categorical, group, noise, time):
            raise ValueError(f"{exposure!r} is the exposure, and cannot play another part too")

        chosen = set(use or set(names) - {target, group, noise, exposure}) - set(drop)
        if not chosen:
            raise ValueError(f"no column is left to predict {target!r} from")
        return replace(
            self,
            target=target,
            use=tuple(name for name in names if name in chosen),
            drop=drop,
            categorical=categorical,
            group=group,
            time=time,
            noise=noise,
            exposure=exposure,
        )
