"""Write to the terminal so that text from a file is only ever shown, never obeyed."""

import re
import sys

# Control characters other than the newline, and those that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """The text with escape codes spelled out, such as `\\x1b`."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def tell(message: str) -> None:
    """Print a line that is not a result, on stderr."""
    print(printable(message), file=sys.stderr)
