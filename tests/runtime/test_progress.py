import io
import sys
from types import SimpleNamespace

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


def test_a_notebook_gets_one_line_that_is_wiped_at_the_end(monkeypatch):
    texts = []
    handle = SimpleNamespace(update=lambda bundle, raw: texts.append(bundle["text/plain"]))
    ipython = SimpleNamespace(display=lambda *_, **__: handle)
    monkeypatch.setitem(sys.modules, "IPython.display", ipython)
    monkeypatch.setattr(progress, "Console", lambda stderr: SimpleNamespace(is_jupyter=True))
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_NOTEBOOK_SECONDS", 0)
    with progress.task("Outer"), progress.task("Inner", 2) as advance:
        advance()
    assert any(text.startswith("Outer › Inner 1/2") for text in texts)
    assert texts[-1] == ""
