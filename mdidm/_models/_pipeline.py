"""Split the user's arguments into raw graphs, and a model that includes their preprocessing."""

import copy
import sys
from collections.abc import Iterable
from typing import Any

from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph, are_molecules
from mdidm._models._black_box import FunctionModel
from mdidm._models._calling import Forward
from mdidm._models._ensemble import Ensemble
from mdidm._models._evidence import preprocessing_sign, require_raw
from mdidm._models._model import Model
from mdidm._models._mpnn import MPNN, Training
from mdidm._models._preprocessed import Preprocessed, Transform
from mdidm._models._pyg import TorchModel
from mdidm._models._raw_data import raw_graphs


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
