import pytest


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr("kriglet.compact.distillation.ROUNDS", [(2000, 150)])
