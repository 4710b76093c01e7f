"""Split the user's arguments into raw graphs, and a model that includes their preprocessing."""

import copy
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import Any

from mdidm import _graphs
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, is_one_graph, is_pyg_data, remembering, with_edge_index
from mdidm._io import Source, read
from mdidm._models._black_box import FunctionModel
from mdidm._models._calling import Forward
from mdidm._models._ensemble import Ensemble
from mdidm._models._evidence import is_derived, preprocessing_sign, refusal, require_raw
from mdidm._models._model import Model
from mdidm._models._mpnn import MPNN, Training
from mdidm._models._preprocessed import (
    Preprocessed,
    Transform,
    differing_part,
    is_pyg_transform,
    parts_of,
    preprocess,
    transform_names,
)
from mdidm._models._pyg import TorchModel

_FEATURISED = ("x", "edge_index", "edge_attr")


def pyg_model(
    module: Any,
    *,
    feature_names: Iterable[str] | None = None,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
) -> Model:
    """Turn a PyTorch Geometric module into a callable from a raw graph to an array.

    The module's `forward` takes either one `Data` object, or arguments named after its attributes,
    such as `x`, `edge_index`, `edge_attr` and `batch`. A graph that came from a `Data` object gives
    it that object's own tensors. It runs in evaluation mode and without gradients, on the device
    and in the precision of its parameters, and is left as it was found.

    Parameters
    ----------
    feature_names : the columns that the model was trained on. A graph's features are then matched
        to them by name; otherwise they are passed as they are.
    transform, forward, fixed_features : as for `audit`.

    Returns
    -------
    A model. It has `metric` and `bound(g, h)` if the module is a stack of GCNConv, SAGEConv,
    GraphConv and GINConv layers, and there is no transform.
    """
    return with_inputs(TorchModel(module, feature_names), transform, forward, fixed_features)


def as_model(model: Any, name: str = "") -> Model:
    """Return the `Model` for an MPNN or a list of them, a training run, a module or a function."""
    if isinstance(model, Model):
        return model
    if isinstance(model, Training):
        return model.model
    if isinstance(model, list | tuple) and model and all(isinstance(m, MPNN) for m in model):
        return Ensemble(model)
    if isinstance(model, getattr(sys.modules.get("torch.nn"), "Module", ())):
        return TorchModel(model, name=name)
    if isinstance(model, type) and hasattr(model, "forward"):
        raise InputError(f"{model.__name__} is a class. Give a trained instance of it.")
    if not callable(model):
        raise InputError(f"The model must be callable on a graph, not a {type(model).__name__}.")
    return FunctionModel(model, name or getattr(model, "__name__", type(model).__name__))


def _split(model: Model) -> tuple[Model, tuple[Transform, ...]]:
    """Return a model without its transforms, and those."""
    return (model.model, model.transforms) if isinstance(model, Preprocessed) else (model, ())


def with_inputs(
    model: Any, transform: Transform | None, forward: Forward | None, fixed_features: bool
) -> Model:
    """Return the `Model` that these arguments of `audit` describe."""
    inner, transforms = _split(as_model(model))
    fixed_features = fixed_features or inner.fixed_features
    if isinstance(transform, type):
        raise InputError(f"transform is the class {transform.__name__}. Give an instance of it.")
    if transform is not None:
        if not callable(transform):
            raise InputError(f"transform must be a function, not {type(transform).__name__}.")
        transforms = (transform, *transforms)
    if forward is not None:
        if not isinstance(inner, TorchModel):
            raise InputError("forward= says how a torch module is called, and this is none.")
        inner = inner.with_forward(forward)
    if fixed_features and not inner.fixed_features:
        inner = copy.copy(inner)
        vars(inner)["fixed_features"] = True  # some models are frozen
    return Preprocessed(inner, transforms) if transforms else inner


def prepare(
    model: Any,
    graphs: Any,
    transform: Transform | None = None,
    forward: Forward | None = None,
    fixed_features: bool = False,
    *,
    edits: bool = True,
    links: bool = False,
    strict: bool = True,
) -> tuple[Model, Collection]:
    """Return a model of raw graphs, and the raw graphs, checked against each other.

    With `edits`, the graphs are about to be changed, so preprocessed ones are refused. With
    `strict`, so is a random model. With `links`, the model needs the links to predict, and so
    cannot be tried yet.
    """
    subject, given = _split(with_inputs(model, transform, forward, fixed_features))
    raw, transforms = raw_graphs(graphs, given, strict=edits and not subject.fixed_features)
    if transforms:
        subject = Preprocessed(subject, transforms)
    if not links:
        _require_fit(subject, raw)
        if strict:
            subject.require_deterministic(raw)
    if edits:
        require_raw(subject, raw)
    return subject, raw


def _require_fit(model: Model, graphs: Collection) -> None:
    """Raise if the model fails on the graphs, with the likely cause if that is the pipeline."""
    try:
        model.require_fit(graphs)
    except InputError as error:
        if isinstance(model, TorchModel) and _graphs.are_molecules(graphs):
            advice = "For molecules, give your featuriser, as in transform=from_smiles."
        elif model.preprocessing and (found := preprocessing_sign(None, graphs)):
            advice = f"{found}, so {model.preprocessing} may have run twice. Give the raw graphs."
        else:
            raise
        raise InputError(f"{advice} {error}") from error


def prepare_one(
    model: Any, graph: Any, transform: Transform | None, forward: Forward | None, fixed: bool
) -> tuple[Model, Graph]:
    """Return what `prepare` does, for one graph or molecule that is about to be changed."""
    subject, graphs = prepare(model, graph, transform, forward, fixed)
    if len(graphs) > 1:
        raise InputError(f"This takes one graph, and there are {len(graphs):,}. Choose one.")
    return subject, graphs[0]


def raw_graphs(
    graphs: Any, transforms: Sequence[Transform] = (), *, strict: bool
) -> tuple[Collection, list[Transform]]:
    """Return the raw graphs, and all that turns one into a model's input, `transforms` last.

    With `strict`, graphs that are known to be preprocessed are refused if the raw ones cannot be
    recovered. Otherwise they count as raw.
    """
    stored, own, pre_transform = _without_transform(graphs)
    items = _items(stored)
    given = list(transforms)
    steps: list[Transform] = []
    try:
        if all(is_pyg_data(item) and isinstance(item.get("smiles"), str) for item in items):
            items, featurise, given = _from_smiles(items, given, pre_transform)
            steps = [featurise]
        elif pre_transform is not None:
            items = _before_pre_transform(items, pre_transform)
            steps = [pre_transform]
    except InputError:
        if strict:
            raise
    if not steps and is_pyg_data(items[0]) and _graphs.matrix_name(items[0]):
        steps = [_to_matrix(items)]
        items = [with_edge_index(item) for item in items]
    if own is not None:
        steps.append(own)
    used = [repr(parts_of(step)) for step in steps]
    steps += [each for each in given if repr(parts_of(each)) not in used]

    if isinstance(items[0], str):
        found = Collection(remembering(items))
    else:
        found = _graphs.as_collection(items)
        if steps:
            found = found.with_graphs(remembering(items, found))
    if isinstance(name := getattr(graphs, "name", None), str) and not found.name:
        found = Collection(found, found.labels, attributes=found.attributes, name=name)
    return found, steps


def _without_transform(graphs: Any) -> tuple[Any, Transform | None, Transform | None]:
    """Return a data set, subset or loader as it is stored, its transform and its pre_transform."""
    if is_one_graph(graphs):
        return graphs, None, None
    if hasattr(graphs, "pre_transform") and hasattr(graphs, "transform"):
        stored = copy.copy(graphs)
        stored.transform = None
        return stored, graphs.transform, graphs.pre_transform
    if hasattr(graphs, "dataset"):
        stored, transform, pre_transform = _without_transform(graphs.dataset)
        if transform is not None:
            chosen = graphs.indices if hasattr(graphs, "indices") else sorted(graphs.sampler)
            graphs = [stored[int(k)] for k in chosen]
        return graphs, transform, pre_transform
    if hasattr(graphs, "datasets"):  # a + b
        parts = [_without_transform(each) for each in graphs.datasets]
        if len({repr(part[1:]) for part in parts}) > 1:
            raise InputError("These data sets have different transforms. Take them one at a time.")
        return [item for part in parts for item in part[0]], *parts[0][1:]
    return graphs, None, None


def _items(graphs: Any) -> Sequence[Any]:
    """Return the graphs, molecules or SMILES in whatever was given, not yet converted."""
    if isinstance(graphs, Collection):
        return graphs
    if isinstance(graphs, str) or is_one_graph(graphs):
        return [graphs]
    if not (hasattr(graphs, "columns") and hasattr(graphs, "to_csv")):
        return _graphs.members(graphs, "graphs", smiles=True)
    if found := [name for name in graphs.columns if any(map(_graphs.is_rdkit, graphs[name][:5]))]:
        raise InputError(
            f"The table holds RDKit molecules. Give that column, table[{found[0]!r}], and "
            "another as labels=."
        )
    table = read(Source("table.csv", graphs.to_csv(index=False).encode()))
    for warning in table.warnings:
        warnings.warn(warning, stacklevel=2)
    return table.collection


def _reproduces(transforms: Sequence[Transform], raw: Any, given: Any, keys: Any = None) -> bool:
    """Return whether the transforms make exactly the tensors of `given`, or those named."""
    try:
        made = preprocess(transforms, raw)
        keys = keys or {*made.keys(), *given.keys()} - {"num_nodes"}
        first, second = ({k: each[k] for k in keys if k in each} for each in (made, given))
        return not differing_part(first, second)
    except Exception:  # it does not take such an object, or does not make a `Data`
        return False


def _to_matrix(items: Sequence[Any]) -> Any:
    """Return the transform from `edge_index` to the `adj_t` or `adj` that these graphs have."""
    import torch
    from torch_geometric import transforms
    from torch_geometric.utils import to_dense_adj, to_torch_coo_tensor

    name = _graphs.matrix_name(items[0])
    like = items[0][name]
    if not hasattr(like, "layout"):  # a SparseTensor of torch-sparse
        return transforms.ToSparseTensor()
    if name == "adj" and "mask" in items[0]:
        sizes = {len(item.mask) for item in items}
        return transforms.ToDense(sizes.pop() if len(sizes) == 1 else None)

    def adjacency_matrix(data: Any) -> Any:
        ends = data.edge_index.flip(0) if name == "adj_t" else data.edge_index
        if like.layout == torch.strided:
            matrix = to_dense_adj(ends, None, data.edge_weight, data.num_nodes)[0]
        else:
            matrix = to_torch_coo_tensor(ends, data.edge_weight, data.num_nodes)
            matrix = matrix.to_sparse(layout=like.layout)
        data.edge_index = data.edge_weight = None
        data[name] = matrix.to(like.dtype)
        return data

    return transforms.Compose([adjacency_matrix])  # which marks it as taking `Data`


def _before_pre_transform(items: Sequence[Any], pre_transform: Transform) -> list[Any]:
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
    for kept in product(either, either, either, sorted(widths)):
        pairs = zip(plain, items, strict=True)
        if all(_reproduces([pre_transform], _stripped(a, *kept).clone(), b) for a, b in pairs):
            raw = [_stripped(data, *kept) for data in plain]
            # Graphs that `TwoHop` has made complete reproduce themselves, yet are not the raw ones.
            if not any(_restores_edges(pre_transform, data) for data in raw[:32]):
                return raw
    further = [key for key in items[0].to_dict() if is_derived(key) and key != "num_nodes"]
    raise refusal(
        f"The data set's pre_transform, {transform_names(pre_transform)}, has computed "
        f"{', '.join(further) or 'x or edge_index'} from raw graphs that cannot be recovered"
    )


def _stripped(data: Any, last_node: bool, loops: bool, weights: bool, width: int) -> Any:
    """Return `data` with only raw attributes, `width` columns of x, and without what is False."""
    import torch

    if not last_node:
        data = data.subgraph(torch.arange(data.num_nodes - 1))
    if not loops:
        data = data.edge_subgraph(data.edge_index[0] != data.edge_index[1])
    raw = copy.copy(data)
    for name, value in data.to_dict().items():
        if hasattr(value, "detach") and is_derived(name):
            del raw[name]
    if not weights:
        raw.edge_weight = None
    if not last_node:
        raw.edge_type = None
    if data.x is not None and data.x.ndim == 2:
        raw.x = data.x[:, :width] if width else None
    if raw.x is None:
        raw.num_nodes = data.num_nodes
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


def _featurisers(transforms: Sequence[Transform]) -> Iterator[list[Transform]]:
    """Yield the functions that may lead from SMILES to `Data`, the user's first."""
    from torch_geometric.utils import from_smiles

    if transforms and not is_pyg_transform(parts_of(transforms[0])[0]):
        yield [transforms[0]]
        yield [_graphs.rdkit().MolFromSmiles, transforms[0]]
    for hydrogens, kekulize in product((False, True), repeat=2):
        yield [partial(from_smiles, with_hydrogen=hydrogens, kekulize=kekulize)]
    if find_spec("ogb"):
        yield [import_module("ogb.utils").smiles2graph]


def _from_smiles(
    items: Sequence[Any], transforms: Sequence[Transform], pre_transform: Transform | None
) -> tuple[Collection, Transform, list[Transform]]:
    """Return the molecules of `Data` objects, their featuriser, and the transforms after that.

    The featuriser takes `Data` with a `smiles`, and the molecules remember the attributes that it
    does not make. Raises an InputError if none at hand makes exactly the items' tensors.
    """
    types = {key: items[0][key].dtype for key in _FEATURISED if key in items[0]}
    after = [] if pre_transform is None else [pre_transform]
    for featuriser in _featurisers(transforms):
        steps = [*featuriser, *after]
        if all(_reproduces(steps, item.smiles, item, types) for item in items):
            break
    else:
        raise refusal(
            "These are molecules, and no featuriser at hand makes their x and edge_attr from "
            "their smiles: yours must give exactly these tensors"
        )

    def featurise(given: Any) -> Any:
        data = preprocess(steps, given.smiles)
        for key in types.keys() & data.keys():
            data[key] = data[key].to(types[key])
        for key in set(given.keys()) - set(data.keys()):
            data[key] = given[key]
        return data

    featurise.__name__ = transform_names(featuriser[-1], *after)
    made = {*preprocess(steps, items[0].smiles).keys(), "num_nodes"} - {"smiles"}
    graphs = []
    for item, graph in zip(items, remembering([item.smiles for item in items]), strict=True):
        given = copy.copy(item)
        for key in made & set(item.keys()):
            del given[key]
        graphs.append(_graphs.with_source(graph, given, featurise))
    with warnings.catch_warnings(action="ignore"):  # of tensors that the graphs won't have
        molecules = Collection(items).with_graphs(graphs)
    return molecules, featurise, [each for each in transforms if each not in steps]
