"""A hook for MkDocs: `math` blocks become MathML, which browsers draw with no script or network."""

import re

from latex2mathml.converter import convert

_BLOCK = re.compile(r"^```math\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_STYLE = "overflow-x: auto; overflow-y: hidden; margin: 1em 0; padding: 0.2em 0; font-size: 1.1em"


def on_page_markdown(markdown: str, **_: object) -> str:
    return _BLOCK.sub(
        lambda block: f'<div style="{_STYLE}">{convert(block[1], display="block")}</div>', markdown
    )
