"""Features that are derived from the edges follow an edit: the degree, and an atom's hydrogens.

A column follows only on evidence. Before the edit it must be the quantity that it is named after,
perhaps scaled. What noise or an edit by hand then adds to it is kept in an attribute such as
"degree offset", so that the evidence is not lost.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._drafts import category_text, in_order
from mdidm._graphs import ATOM_ATTRIBUTES, Graph, in_columns, is_molecule
from mdidm._types import Floats, Ints

Values = NDArray[Any]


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
    low, high = values.argmin(), values.argmax()
    for reading in readings:
        if np.allclose(reading, values, rtol=0, atol=1e-9):
            return 1.0, 0.0
        if values[high] > values[low] and reading[high] > reading[low]:
            factor = (reading[high] - reading[low]) / (values[high] - values[low])
            shift = reading[low] - factor * values[low]
            if np.allclose(reading, factor * values + shift, rtol=0, atol=1e-6 * factor):
                return float(factor), float(shift)
    return None


def _has_own_degree(graph: Graph) -> bool:
    """Return whether the user's attribute "degree" is something other than the nodes' degree."""
    own = graph.node_attributes.get("degree")
    return own is not None and _labels(own) != _labels(graph.degrees)


def _labels(values: Values) -> list[str]:
    return [category_text(value) for value in values.tolist()]


def _is_one_hot(graph: Graph, name: str, values: Values) -> bool:
    return {f"{name}={label}" for label in set(_labels(values))} <= set(graph.feature_names or ())


def _names_degree(graph: Graph) -> bool:
    return any(name.partition("=")[0] == "degree" for name in graph.feature_names or ())


def has_derived_features(graph: Graph) -> bool:
    """Return whether some feature of the graph can change when its edges do."""
    names = graph.feature_names or ()
    stems = {name.partition("=")[0] for name in names}
    if is_molecule(graph) and stems & {"hydrogens", "aromatic", "ring"}:
        return True
    if not _names_degree(graph) or _has_own_degree(graph):
        return False
    if "degree" in names:
        return _scale_of(graph, "degree", graph.degrees) is not None
    return _is_one_hot(graph, "degree", graph.degrees)


def _quantities(before: Graph, after: Graph, is_edited: bool) -> dict[str, tuple[Values, Values]]:
    """Return what features may be derived from, with its values before and after."""
    found = {}
    old, new = before.node_attributes, after.node_attributes
    if (_names_degree(before) or "degree" in old) and not _has_own_degree(before):
        found["degree"] = before.degrees, after.degrees
    if is_molecule(before):
        for name in filter(old.__contains__, ATOM_ATTRIBUTES):
            if is_edited or (name in (before.feature_names or ()) and new[name].dtype != object):
                found[name] = old[name], new[name]
    return found


def _moved_labels(
    table: Floats, names: tuple[str, ...], name: str, old: Values, new: Values, origin: Ints
) -> tuple[Floats, tuple[str, ...]]:
    """Return one-hot features with each node's 1 moved to its new label, and their names."""
    was, now = _labels(old), _labels(new)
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
    table, names = after.features.copy(), after.feature_names or ()
    attributes: dict[str, Any] = dict(after.node_attributes)
    is_new, stuck = origin < 0, []
    for name, (old, new) in quantities.items():
        changed = ~is_new & (new != old[origin])
        if name == "degree" and name in attributes:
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
    names = [name for name in first if name == "degree" or name.endswith(" offset")]
    return all(np.array_equal(first[name], second[name]) for name in names)
