"""One graph, drawn."""

from typing import Any

import numpy as np

from mdidm._charts import (
    Colouring,
    Figure,
    change_marks,
    colour_by_features,
    drawing,
    escape,
    inherited_layout,
    layout,
    size_text,
)
from mdidm._errors import InputError
from mdidm._graphs import as_graph
from mdidm._perturbations import changes


def graph(
    graph: Any, values: Any = None, *, title: str = "", like: Any = None, height: int = 320
) -> Figure:
    """A graph as dots and lines, coloured by its features, or a molecule as chemists draw it.

    Parameters
    ----------
    values : a number for each node, optional
        Colours the nodes instead, on a scale with this `title`.
    like : a graph, optional
        The one that this graph was made from. Nodes keep the places of their namesakes there, and
        what is new is marked.

    Examples
    --------
    >>> ring = generate("cycle", nodes=6)
    >>> figure = plots.graph(perturb(ring, "add-edge", source=0, target=3), like=ring)
    >>> [trace.name for trace in figure.data if trace.mode == "lines" and trace.name]
    ['added']
    """
    graphs, marks = [as_graph(each) for each in (like, graph) if each is not None], []
    shown, points = graphs[-1], layout(graphs[0])
    if like is not None:
        known = {name: node for node, name in enumerate(graphs[0].node_names)}
        origin = np.array([known.get(name, -1) for name in shown.node_names])
        before, points = points, inherited_layout(points, origin, shown)
        marks = change_marks(changes(graphs[0], shown, origin), graphs, (before, points), 1)
    colouring = colour_by_features(graphs).only(-1)
    if values is not None:
        amounts = np.asarray(values)
        numeric = amounts.dtype.kind in "biuf" and np.isfinite(amounts).all()
        if amounts.shape != (shown.n_nodes,) or not numeric:
            raise InputError(f"values must be {shown.n_nodes:,} finite numbers, one for each node.")
        colouring = Colouring([amounts.astype(float)], title, relations=colouring.relations)
    heading = f"<b>{escape(shown.name, 40)}</b>  {size_text(shown)}"
    return drawing(
        [shown], [points], titles=[heading], colouring=colouring, extra=marks, height=height
    )
