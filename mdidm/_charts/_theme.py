"""Colours and the frame of every figure. The colours read on a light and on a dark page."""

import colorsys
import html
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sequential

from mdidm._distances import METRICS
from mdidm._types import Floats

Figure: TypeAlias = Any  # plotly.graph_objects.Figure; Plotly ships no types
Trace: TypeAlias = dict[str, Any]

#: Okabe and Ito's palette for colour-blind readers, and two more in place of yellow and black.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6BB1", "#999933")
GREY = "#8A94A3"
FAINT = "rgba(138,148,163,0.45)"
ACCENT = "#D55E00"  # for what was added or is selected
REMOVED = "#8C6BB1"
#: For costs and other amounts: dark is little, bright is much.
SCALE = "Viridis"
#: Categories after the palette's. No set this large is safe for every reader, so nodes have hovers.
_MORE = ("#C1272D", "#8C5A3C", "#5B5FEF", "#7ED957", "#B5179E", "#F5D63D", "#0F6E6E", "#FFA7A0")
_STOPS = np.array([list(bytes.fromhex(stop[1:])) for stop in sequential.Viridis])


def colour(index: int) -> str:
    """Return the colour of the category with this number. No two are the same."""
    if index < len(PALETTE + _MORE):
        return (PALETTE + _MORE)[index]
    # Irrational steps never return to an earlier hue, lightness or saturation.
    hue, light, strong = (index * step % 1 for step in (0.618034, 0.414214, 0.732051))
    channels = colorsys.hls_to_rgb(hue, 0.36 + 0.34 * light, 0.45 + 0.45 * strong)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def shades(fractions: Floats) -> list[str]:
    """Return the colours of `SCALE` at these fractions from 0 to 1."""
    places = np.linspace(0, 1, len(_STOPS))
    channels = np.column_stack([np.interp(fractions, places, stops) for stops in _STOPS.T])
    return ["#" + row.tobytes().hex() for row in channels.round().astype(np.uint8)]


def text_colour_on(hex_colour: str) -> str:
    """Return black or white, whichever reads on this colour."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return "black" if 0.299 * red + 0.587 * green + 0.114 * blue > 148 else "white"


def distance_colour(name: str) -> str:
    """Return a distance's colour. One that only a model has comes after the others."""
    return colour([*METRICS, name].index(name))


def translucent(hex_colour: str, opacity: float) -> str:
    """Return the colour as CSS, with this opacity."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape(text: object, most: int = 60) -> str:
    """Shorten a user's text, and escape the HTML, `$` and `%{` that Plotly would read in it."""
    shown = str(text)
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def axis(title: str, **more: Any) -> dict[str, Any]:
    """Return a titled axis for `figure`. `more` are Plotly's properties."""
    return {"title": {"text": title, "standoff": 6}, "automargin": True, "zeroline": False} | more


def figure(
    traces: Sequence[Trace],
    x: str | Mapping[str, Any] | None = None,
    y: str | Mapping[str, Any] | None = None,
    *,
    height: int = 300,
    title: str = "",
    **layout: Any,
) -> Figure:
    """Make a figure of plain dicts. An axis is a title, the result of `axis`, or None for none.

    Plotly's validation is skipped, since it costs more than most of our computations. Spell
    the properties of `layout` out in full: `font={"size": 8}`, never `font_size`.
    """
    xaxis, yaxis = (
        {"visible": False} if each is None else axis(each) if isinstance(each, str) else each
        for each in (x, y)
    )
    # Plotly would list a trace without a name as "trace 1".
    data = [{"showlegend": "name" in trace} | trace for trace in traces]
    frame = {
        "height": height,
        "margin": {"l": 4, "r": 4, "t": 30 if title else 8, "b": 4},
        "font": {"size": 13},
        "xaxis": xaxis,
        "yaxis": yaxis,
        "hovermode": "closest",
        "showlegend": any(trace["showlegend"] for trace in data),
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    }
    if title:
        frame["title"] = {"text": title, "x": 0, "xref": "paper", "font": {"size": 15}}
    made = go.Figure({"data": data, "layout": frame | layout}, _validate=False)
    # Users restyle the figure, and only with validation does Plotly look up a template's name.
    for part in (made, made.layout, *made.data):
        vars(part)["_validate"] = True
    return made
