import io

import pytest

from kriglet.runtime import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "quiet_seconds", "is_shown"),
    [(Terminal, 0, True), (Terminal, 60, False), (io.StringIO, 0, False)],
)
def test_only_slow_work_is_shown_and_only_on_a_terminal(
    stream, quiet_seconds, is_shown, monkeypatch
):
    stderr = stream()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet_seconds)
    with progress.task("Outer"), progress.task("Inner", 2) as advance:
        advance()
    assert ("Outer" in stderr.getvalue()) == ("Inner" in stderr.getvalue()) == is_shown
