"""Which of several responses may be offered to another as inputs."""

from kriglet.model.axes import Axes

# A response can guide another if it was measured so many times as often.
_MORE_OFTEN = 1.2
_MOST_GUIDES = 3


def guides_for(rows: int, axes: Axes, others: dict[str, int]) -> list[str]:
    """For a response of so many `rows`, among `others` with theirs, the most measured first.

    A forecast gets none. It would trust a guide's own forecast as far as it trusted that guide
    between measurements, and its intervals would be far too narrow.
    """
    if axes.time is not None:
        return []
    return [name for name, count in others.items() if count >= _MORE_OFTEN * rows][:_MOST_GUIDES]
