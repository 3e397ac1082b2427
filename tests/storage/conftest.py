import zipfile

import pytest
from model_zoo import ZOO

from kriglet import save


@pytest.fixture
def path(tmp_path):
    """A valid file, to be written over or spoiled."""
    save(ZOO["least_squares"](), tmp_path / "model.kriglet")
    return tmp_path / "model.kriglet"


@pytest.fixture
def rewrite(path):
    """Change one entry of the file at `path`, and give it a checksum to match."""

    def rewrite(entry, change):
        with zipfile.ZipFile(path) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (entries | {entry: change(entries[entry])}).items():
                archive.writestr(name, content)

    return rewrite
