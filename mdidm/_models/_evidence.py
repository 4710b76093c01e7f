"""Look for signs that a model's inputs were computed from the edges, which an edit would outdate.

No such search is complete, so every result also says what was held fixed.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    are_molecules,
    lacks_x,
    molecule_text,
    node_inputs,
    source_of,
    tensors_of,
)
from mdidm._models._model import Model
from mdidm._perturbations import derived_features
from mdidm._text import listed
from mdidm._types import Floats, Ints

#: The attributes of a raw graph, and of the question that is asked about it.
RAW_ATTRIBUTES = ("x", "edge_index", "edge_weight", "weight", "edge_attr", "edge_type", "pos", "z")
#: The graphs that are searched, at most.
_SAMPLE = 64
#: A dependence counts if chance would give it less than once in 2 to this power.
_BITS = 16


def is_target(name: str) -> bool:
    """Return whether an attribute of this name holds labels, a split or the links to predict."""
    return name == "y" or name.endswith(("mask", "edge_label", "edge_label_index"))


def refusal(found: str) -> InputError:
    """Return the error for inputs that seem preprocessed, in the way that `found` says."""
    return InputError(
        f"{found}. An edit would leave that out of date, and the result would be false. Give the "
        "raw graphs and your preprocessing, as in audit(net, raw_graphs, transform=preprocess); "
        "or fixed_features=True if these inputs do not depend on the edges. The commands take "
        "--transform and --fixed-features, and the app has “Hold the features fixed”."
    )


def require_raw(model: Model | None, graphs: Sequence[Graph]) -> None:
    """Raise an InputError if the graphs seem preprocessed, unless the user has said otherwise."""
    if found := preprocessing_sign(model, graphs):
        raise refusal(found)
    largest = max(graphs, key=lambda graph: graph.n_nodes)
    for name, value in _kept(model, largest).items():
        if len(value) > 1 and len(value) in (largest.n_nodes, len(largest.weights)):
            raise InputError(
                f"The model gets {name!r} for each atom or bond, which cannot be held fixed when "
                "those change. Compute it in your transform=."
            )


def _kept(model: Model | None, graph: Graph) -> dict[str, Any]:
    """Return the tensors that the model reads of a molecule, and its featuriser does not make."""
    source = source_of(graph)
    if model is None or source is None or source.featurise is None:
        return {}
    return {
        name: np.atleast_1d(value.cpu() if hasattr(value, "detach") else value)
        for name, value in source.given.to_dict().items()
        if name != "smiles" and not is_target(name) and model.reads(graph, name)
    }


def preprocessing_sign(model: Model | None, graphs: Sequence[Graph]) -> str | None:
    """Return what suggests that the graphs were preprocessed, or None."""
    if model is not None and model.fixed_features:
        return None
    if kept := _kept(model, graphs[0]):
        return f"The model gets {listed(kept)}, which may have been computed from the molecule"
    sample = [graphs[k] for k in np.random.RandomState(0).permutation(len(graphs))[:_SAMPLE]]
    sample = [graph for graph in sample if molecule_text(graph) is None]
    return next(_signs(model, sample), None) if sample else None


def _signs(model: Model | None, graphs: Sequence[Graph]) -> Iterator[str]:
    if (own := tensors_of(graphs[0])) is not None:
        further = [
            name
            for name, table in {**own.nodes, **own.edges, **own.whole}.items()
            if name not in RAW_ATTRIBUTES and not is_target(name) and table.dtype.kind != "U"
        ]
        if used := [name for name in further if model is None or model.reads(graphs[0], name)]:
            yield f"The model gets {listed(used)}, which may have been computed from the edges"
    if own is not None and (pair := _degree_difference(graphs)):
        yield (
            f"In x, column {pair[0]} less column {pair[1]} is the nodes' degree, as in featurised "
            "molecules (give those as SMILES, or with a smiles attribute)"
        )
    if columns := _degree_columns(graphs):
        yield f"In x, {columns} a function of the nodes' degrees"
    if name := _degree_weights(graphs):
        yield f"{name} is a function of the degrees at each edge's ends"
    if own is None:
        return
    if all(map(_has_virtual_node, graphs)):
        yield "In edge_index, each graph's last node is joined to all others, like a virtual node"
    if all(graph.n_nodes > 1 and graph.adjacency.diagonal().all() for graph in graphs):
        yield "In edge_index, every node has a self-loop, as AddSelfLoops and GCNNorm leave it"


def _explained(tables: Sequence[Floats], keys: Sequence[Ints], levels: int) -> NDArray[np.bool_]:
    """Mark the columns that, within each graph, are a function of the rows' keys.

    None is marked unless together they split some graph into `levels` groups, and do so on too many
    rows for chance. In a few molecules, oxygen may well be every leaf and nothing else.
    """
    follows = np.ones(tables[0].shape[1], dtype=bool)
    shared = []
    for table, key in zip(tables, keys, strict=True):
        _, first, group, sizes = np.unique(key, True, True, True)
        follows &= np.isclose(table, table[first[group]], rtol=1e-5, atol=1e-9).all(axis=0)
        shared.append((table[first[sizes > 1]], sizes[sizes > 1]))
    bits, most, varies = 0.0, 0, np.zeros_like(follows)
    for rows, sizes in shared:
        if len(rows) and follows.any():
            varies |= (rows != rows[0]).any(axis=0)
            level = np.unique(rows[:, follows], axis=0, return_inverse=True)[1]
            shares = np.bincount(level, sizes) / sizes.sum()
            bits -= float((sizes - 1) @ np.log2(shares[level]))
            most = max(most, len(shares))
    return follows & varies & (most >= levels and bits >= _BITS)


def _neighbour_degrees(graph: Graph) -> Ints:
    """Return a number for each node, equal where the multisets of the neighbours' degrees are."""
    source, target = graph.edges
    codes = np.random.RandomState(0).randint(2**31, size=graph.n_nodes + 1)[graph.degrees]
    return np.bincount(target, codes[source], graph.n_nodes).astype(np.int64)


def _spelled_out(tables: Sequence[Floats], degrees: Sequence[Ints]) -> NDArray[np.bool_]:
    """Mark columns that are the degree itself, or the degree one-hot: that needs no statistics."""
    table, degree = np.vstack(tables), np.concatenate(degrees)
    values, width = np.unique(degree), table.shape[1]
    marked: NDArray[np.bool_] = (table == degree[:, None]).all(axis=0) & (values[-1] > 1)
    for start in np.flatnonzero(table[0] == 1) - degree[0]:
        if len(values) > 1 and start >= 0 and start + values[-1] < width:
            block = table[:, start : start + values[-1] + 1]
            if (block == (degree[:, None] == np.arange(values[-1] + 1))).all():
                marked[start + values] = True
    return marked


def _degree_difference(graphs: Sequence[Graph]) -> tuple[int, ...]:
    """Return two columns of x that differ by the degree, as bonds and hydrogens do, or ()."""
    tables = [node_inputs(g, g.features, g.feature_names).reshape(g.n_nodes, -1) for g in graphs]
    if len({table.shape[1] for table in tables}) > 1 or tables[0].shape[1] > _SAMPLE:
        return ()
    x, degrees = np.vstack(tables), np.concatenate([graph.degrees for graph in graphs])
    if x.dtype.kind == "b" or degrees.min() == degrees.max() or degrees.max() < 2:
        return ()
    for second in np.flatnonzero(x.any(axis=0)).tolist():
        for first in np.flatnonzero((x == (degrees + x[:, second])[:, None]).all(axis=0)).tolist():
            return first, second
    return ()


def _degree_columns(graphs: Sequence[Graph]) -> str:
    """Name the feature columns that follow the degrees, other than those that edits keep up."""
    names, width = graphs[0].feature_names, graphs[0].n_features
    graphs = [g for g in graphs if (g.feature_names, g.n_features) == (names, width)] or graphs
    kept = np.arange(width)
    if names and (derived := derived_features(graphs[0])):
        kept = kept[[name.partition("=")[0] not in derived for name in names]]
    tables = [graph.features[:, kept] for graph in graphs]
    real = np.logical_or.reduce([(table % 1 != 0).any(axis=0) for table in tables])
    keys = [[graph.degrees for graph in graphs]]
    if any(graph.directed for graph in graphs):
        keys.append([np.bincount(g.edges[0], minlength=g.n_nodes) for g in graphs])
    marked = np.zeros(len(kept), dtype=bool)
    for degrees in keys:
        marked |= _spelled_out(tables, degrees) | _explained(tables, degrees, 3)
    if real.any():
        around = [_neighbour_degrees(graph) for graph in graphs]
        marked[real] |= _explained([table[:, real] for table in tables], around, 5)
    found: list[Any] = [names[k] if names else k for k in kept[marked].tolist()]
    if not found:
        return ""
    return (
        f"the column {listed(found)} is"
        if len(found) == 1
        else f"the columns {listed(found, 4)} are"
    )


def _degree_weights(graphs: Sequence[Graph]) -> str:
    """Name the edges' real-valued tensor that follows the degrees, if there is one."""
    keys = []
    for graph in graphs:
        source, target = graph.degrees[np.array(graph.edges)]
        keys.append(source * (graph.n_nodes + 1) + target)
    candidates: dict[str, Sequence[Floats | None]] = {
        "edge_weight": [graph.weights[:, None] for graph in graphs],
        "edge_attr": [graph.edge_features for graph in graphs],
    }
    for name, given in candidates.items():
        tables = [table for table in given if table is not None]
        if len(tables) == len(graphs) and len({table.shape[1] for table in tables}) == 1:
            real = np.logical_or.reduce([(table % 1 != 0).any(axis=0) for table in tables])
            if real.any() and _explained([t[:, real] for t in tables], keys, 3).any():
                return name
    return ""


def _has_virtual_node(graph: Graph) -> bool:
    """Return whether the last node is joined to all, and lacks features or has its own edges."""
    last = graph.n_nodes - 1
    source, target = graph.edges
    if last < 2 or np.count_nonzero((target == last) & (source != last)) < last:
        return False
    spokes, relations = (source == last) | (target == last), graph.relation_weights != 0
    own_type = (
        relations.size > 0 and not (relations[spokes].any(0) & relations[~spokes].any(0)).any()
    )
    blank = not graph.features[last].any() and graph.features[:last].any(axis=1).all()
    return bool(own_type or blank)


def held_fixed(model: Model | None, graphs: Sequence[Graph]) -> str:
    """Say what is derived again after an edit and what is not, in words that follow "with"."""
    preprocessing = "" if model is None else model.preprocessing
    if are_molecules(graphs):
        featuriser = f" by {preprocessing}" if preprocessing else ""
        kept = _kept(model, graphs[0])
        fixed = f" and {listed(kept)} held fixed" if kept else ""
        return f"each molecule featurised again{featuriser}{fixed}"
    graph = graphs[0]
    derived = [preprocessing] if preprocessing else []
    own = derived_features(graph)
    if own and not (lacks_x(graph) and (derived or tensors_of(graph))):
        derived.insert(0, f"the {' and '.join(own)} feature{'s' if len(own) > 1 else ''}")
    all_derived = {name.partition("=")[0] for name in graph.feature_names or "x"} <= set(own)
    bare = all_derived and not graph.weighted and graph.edge_features is None
    if not derived:
        return "all other inputs held fixed"
    again = f"{' and '.join(derived)} computed again"
    return again if bare else f"{again} and the raw features held fixed"
