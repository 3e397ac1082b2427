import psutil
import pytest

from kriglet.runtime import memory

MACHINE = psutil.virtual_memory().total


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/\n", {"memory.max": "1000\n"}, 1000),
        ("0::/\n", {"memory.max": "max\n"}, MACHINE),
        ("0::/job/step\n", {"job/memory.max": "2000", "job/step/memory.max": "max"}, 2000),
        ("0::/job\n", {"other/memory.max": "2000"}, MACHINE),
        ("3:cpu:/a\n2:memory:/docker/a\n", {"memory/memory.limit_in_bytes": "3000"}, 3000),
        ("2:memory:/job\n", {"memory/job/memory.limit_in_bytes": str(2**63 - 4096)}, MACHINE),
        (None, {}, MACHINE),
    ],
)
def test_the_lowest_limit_governs(memberships, files, expected, tmp_path, monkeypatch):
    if memberships:
        (tmp_path / "cgroup").write_text(memberships)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", tmp_path)

    memory.check_memory(expected, "The job", "ask for less")
    with pytest.raises(ValueError, match=r"The job needs about .* GB .*; ask for less"):
        memory.check_memory(expected + 1, "The job", "ask for less")
