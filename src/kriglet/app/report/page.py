"""Fill a template that extends `base.html`, giving one page that needs no other file."""

import base64
import io
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from kriglet import __version__
from kriglet.explain.plots.canvas import save_figure


def render(template: str, *, package: str = "kriglet.app.report", **context: Any) -> str:
    """Render a template from the `templates` folder of `package`, escaping every value.

    A template extends `base.html`, fills its blocks `title` and `content`, and shows a Matplotlib
    figure with `{{ plot(figure, "caption") }}`.
    """
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package), jinja2.PackageLoader(__package__)]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = data_uri
    return environment.get_template(template).render(version=__version__, **context)


def data_uri(figure: Figure) -> str:
    """The figure as the source of an `<img>`, the same bytes on every run."""
    image = io.BytesIO()
    # The browser sets the text, and has letters that Matplotlib's font lacks.
    with matplotlib.rc_context({"svg.hashsalt": "kriglet", "svg.fonttype": "none"}):
        save_figure(figure, image, "svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
