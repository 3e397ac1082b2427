import shlex
from typing import NamedTuple

import pytest
from samples import houses

from kriglet.app.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def kriglet(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds `houses.csv` and `new.csv`."""
    monkeypatch.chdir(tmp_path)
    houses(50).to_csv("houses.csv", index=False)
    houses(20, seed=1).to_csv("new.csv", index=False)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line))
        outcome = Outcome(ending.value.code, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run
