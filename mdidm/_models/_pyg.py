"""PyTorch Geometric models as callables on our graphs."""

import inspect
import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mdidm._errors import InputError, missing_extra
from mdidm._graphs import Graph
from mdidm._models._columns import Columns
from mdidm._text import listed
from mdidm._types import Floats


def pyg_model(
    module: Any, *, feature_names: Iterable[str] | None = None
) -> Callable[[Graph], Floats]:
    """Turn a PyTorch Geometric model into a callable from a `Graph` to an array.

    The model's `forward` takes either one `Data` object, or arguments named among `x`,
    `edge_index`, `edge_weight`, `edge_attr` and `batch`. It runs in evaluation mode and without
    gradients, on the device and in the precision of its parameters, and is left as it was found.

    Parameters
    ----------
    feature_names : the columns that the model was trained on. A graph's features are then matched
        to them by name; otherwise they are passed as they are.
    """
    try:
        import torch
        from torch_geometric.data import Batch, Data
    except ImportError:
        raise missing_extra("This needs PyTorch Geometric", "torch") from None
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
    names = None if feature_names is None else tuple(feature_names)
    columns = None if names is None else Columns(len(names), names)
    wanted, lock = _arguments(module), threading.Lock()

    def call(graph: Graph) -> Floats:
        like = next((p for p in module.parameters() if p.is_floating_point()), torch.zeros(0))
        arrays = _arrays(graph, columns)
        tensors = {
            key: torch.tensor(a, dtype=like.dtype if a.dtype.kind == "f" else torch.long)
            for key, a in arrays.items()
        }
        data = Batch.from_data_list([Data(**tensors)]).to(like.device)
        with lock, torch.no_grad():  # the app's visitors share one model, and its mode
            modes = [(part, part.training) for part in module.modules()]
            module.eval()
            try:
                given = {name: getattr(data, name, None) for name in wanted}
                output = module(**given) if wanted else module(data)
            finally:
                for part, training in modes:
                    part.training = training
        if not isinstance(output, torch.Tensor):
            raise InputError(f"forward must return one tensor, not a {type(output).__name__}.")
        return np.asarray(output.cpu().double().numpy()).ravel()

    call.__name__ = type(module).__name__
    return call


def _arguments(module: Any) -> list[str]:
    """The tensors that `forward` asks for by name; none if it takes a `Data` object."""
    parameters = inspect.signature(module.forward).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    known = [
        p.name for p in named if p.name in ("x", "edge_index", "edge_weight", "edge_attr", "batch")
    ]
    unknown = [p.name for p in named if p.default is p.empty and p.name not in known]
    if len(unknown) == 1 and named[0].name == unknown[0] and "edge_index" not in known:
        return []
    if unknown:
        raise InputError(
            f"forward needs {listed(unknown)}, which a graph does not supply. Wrap the model in a "
            "module whose forward takes one Data object."
        )
    return known


def _arrays(graph: Graph, columns: Columns | None) -> dict[str, Any]:
    if not graph.equal_masses:
        raise InputError("PyTorch Geometric has no node masses. Use a twin blow-up of this graph.")
    x = graph.features
    if columns is not None:
        if unseen := columns.unseen(x, graph.feature_names):
            warnings.warn(f"The model has not seen {listed(unseen)}.", stacklevel=3)
        x = columns.take(x, graph.feature_names, "node features")
    arrays = {"x": x, "edge_index": np.stack(graph.edges), "edge_weight": graph.weights}
    return arrays | ({} if graph.edge_features is None else {"edge_attr": graph.edge_features})
