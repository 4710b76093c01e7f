"""An audit's totals, one flip on its graph, and the margin that each single edit leaves."""

import numpy as np
from plotly.colors import sample_colorscale

from mdidm._charts import (
    ACCENT,
    GREY,
    SCALE,
    Excerpt,
    Figure,
    Trace,
    axis,
    colour,
    figure,
    flip_drawing,
    harm_bars,
    lines,
    node_size,
    plain,
    signs,
    verdict_bars,
)
from mdidm._graphs import molecule_picture
from mdidm._text import number
from mdidm.analysis import Audit, AuditComparison, Verdict

#: The added edges that a map of margins draws, and the edits that choose a large graph's part.
_MOST = 12
_SHADES = 9


def flip_rates(report: Audit, *, height: int = 240) -> Figure:
    """The shares of the predictions that flip, are unknown and are safe, at each budget.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], [generate("path", nodes=n) for n in (3, 5)])
    >>> [bar.name for bar in plots.flip_rates(report).data]
    ['flips', 'safe']
    """
    return verdict_bars(report.by_budget(), height)


def compare_audits(result: AuditComparison, *, height: int = 320) -> Figure:
    """Draw each model's proven and attacked accuracy against the budget.

    The true worst case lies between the two lines. Error bars are one standard deviation over the
    seeds. Without labels, the share of predictions that flip is drawn.

    Examples
    --------
    >>> paths = Collection([generate("path", nodes=n) for n in (3, 4)], [0, 0])
    >>> table = analysis.compare_audits({"Edges": [audit(lambda g: [g.n_edges, 1.5], paths)]})
    >>> [(line.name, list(line.y)) for line in plots.compare_audits(table).data]
    [('Edges, attacked', [1.0, 0.5]), ('Edges, proven', [1.0, 0.5])]
    """
    table, title = result.to_frame(), "Accuracy"
    curves = [("attacked_accuracy", ", attacked", "dash"), ("proven_accuracy", ", proven", "solid")]
    if table["proven_accuracy"].isna().any():
        curves, title = [("flip_rate", "", "solid")], "Fraction of the predictions that flip"
    traces: list[Trace] = []
    for k, (model, rows) in enumerate(table.groupby("model", sort=False)):
        for column, suffix, dash in curves:
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines+markers",
                    "name": plain(model, 40) + suffix,
                    "x": rows["budget"].tolist(),
                    "y": rows[column].tolist(),
                    "error_y": {"array": rows[f"{column}_std"].fillna(0).tolist(), "thickness": 1},
                    "line": {"color": colour(k), "dash": dash},
                }
            )
    x, y = axis("Edits allowed", dtick=1), axis(title, tickformat=".0%", range=[-0.02, 1.02])
    return figure(traces, x, y, height=height)


def harm(report: Audit, *, height: int = 240) -> Figure:
    """The kinds of edit that are part of the most flips.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> list(plots.harm(report).data[0].x)
    [1.0]
    """
    return harm_bars(report.harm(), height)


def flip(verdict: Verdict, *, height: int = 240) -> Figure:
    """The verdict's graph, with its edits drawn on it. Of a large graph, the part around them.

    A molecule is drawn before and after, with the change marked.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> plots.flip(report.flips[0]).layout.height
    240
    """
    return flip_drawing(verdict, height)


def margins(verdict: Verdict, *, height: int = 380) -> Figure:
    """The graph, coloured by the margin that each single edit leaves, with a cross on each flip.

    Where several edits share a node or an edge, the most harmful is shown, and of added edges only
    the twelve most harmful. A point's `customdata` is [its row of `verdict.to_frame()`].

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> [len(t.x) for t in plots.margins(report.verdicts[0]).data if t.name == "flips"]
    [2]
    """
    edits = verdict.to_frame().drop_duplicates("nodes")
    added = edits["kind"] == "add-edge"
    edits = edits[~added | (added.cumsum() <= _MOST)]
    ends = np.array([(each[0], each[-1]) for each in edits["nodes"]], dtype=int).reshape(-1, 2)
    part = Excerpt.around(verdict, ends[:_MOST].ravel().tolist())
    shown = np.isin(ends, part.nodes).all(axis=1)
    edits, start, end = edits[shown], part.at(ends[shown, 0]), part.at(ends[shown, 1])
    values, kinds = edits["margin"].to_numpy(), edits["kind"].to_numpy()
    low, high = min([*values, 0]), max([*values, verdict.margin, 1e-12])
    at_node = np.array([len(each) == 1 for each in edits["nodes"]], dtype=bool)

    under, shade = [], np.round((values - low) / (high - low) * (_SHADES - 1))
    is_new = kinds == "add-edge"
    for some, dash in ((~at_node & ~is_new, "solid"), (is_new, "dot")):
        for k, hue in enumerate(sample_colorscale(SCALE, np.linspace(0, 1, _SHADES).tolist())):
            if (chosen := some & (shade == k)).any():
                under.append(lines(start[chosen], end[chosen], hue, 4, dash=dash))
    # An edge and its reverse each need a place of their own.
    places = start + (end - start) * (0.35 if verdict.graph.directed else 0.5)
    bar = {"title": {"text": "Margin after the edit", "side": "right"}, "thickness": 10}
    marker: Trace = {"color": values.tolist(), "colorscale": SCALE, "cmin": low, "cmax": high}
    marker |= {"size": np.where(at_node, node_size(part.graph) + 10, 9).tolist(), "opacity": 1}
    marker |= {"showscale": True, "colorbar": bar, "line": {"width": 1, "color": GREY}}
    if molecule := molecule_picture(part.graph):  # bonds are short, and atoms have no disc to ring
        marker["size"] = np.where(at_node, node_size(part.graph), 9).tolist()
    texts = [f"{plain(e, 120)}: {number(m)}" for e, m in zip(edits["edit"], values, strict=True)]
    under.append(
        {"type": "scatter", "mode": "markers", "x": places[:, 0], "y": places[:, 1]}
        | {"marker": marker, "unselected": {"marker": {"opacity": 1}}, "hoverinfo": "text"}
        | {"hovertext": texts, "customdata": [[row] for row in edits.index]}
    )
    crosses = places + at_node[:, None] * [0.07, 0.09]  # beside a node's name
    over = [signs(crosses[values < 0], "x", ACCENT, 13, name="flips")] * bool((values < 0).any())
    drawn = part.draw(None if at_node.any() else verdict, under, over, height)
    if molecule and at_node.any():
        inks = np.full(part.graph.n_nodes, GREY, dtype=object)
        atoms = part.nodes.searchsorted(ends[shown, 0][at_node])
        inks[atoms] = np.where(shade[at_node] < _SHADES / 2, "white", "black")
        font = {"color": inks.tolist(), "size": 11}
        drawn.update_traces(text=molecule.symbols, textfont=font, selector={"mode": "markers+text"})
    return drawn.update_traces(hoverinfo="skip", selector={"mode": "markers+text"})
