"""Find the raw graphs behind what the user gave, and the transforms that lead back from them."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, product
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    is_one_graph,
    is_pyg_data,
    matrix_name,
    rdkit,
    remembering,
    with_edge_index,
    with_source,
)
from mdidm._models._evidence import RAW_ATTRIBUTES, is_target, refusal
from mdidm._models._preprocessed import (
    Transform,
    as_data,
    differing_part,
    is_pyg_transform,
    parts_of,
    transform_name,
)

_FEATURISED = ("x", "edge_index", "edge_attr")


def without_transform(graphs: Any) -> tuple[Any, Transform | None, Transform | None]:
    """Return a data set, subset or loader as it is stored, its transform and its pre_transform."""
    if is_one_graph(graphs):
        return graphs, None, None
    if hasattr(graphs, "pre_transform") and hasattr(graphs, "transform"):
        stored = copy.copy(graphs)
        stored.transform = None
        return stored, graphs.transform, graphs.pre_transform
    if hasattr(graphs, "dataset"):
        stored, transform, pre_transform = without_transform(graphs.dataset)
        if transform is not None:
            chosen = graphs.indices if hasattr(graphs, "indices") else sorted(graphs.sampler)
            graphs = [stored[int(k)] for k in chosen]
        return graphs, transform, pre_transform
    if hasattr(graphs, "datasets"):  # a + b
        parts = [without_transform(each) for each in graphs.datasets]
        if len({repr(part[1:]) for part in parts}) > 1:
            raise InputError("These data sets have different transforms. Take them one at a time.")
        return [item for part in parts for item in part[0]], *parts[0][1:]
    return graphs, None, None


def _reproduces(transforms: Sequence[Transform], raw: Any, given: Any, keys: Any = None) -> bool:
    """Return whether the transforms make exactly the tensors of `given`, or those named."""
    try:
        made: Any = raw if isinstance(raw, str) else raw.clone()
        for transform in transforms:
            made = as_data(transform(made))
        keys = keys or {*made.keys(), *given.keys()} - {"num_nodes"}
        return not differing_part(
            *({k: each[k] for k in keys if k in each} for each in (made, given))
        )
    except Exception:  # it does not take such an object
        return False


def from_matrices(items: Sequence[Any]) -> tuple[list[Any], Transform]:
    """Return graphs that have `adj_t` or `adj` with an `edge_index`, and the way back."""
    import torch
    from torch_geometric import transforms
    from torch_geometric.utils import to_dense_adj, to_torch_coo_tensor

    name = matrix_name(items[0])
    like, raw = items[0][name], [with_edge_index(item) for item in items]
    layout = getattr(like, "layout", None)

    def adjacency_matrix(data: Any) -> Any:
        ends = data.edge_index.flip(0) if name == "adj_t" else data.edge_index
        if layout == torch.strided:
            matrix = to_dense_adj(ends, None, data.edge_weight, data.num_nodes)[0]
        else:
            matrix = to_torch_coo_tensor(ends, data.edge_weight, data.num_nodes)
            matrix = matrix.to_sparse(layout=layout)
        data.edge_index = data.edge_weight = None
        data[name] = matrix.to(like.dtype)
        return data

    restore: Transform = transforms.Compose([adjacency_matrix])
    if layout is None:  # a SparseTensor of torch-sparse
        restore = transforms.ToSparseTensor()
    elif name == "adj" and "mask" in items[0]:
        restore = transforms.ToDense(
            len(items[0].mask) if len({len(i.mask) for i in items}) == 1 else None
        )
    return raw, restore


def _stripped(data: Any, width: int, loops: bool, weights: bool, last_node: bool) -> Any:
    """Return `data` with only raw attributes, `width` columns of x, and without what is False."""
    import torch

    if not last_node:
        data = data.subgraph(torch.arange(data.num_nodes - 1))
    if not loops:
        data = data.edge_subgraph(data.edge_index[0] != data.edge_index[1])
    raw, n_nodes = copy.copy(data), data.num_nodes
    for name, value in data.to_dict().items():
        further = hasattr(value, "detach") and name not in RAW_ATTRIBUTES and not is_target(name)
        if (
            further
            or (name == "edge_weight" and not weights)
            or (name == "edge_type" and not last_node)
        ):
            del raw[name]
    if data.x is not None and data.x.ndim == 2:
        raw.x = data.x[:, :width] if width else None
    if raw.x is None:
        raw.num_nodes = n_nodes
    return raw


def _restores_edges(transform: Transform, raw: Any) -> bool:
    """Return whether the transform adds an edge between raw nodes once some edge is removed."""
    ends = raw.edge_index.sort(dim=0).values
    for pair in ends.T[:: ends.size(1) // 4 + 1]:
        edited = raw.edge_subgraph((ends != pair[:, None]).any(dim=0))
        edited.edge_index = edited.edge_index.contiguous()
        made = with_edge_index(transform(edited.clone())).edge_index.sort(dim=0).values
        made = made[:, (made[0] != made[1]) & (made[1] < raw.num_nodes)]
        own = edited.edge_index.sort(dim=0).values
        if not set(zip(*made.tolist(), strict=True)) <= set(zip(*own.tolist(), strict=True)):
            return True
    return False


def before_pre_transform(items: Sequence[Any], pre_transform: Transform) -> list[Any]:
    """Return raw graphs from which `pre_transform` makes exactly `items`, or raise an InputError.

    PyG does not keep them, so what a transform commonly adds is taken away, the most first.
    """
    plain = [with_edge_index(item) for item in items]
    first = max(plain[:16], key=lambda data: data.num_edges)
    width = first.num_node_features
    widths = {0, width}
    try:  # one that appends columns appends as many again
        widths.add(max(0, 2 * width - pre_transform(first.clone()).num_node_features))
    except Exception:
        widths.update(range(min(width, 64)))
    either = (False, True)
    for last_node, loops, weights, columns in product(either, either, either, sorted(widths)):
        raw = []
        for data, given in zip(plain, items, strict=True):
            raw.append(_stripped(data, columns, loops, weights, last_node))
            if not _reproduces([pre_transform], raw[-1], given):
                break
        else:
            # Graphs that `TwoHop` has made complete reproduce themselves, yet are not the raw ones.
            if not any(_restores_edges(pre_transform, data) for data in raw[:32]):
                return raw
    name = transform_name(pre_transform)
    further = [
        key for key in items[0].to_dict() if key not in RAW_ATTRIBUTES and not is_target(key)
    ]
    tensors = ", ".join(key for key in further if key != "num_nodes") or "x or edge_index"
    raise refusal(
        f"The data set's pre_transform, {name}, has computed {tensors} from raw graphs that cannot "
        "be recovered"
    )


def has_smiles(items: Sequence[Any]) -> bool:
    """Return whether these are all `Data` objects of molecules."""
    return all(is_pyg_data(item) and isinstance(item.get("smiles"), str) for item in items)


def _usual_featurisers() -> Iterator[Transform]:
    from torch_geometric.utils import from_smiles

    yield from_smiles
    for hydrogens, kekulize in ((True, False), (False, True), (True, True)):
        yield partial(from_smiles, with_hydrogen=hydrogens, kekulize=kekulize)
    if find_spec("ogb"):
        yield import_module("ogb.utils").smiles2graph


def _from_data(featuriser: Transform, like: Any) -> Transform:
    """Return a function from `Data` with a `smiles` to the same with the featuriser's tensors.

    They get the types that they have in `like`.
    """
    types = {key: like[key].dtype for key in _FEATURISED if key in like}

    def featurise(given: Any) -> Any:
        data = as_data(featuriser(given.smiles))
        for key in types.keys() & data.keys():
            data[key] = data[key].to(types[key])
        for key in given.keys():  # noqa: SIM118
            if key not in data:
                data[key] = given[key]
        return data

    featurise.__name__ = transform_name(featuriser)
    return featurise


def _of_smiles(featuriser: Transform) -> Transform:
    """Return a featuriser of RDKit's molecules as one of SMILES."""

    def featurise(smiles: str) -> Any:
        return featuriser(rdkit().MolFromSmiles(smiles))

    featurise.__name__ = transform_name(featuriser)
    return featurise


def find_featuriser(
    items: Sequence[Any], transform: Transform | None, pre_transform: Transform | None
) -> tuple[Transform, bool] | None:
    """Return the function that makes each item's tensors from its `smiles`, and whether
    `transform` is part of it. Return None if no featuriser at hand does.
    """
    own = []
    if transform is not None and not is_pyg_transform(parts_of(transform)[0]):
        own = [transform, _of_smiles(transform)]
    keys = [key for key in _FEATURISED if key in items[0]]
    for featuriser in chain(own, _usual_featurisers()):
        steps = [featuriser] if pre_transform is None else [featuriser, pre_transform]
        if all(_reproduces(steps, item.smiles, item, keys) for item in items):
            return _from_data(_chained(steps), items[0]), featuriser in own
    return None


def _chained(steps: Sequence[Transform]) -> Transform:
    def run(smiles: str) -> Any:
        return reduce(lambda made, step: as_data(step(made)), steps, smiles)

    run.__name__ = " and ".join(map(transform_name, steps))
    return run


def molecule_graphs(items: Sequence[Any], featurise: Transform) -> list[Graph]:
    """Return the items' molecules. Each remembers the attributes that `featurise` does not make."""
    import torch_geometric

    made = set(featurise(torch_geometric.data.Data(smiles=items[0].smiles)).keys()) - {"smiles"}
    graphs = []
    for item, graph in zip(items, remembering([item.smiles for item in items]), strict=True):
        given = copy.copy(item)
        for key in (made | {"num_nodes"}) & set(item.keys()):
            del given[key]
        graphs.append(with_source(graph, given, featurise))
    return graphs
