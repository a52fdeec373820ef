"""The frame that every report shares. A report's template extends `page.html`."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, RULE, ACCENT, FAULT = "#22211f", "#6b675f", "#e2ded5", "#1f5673", "#b5482a"
CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "size": 8}  # a label at a point of a plot

_TEMPLATES = Environment(
    loader=PackageLoader("pianoprint.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PLOT_STYLE = {
    "svg.fonttype": "none",  # labels stay text, which can be searched and read aloud
    "svg.hashsalt": "pianoprint",  # the same figures give the same file
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


def render(template: str, *, title: str, **values: object) -> str:
    """Fill a template from `templates/`. Every value is escaped, except what `plot` returns."""
    colours = {"ink": INK, "muted": MUTED, "rule": RULE, "accent": ACCENT, "fault": FAULT}
    return _TEMPLATES.get_template(template).render(title=title, colours=colours, **values)


def plot(draw: Callable[[Axes], None], *, inches: tuple[float, float], description: str) -> Markup:
    """Inline SVG of what `draw` puts on the axes. `description` is for those who cannot see it."""
    out = io.StringIO()
    with matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure = Figure(figsize=inches)
        draw(figure.add_subplot())
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(out, format="svg", bbox_inches="tight", transparent=True, metadata=metadata)
    svg = out.getvalue()
    frame = Markup('<div class="plot" role="img" aria-label="{}">{}</div>')
    return frame.format(description, Markup(svg[svg.index("<svg") :]))
