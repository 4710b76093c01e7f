"""Take the graphs of NetworkX, PyTorch Geometric and RDKit wherever a `Graph` is expected."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs._convert import networkx_parts
from mdidm._graphs._graph import Graph, from_pyg
from mdidm._graphs._molecules import from_rdkit
from mdidm._graphs._pyg import are_codes, reconcile_tensors
from mdidm._graphs._storage import tensors_of, with_tensors


def _is(item: Any, module: str, *names: str) -> bool:
    """Return `isinstance`, without importing a library that the caller has not."""
    library = sys.modules.get(module)
    # Another thread may be half-way through importing it.
    return library is not None and isinstance(item, tuple(getattr(library, n, ()) for n in names))


def is_networkx(item: Any) -> bool:
    """Return whether `item` is a graph of NetworkX."""
    return _is(item, "networkx", "Graph")


def is_rdkit(item: Any) -> bool:
    """Return whether `item` is a molecule of RDKit."""
    return _is(item, "rdkit.Chem", "Mol")


def is_pyg_data(item: Any) -> bool:
    """Return whether `item` is one homogeneous graph of PyG."""
    return _is(item, "torch_geometric.data", "Data")


def _is_batch(item: Any) -> bool:
    return _is(item, "torch_geometric.data", "Batch")


def is_one_graph(item: Any) -> bool:
    """Return whether `item` is a graph of mdidm, NetworkX, PyG or RDKit, and not several."""
    return (
        isinstance(item, Graph)
        or is_networkx(item)
        or is_rdkit(item)
        or (_is(item, "torch_geometric.data", "Data", "HeteroData") and not _is_batch(item))
    )


def own_label(item: Any) -> Any:
    """Return a NetworkX graph's "label" or "y", or a PyG object's `y`, if that is one value."""
    label: Any = getattr(item, "y", None)
    if is_networkx(item):
        label = item.graph.get("label", item.graph.get("y"))
    label = np.asarray(label.tolist() if hasattr(label, "detach") else label)
    return label.item() if label.size == 1 else None


def members(graphs: Any, what: str, *, smiles: bool = False) -> list[Any]:
    """Return the graphs in a sequence, data set, batch or loader, not yet converted."""
    if _is_batch(graphs):
        graphs = [graphs]
    if _is(graphs, "torch.utils.data", "Dataset") and not isinstance(graphs, Iterable):
        graphs = [graphs[index] for index in range(len(graphs))]
    if isinstance(graphs, str | bytes) or not isinstance(graphs, Iterable) or is_one_graph(graphs):
        raise InputError(f"{what} must be a sequence of graphs, not a {type(graphs).__name__}.")
    items = []
    for item in graphs:
        if is_one_graph(item) or (smiles and isinstance(item, str)):
            items.append(item)
        elif _is_batch(item):
            items += item.to_data_list()
        else:
            kind = f"{type(item).__module__}.{type(item).__name__}".removeprefix("builtins.")
            hint = "For a matrix, call mdidm.Graph; for a file, mdidm.load."
            if item is None:
                hint = "RDKit gives None for a molecule that it cannot read."
            raise InputError(
                "Expected an mdidm.Graph, a NetworkX graph, PyG Data or an RDKit molecule, not "
                f"{kind}. {hint}"
            )
    if not items:
        raise InputError(f"{what} is empty: at least one graph is needed.")
    return items


def as_graphs(graphs: Any, what: str = "graphs") -> tuple[Graph, ...]:
    """Return the graphs that a caller passed as the argument `what`, converted.

    There is at least one.
    """
    items = members(graphs, what)
    molecules = [item for item in items if not isinstance(item, Graph) and is_rdkit(item)]
    converted = iter(from_rdkit(molecules) if molecules else ())  # together, to share columns
    parts = iter(networkx_parts([item for item in items if is_networkx(item)]))

    def convert(item: Any) -> Graph:
        if is_rdkit(item):
            return next(converted)
        return Graph(**next(parts)) if is_networkx(item) else Graph.from_pyg(item)

    found = [item if isinstance(item, Graph) else convert(item) for item in items]
    if any(are_codes("x", graph.feature_names) for graph in found):
        for k, item in enumerate(items):  # a small graph's codes may happen to be all 0 and 1
            if is_pyg_data(item) and found[k].feature_names is None:
                found[k] = from_pyg(item, coded=True)
    fresh = {k: own for k, g in enumerate(found) if g is not items[k] and (own := tensors_of(g))}
    for k, own in zip(fresh, reconcile_tensors(list(fresh.values())), strict=True):
        found[k] = found[k] if own is fresh[k] else with_tensors(found[k], own)
    return tuple(found)


def as_graph(graph: Any) -> Graph:
    """Return the one graph that a caller passed, converted."""
    if isinstance(graph, Graph):
        return graph
    is_data_set = _is(graph, "torch.utils.data", "Dataset")
    found = as_graphs(graph if is_data_set else [graph])
    if len(found) > 1:
        raise InputError(f"Expected one graph, but got {len(found):,}. Pick one, as in graphs[0].")
    return found[0]
