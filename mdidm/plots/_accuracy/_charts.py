"""Sinkhorn beside the exact value, and run time against size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._charts import (
    ACCENT,
    FAINT,
    GREY,
    PALETTE,
    Figure,
    Trace,
    axis,
    distance_colour,
    figure,
    translucent,
)
from mdidm._params import Param
from mdidm._types import Floats
from mdidm.analysis import ApproximationSweep, RatioErrors, RunTimes

EXACT, BRACKET, ESTIMATE = distance_colour("mean-didm"), PALETTE[6], ACCENT
SETTING_TITLES = {"reg": "Regularisation", "max_iter": "Iterations allowed"}

_HEIGHT = 330
_FEATURE_COLOURS = {"Continuous": EXACT, "Categorical": PALETTE[4]}
_Values = Sequence[float] | Floats


def _log_axis(title: str, *series: _Values) -> dict[str, Any]:
    """An axis that spans the finite positive values, with ticks written out in full."""
    values = np.concatenate([np.ravel(each) for each in series])
    logs = np.log10(values[np.isfinite(values) & (values > 0)])
    middle, half = ((logs.max() + logs.min()) / 2, np.ptp(logs) / 2) if len(logs) else (0, 1)
    half = max(1.1 * half, 0.4)
    steps = (1, 2, 5) if half < 1.1 else (1, 3) if half < 1.7 else (1,)
    powers = range(math.floor(middle - half), math.ceil(middle + half) + 1)
    ticks = [step * 10.0**power for power in powers for step in steps]
    labels = [f"{tick:,.0f}" if 1 <= tick < 1e9 else f"{tick:g}" for tick in ticks]
    span = [middle - half, middle + half]
    return axis(title, type="log", range=span, tickvals=ticks, ticktext=labels)


def _curve(name: str, x: _Values, y: _Values, colour: str, dash: str = "", **more: Any) -> Trace:
    return {
        "type": "scatter",
        "name": name,
        "x": list(x),
        "y": list(y),
        "mode": "lines" if dash else "lines+markers",
        "line": {"color": colour, "width": 2.5, "dash": dash or "solid"},
        "marker": {"color": colour, "size": 8},
        "hovertemplate": f"{name}<br>%{{x:.4~g}}: %{{y:.4~g}}<extra></extra>",
    } | more


def _rings(x: _Values, y: _Values, colour: str, **more: Any) -> Trace:
    marker = {"color": colour, "size": 11, "symbol": "circle-open", "line": {"width": 1.5}}
    return _curve("Predicted time", x, y, colour, mode="markers", marker=marker, **more)


def _band(name: str, x: _Values, lower: _Values, upper: _Values) -> list[Trace]:
    edge = {"mode": "lines", "line": {"color": BRACKET, "width": 1.5}, "legendgroup": name}
    fill = {"fill": "tonexty", "fillcolor": translucent(BRACKET, 0.25)}
    return [
        _curve(name, x, lower, BRACKET) | edge | {"showlegend": False},
        _curve(name, x, upper, BRACKET) | edge | fill,
    ]


def _chart(traces: list[Trace], x: Any, y: Any, chosen: float | None = None, **more: Any) -> Figure:
    """`chosen` draws a rule at the visitor's own setting."""
    rule = {"type": "line", "yref": "paper", "x0": chosen, "x1": chosen, "y0": 0, "y1": 1}
    shapes = [rule | {"line": {"color": FAINT, "width": 2}, "layer": "below"}] if chosen else []
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    return figure(traces, x, y, height=_HEIGHT, shapes=shapes, legend=legend, **more)


def _ratio_chart(
    x: _Values, x_title: str, y_title: str, rows: Sequence[Floats], chosen: float | None = None
) -> Figure:
    true, by_estimate, at_least, at_most = rows
    top = 1.3 * max(true.max(), by_estimate[np.isfinite(by_estimate)].max(initial=0))
    y, off_the_top = axis(y_title, range=[0, top]), 100 * top
    traces = [
        *_band("From the range", x, at_least, np.minimum(at_most, off_the_top)),
        _curve("Exact", x, true, EXACT, "dash"),
        _curve("Sinkhorn's estimate", x, by_estimate, ESTIMATE),
    ]
    return _chart(traces, _log_axis(x_title, x), y, chosen)


def _size_axis(result: RunTimes) -> dict[str, Any]:
    x = sorted({run.value for runs in result.runs.values() for run in runs})
    span = [math.log10(x[0]) - 0.04, math.log10(x[-1]) + 0.04]
    return axis(result.quantity, type="log", tickvals=x, range=span)


def _seconds(result: RunTimes) -> Figure:
    """Measurements with their fitted power laws, and the worst case through the first of them."""
    traces: list[Trace] = []
    shown, labels = [], []
    for name, runs in result.runs.items():
        colour, x = _FEATURE_COLOURS[name], [run.value for run in runs]
        measured, expected = np.array([(r.timing.measured, r.timing.estimated) for r in runs]).T
        exponent, factor = result.power_law(name)
        ends = np.array([x[-4:][0], x[-1]], dtype=np.float64)
        labels.append((f"{name}: exponent <b>{exponent:.1f}</b>", colour))
        traces += [
            _curve(name, x, measured, colour, mode="markers"),
            _curve("Fit", ends, factor * ends**exponent, colour, "solid", showlegend=False),
            _rings(x, expected, colour, showlegend=not traces, legendrank=2000),
        ]
        shown += [measured, expected]
    first = next(iter(result.runs.values()))[0]
    worst = [first.timing.measured * growth for growth in result.worst.values()]
    traces.append(_curve("Worst slope", list(result.worst), worst, GREY, "dash"))
    headroom = [20 * max(each.max() for each in shown)]
    labels.append((f"Worst case: {result.worst_case}", GREY))
    text = "<br>".join(f'<span style="color:{colour}">■</span> {label}' for label, colour in labels)
    corner = {"xref": "paper", "yref": "paper", "x": 0.01, "y": 1, "yanchor": "top"}
    note = corner | {"text": text, "showarrow": False, "align": "left", "xanchor": "left"}
    y = _log_axis("Seconds", *shown, headroom)
    return _chart(traces, _size_axis(result), y, annotations=[note])


def _problems(result: RunTimes) -> Figure:
    longest = max(result.runs.values(), key=len)
    x, textbook = [run.value for run in longest], [run.textbook for run in longest]
    wide = {"color": FAINT, "width": 10}  # wide, since continuous features lie right on it
    traces = [_curve("Without classes", x, textbook, FAINT, "solid", line=wide)]
    for name, runs in result.runs.items():
        x, solved = [run.value for run in runs], [run.problems for run in runs]
        traces.append(_curve(name, x, solved, _FEATURE_COLOURS[name]))
    y = _log_axis("Transport problems", *(trace["y"] for trace in traces))
    return _chart(traces, _size_axis(result), y)


def _is_first(show: str, *choices: str) -> bool:
    return bool(Param("show", "Show", choices[0], choices=choices).check(show) == choices[0])


def approximation_sweep(result: ApproximationSweep, show: str = "values") -> Figure:
    """The bracket and Sinkhorn's estimate against one setting, or with "seconds" their times.

    Examples
    --------
    >>> found = analysis.approximation(generate("path"), generate("star"))
    >>> plots.approximation_sweep(analysis.approximation_sweep(found)).layout.xaxis.title.text
    'Regularisation'
    """
    trials, own = result.trials, result.chosen
    x, chosen = [getattr(t, result.against) for t in trials], getattr(own, result.against)
    across = _log_axis(SETTING_TITLES[result.against], x)
    if _is_first(show, "values", "seconds"):
        traces = [
            *_band("Range", x, [t.lower for t in trials], [t.upper for t in trials]),
            _curve("Exact", x, [own.exact] * len(x), EXACT, "dash"),
            _curve("Sinkhorn's estimate", x, [t.estimate for t in trials], ESTIMATE),
        ]
        return _chart(traces, across, "mean-DIDM", chosen)
    measured, expected = np.array([(t.timing.measured, t.timing.estimated) for t in trials]).T
    exact = [own.exact_timing.measured] * len(x)
    traces = [
        _curve("Range", x, measured, BRACKET),
        _curve("Exact", x, exact, EXACT, "dash"),
        _rings(x, expected, BRACKET),
    ]
    return _chart(traces, across, _log_axis("Seconds", measured, expected, exact), chosen)


def ratio_errors(result: RatioErrors, show: str = "copies") -> Figure:
    """Each copy's ratio, or with "largest" the largest one against the regularisation.

    Examples
    --------
    >>> plots.ratio_errors(analysis.ratio_errors(generate("path"))).layout.yaxis.title.text
    'Output gap ÷ distance'
    """
    tables, row = (result.by_estimate, result.at_least, result.at_most), result.chosen
    if _is_first(show, "copies", "largest"):
        order = np.argsort(result.distance)
        rows = [result.true[order], *(table[row, order] for table in tables)]
        titles = "Exact mean-DIDM to the copy", "Output gap ÷ distance"
        return _ratio_chart(result.distance[order], *titles, rows)
    x = result.regs
    rows = [np.full(len(x), result.true.max()), *(table.max(axis=1) for table in tables)]
    return _ratio_chart(x, SETTING_TITLES["reg"], "Largest observed ratio", rows, x[row])


def run_times(result: RunTimes, show: str = "seconds") -> Figure:
    """The measured times with their power laws, or with "problems" the transports solved.

    Examples
    --------
    >>> plots.run_times(analysis.run_times("depth"), "problems").layout.yaxis.title.text
    'Transport problems'
    """
    return _seconds(result) if _is_first(show, "seconds", "problems") else _problems(result)
