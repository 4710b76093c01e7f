"""The one report writer: a result's sections as JSON, as plain text and as an HTML page."""

import json
import math
import platform
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import plotly.io

from mdidm._charts._theme import Figure
from mdidm._results import Result
from mdidm._text import number
from mdidm._version import __version__

_JSON_VERSION = 1
_MOST_ROWS = 500
_LIBRARIES = ("numpy", "scipy", "numba", "ot", "sklearn", "torch", "torch_geometric")
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 72rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
.lead { font-size: 1.2rem }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.15rem 1.2rem }
dt { color: #566070 } dd { margin: 0 }
.charts { display: grid; gap: 1.5rem;
  grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)) }
.charts > div { min-width: 0; max-width: 46rem }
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


def _as_json(value: Any) -> Any:
    """Convert `value` to plain JSON types. JSON has no NaN or infinity, so those become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def versions() -> dict[str, str]:
    """Return the versions of mdidm, Python and the numerical libraries that are in use."""
    found = {name: getattr(sys.modules.get(name), "__version__", "") for name in _LIBRARIES}
    loaded = {name: str(version) for name, version in found.items() if version}
    return {"mdidm": __version__, "python": platform.python_version(), **loaded}


@dataclass(frozen=True)
class Section:
    """One part of a report, shown in the order of these fields. All text is plain text.

    Figures and tables are given as functions, so that only a page that shows them builds them.

    Attributes
    ----------
    title, text : a heading and a paragraph.
    facts : short lines by their names. Empty ones are left out.
    charts : for each chart, a function that returns its figure, and its caption.
    table : a function that returns a DataFrame, of which a page lists the first 500 rows.
    """

    title: str
    text: str = ""
    facts: Mapping[str, str | None] = field(default_factory=dict)
    charts: Sequence[tuple[Callable[[], Figure], str]] = ()
    table: Callable[[], Any] | None = None


class Reportable(Result):
    """A result with a report. It gives `facts` and `notes` as fields or as cached properties."""

    facts: Mapping[str, str]
    notes: tuple[str, ...]

    @abstractmethod
    def _title(self) -> str:
        """Return the report's title."""

    @abstractmethod
    def _settings(self) -> Mapping[str, Any]:
        """Return the settings and seeds that repeat the run."""

    @abstractmethod
    def _record(self) -> Mapping[str, Any]:
        """Return the JSON keys beyond the common ones. NumPy values are converted for it."""

    @abstractmethod
    def sections(self) -> Iterable[Section]:
        """Return the parts of the report that follow its summary, facts and notes."""

    def to_dict(self, facts: Mapping[str, str] | None = None) -> dict[str, Any]:
        """Return the report as plain JSON values.

        Every report has the keys `version`, `summary`, `facts`, `notes`, `settings` and
        `versions`. `facts` are further lines for the reader, such as {"Trained on": "batch 7"}.
        """
        common = {
            "version": _JSON_VERSION,
            "summary": self.summary,
            "facts": {**self.facts, **(facts or {})},
            "notes": self.notes,
            "settings": self._settings(),
        }
        return dict(_as_json({**common, **self._record(), "versions": versions()}))

    def to_json(self, facts: Mapping[str, str] | None = None) -> str:
        """Return `to_dict` as JSON text."""
        return json.dumps(self.to_dict(facts), indent=2)

    def to_text(self) -> str:
        """Return the summary and each section's sentences and facts, as a command prints them."""
        paragraphs = [self.summary]
        for section in self.sections():
            lines = [section.text] if section.text else []
            lines += [f"{name}: {line}" for name, line in section.facts.items() if line]
            lines += [caption for _, caption in section.charts]
            if lines:
                paragraphs.append("\n  ".join([section.title, *lines]))
        return "\n\n".join(paragraphs)

    def to_html(self, facts: Mapping[str, str] | None = None) -> str:
        """Return the report as one HTML page that fetches nothing. `facts` is as in `to_dict`."""
        sections = list(self.sections())
        provenance = {"settings": _as_json(self._settings()), "versions": versions()}
        body = [
            _tag("h1", self._title()),
            _tag("p", self.summary, "lead"),
            _facts_html({**self.facts, **(facts or {})}),
            *(_tag("p", note, "note") for note in self.notes),
        ]
        for position, section in enumerate(sections):
            body += _section_html(section, position)
        body.append(_tag("h2", "Settings, seeds and versions"))
        body.append(_tag("pre", json.dumps(provenance, indent=2, ensure_ascii=False)))
        if any(section.charts for section in sections):
            from plotly.offline import get_plotlyjs

            body = [f"<script>{get_plotlyjs()}</script>", *body, f"<script>{_RESIZE}</script>"]
        page = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"{_tag('title', self._title())}<style>{_STYLE}</style></head><body>",
            *body,
            "</body></html>",
        ]
        return "\n".join(page).encode(errors="replace").decode()  # a lone surrogate in a name


def _tag(name: str, text: str, style: str = "") -> str:
    """Return an element that holds `text`, escaped."""
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(text)}</{name}>"


def _facts_html(facts: Mapping[str, str | None]) -> str:
    rows = (_tag("dt", name) + _tag("dd", line) for name, line in facts.items() if line)
    return f"<dl>{''.join(rows)}</dl>"


def _cell(value: Any) -> str:
    value = _as_json(value)
    if value is None:
        return _tag("td", "")
    return _tag("td", number(value) if isinstance(value, float) else str(value))


def _chart_html(figure: Figure, caption: str, div_id: str) -> str:
    content = figure.to_dict()
    content["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    drawn = plotly.io.to_html(
        content,
        validate=False,
        div_id=div_id,
        include_plotlyjs=False,
        full_html=False,
        config={"displayModeBar": False},
    )
    return f"<div>{drawn}{_tag('p', caption)}</div>"


def _section_html(section: Section, position: int) -> Iterator[str]:
    yield _tag("h2", section.title)
    yield _tag("p", section.text)
    yield _facts_html(section.facts)
    yield '<div class="charts">'
    for k, (draw, caption) in enumerate(section.charts):
        yield _chart_html(draw(), caption, f"chart-{position}-{k}")
    yield "</div>"
    if section.table is None or not len(frame := section.table()):
        return
    head = "".join(_tag("th", name) for name in frame.columns)
    yield f'<div class="wide"><table><tr>{head}</tr>'
    for row in frame.head(_MOST_ROWS).itertuples(index=False):
        yield f"<tr>{''.join(map(_cell, row))}</tr>"
    yield "</table></div>"
    if len(frame) > _MOST_ROWS:
        yield _tag("p", f"These are the first {_MOST_ROWS} of {len(frame):,} rows.")
