"""Output gaps against distances, one of their pairs, the central demonstration, and training."""

from collections.abc import Sequence

import numpy as np

from mdidm._charts import (
    Figure,
    axis,
    change_marks,
    colour,
    distance_colour,
    drawing,
    escape,
    figure,
    inherited_layout,
    layout,
    size_text,
    translucent,
)
from mdidm._models import Training
from mdidm._perturbations import apply, changes
from mdidm.analysis import Demonstration, Stability


def stability(
    report: Stability, metric: str | None = None, *, marked: int | None = None, height: int = 300
) -> Figure:
    """Output gap against distance, for one of the report's distances or for all side by side.

    Crosses are pairs whose predictions differ, and diamonds those of `report.with_flips`. The
    dotted line is the largest observed ratio, and a solid one the proven bound. `marked` rings
    one of the pairs. Of many pairs, a sample and the worst ones are drawn.

    Examples
    --------
    >>> graphs = [mdidm.generate("block-model", seed=k, nodes=6) for k in range(4)]
    >>> figure = plots.stability(mdidm.stability(MPNN.random(graphs), graphs))
    >>> figure.layout.xaxis3.title.text
    'TMD'
    """
    return report.figure(metric, marked, height)


def stability_pair(report: Stability, pair: int, *, height: int = 270) -> Figure:
    """The two graphs of one of the report's pairs. On a changed copy, the changes are marked.

    Examples
    --------
    >>> g = mdidm.generate("cycle", nodes=6)
    >>> report = mdidm.stability(MPNN.random([g]), g, perturbation="sparsify", sample=2)
    >>> len(plots.stability_pair(report, 0).layout.annotations)
    2
    """
    first, second = report.pairs[pair]
    graphs = g, h = report.graphs[first], report.graphs[second]
    layouts, marks = [layout(g)], []
    if steps := report.origins[second][1]:
        origin = apply(g, *steps).origin
        layouts.append(inherited_layout(layouts[0], origin, h))
        marks = change_marks(changes(g, h, origin), graphs, layouts)
    else:
        layouts.append(layout(h))
    titles = [
        f"{escape(report.names[k], 40)}<br>{size_text(report.graphs[k])}" for k in (first, second)
    ]
    return drawing(graphs, layouts, titles=titles, extra=marks, height=height)


def demonstration(
    result: Demonstration, others: Sequence[Demonstration] = (), *, height: int = 190
) -> Figure:
    """Networks against distances. A frame marks the distance that fits each kind of network.

    With `others`, which are further draws, each cell also gives the range over all the draws.

    Examples
    --------
    >>> figure = plots.demonstration(analysis.demonstration(0, ["tmd"]))
    >>> len(figure.layout.annotations)
    3
    """
    tables = np.array([each.table for each in (result, *others)])
    cells, texts = [], []
    for (row, column), value in np.ndenumerate(result.table):
        hue, draws = distance_colour(result.metrics[column].name), tables[:, row, column]
        box = {"x0": column - 0.48, "x1": column + 0.48, "y0": row - 0.45, "y1": row + 0.45}
        fill = translucent(hue, round(0.45 * max(0.0, float(np.nan_to_num(value))) ** 3, 3))
        line = {"color": hue, "width": 3 * int(result.fits[row, column])}
        cells.append(box | {"type": "rect", "fillcolor": fill, "line": line, "layer": "below"})
        text = f"<b>{value:.2f}</b>" + f"  ({draws.min():.2f} to {draws.max():.2f})" * bool(others)
        text = text.replace("-", "−") if np.isfinite(value) else "–"
        texts.append({"x": column, "y": row, "text": text, "showarrow": False})

    def headings(title: str, names: list[str], **more: object) -> dict[str, object]:
        ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
        return axis(title, **ticks, **more)

    titles = [metric.title for metric in result.metrics]
    x = headings("", titles, range=[-0.5, len(titles) - 0.5], side="top")
    y = headings("aggregation", list(result.gaps), range=[len(result.gaps) - 0.5, -0.5])
    return figure([], x, y, height=height, shapes=cells, annotations=texts)


def training(result: Training, *, height: int = 280) -> Figure:
    """The loss of `MPNN.fit` by epoch, on the training graphs and on the held-out ones.

    Examples
    --------
    >>> graphs = [mdidm.generate("path", nodes=n) for n in range(2, 12)]
    >>> figure = plots.training(MPNN.random(graphs).fit(graphs, [0, 1] * 5, epochs=5))
    >>> [trace.name for trace in figure.data]
    ['training graphs', 'held-out graphs']
    """
    epochs = np.arange(1.0, len(result.losses) + 1)
    traces = [
        {"type": "scatter", "mode": "lines", "name": f"{name} graphs"}
        | {"x": epochs, "y": result.losses[:, k]}
        | {"line": {"color": colour(k), "width": 3, "dash": dash}}
        for k, (name, dash) in enumerate((("training", "solid"), ("held-out", "dash")))
    ]
    return figure(traces, "epoch", axis("loss", rangemode="tozero"), height=height)
