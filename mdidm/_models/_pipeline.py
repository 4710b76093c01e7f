"""Split the user's arguments into raw graphs, and a model that includes their preprocessing."""

import copy
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import (
    Collection,
    Graph,
    are_molecules,
    as_collection,
    is_one_graph,
    is_pyg_data,
    is_rdkit,
    matrix_name,
    members,
    remembering,
)
from mdidm._io import Source, read
from mdidm._models._calling import Forward
from mdidm._models._evidence import preprocessing_sign, refusal, require_raw
from mdidm._models._model import Model
from mdidm._models._outside import as_model
from mdidm._models._preprocessed import Preprocessed, Transform, parts_of
from mdidm._models._pyg import TorchModel
from mdidm._models._raw_data import (
    before_pre_transform,
    find_featuriser,
    from_matrices,
    has_smiles,
    molecule_graphs,
    without_transform,
)
from mdidm._models._recognition._recognised import TracedModel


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
    return with_inputs(TracedModel(module, feature_names), transform, forward, fixed_features)


def _checked(transform: Any) -> Transform:
    if isinstance(transform, type):
        raise InputError(f"transform is the class {transform.__name__}. Give an instance of it.")
    if not callable(transform):
        raise InputError(
            f"transform must be a function of a graph, not {type(transform).__name__}."
        )
    function: Transform = transform
    return function


def _items(graphs: Any) -> Sequence[Any]:
    """Return the graphs, molecules or SMILES in whatever was given, not yet converted."""
    if isinstance(graphs, str) or is_one_graph(graphs):
        return [graphs]
    if hasattr(graphs, "columns") and hasattr(graphs, "to_csv"):
        if found := [name for name in graphs.columns if any(map(is_rdkit, graphs[name][:5]))]:
            raise InputError(
                f"The table holds RDKit molecules. Give that column, table[{found[0]!r}], and "
                "another as labels=."
            )
        table = read(Source("table.csv", graphs.to_csv(index=False).encode()))
        for warning in table.warnings:
            warnings.warn(warning, stacklevel=2)
        return table.collection
    if isinstance(graphs, Collection):
        return graphs
    return members(graphs, "graphs", smiles=True)


def _same(first: Transform, second: Transform) -> bool:
    return repr(parts_of(first)) == repr(parts_of(second))


def raw_graphs(
    graphs: Any, transforms: Sequence[Transform] = (), *, strict: bool
) -> tuple[Collection, list[Transform]]:
    """Return the raw graphs, and all that turns one into a model's input, `transforms` last.

    With `strict`, graphs that are known to be preprocessed are refused if the raw ones cannot be
    recovered. Otherwise they count as raw.
    """
    stored, own, pre_transform = without_transform(graphs)
    items, name = _items(stored), getattr(graphs, "name", None)
    steps, given = list[Transform](), list(transforms)
    if not isinstance(items, Collection) and has_smiles(items):
        found = find_featuriser(items, given[0] if given else None, pre_transform)
        if found is not None:
            featurise, is_users = found
            steps, given = [featurise], given[1:] if is_users else given
            with warnings.catch_warnings(action="ignore"):  # of tensors that the graphs won't have
                items = Collection(items).with_graphs(molecule_graphs(items, featurise))
        elif strict:
            raise refusal(
                "These are molecules, and no featuriser at hand makes their x and edge_attr from "
                "their smiles: yours must give exactly these tensors"
            )
    elif pre_transform is not None:
        try:
            items, steps = before_pre_transform(items, pre_transform), [pre_transform]
        except InputError:
            if strict:
                raise
    if not steps and is_pyg_data(items[0]) and matrix_name(items[0]):
        items, restore = from_matrices(items)
        steps = [restore]
    steps += [] if own is None else [own]
    steps += [each for each in given if not any(_same(each, step) for step in steps)]

    if isinstance(items[0], str):
        collection = Collection(remembering(items))
    else:
        collection = as_collection(items)
        if steps:
            collection = collection.with_graphs(remembering(items, collection))
    if isinstance(name, str) and not collection.name:
        labels, attributes = collection.labels, collection.attributes
        collection = Collection(collection, labels, attributes=attributes, name=name)
    return collection, steps


def with_inputs(
    model: Any, transform: Transform | None, forward: Forward | None, fixed_features: bool
) -> Model:
    """Return the `Model` that these arguments of `audit` describe."""
    subject = as_model(model)
    transforms = [] if transform is None else [_checked(transform)]
    fixed_features = bool(fixed_features) or subject.fixed_features
    if isinstance(subject, Preprocessed):
        transforms += subject.transforms
        subject = subject.model
    if forward is not None:
        if not isinstance(subject, TorchModel):
            raise InputError("forward= says how a torch module is called, and this is none.")
        subject = subject.with_forward(forward)
    if fixed_features != subject.fixed_features:
        subject = copy.copy(subject)
        vars(subject)["fixed_features"] = True
    return Preprocessed(subject, tuple(transforms)) if transforms else subject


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
    `links`, the model cannot be tried yet, since it needs the links to predict.
    """
    subject, transforms = with_inputs(model, transform, forward, fixed_features), []
    if isinstance(subject, Preprocessed):
        transforms = list(subject.transforms)
        subject = subject.model
    collection, steps = raw_graphs(graphs, transforms, strict=edits and not subject.fixed_features)
    if steps:
        subject = Preprocessed(subject, tuple(steps))
    if not links:
        _require_fit(subject, collection)
        if strict:
            subject.require_deterministic(collection)
    if edits:
        require_raw(subject, collection)
    return subject, collection


def _require_fit(model: Model, graphs: Collection) -> None:
    """Raise if the model fails on the graphs, with the likely cause if that is the pipeline."""
    try:
        model.require_fit(graphs)
    except InputError as error:
        if isinstance(model, TorchModel) and are_molecules(graphs):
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
