"""The cycles and special days that a model has found, as sentences."""

from collections.abc import Iterator

import numpy as np

from kriglet.default.calendar import PERIODS
from kriglet.gp.inputs.features import AFTER, BEFORE, Cycle, Occasions
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.model.member import KernelMember
from kriglet.runtime.arrays import spread_sample

_NAMED_DAYS = 6
_LEAST_LATENT_WAVE = 0.05


def calendar_in_words(
    member: KernelMember, inputs: WarpedInputs, names: list[str]
) -> Iterator[str]:
    rows = member.data.matrix[spread_sample(len(member.data), 500)]
    noise = np.sqrt(member.noise_at(rows).mean())
    # Counts and yeses have no latent noise, so a wave must stand clear of its own error.
    standard_error = np.sqrt(2 * np.median(member.unique.site_variances) / len(member.unique.rows))
    least = max(noise / 3 if noise else _LEAST_LATENT_WAVE, 2 * standard_error)
    for position, cycle in inputs.placed(Cycle, len(names)).items():
        if member.cycle_amplitude(position) > least:
            name = f"{PERIODS[cycle.period]} cycle" if cycle.period in PERIODS else "cycle"
            yield f"{names[cycle.column]!r} shows a {name}."
    firsts: dict[str, float] = {}
    for each in inputs.placed(Occasions, len(names)).values():
        times = np.unique(member.data.matrix[:, each.column])
        codes, places = np.unique(each(times), return_index=True)
        firsts |= {
            each.names[int(c)]: times[at] for c, at in zip(codes, places, strict=True) if c >= 0
        }
    # Days that were found have no proper name, and are more of a surprise, so they come first.
    had = sorted(firsts, key=lambda name: (name[0].isupper(), firsts[name]))
    if named := [name for name in had if not name.startswith((BEFORE, AFTER))]:
        more = f", and {len(named) - _NAMED_DAYS} more" if len(named) > _NAMED_DAYS else ""
        yield f"These days have effects of their own: {', '.join(named[:_NAMED_DAYS])}{more}."
