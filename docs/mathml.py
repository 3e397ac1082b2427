"""A hook for MkDocs: `math` blocks become MathML, which browsers draw with no script or network."""

import re

from latex2mathml.converter import convert

_BLOCK = re.compile(r"^```math\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_BOX = "overflow-x: auto; overflow-y: hidden; margin: 1em 0; padding: 0.2em 0"
# Those of Windows, macOS and Linux that can stretch a sum or a bracket.
_FONTS = "font-family: 'Cambria Math', 'STIX Two Math', 'DejaVu Math TeX Gyre', math"


def on_page_markdown(markdown: str, **_: object) -> str:
    return _BLOCK.sub(_as_html, markdown)


def _as_html(block: re.Match[str]) -> str:
    latex = block[1].replace(r"\log", r"\,\log\,")  # the converter leaves no space around it
    math = convert(latex, display="block").replace("<math ", f'<math style="{_FONTS}" ', 1)
    return f'<div style="{_BOX}">{math}</div>'
