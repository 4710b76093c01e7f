"""Look for signs that a model's inputs were computed from the edges, which an edit would outdate.

No such search is complete, so every result also says what was held fixed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm import _graphs
from mdidm._errors import InputError
from mdidm._graphs import Graph, tensors_of
from mdidm._models._model import Model
from mdidm._perturbations import derived_features
from mdidm._text import listed
from mdidm._types import Floats, Ints

_RAW = ("x", "edge_index", "edge_weight", "weight", "edge_attr", "edge_type", "pos", "z")
#: The graphs that are searched, at most.
_SAMPLE = 64
#: A dependence counts if chance would give it less than once in 2 to this power.
_BITS = 16


def _is_target(name: str) -> bool:
    """Return whether an attribute of this name holds labels, a split or the links to predict."""
    return name == "y" or name.endswith(("mask", "edge_label", "edge_label_index"))


def is_derived(name: str) -> bool:
    """Return whether an attribute of this name may have been computed from the raw graph."""
    return name not in _RAW and not _is_target(name)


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
    for name, value in _unfeaturised(model, largest).items():
        if len(value) > 1 and len(value) in (largest.n_nodes, len(largest.weights)):
            raise InputError(
                f"The model gets {name!r} for each atom or bond, which cannot be held fixed when "
                "those change. Compute it in your transform=."
            )


def _unfeaturised(model: Model | None, graph: Graph) -> dict[str, Any]:
    """Return the tensors that the model reads of a molecule, and its featuriser does not make."""
    source = _graphs.source_of(graph)
    if model is None or source is None or source.featurise is None:
        return {}
    return {
        name: np.atleast_1d(value.cpu() if hasattr(value, "detach") else value)
        for name, value in source.given.to_dict().items()
        if name != "smiles" and not _is_target(name) and model.reads(graph, name)
    }


def preprocessing_sign(model: Model | None, graphs: Sequence[Graph]) -> str | None:
    """Return what suggests that the graphs were preprocessed, or None."""
    if model is not None and model.fixed_features:
        return None
    if names := _unfeaturised(model, graphs[0]):
        return f"The model gets {listed(names)}, which may have been computed from the molecule"
    graphs = [graphs[k] for k in np.random.RandomState(0).permutation(len(graphs))[:_SAMPLE]]
    graphs = [graph for graph in graphs if _graphs.molecule_text(graph) is None]
    if not graphs:
        return None
    if (own := tensors_of(graphs[0])) is not None:
        tables = {**own.nodes, **own.edges, **own.whole}
        further = [name for name in tables if is_derived(name) and tables[name].dtype.kind != "U"]
        if used := [name for name in further if model is None or model.reads(graphs[0], name)]:
            return f"The model gets {listed(used)}, which may have been computed from the edges"
        if pair := _degree_difference(graphs):
            return (
                f"In x, column {pair[0]} less column {pair[1]} is the nodes' degree, as in "
                "featurised molecules (give those as SMILES, or with a smiles attribute)"
            )
    if columns := _degree_columns(graphs):
        which = "the column {} is" if len(columns) == 1 else "the columns {} are"
        return f"In x, {which.format(listed(columns, 4))} a function of the nodes' degrees"
    if name := _degree_weights(graphs):
        return f"{name} is a function of the degrees at each edge's ends"
    if own and all(map(_has_virtual_node, graphs)):
        return "In edge_index, each graph's last node is joined to all others, like a virtual node"
    if own and all(graph.n_nodes > 1 and graph.adjacency.diagonal().all() for graph in graphs):
        return "In edge_index, every node has a self-loop, as AddSelfLoops and GCNNorm leave it"
    return None


def _follow_keys(tables: Sequence[Floats], keys: Sequence[Ints], levels: int) -> NDArray[np.bool_]:
    """Mark the columns that, within each graph, are a function of the rows' keys.

    None is marked unless together they split some graph into `levels` groups, and do so on too many
    rows for chance. In a few molecules, oxygen may well be every leaf and nothing else.
    """
    follows = np.ones(tables[0].shape[1], dtype=bool)
    groups = []
    for table, key in zip(tables, keys, strict=True):
        _, first, group, sizes = np.unique(key, True, True, True)
        follows &= np.isclose(table, table[first[group]], rtol=1e-5, atol=1e-9).all(axis=0)
        if not follows.any():
            return follows
        if (sizes > 1).any():
            groups.append((table[first[sizes > 1]], sizes[sizes > 1]))
    varies = np.zeros_like(follows)
    bits = 0.0
    most = 0
    for rows, sizes in groups:
        varies |= (rows != rows[0]).any(axis=0)
        level = np.unique(rows[:, follows], axis=0, return_inverse=True)[1]
        shares = np.bincount(level, sizes) / sizes.sum()
        bits -= float((sizes - 1) @ np.log2(shares[level]))
        most = max(most, len(shares))
    return follows & varies & (most >= levels and bits >= _BITS)


def _have_fractions(tables: Sequence[Floats]) -> Any:
    """Mark the columns that hold some number that is not whole."""
    return np.logical_or.reduce([(table != np.trunc(table)).any(axis=0) for table in tables])


def _neighbour_degrees(graph: Graph) -> Ints:
    """Return a number for each node, equal where the multisets of the neighbours' degrees are."""
    source, target = graph.edges
    codes = np.random.RandomState(0).randint(2**31, size=graph.n_nodes + 1)[graph.degrees]
    return np.bincount(target, codes[source], graph.n_nodes).astype(np.int64)


def _equal_degrees(table: Floats, degree: Ints) -> NDArray[np.bool_]:
    """Mark columns that are the degree itself, or the degree one-hot: that needs no statistics."""
    values = np.unique(degree)
    marked: NDArray[np.bool_] = (table == degree[:, None]).all(axis=0) & (values[-1] > 1)
    one_hot = degree[:, None] == np.arange(min(values[-1] + 1, table.shape[1]))
    for start in np.flatnonzero(table[0] == 1) - degree[0]:
        fits = len(values) > 1 and start >= 0 and start + values[-1] < table.shape[1]
        if fits and (table[:, start : start + values[-1] + 1] == one_hot).all():
            marked[start + values] = True
    return marked


def _degree_difference(graphs: Sequence[Graph]) -> tuple[int, ...]:
    """Return two columns of x that differ by the degree, as bonds and hydrogens do, or ()."""
    tables = [
        _graphs.node_inputs(g, g.features, g.feature_names).reshape(g.n_nodes, -1) for g in graphs
    ]
    if len({table.shape[1] for table in tables}) > 1 or tables[0].shape[1] > _SAMPLE:
        return ()
    x = np.vstack(tables)
    degrees = np.concatenate([graph.degrees for graph in graphs])
    if x.dtype.kind == "b" or degrees.min() == degrees.max() or degrees.max() < 2:
        return ()
    for second in np.flatnonzero(x.any(axis=0)).tolist():
        for first in np.flatnonzero((x == (degrees + x[:, second])[:, None]).all(axis=0)).tolist():
            return first, second
    return ()


def _degree_columns(graphs: Sequence[Graph]) -> list[Any]:
    """Return the feature columns that follow the degrees, other than those that edits keep up."""
    names = graphs[0].feature_names
    width = graphs[0].n_features
    graphs = [g for g in graphs if (g.feature_names, g.n_features) == (names, width)]
    kept = np.arange(width)
    if names and (derived := derived_features(graphs[0])):
        kept = kept[[name.partition("=")[0] not in derived for name in names]]
    tables = [graph.features[:, kept] for graph in graphs]
    keys = [[graph.degrees for graph in graphs]]
    if any(graph.directed for graph in graphs):
        keys.append([np.bincount(g.edges[0], minlength=g.n_nodes) for g in graphs])
    marked = np.zeros(len(kept), dtype=bool)
    for degrees in keys:
        marked |= _equal_degrees(np.vstack(tables), np.concatenate(degrees))
        marked |= _follow_keys(tables, degrees, 3)
    if (real := _have_fractions(tables)).any():
        around = [_neighbour_degrees(graph) for graph in graphs]
        marked[real] |= _follow_keys([table[:, real] for table in tables], around, 5)
    return [names[k] if names else k for k in kept[marked].tolist()]


def _degree_weights(graphs: Sequence[Graph]) -> str | None:
    """Return the name of a real-valued tensor of the edges that follows the degrees, or None."""
    candidates: dict[str, list[Any]] = {
        "edge_weight": [graph.weights[:, None] for graph in graphs],
        "edge_attr": [graph.edge_features for graph in graphs],
    }
    for name, tables in candidates.items():
        if any(table is None or table.shape[1] != tables[0].shape[1] for table in tables):
            continue
        if (real := _have_fractions(tables)).any():
            keys = [[g.n_nodes + 1, 1] @ g.degrees[np.array(g.edges)] for g in graphs]
            if _follow_keys([table[:, real] for table in tables], keys, 3).any():
                return name
    return None


def _has_virtual_node(graph: Graph) -> bool:
    """Return whether the last node is joined to all, and lacks features or has its own edges."""
    last = graph.n_nodes - 1
    source, target = graph.edges
    if last < 2 or np.count_nonzero((target == last) & (source != last)) < last:
        return False
    spokes = (source == last) | (target == last)
    relations = graph.relation_weights != 0
    shared = relations[spokes].any(axis=0) & relations[~spokes].any(axis=0)
    blank = not graph.features[last].any() and graph.features[:last].any(axis=1).all()
    return bool(blank or (relations.size and not shared.any()))


def held_fixed(model: Model | None, graphs: Sequence[Graph]) -> str:
    """Say what is derived again after an edit and what is not, in words that follow "with"."""
    graph = graphs[0]
    preprocessing = "" if model is None else model.preprocessing
    if _graphs.are_molecules(graphs):
        featuriser = f" by {preprocessing}" if preprocessing else ""
        kept = _unfeaturised(model, graph)
        fixed = f" and {listed(kept)} held fixed" if kept else ""
        return f"each molecule featurised again{featuriser}{fixed}"
    derived = [preprocessing] if preprocessing else []
    own = derived_features(graph)
    if own and not (_graphs.lacks_x(graph) and (derived or tensors_of(graph))):
        derived.insert(0, f"the {' and '.join(own)} feature{'s' if len(own) > 1 else ''}")
    if not derived:
        return "all other inputs held fixed"
    all_derived = {name.partition("=")[0] for name in graph.feature_names or "x"} <= set(own)
    bare = all_derived and not graph.weighted and graph.edge_features is None
    again = f"{' and '.join(derived)} computed again"
    return again if bare else f"{again} and the raw features held fixed"
