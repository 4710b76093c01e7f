"""Output gaps against distances, and the central demonstration's table."""

import html
from collections.abc import Sequence

import numpy as np

from mdidm._charts import (
    ACCENT,
    FAINT,
    GREY,
    Figure,
    Trace,
    axis,
    distance_colour,
    figure,
    plain,
    translucent,
)
from mdidm._distances import Metric
from mdidm._text import count, number
from mdidm._types import Floats, Ints
from mdidm.analysis._stability._central import KINDS
from mdidm.analysis._stability._gaps import Gaps, Summary

#: More pairs than this are drawn as a sample, with the worst ones.
MOST_POINTS = 1200
_NAMES = {"spearman": "Spearman", "pearson": "Pearson", "kendall": "Kendall"}


def drawn_pairs(result: Gaps) -> Ints:
    total = len(result.gaps)
    if total <= MOST_POINTS:
        return np.arange(total)
    sample = np.random.RandomState(0).permutation(total)[:MOST_POINTS]
    extremes = [[result.gaps.argmax()]]
    for name in result.distances:
        extremes += [result._worst(name)[:10].tolist(), result._at_zero(name)[0][:5].tolist()]
    return np.unique(np.concatenate([sample, *extremes]).astype(np.int64))


def ray(slope: float, right: float, top: float, name: str, **line: object) -> Trace:
    """The line y = slope·x, as far as the frame goes."""
    end = min(right, top / slope) if slope else right
    trace = {"type": "scatter", "mode": "lines", "x": [0, end], "y": [0, slope * end]}
    return trace | {"line": line, "name": name, "hoverinfo": "skip", "showlegend": False}


def scatter(result: Gaps, name: str, marked: int | None = None, height: int = 230) -> Figure:
    """A point's `customdata` is [the pair's number]."""
    summary, shown, ids = result.summaries[name], drawn_pairs(result), result._trial.ids
    x, y = result.distances[name], result.gaps
    right, top = 1.06 * (x.max() or 1.0), 1.08 * (y.max() or 1.0)
    few = len(shown) <= 150
    dots = {
        "color": distance_colour(name),
        "size": 8 if few else 5,
        "opacity": 0.85 if few else 0.45,
    }
    traces, labels = [], []
    if np.isfinite(summary.largest_ratio):
        traces.append(
            ray(summary.largest_ratio, right, top, "largest ratio", color=GREY, dash="dot")
        )
    if summary.proven_ratio is not None:
        traces.append(ray(summary.proven_ratio, right, top, "proven bound", color=ACCENT, width=3))
        end, steep = traces[-1]["x"][1], summary.proven_ratio * right > 2 * top
        labels.append(
            {"text": "proven bound", "x": end, "y": summary.proven_ratio * end, "showarrow": False}
            | {"xanchor": "left" if steep else "right", "yanchor": "top", "font": {"color": ACCENT}}
        )
    traces.append(
        {"type": "scatter", "mode": "markers", "x": x[shown], "y": y[shown], "marker": dots}
        | {
            "customdata": shown[:, None].tolist(),
            "unselected": {"marker": {"opacity": dots["opacity"]}},
        }
        | {"text": [f"{plain(ids[i])}<br>{plain(ids[j])}" for i, j in result.pairs[shown]]}
        | {"hovertemplate": "%{text}<br>distance %{x:.4g}, gap %{y:.4g}<extra></extra>"}
    )
    if marked is not None:
        ring = {"symbol": "circle-open", "size": 16, "color": ACCENT, "line": {"width": 2}}
        at = {"x": [x[marked]], "y": [y[marked]], "marker": ring, "hoverinfo": "skip"}
        traces.append(
            {"type": "scatter", "mode": "markers", "unselected": {"marker": {"opacity": 1}}} | at
        )
    return figure(
        traces,
        axis(summary.metric.title, range=[-0.03 * right, right], nticks=5),
        axis("output gap", range=[-0.03 * top, top], nticks=5),
        height=height,
        annotations=labels,
        margin={"l": 4, "r": 4, "t": 20, "b": 4},  # or the toolbar would cover the widest gaps
    )


def correlation(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}".replace("-", "−") if np.isfinite(value) else "–"


def ratio(value: float | None, digits: int = 3) -> str:
    known = value is not None and np.isfinite(value)
    return number(value or 0.0, digits=digits).replace("e-0", "e-") if known else "–"


def statistics(summary: Summary) -> list[tuple[str, str, str]]:
    """Rows of a name, a value, and an interval or nothing."""
    rows = []
    for key, title in (_NAMES | {"ratio_quantile": "Ratio, 0.95"}).items():
        value, (low, high) = getattr(summary, key), summary.intervals[key]
        if key in _NAMES:
            texts = [correlation(each) for each in (value, low, high)]
        else:
            texts = [ratio(value), ratio(low, 2), ratio(high, 2)]
        rows.append((title, texts[0], f"{texts[1]} to {texts[2]}" if np.isfinite(low) else ""))
    proven = "none" if summary.proven_ratio is None else ratio(summary.proven_ratio)
    return [
        *rows,
        ("Largest ratio", ratio(summary.largest_ratio), ""),
        ("Proven bound", proven, ""),
    ]


def statistics_html(summary: Summary) -> str:
    rows = "".join(
        f'<tr><td style="white-space:nowrap">{name}</td>'
        f'<td style="text-align:right;font-weight:600;white-space:nowrap">{value}</td>'
        f'<td style="text-align:right;opacity:0.75;font-size:0.85em">{between}</td></tr>'
        for name, value, between in statistics(summary)
    )
    style = "width:100%;font-size:0.85rem;line-height:1.3;font-variant-numeric:tabular-nums"
    return f'<table style="{style}">{rows}</table>'


def scatter_sentence(summary: Summary, pairs: int) -> str:
    title, rho = summary.metric.title, summary.spearman
    if summary.zero_pairs == pairs:
        moved = (
            f"yet {summary.unexplained_pairs:,} move"
            if summary.unexplained_pairs
            else "and none moves"
        )
        return f"{title} is 0 on every pair, {moved} the output."
    if not np.isfinite(rho):
        return "The gap or the distance does not vary, so there is nothing to correlate."
    steps = ((0.9, "closely"), (0.7, "well"), (0.4, "loosely"), (-np.inf, "poorly"))
    return f"{title} ranks the gaps {next(word for least, word in steps if rho >= least)}."


def key_sentence(result: Gaps) -> str:
    """How to read the scatter plots, and how the pairs stand to their own bounds."""
    shown, total = len(drawn_pairs(result)), len(result.gaps)
    text = count(total, "pair") + (f", of which {shown:,} are drawn." if shown < total else ".")
    proven = any(each.proven_ratio is not None for each in result.summaries.values())
    text += (
        " A ratio is gap ÷ distance: the dotted line is the largest observed"
        + (", and a solid one is the proven bound." if proven else ".")
        + " Grey figures are 95% intervals from resampling graphs."
    )
    if result.bounds is None or not result.bounds.any():
        return text
    share = (result.gaps[result.bounds > 0] / result.bounds[result.bounds > 0]).max()
    return f"{text} The gaps reach up to {number(100 * share, digits=3)}% of their own bounds."


def central_html(table: Floats, metrics: Sequence[Metric]) -> str:
    """Networks against distances. A frame marks the distance that fits each network."""
    cell = "padding:0.25rem 0.4rem;text-align:center;border-radius:0.35rem;"
    head = "".join(f'<th style="{cell}">{html.escape(m.title)}</th>' for m in metrics)
    rows = [f'<tr><th style="text-align:left">Network</th>{head}</tr>']
    for (title, fitting), values in zip(KINDS.values(), table, strict=True):
        cells = []
        for metric, value in zip(metrics, values, strict=True):
            name, depth = metric.name, max(0.0, float(np.nan_to_num(value))) ** 3
            colour = distance_colour(name)
            look = f"font-size:1.15rem;background:{translucent(colour, round(0.45 * depth, 3))};"
            look += f"box-shadow:inset 0 0 0 3px {colour};font-weight:700" * (name == fitting)
            cells.append(f'<td style="{cell}{look}">{correlation(value)}</td>')
        rows.append(f'<tr><th style="text-align:left">{title}</th>{"".join(cells)}</tr>')
    style = "width:100%;table-layout:fixed;border-collapse:separate;border-spacing:3px;"
    style += "line-height:1.3;font-size:0.9rem"
    return f'<table style="{style}">{"".join(rows)}</table>'


def central_sentence(table: Floats, metrics: Sequence[Metric]) -> str:
    names = [metric.name for metric in metrics]
    fits = np.array([[name == fitting for name in names] for _, fitting in KINDS.values()])
    known = np.isfinite(table)
    if not known.any():
        return "No distance or no output varies here, so there is nothing to correlate."
    text = "Spearman's correlation of output gap with distance."
    if (fits & known).any():
        least = correlation(table[fits & known].min())
        text += f" Where the distance fits the network (framed) it is at least {least}."
    if (~fits & known).any():
        text += f" Elsewhere it goes down to {correlation(table[~fits & known].min())}."
    return text


def spread_chart(
    tables: Floats, kind: int, metrics: Sequence[Metric], now: Floats | None = None
) -> Figure:
    """One aggregation's correlations over many draws, and as diamonds those of the table `now`."""
    traces: list[Trace] = []
    jitter = np.linspace(-0.22, 0.22, len(tables))
    for k, metric in enumerate(metrics):
        dots = {"color": distance_colour(metric.name), "size": 7, "opacity": 0.7}
        traces.append(
            {"type": "scatter", "mode": "markers", "x": tables[:, kind, k], "y": k + jitter}
            | {"marker": dots, "hovertemplate": "draw %{pointNumber}: %{x:.2f}<extra></extra>"}
        )
    if now is not None:
        marks = {"symbol": "diamond-open", "size": 13, "color": ACCENT, "line": {"width": 2}}
        at = {"x": now[kind], "y": list(range(len(metrics))), "marker": marks}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "hovertemplate": "this draw: %{x:.2f}<extra></extra>",
            }
            | at
        )
    titles = [metric.title for metric in metrics]
    low = min(
        0.0, float(np.nan_to_num(tables).min()), 0.0 if now is None else np.nan_to_num(now).min()
    )
    return figure(
        traces,
        axis("Spearman's correlation", range=[low - 0.05, 1.05], showgrid=True, gridcolor=FAINT),
        axis(
            "",
            tickvals=list(range(len(titles))),
            ticktext=titles,
            range=[len(titles) - 0.5, -0.5],
            showgrid=False,
        ),
        height=100 + 30 * len(titles),
        title=f"{list(KINDS.values())[kind][0]} aggregation",
    )


def spread_sentence(tables: Floats, kind: int, metrics: Sequence[Metric]) -> str:
    values, titles = tables[:, kind], [metric.title for metric in metrics]
    usable = np.flatnonzero(np.isfinite(values).all(axis=0))
    if not len(usable):
        return "There is nothing to correlate."
    by_mean = usable[np.argsort(-values[:, usable].mean(axis=0), kind="stable")]
    parts = (
        f"{titles[k]} averages {correlation(values[:, k].mean())} "
        f"({correlation(values[:, k].min())} to {correlation(values[:, k].max())})"
        for k in dict.fromkeys([by_mean[0], by_mean[-1]])
    )
    return "; ".join(parts) + "."
