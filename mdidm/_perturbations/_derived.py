"""Features that are derived from the edges follow an edit: a degree, an atom's hydrogens.

A column follows only on evidence. Before the edit it must be the quantity that it is named after,
perhaps scaled. What noise or an edit by hand then adds to it is kept in an attribute such as
"degree offset", so that the evidence is not lost.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import category_text
from mdidm._graphs import (
    ATOM_FEATURES,
    Graph,
    in_columns,
    is_molecule,
    molecule_text,
    with_categories,
    with_molecule_text,
)
from mdidm._perturbations._edge_table import induced
from mdidm._perturbations._registry import Perturbed
from mdidm._types import Floats, Ints

_Values: TypeAlias = NDArray[Any]


def _clustering(graph: Graph) -> Floats:
    """Return each node's clustering coefficient, whatever the edges' directions and weights."""
    above = sparse.triu(graph.adjacency + graph.adjacency.T, 1) != 0
    simple = sparse.csr_array(above + above.T, dtype=np.float64)
    degrees = simple.sum(axis=1)
    closed = (simple @ simple * simple).sum(axis=1)
    return np.asarray(closed / np.maximum(degrees * (degrees - 1), 1))


#: What mdidm itself computes from the edges, by the name of its column.
_MEASURES: dict[str, Callable[[Graph], _Values]] = {
    "degree": lambda graph: graph.degrees,
    "centrality": lambda graph: graph.degrees / max(graph.n_nodes - 1, 1),
    "clustering": _clustering,
}


def _labels(values: _Values) -> list[str]:
    return [category_text(value) for value in values.tolist()]


def _feature_stems(graph: Graph) -> set[str]:
    return {name.partition("=")[0] for name in graph.feature_names or ()}


def _measures(graph: Graph) -> dict[str, _Values]:
    """Return the measures that the graph holds, but not a user's own attributes of their names."""
    attributes = graph.node_attributes
    found = {}
    for name, measure in _MEASURES.items():
        if (own := attributes.get(name)) is None:
            if name == "degree" and name in _feature_stems(graph):
                found[name] = measure(graph)
            continue
        values = measure(graph)
        is_text = own.dtype == object
        if _labels(own) == _labels(values) if is_text else np.allclose(own, values, 0, 1e-9):
            found[name] = values
    return found


def _scale_of(graph: Graph, name: str, values: _Values) -> tuple[float, float] | None:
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


def _is_one_hot(graph: Graph, name: str, values: _Values) -> bool:
    return {f"{name}={label}" for label in set(_labels(values))} <= set(graph.feature_names or ())


def derived_features(graph: Graph) -> list[str]:
    """Return the features that can change when the edges do, such as "degree" or "ring"."""
    names = graph.feature_names or ()
    measures = [
        name
        for name, values in _measures(graph).items()
        if (_scale_of if name in names else _is_one_hot)(graph, name, values)
    ]
    of_atoms = {"hydrogens", "aromatic", "ring"} if is_molecule(graph) else set()
    return measures + sorted(of_atoms & _feature_stems(graph))


def _quantities(
    before: Graph, after: Graph, is_chemical: bool
) -> dict[str, tuple[_Values, _Values]]:
    """Return what features may be derived from, with its values before and after."""
    found = {name: (values, _MEASURES[name](after)) for name, values in _measures(before).items()}
    if is_molecule(before):
        old = before.node_attributes
        new = after.node_attributes
        for name in filter(old.__contains__, ATOM_FEATURES):
            if is_chemical or (name in (before.feature_names or ()) and new[name].dtype != object):
                found[name] = old[name], new[name]
    return found


def _move_labels(
    table: Floats, names: tuple[str, ...], name: str, was: list[str | None], now: list[str]
) -> tuple[Floats, tuple[str, ...]]:
    """Return one-hot features with each node's 1 moved to its new label, and their names."""
    wide = with_categories(names, {f"{name}={label}" for label in now})
    table = in_columns(table, names, wide)
    columns = {each: k for k, each in enumerate(wide) if each.startswith(f"{name}=")}
    for node, (old, new) in enumerate(zip(was, now, strict=True)):
        if old is None:
            table[node, list(columns.values())] = 0
            table[node, columns[f"{name}={new}"]] = 1
        elif old != new:  # a swap, since there may be noise on both
            pair = [columns[f"{name}={old}"], columns[f"{name}={new}"]]
            table[node, pair] = table[node, pair[::-1]]
    return table, wide


def derive_features(
    before: Graph, done: Perturbed, *, is_chemical: bool, keeps_new_rows: bool
) -> Perturbed:
    """Return `done` with its derived features up to date, and a note on any that cannot be.

    After a chemical edit the atoms have their new attributes already. `keeps_new_rows` says that
    the features of new nodes were given by the user.
    """
    after = done.graph
    origin = done.origin
    if not (quantities := _quantities(before, after, is_chemical)):
        return done
    table = after.features.copy()
    names = after.feature_names or ()
    attributes: dict[str, Any] = dict(after.node_attributes)
    is_new = origin < 0
    notes = ""
    for name, (old, new) in quantities.items():
        changed = ~is_new & (new != old[origin])
        if name in _MEASURES and name in attributes:
            is_text = attributes[name].dtype == object
            attributes[name] = np.array(_labels(new), object) if is_text else new.astype(float)
        if name not in names or old.dtype == object:
            if _is_one_hot(before, name, old) and not keeps_new_rows:
                was = np.array([*_labels(old), None])[origin].tolist()
                table, names = _move_labels(table, names, name, was, _labels(new))
        elif (scale := _scale_of(before, name, old)) is not None:
            factor, shift = scale
            derived = factor * new + shift
            column = table[:, names.index(name)]
            column[changed] += factor * (new - old[origin])[changed]
            if not keeps_new_rows:
                column[is_new] = derived[is_new]
            attributes.pop(f"{name} offset", None)
            if not np.allclose(column, derived, rtol=0, atol=1e-6 * factor):
                attributes[f"{name} offset"] = column - derived
        elif changed.any():
            notes += f" The feature {name!r} stays as it was, since it did not match the graph."
    result = after.replace(features=table, feature_names=names or None, node_attributes=attributes)
    result = with_molecule_text(result, molecule_text(after))
    return Perturbed(result, origin, done.summary + notes, done.fell_short or bool(notes))


def subgraph(graph: Graph, nodes: Ints) -> Graph:
    """Return the graph on `nodes`, with features such as the degree derived again within it."""
    part = Perturbed(induced(graph, nodes), nodes, "")
    return derive_features(graph, part, is_chemical=False, keeps_new_rows=False).graph
