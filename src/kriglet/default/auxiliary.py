"""Which of several responses may be offered to another as inputs."""

# A response is auxiliary to another if it was measured so many times as often.
_MORE_OFTEN = 1.2
_MOST_AUXILIARY = 3


def auxiliary_for(rows: int, others: dict[str, int]) -> list[str]:
    """For a response of so many `rows`, among `others` with theirs, the most measured first."""
    return [name for name, count in others.items() if count >= _MORE_OFTEN * rows][:_MOST_AUXILIARY]
