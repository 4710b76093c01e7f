"""The stability report as one HTML file that needs nothing else."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import plotly.io
from plotly.offline import get_plotlyjs

from mdidm._text import number
from mdidm.analysis._stability._findings import LISTED, findings, record
from mdidm.analysis._stability._gaps import Gaps
from mdidm.plots._stability import _gap_charts

_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 72rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
.charts { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)) }
.charts > div { min-width: 0; max-width: 34rem }
.charts p { font-size: 0.85rem }
.wide { overflow-x: auto }
.wide table { border-collapse: collapse; font-size: 0.9rem; overflow-wrap: normal }
.wide td, .wide th { padding: 0.2rem 0.7rem; border-bottom: 1px solid #d8dde4; text-align: left }
.note { border-left: 4px solid #E69F00; background: #E69F001F; padding: 0.5rem 0.8rem }
pre { background: #f3f5f8; padding: 1rem; overflow-x: auto; font-size: 0.85rem }
"""
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def _table(columns: Mapping[str, Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        return f"<td>{escape(number(value) if isinstance(value, float) else str(value))}</td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    rows = "".join(
        f"<tr>{''.join(map(cell, row))}</tr>" for row in zip(*columns.values(), strict=True)
    )
    return f'<div class="wide"><table><tr>{head}</tr>{rows}</table></div>'


def _chart(result: Gaps, name: str) -> str:
    summary, figure = result.summaries[name], _gap_charts.scatter(result, name, height=270)
    content = figure.to_dict()
    content["layout"]["template"] = plotly.io.templates["plotly_white"].to_plotly_json()
    options = {"include_plotlyjs": False, "full_html": False, "config": {"displayModeBar": False}}
    drawn = plotly.io.to_html(content, validate=False, div_id=name, **options)
    sentence = escape(_gap_charts.scatter_sentence(summary, len(result.gaps)))
    return f"<div>{drawn}<p>{sentence}</p>{_gap_charts.statistics_html(summary)}</div>"


def _worst_cases(result: Gaps, name: str) -> str:
    parts = [f"<h2>The worst cases under {result.summaries[name].metric.title}</h2>"]
    for finding in findings(result, name):
        parts.append(f"<h3>{finding.title}</h3><p>{escape(finding.sentence)}</p>")
        if len(finding.pairs):
            parts.append(_table(result._table(name, finding.pairs[:LISTED])))
    return "".join(parts)


def report_html(result: Gaps, settings: Mapping[str, Any] | None = None) -> str:
    """`settings` are the caller's own, such as where the graphs came from."""
    facts = record(result, settings)
    provenance = json.dumps(
        {key: facts[key] for key in ("settings", "versions")}, indent=2, ensure_ascii=False
    )
    title = escape(f"Stability of {facts['settings']['model']}")
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{title}</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script></head>",
        f"<body><h1>{title}</h1>",
        *(f'<p class="note">{escape(note)}</p>' for note in result.notes),
        f"<h2>Output gap against distance</h2><p>{escape(_gap_charts.key_sentence(result))}</p>",
        f'<div class="charts">{"".join(_chart(result, name) for name in result.summaries)}</div>',
        # Each chart was sized before the next one had taken its share of the row.
        "<script>document.querySelectorAll('.js-plotly-plot').forEach(Plotly.Plots.resize)</script>",
        *(_worst_cases(result, name) for name in result.summaries),
        f"<h2>Settings, seeds and versions</h2><pre>{escape(provenance)}</pre></body></html>",
    ]
    return "\n".join(parts).encode(errors="replace").decode()
