"""A model and its summary as HTML, for a notebook. The user's text stays text."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

import pandas as pd


def card(title: str, *parts: str) -> str:
    """The classes keep a notebook from reading a `$` as mathematics."""
    heading = f"<p><strong>{escape(title)}</strong></p>"
    return f'<div class="kriglet tex2jax_ignore mathjax_ignore">{heading}{"".join(parts)}</div>'


def facts(pairs: Sequence[tuple[str, str]]) -> str:
    left = 'style="text-align: left"'
    rows = (
        f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(text)}</td></tr>"
        for name, text in pairs
    )
    return f"<table>{''.join(rows)}</table>"


def lists(by_title: Mapping[str, Sequence[str]]) -> str:
    """Each title that has any sentences, and those."""
    return "".join(
        f"<p><strong>{escape(title)}</strong></p>"
        f"<ul>{''.join(f'<li>{escape(each)}</li>' for each in sentences)}</ul>"
        for title, sentences in by_title.items()
        if sentences
    )


def reliability_curve(rows: pd.DataFrame, response: str) -> str:
    from kriglet.explain.plots.bands import actual_vs_expected  # Matplotlib is slow to import
    from kriglet.explain.plots.canvas import save_figure

    save_figure(actual_vs_expected(rows, response, "binary"), image := io.BytesIO(), "png")
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<img src="{source}" width="420" alt="The reliability curve of held-out rows">'
