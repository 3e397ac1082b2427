"""The benchmark of every call keeps up with what is public."""

import inspect
from importlib import import_module
from pathlib import Path

import typer

import kriglet
from kriglet.app.cli import app


def public_calls():
    for name in kriglet.__all__:
        found = getattr(kriglet, name)
        if inspect.isfunction(found):
            yield name
        elif name in ("lmnn", "plots"):
            yield from (f"{name}.{each}" for each in found.__all__ if each.islower())
        elif hasattr(found, "predict"):
            for method, function in inspect.getmembers(found, inspect.isfunction):
                if method[0] != "_" and function.__module__.startswith("kriglet"):
                    yield f"{name}.{method}"
    commands = typer.main.get_command(app).commands
    yield from (f"kriglet {name}" for name in commands if name != "study")


def test_each_public_call_is_timed(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    timed = {name.split(",")[0] for name in import_module("calls").CALLS}
    assert timed == set(public_calls())
