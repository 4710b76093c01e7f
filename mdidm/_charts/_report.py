"""The frame of every report: one HTML file that needs nothing else and fetches nothing."""

import json
import math
import platform
import sys
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.io

from mdidm._charts._theme import Figure
from mdidm._text import number
from mdidm._version import __version__

_LIBRARIES = ("numpy", "scipy", "numba", "ot", "sklearn", "torch", "torch_geometric")
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 72rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
.lead { font-size: 1.35rem; font-weight: 600 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.15rem 1.2rem }
dt { color: #566070 } dd { margin: 0 }
.charts { display: grid; gap: 1.5rem;
  grid-template-columns: repeat(auto-fit, minmax(min(var(--least), 100%), 1fr)) }
.charts > div { min-width: 0; max-width: calc(2.3 * var(--least)) }
.charts p { font-size: 0.85rem }
.wide { overflow: auto; max-height: 36rem }
.wide table { border-collapse: collapse; font-size: 0.9rem; overflow-wrap: normal }
.wide td, .wide th { padding: 0.2rem 0.7rem; border-bottom: 1px solid #d8dde4; text-align: left }
.wide th { position: sticky; top: 0; background: #fff }
.note { border-left: 4px solid #E69F00; background: #E69F001F; padding: 0.5rem 0.8rem }
pre { background: #f3f5f8; padding: 1rem; overflow-x: auto; font-size: 0.85rem }
"""
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
#: Each chart is first sized before the next one has taken its share of the row.
_RESIZE = "document.querySelectorAll('.js-plotly-plot').forEach(Plotly.Plots.resize)"


def as_json(value: Any) -> Any:
    """`value` in plain JSON types. JSON has no NaN or infinity, so those become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def versions() -> dict[str, str]:
    """The versions of mdidm, Python and the numerical libraries that are in use."""
    found = {name: getattr(sys.modules.get(name), "__version__", "") for name in _LIBRARIES}
    loaded = {name: str(version) for name, version in found.items() if version}
    return {"mdidm": __version__, "python": platform.python_version(), **loaded}


def _cell(value: Any) -> str:
    value = as_json(value)
    text = "" if value is None else number(value) if isinstance(value, float) else str(value)
    return f"<td>{escape(text)}</td>"


class HtmlReport:
    """A page, written from top to bottom. Every method takes plain text, and escapes it."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts: list[str] = []
        self._charts = 0

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def text(self, text: str, style: str = "") -> None:
        """A paragraph. The style "lead" is for the answer, and "note" for a caveat."""
        self._parts.append(f'<p class="{style}">{escape(text)}</p>')

    def facts(self, facts: Mapping[str, str | None]) -> None:
        """What a reader needs to know, such as the model and the data. Empty ones are left out."""
        rows = (f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in facts.items() if v)
        self._parts.append(f"<dl>{''.join(rows)}</dl>")

    def table(self, columns: Mapping[str, Sequence[Any]]) -> None:
        head = "".join(f"<th>{escape(name)}</th>" for name in columns)
        rows = "".join(
            f"<tr>{''.join(map(_cell, row))}</tr>" for row in zip(*columns.values(), strict=True)
        )
        self._parts.append(f'<div class="wide"><table><tr>{head}</tr>{rows}</table></div>')

    def charts(
        self,
        figures: Sequence[Figure],
        sentences: Sequence[str],
        below: Sequence[str] = (),
        width: int = 15,
    ) -> None:
        """Figures side by side, each at least `width` rem wide, and each above its sentence.

        `below` holds, for each, further HTML, which is not escaped.
        """
        cells = []
        for k, (figure, sentence) in enumerate(zip(figures, sentences, strict=True)):
            content = figure.to_dict()
            content["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
            self._charts += 1
            drawn = plotly.io.to_html(
                content,
                validate=False,
                div_id=f"chart-{self._charts}",
                include_plotlyjs=False,
                full_html=False,
                config={"displayModeBar": False},
            )
            cells.append(f"<div>{drawn}<p>{escape(sentence)}</p>{below[k] if below else ''}</div>")
        self._parts.append(f'<div class="charts" style="--least:{width}rem">{"".join(cells)}</div>')

    def html(self, settings: Mapping[str, Any]) -> str:
        """The finished page, which ends with `settings` and the versions."""
        from plotly.offline import get_plotlyjs

        provenance = {"settings": as_json(settings), "versions": versions()}
        scripts = (get_plotlyjs(), _RESIZE) if self._charts else ("", "")
        parts = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{self._title}</title><style>{_STYLE}</style><script>{scripts[0]}</script>",
            f"</head><body><h1>{self._title}</h1>",
            *self._parts,
            "<h2>Settings, seeds and versions</h2>",
            f"<pre>{escape(json.dumps(provenance, indent=2, ensure_ascii=False))}</pre>",
            f"<script>{scripts[1]}</script></body></html>",
        ]
        return "\n".join(parts).encode(errors="replace").decode()  # a lone surrogate in a name
