"""A command's files, and its standard streams, which a shell may have closed or led to those."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from kriglet.app.cli.failures import FAILED
from kriglet.app.cli.terminal import tell_all
from kriglet.runtime.files import PathLike, check_destination, is_same_file, source, write_text


def prepare_streams() -> None:
    """Stand the null device in for each closed stream, and write results as UTF-8 in any locale."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def file_or_stdout(output: Path | None) -> Path | None:
    """`None` for every way of naming standard output."""
    return None if output in (Path("-"), Path("/dev/stdout")) else output


def check_files(inputs: Sequence[PathLike], output: Path | None) -> None:
    """Refuse, before any work, a command that would write into an input or over its own output."""
    if any(is_same_file(sys.stderr, source(name)) for name in inputs):
        raise typer.Exit(FAILED)  # even the message would be written into the input
    for name in inputs:
        if is_same_file(sys.stdout, source(name)):
            label = "the file on standard input" if name == "-" else name
            raise ValueError(
                f"standard output goes to {label}, which is an input; send it elsewhere"
            )
    if output:
        check_destination(output, inputs=inputs)
        for label, stream in (("output", sys.stdout), ("error", sys.stderr)):
            if is_same_file(stream, output):
                raise ValueError(f"standard {label} goes to {output} too; send it elsewhere")


def check_report(inputs: Sequence[PathLike], report: Path | None) -> None:
    check_files(inputs, report)
    if report and report.suffix.lower() not in ("", ".html", ".htm"):
        raise ValueError(
            f"cannot write {report}: a report is a web page, so end its name in .html. "
            "For a PDF, print that page from a browser"
        )


def write_report(report: Path, page: str, inputs: Sequence[PathLike] = ()) -> None:
    write_text(report, page, inputs=inputs)
    tell_all("note", [f"Wrote the report to {report}"])
