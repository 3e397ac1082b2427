"""A file appears whole or not at all, and never in place of an input."""

import errno
from pathlib import Path

import pytest

from kriglet.runtime.files import atomic_write, write_text


def test_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_input_is_not_replaced_under_another_name(tmp_path):
    table, link = tmp_path / "table.csv", tmp_path / "link.csv"
    table.write_text("data")
    link.symlink_to(table)
    with pytest.raises(ValueError, match="is an input"):
        write_text(link, "results", inputs=[table])
    assert table.read_text() == "data"


def test_private_file_stays_private(tmp_path):
    path = tmp_path / "out.txt"
    path.touch(mode=0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match="there is no folder"):
        write_text(tmp_path / "absent" / "out.txt", "text")


def test_a_refused_draft_is_reported_under_the_name_asked_for(tmp_path, monkeypatch):
    def refuse(path, *_):
        raise OSError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(PermissionError, match=r"out\.txt"):
        write_text(tmp_path / "out.txt", "text")
