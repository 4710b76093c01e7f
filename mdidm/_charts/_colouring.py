"""Node colours that mean the same in all the graphs shown together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mdidm._charts._heatmap import leading_direction
from mdidm._charts._theme import GREY, Trace, colour, escape, shades
from mdidm._charts._traces import colour_scale, curve, dots
from mdidm._errors import InputError
from mdidm._graphs import Graph, aligned_node_features, hot_columns
from mdidm._types import Floats

#: A legend lists no more categories than this.
_LISTED = 16
_DASHES = ("solid", "8px,4px", "2px,3px", "8px,3px,2px,3px")


@dataclass(frozen=True, eq=False)
class Colouring:
    """A value for each node of each graph: an index into `categories`, or else an amount."""

    values: Sequence[Floats]
    title: str = ""
    categories: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()  # those of all the graphs; each gets its own dashes
    of_features: bool = False  # then a molecule is drawn with its elements' symbols instead

    def _limits(self) -> tuple[float, float]:
        low = min(each.min() for each in self.values)
        high = max(each.max() for each in self.values)
        low = 0 if abs(low) <= 1e-12 * abs(high) else low
        return float(low), float(high if high > low else low + 1)

    def fills(self, graph: int) -> list[str]:
        """Return the colours of one graph's nodes."""
        values = self.values[graph]
        if self.categories:
            return [GREY if v < 0 else colour(int(v)) for v in values]
        low, high = self._limits()
        return shades((values - low) / (high - low))

    def marker(self, graph: int, bar: bool) -> Trace:
        """Return Plotly's marker properties for one graph's nodes, with a colour bar or without."""
        if self.categories:
            return {"color": self.fills(graph)}
        look: Trace = {"title": escape(self.title, 34), "showscale": bar, "colorbar_len": 0.8}
        return colour_scale(self.values[graph], *self._limits(), **look)

    def only(self, graph: int) -> "Colouring":
        """Return the colouring for a drawing of that graph alone, on the scale of all."""
        return replace(self, values=[self.values[graph], *self.values])

    def dashes(self) -> dict[str, str]:
        """Return the dashes of each relation, if there are several and few enough to tell apart."""
        can_tell = 1 < len(self.relations) <= len(_DASHES)
        return dict(zip(self.relations, _DASHES, strict=False)) if can_tell else {}

    def listed(self) -> list[tuple[str, str]]:
        """Return the name and colour of each category in use, or none if they are too many."""
        used = np.unique(np.concatenate(self.values)).tolist() if self.categories else []
        rows = [(self.categories[index], colour(index)) for index in map(int, used) if index >= 0]
        return rows if len(rows) <= _LISTED else []

    def legend(self) -> list[Trace]:
        """Return an entry for each relation that has dashes, and for each listed category."""
        traces = []
        for name, dash in self.dashes().items():
            traces.append(curve([None], [None], GREY, 1.5, dash, name=f"edge {escape(name, 16)}"))
        for name, fill in self.listed():
            traces.append(dots([None], [None], fill, 11, name=escape(name, 24)))
        return traces


def colour_by_features(graphs: Sequence[Graph]) -> Colouring:
    """Colour nodes by category, also under noise, or else along the features' principal axis."""
    relations = sorted({name for graph in graphs for name in graph.relation_names})
    return replace(_node_colours(graphs), relations=tuple(relations), of_features=True)


def _node_colours(graphs: Sequence[Graph]) -> Colouring:
    """Return colours by category for one-hot features, and else by one number for each node."""
    try:
        tables, names = aligned_node_features(graphs)
    except InputError:  # the distances will say why
        return Colouring([np.zeros(g.n_nodes) for g in graphs], categories=("node",))
    pooled = np.vstack(tables)
    if not np.ptp(pooled, axis=0).any():
        return Colouring([np.zeros(len(t)) for t in tables], categories=("same features",))
    if pooled.shape[1] == 1 and np.isin(pooled, (0, 1)).all():
        stem = f"{names[0]}: " if names else "feature "
        return Colouring([table[:, 0] for table in tables], categories=(f"{stem}0", f"{stem}1"))
    names = names or tuple(f"feature {k}" for k in range(pooled.shape[1]))
    one_attribute = len({name.partition("=")[0] for name in names}) == 1 and "=" in names[0]
    if len(names) > 1 and (one_attribute or hot_columns(pooled) is not None):
        hot = [np.where(t.any(axis=1), t.argmax(axis=1), -1).astype(float) for t in tables]
        return Colouring(hot, categories=names)
    if len(names) == 1:
        return Colouring([table[:, 0] for table in tables], names[0])
    direction = leading_direction(pooled)
    return Colouring([table @ direction for table in tables], "all features, as one number")
