"""Node colours that mean the same in all the graphs shown together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._charts._order import leading_direction
from mdidm._charts._theme import GREY, PALETTE, SCALE, Trace, colour, plain
from mdidm._errors import InputError
from mdidm._graphs import Graph, aligned_node_features, hot_columns
from mdidm._types import Floats


@dataclass(frozen=True, eq=False)
class Colouring:
    """A value for each node of each graph: an index into `categories`, or else an amount."""

    values: Sequence[Floats]
    title: str = ""
    categories: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()  # those of all the graphs; each gets its own dashes

    def marker(self, graph: int, nodes: Any = slice(None), bar: bool = False) -> dict[str, Any]:
        """Plotly marker properties for some nodes of one graph."""
        values = self.values[graph][nodes]
        if self.categories:
            return {"color": [GREY if v < 0 else colour(int(v)) for v in values]}
        low, high = min(v.min() for v in self.values), max(v.max() for v in self.values)
        title = {"text": plain(self.title, 34), "side": "right"}
        return {
            "color": values.tolist(),
            "colorscale": SCALE,
            "cmin": low,
            "cmax": high if high > low else low + 1,
            "showscale": bar,
            "colorbar": {"title": title, "thickness": 10, "len": 0.8},
        }

    def only(self, graph: int) -> "Colouring":
        """For drawing that graph alone, on the scale of all."""
        return replace(self, values=[self.values[graph], *self.values])

    def dashes(self) -> dict[str, str]:
        """By relation, if there are several and few enough to tell apart."""
        styles = "solid", "8px,4px", "2px,3px", "8px,3px,2px,3px"
        return (
            dict(zip(self.relations, styles, strict=False)) if 1 < len(self.relations) <= 4 else {}
        )

    def legend(self) -> list[Trace]:
        used = sorted({int(v) for values in self.values for v in values if self.categories})
        nothing = {"type": "scatter", "x": [None], "y": [None]}
        edges = [
            nothing
            | {"mode": "lines", "name": f"edge {plain(name, 16)}"}
            | {"line": {"color": GREY, "dash": dash, "width": 1.5}}
            for name, dash in self.dashes().items()
        ]
        return edges + [
            nothing
            | {
                "mode": "markers",
                "name": plain(self.categories[index], 24),
                "marker": {"color": colour(index), "size": 11},
            }
            for index in used
            if index >= 0 and len(used) <= len(PALETTE)
        ]


def by_features(graphs: Sequence[Graph]) -> Colouring:
    """One colour for each category, also under noise; otherwise the features' main direction."""
    relations = sorted({name for graph in graphs for name in graph.relation_names})
    return replace(_node_colours(graphs), relations=tuple(relations))


def _node_colours(graphs: Sequence[Graph]) -> Colouring:
    try:
        tables, names = aligned_node_features(graphs)
    except InputError:  # the distances will say why
        return Colouring([np.zeros(g.n_nodes) for g in graphs], categories=("node",))
    pooled = np.vstack(tables)
    if not np.ptp(pooled, axis=0).any():
        return Colouring([np.zeros(len(t)) for t in tables], categories=("same features",))
    names = names or tuple(f"feature {k}" for k in range(pooled.shape[1]))
    one_attribute = len({name.partition("=")[0] for name in names}) == 1 and "=" in names[0]
    if len(names) > 1 and (one_attribute or hot_columns(pooled) is not None):
        hot = [np.where(t.any(axis=1), t.argmax(axis=1), -1).astype(float) for t in tables]
        return Colouring(hot, categories=names)
    if len(names) == 1:
        return Colouring([table[:, 0] for table in tables], names[0])
    direction = leading_direction(pooled)
    return Colouring([table @ direction for table in tables], "features, main direction")
