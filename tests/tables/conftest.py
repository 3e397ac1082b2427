import pytest

from kriglet.app.tables.roles import Roles
from kriglet.app.tables.training import read_training


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a training table, from a file whose name gives nothing away."""

    def read(content, target="y", options=None, **roles):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_training(path, Roles(target, **roles), options)[0]

    return read
