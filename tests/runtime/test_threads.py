import pytest

from kriglet.runtime import threads


@pytest.mark.parametrize(
    ("stated", "expected"), [("1", 1), (" 3,2", 3), ("99", 8), ("0", 8), ("many", 8), ("", 8)]
)
def test_without_a_pool_the_variable_is_obeyed(monkeypatch, stated, expected):
    monkeypatch.setattr(threads._blas(), "pools", [])
    monkeypatch.setattr(threads._blas(), "cores", 8)
    monkeypatch.setenv("OMP_NUM_THREADS", stated)
    assert threads.thread_count() == expected
    with threads.serial_blas():
        assert threads.thread_count() == expected
