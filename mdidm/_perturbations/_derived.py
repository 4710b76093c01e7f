"""Features that are derived from the edges follow an edit: a degree, an atom's hydrogens.

A column follows only on evidence. Before the edit it must be the quantity that it is named after,
perhaps scaled. What noise or an edit by hand then adds to it is kept in an attribute such as
"degree offset", so that the evidence is not lost.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import category_text, in_order
from mdidm._graphs import ATOM_ATTRIBUTES, Graph, in_columns, is_molecule
from mdidm._types import Floats, Ints

Values = NDArray[Any]


def _clustering(graph: Graph) -> Floats:
    """Return each node's clustering coefficient, whatever the edges' directions and weights."""
    above = sparse.triu(graph.adjacency + graph.adjacency.T, 1) != 0
    simple = sparse.csr_array(above + above.T, dtype=np.float64)
    degrees = simple.sum(axis=1)
    closed = (simple @ simple * simple).sum(axis=1)
    return np.asarray(closed / np.maximum(degrees * (degrees - 1), 1))


#: What mdidm itself computes from the edges, by the name of its column.
_MEASURES: dict[str, Callable[[Graph], Values]] = {
    "degree": lambda graph: graph.degrees,
    "centrality": lambda graph: graph.degrees / max(graph.n_nodes - 1, 1),
    "clustering": _clustering,
}


def with_categories(names: Iterable[str], attribute: str, labels: Iterable[str]) -> tuple[str, ...]:
    """Return the column names with one for each label of an attribute that has columns already."""
    prefix = f"{attribute}="
    result = list(names)
    places = [place for place, name in enumerate(result) if name.startswith(prefix)]
    known = {result[place].removeprefix(prefix) for place in places}
    wanted = in_order(known.union(labels))
    if len(wanted) > len(known):
        result = [name for name in result if not name.startswith(prefix)]
        result[places[0] : places[0]] = [prefix + label for label in wanted]
    return tuple(result)


def _scale_of(graph: Graph, name: str, values: Values) -> tuple[float, float] | None:
    """Return the factor and the shift that make the column `name` of `values`, if any do."""
    column = graph.features[:, (graph.feature_names or ()).index(name)]
    offset = graph.node_attributes.get(f"{name} offset")
    readings = [column] if offset is None or offset.dtype == object else [column - offset, column]
    low = values.argmin()
    high = values.argmax()
    for reading in readings:
        if np.allclose(reading, values, rtol=0, atol=1e-9):
            return 1.0, 0.0
        if values[high] > values[low] and reading[high] > reading[low]:
            factor = (reading[high] - reading[low]) / (values[high] - values[low])
            shift = reading[low] - factor * values[low]
            if np.allclose(reading, factor * values + shift, rtol=0, atol=1e-6 * factor):
                return float(factor), float(shift)
    return None


def _labels(values: Values) -> list[str]:
    return [category_text(value) for value in values.tolist()]


def _is_one_hot(graph: Graph, name: str, values: Values) -> bool:
    return {f"{name}={label}" for label in set(_labels(values))} <= set(graph.feature_names or ())


def _stems(graph: Graph) -> set[str]:
    return {name.partition("=")[0] for name in graph.feature_names or ()}


def _is_measured(graph: Graph, name: str) -> bool:
    """Return whether the graph holds this measure, and not a user's own attribute of its name."""
    own = graph.node_attributes.get(name)
    if own is None:
        return name == "degree" and name in _stems(graph)
    measured = _MEASURES[name](graph)
    if own.dtype == object:
        return _labels(own) == _labels(measured)
    return np.allclose(own, measured, rtol=0, atol=1e-9)


def _follows(graph: Graph, name: str) -> bool:
    if name not in _stems(graph) or not _is_measured(graph, name):
        return False
    values = _MEASURES[name](graph)
    if name in (graph.feature_names or ()):
        return _scale_of(graph, name, values) is not None
    return _is_one_hot(graph, name, values)


def derived_features(graph: Graph) -> list[str]:
    """Return the features that can change when the edges do, such as "degree" or "ring"."""
    of_atoms = _stems(graph) & {"hydrogens", "aromatic", "ring"} if is_molecule(graph) else ()
    return [name for name in _MEASURES if _follows(graph, name)] + sorted(of_atoms)


def has_derived_features(graph: Graph) -> bool:
    """Return whether some feature of the graph can change when its edges do."""
    return bool(derived_features(graph))


def _quantities(before: Graph, after: Graph, is_edited: bool) -> dict[str, tuple[Values, Values]]:
    """Return what features may be derived from, with its values before and after."""
    old = before.node_attributes
    new = after.node_attributes
    found = {
        name: (measure(before), measure(after))
        for name, measure in _MEASURES.items()
        if _is_measured(before, name)
    }
    if is_molecule(before):
        for name in filter(old.__contains__, ATOM_ATTRIBUTES):
            if is_edited or (name in (before.feature_names or ()) and new[name].dtype != object):
                found[name] = old[name], new[name]
    return found


def _moved_labels(
    table: Floats, names: tuple[str, ...], name: str, old: Values, new: Values, origin: Ints
) -> tuple[Floats, tuple[str, ...]]:
    """Return one-hot features with each node's 1 moved to its new label, and their names."""
    was = _labels(old)
    now = _labels(new)
    wide = with_categories(names, name, now)
    table = in_columns(table, names, wide)
    columns = {
        column.removeprefix(f"{name}="): place
        for place, column in enumerate(wide)
        if column.startswith(f"{name}=")
    }
    for node, source in enumerate(origin.tolist()):
        if source < 0:
            table[node, list(columns.values())] = 0
            table[node, columns[now[node]]] = 1
        elif was[source] != now[node]:  # a swap, since there may be noise on both
            pair = [columns[was[source]], columns[now[node]]]
            table[node, pair] = table[node, pair[::-1]]
    return table, wide


def derive_features(
    before: Graph, after: Graph, origin: Ints, *, is_edited_molecule: bool, keeps_new_rows: bool
) -> tuple[Graph, list[str]]:
    """Return `after` with its derived features up to date, and the names of those that cannot be.

    Node i of `after` comes from node `origin[i]` of `before`, or is new if that is -1. An edited
    molecule has its atoms' new attributes already. `keeps_new_rows` says that the features of new
    nodes were given by the user.
    """
    quantities = _quantities(before, after, is_edited_molecule)
    if not quantities:
        return after, []
    table = after.features.copy()
    names = after.feature_names or ()
    attributes: dict[str, Any] = dict(after.node_attributes)
    is_new = origin < 0
    stuck = []
    for name, (old, new) in quantities.items():
        changed = ~is_new & (new != old[origin])
        if name in _MEASURES and name in attributes:
            is_text = attributes[name].dtype == object
            attributes[name] = np.array(_labels(new), object) if is_text else new.astype(float)
        if name in names and old.dtype != object:
            column = table[:, names.index(name)]
            if (scale := _scale_of(before, name, old)) is None:
                stuck += [name] if changed.any() else []
                continue
            derived = scale[0] * new + scale[1]
            column[changed] += scale[0] * (new - old[origin])[changed]
            if not keeps_new_rows:
                column[is_new] = derived[is_new]
            attributes.pop(f"{name} offset", None)
            if not np.allclose(column, derived, rtol=0, atol=1e-6 * scale[0]):
                attributes[f"{name} offset"] = column - derived
        elif _is_one_hot(before, name, old) and not keeps_new_rows:
            table, names = _moved_labels(table, names, name, old, new, origin)
    if np.array_equal(table, after.features) and _same(attributes, after.node_attributes):
        return after, stuck
    names_or_none = names if after.feature_names else None
    result = after.replace(features=table, feature_names=names_or_none, node_attributes=attributes)
    return result, stuck


def _same(first: Mapping[str, Values], second: Mapping[str, Values]) -> bool:
    if first.keys() != second.keys():
        return False
    names = [name for name in first if name in _MEASURES or name.endswith(" offset")]
    return all(np.array_equal(first[name], second[name]) for name in names)
