"""Colours and the frame of every figure. The colours read on a light and on a dark page."""

import html
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import plotly.graph_objects as go

from mdidm._distances import METRICS

Figure: TypeAlias = Any  # plotly.graph_objects.Figure; Plotly ships no types
Trace: TypeAlias = dict[str, Any]

#: Okabe and Ito's palette for colour-blind readers, and two more in place of yellow and black.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6BB1", "#999933")
GREY = "#8A94A3"
FAINT = "rgba(138,148,163,0.45)"
#: What was added or is selected, and what was removed.
ACCENT, REMOVED = "#D55E00", "#8C6BB1"
#: For costs and other amounts: dark is little, bright is much.
SCALE = "Viridis"


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def distance_colour(name: str) -> str:
    """A distance has one colour everywhere."""
    return colour(list(METRICS).index(name))


def translucent(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: object, most: int = 60) -> str:
    """A user's text for a hover, tick or legend, where Plotly would read HTML, `$` and `%{`."""
    shown = str(text)
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def axis(title: str, **more: Any) -> dict[str, Any]:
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
    """A figure from plain dicts. An axis is its title, the result of `axis`, or None to hide it.

    Plotly's validation is skipped, since it costs more than most of our computations. Spell
    properties out in full: `{"marker": {"size": 8}}`, never `marker_size`.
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
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    if title:
        frame["title"] = {"text": title, "x": 0, "xref": "paper", "font": {"size": 15}}
    return go.Figure({"data": data, "layout": frame | layout}, _validate=False)
