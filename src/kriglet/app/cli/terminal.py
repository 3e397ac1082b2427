"""Write to the terminal so that text from a file is only ever shown, never obeyed."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

# Control characters other than the newline, and those that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """The text with escape codes spelled out, such as `\\x1b`."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def tell(message: str) -> None:
    """Print a line that is not a result, on stderr."""
    print(printable(message), file=sys.stderr)


def tell_all(kind: str, sentences: Iterable[str]) -> None:
    """Print a `note` or a `warning` for each sentence, on stderr."""
    for sentence in sentences:
        tell(f"{kind}: {sentence}")


def say(paragraph: str) -> None:
    """Print a result in words, wrapped to be read."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    print(textwrap.fill(printable(paragraph), width, break_on_hyphens=False))


def show_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print rows of text: a label at the left, then figures aligned at the right."""
    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print()
    for label, *figures in lines:
        print(label.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")
    print()


def show_records(records: Sequence[object]) -> None:
    """Print a response's record as JSON, or those of several as a list."""
    print(json.dumps(records if len(records) > 1 else records[0], indent=2))
