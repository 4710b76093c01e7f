"""Call a torch module on a batch, find its prediction, and leave the module as it was."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Tensors
from mdidm._text import listed
from mdidm._types import Floats

#: How the user calls her module: from the module and a `Batch` to the prediction.
Forward: TypeAlias = Callable[[Any, Any], Any]
#: The attribute of a batch that holds the links to predict.
LINKS = "edge_label_index"

_USUAL = ("x", "edge_index", "edge_weight", "edge_attr", "edge_type", "batch", "ptr", "z", "pos")
_USUAL_TOO = ("adj_t", "adj", LINKS)
_SYNONYMS = {"edge_weights": "edge_weight", "edge_types": "edge_type"}
_SYNONYMS |= dict.fromkeys(["edge_attrs", "edge_features", "edge_feat"], "edge_attr")
_SYNONYMS |= dict.fromkeys(["batch_index", "batch_idx"], "batch")
_PREDICTION_KEYS = {"logits", "prediction", "pred", "out", "output"}
#: Aggregations that do not depend on the order of the edges.
_UNORDERED = {f"{kind}Aggregation" for kind in ("Sum", "Mean", "Max", "Min")}
#: The app's visitors share a module and its mode, and tracing one patches all of torch.
_LOCK = threading.RLock()


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Switch to evaluation mode without gradients, and hide any graph that a layer has cached."""
    import torch

    with _LOCK, torch.no_grad():
        saved = []
        for part in module.modules():
            changes: dict[str, Any] = {"training": False}
            if vars(part).get("cached") is True:  # it would answer for the first graph it saw
                changes |= {name: None for name in vars(part) if name.startswith("_cached_")}
                changes["cached"] = False
            for name, value in changes.items():
                if getattr(part, name) is not value:
                    saved.append((part, name, getattr(part, name)))
                    setattr(part, name, value)
        try:
            yield
        finally:
            for part, name, value in saved:
                setattr(part, name, value)


def first_width(module: Any) -> int | None:
    """Return how many features the module's first layer takes, if it says so."""
    for part in module.modules():
        if hasattr(part, "num_embeddings"):
            return None
        width = getattr(part, "in_channels", getattr(part, "in_features", None))
        if isinstance(width, int) and width > 0:
            return width
    return None


def _edge_width(part: Any) -> Any:
    if type(part).__name__ == "GINEConv":
        return first_width(part.lin or part.nn)
    return getattr(part, "edge_dim", None)


def _parameters(module: Any, method: str = "forward") -> dict[str, bool]:
    """Return each parameter of a method and whether it is required; none if it takes a `Data`."""
    function = getattr(module, method)
    if hasattr(function, "schema"):  # TorchScript
        found = {a.name: not a.has_default_value() for a in function.schema.arguments[1:]}
    elif hasattr(getattr(module, "signature", None), "param_dict"):  # PyG's Sequential
        found = dict.fromkeys(module.signature.param_dict, True)
    else:
        named = {
            p.name: p.default is p.empty
            for p in inspect.signature(function).parameters.values()
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }
        if not named and hasattr(module, "encoder"):  # PyG's GAE passes everything on
            return _parameters(module.encoder)
        found = named
    required = [name for name, needed in found.items() if needed]
    takes_edges = found.keys() & {"edge_index", "adj_t"}
    return found if takes_edges or len(required) > 1 or required == ["x"] else {}


def adjacency_t(batch: Any) -> Any:
    """Return the transposed sparse adjacency matrix that PyG's `ToSparseTensor` would give."""
    from torch_geometric.utils import to_torch_csr_tensor

    return to_torch_csr_tensor(batch.edge_index.flip(0), batch.edge_weight, batch.num_nodes)


@cache
def _batch_class() -> Any:
    from torch_geometric.data import Batch, Data

    class Graphs(Data):  # type: ignore[misc]
        def __getattr__(self, key: str) -> Any:
            if key == "adj_t" and key not in self._store:
                return adjacency_t(self)
            return super().__getattr__(key)

    return type(Batch(_base_cls=Graphs))


def _dense_inputs(batch: Any) -> dict[str, Any]:
    from torch_geometric.utils import to_dense_adj, to_dense_batch

    x, mask = to_dense_batch(batch.x, batch.batch)
    adj = to_dense_adj(batch.edge_index, batch.batch, batch.edge_weight, max_num_nodes=x.size(1))
    return {"x": x, "adj": adj.to(x.dtype), "mask": mask}


class Call:
    """How one module takes a batch. `parameters` is empty if it takes the batch whole."""

    def __init__(self, module: Any, forward: Forward | None = None) -> None:
        self.module, self.forward = module, forward
        self.parameters = {} if forward else _parameters(module)
        self.required = [name for name, required in self.parameters.items() if required]
        if self.required and not self.parameters.keys() & {*_USUAL, *_USUAL_TOO}:
            raise InputError(
                f"forward needs {listed(self.required)}, which a graph does not supply. "
                + self.advice()
            )
        #: Whether it predicts links by `decode(encode(…), links)`.
        self.decodes = (
            forward is None
            and hasattr(module, "encode")
            and hasattr(module, "decode")
            and LINKS not in self.parameters
        )
        parts = list(module.modules())
        kinds = {type(getattr(part, "aggr_module", None)).__name__ for part in parts}
        self._sorts = bool(kinds - _UNORDERED - {"NoneType"})
        self._dense = any(type(part).__name__.startswith("Dense") for part in parts)
        self.edge_width: int | None = next(filter(None, map(_edge_width, parts)), None)

    def role(self, parameter: str, parameters: Mapping[str, bool] | None = None) -> str:
        """Return the attribute that a parameter stands for. A first one such as `h` is `x`."""
        parameters = parameters or self.parameters
        first = parameter == next(iter(parameters)) and "x" not in parameters
        if first and parameter not in (*_USUAL, *_USUAL_TOO):
            return "x"
        return _SYNONYMS.get(parameter, parameter)

    def advice(self, pick: str = "", x: str = "batch.x") -> str:
        """Return a sentence with a `forward=` for this module, which ends in `pick`."""
        roles = [self.role(name) for name in self.required]
        arguments = [x if role == "x" else f"batch.{role}" for role in roles]
        arguments += [f"{name}=batch.batch" for name in self.parameters if name == "batch"]
        if "batch" in self.required:
            arguments.pop()
        call = f"net({', '.join(arguments or ['batch'])}){pick}"
        return f"Say how the model is called, as in forward=lambda net, batch: {call}."

    def in_order(self, union: Tensors) -> Tensors:
        """Sort the edges by target, if a layer such as an LSTM aggregation needs that."""
        if not self._sorts:
            return union
        order = np.argsort(union.edge_index[1], kind="stable")
        edges = {name: table[order] for name, table in union.edges.items()}
        return replace(union, edge_index=union.edge_index[:, order], edges=edges)

    def batch(self, union: Tensors, sizes: Sequence[int]) -> Any:
        """Return a union of graphs of these sizes as a `Batch`, which shares its memory."""
        import torch

        union = self.in_order(union)
        arrays = {**union.whole, **union.nodes, **union.edges, "edge_index": union.edge_index}
        arrays["batch"] = np.repeat(np.arange(len(sizes)), sizes)
        arrays["ptr"] = np.cumsum([0, *sizes])
        given = {
            name: array.tolist() if array.dtype.kind == "U" else torch.from_numpy(array)
            for name, array in arrays.items()
        }
        if "x" not in given:
            given["num_nodes"] = union.n_nodes
        return _batch_class()(**given)

    def placed(self, batch: Any) -> Any:
        """Move a batch to the module's device, and its real numbers to the module's precision."""
        import torch

        like = next((p for p in self.module.parameters() if p.is_floating_point()), torch.zeros(0))
        for name, value in batch.to_dict().items():
            if isinstance(value, torch.Tensor):
                dtype = like.dtype if value.is_floating_point() else value.dtype
                if (value.device, value.dtype) != (like.device, dtype):
                    batch[name] = value.to(like.device, dtype)
        return batch

    def __call__(self, batch: Any, lost: Mapping[str, str] | None = None) -> Floats:
        """Return the prediction. `lost` says why the batch lacks some attributes."""
        with evaluating(self.module):
            output = self.invoke(self.module, self.placed(batch), lost or {})
        key = self.prediction_key(output)
        prediction = output if key is None else output[key]
        return np.array(prediction.cpu().double().numpy())

    def invoke(self, net: Any, batch: Any, lost: Mapping[str, str]) -> Any:
        """Return all that `net` returns for this batch."""
        if self.forward is not None:
            return self.forward(net, batch)
        function, parameters = net, self.parameters
        decodes = self.decodes and LINKS in batch
        if decodes:
            function, parameters = net.encode, _parameters(net, "encode")
        if parameters:
            output = function(**self._arguments(parameters, batch, lost))
        else:
            output = function(batch)
        return net.decode(output, batch[LINKS]) if decodes else output

    def _arguments(
        self, parameters: Mapping[str, bool], batch: Any, lost: Mapping[str, str]
    ) -> dict[str, Any]:
        """An optional argument that the graph lacks keeps its default."""
        import torch

        dense = self._dense and "adj" in parameters and "adj" not in batch
        derived = _dense_inputs(batch) if dense else {}
        named = {}
        for name, required in parameters.items():
            role = self.role(name, parameters)
            if name == "y" and not required:
                continue
            if role in derived:
                named[name] = derived[role]
            elif name in batch or role in batch:
                named[name] = batch[name if name in batch else role]
            elif name in lost:
                raise InputError(f"The model takes {name}, which is lost: {lost[name]}.")
            elif not required:
                continue
            elif role == "adj_t":
                named[name] = adjacency_t(batch)
            elif role == "edge_index" and "adj_t" in batch:  # PyG's layers take either
                named[name] = batch["adj_t"]
            elif role == "edge_weight" and "weight" in batch:  # as `from_networkx` calls it
                named[name] = batch["weight"]
            elif role == "edge_weight":
                named[name] = torch.ones_like(batch["edge_index"][0], dtype=batch["x"].dtype)
            elif role == "edge_attr":
                named[name] = None
            elif role == LINKS:
                raise InputError("The model predicts links. Give them as links=, shape (2, links).")
            else:
                raise InputError(
                    f"forward needs {name!r}, which this graph does not have. {self.advice()}"
                )
        return named

    def prediction_key(self, output: Any) -> int | str | None:
        """Return where the prediction is in a tuple or a dictionary, or None for one tensor.

        That is the one tensor that is not a single number, as a loss is, or the one that is named
        as a prediction.
        """
        import torch

        if isinstance(output, torch.Tensor):
            return None
        items: dict[Any, Any] = {}
        if isinstance(output, Mapping):
            items = dict(output)
        elif isinstance(output, tuple | list):
            items = dict(enumerate(output))
        tensors = {key: value for key, value in items.items() if isinstance(value, torch.Tensor)}
        named = tensors.keys() & _PREDICTION_KEYS
        found = list(named) or [key for key, value in tensors.items() if value.ndim]
        if len(found) == 1:
            key: int | str = found[0]
            return key
        if not tensors:
            raise InputError(f"forward returns a {type(output).__name__}. {self.advice('.logits')}")
        shapes = ", ".join(f"[{key!r}] {tuple(value.shape)}" for key, value in tensors.items())
        raise InputError(
            f"forward returns several tensors, of shapes {shapes}, and any could be the "
            f"prediction. {self.advice(f'[{next(iter(tensors))!r}]')}"
        )
