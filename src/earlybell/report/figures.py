"""The look that all charts share. Each becomes an SVG data address, for one offline page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f5fa8", "#b8500f", "#6b7280"
# One look for each method, which still differ when printed in grey.
LINES: list[dict[str, Any]] = [
    {"color": BLUE, "linewidth": 2.2, "zorder": 3},
    {"color": ORANGE, "linestyle": "--", "zorder": 4},
    {"color": GREY, "linestyle": ":"},
    {"color": GREY, "linestyle": "-."},
]
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "earlybell",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "legend.frameon": False,
}


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts that Matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def address(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def label(text: str, most: int = 36) -> str:
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= most else text[: most - 1] + "…"
