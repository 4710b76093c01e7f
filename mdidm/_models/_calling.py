"""Call a torch module on a batch, really or symbolically, and leave the module as it was."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias
from unittest.mock import patch

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Tensors
from mdidm._text import count, describe_error, listed
from mdidm._types import Floats

#: How the user calls her module: from the module and a `Batch` to the prediction.
Forward: TypeAlias = Callable[[Any, Any], Any]
#: The attribute of a batch that holds the links to predict.
LINKS = "edge_label_index"
#: The attributes that a convolution or a readout may take.
GRAPH_INPUTS = ("x", "edge_index", "edge_weight", "edge_attr", "edge_type", "batch")

_ATTRIBUTES = {*GRAPH_INPUTS, "ptr", "z", "pos", "adj_t", "adj", LINKS}
_SYNONYMS = {"edge_weights": "edge_weight", "edge_types": "edge_type"}
_SYNONYMS |= dict.fromkeys(["edge_attrs", "edge_features", "edge_feat"], "edge_attr")
_SYNONYMS |= dict.fromkeys(["batch_index", "batch_idx"], "batch")
_PREDICTION_KEYS = {"logits", "prediction", "pred", "out", "output"}
#: Aggregations that do not depend on the order of the edges.
_UNORDERED = {f"{kind}Aggregation" for kind in ("Sum", "Mean", "Max", "Min")}
#: The app's visitors share a module and its mode, and tracing one patches all of torch.
_LOCK = threading.RLock()


class Caller:
    """The way in which one module takes a batch.

    `parameters` says for each of its parameters whether it is required, and is empty if the module
    takes the batch whole.
    """

    def __init__(self, module: Any, forward: Forward | None) -> None:
        self.module = module
        self.forward = forward
        self.parameters = {} if forward else _parameters(module)
        self.required = [name for name, required in self.parameters.items() if required]
        if self.required and not self.parameters.keys() & _ATTRIBUTES:
            needs = f"forward needs {listed(self.required)}, which a graph does not supply."
            raise InputError(f"{needs} {self._example()}")
        autoencoder = hasattr(module, "encode") and hasattr(module, "decode")
        self.decodes = autoencoder and forward is None and LINKS not in self.parameters
        parts = list(module.modules())
        aggregations = [part.aggr_module for part in parts if getattr(part, "aggr_module", None)]
        self._sorts = any(type(each).__name__ not in _UNORDERED for each in aggregations)
        self._dense = any(type(part).__name__.startswith("Dense") for part in parts)
        self.edge_width: int | None = next(filter(None, map(_edge_width, parts)), None)

    def sorted_edges(self, union: Tensors) -> Tensors:
        """Sort the edges by target, if a layer such as an LSTM aggregation needs that."""
        if not self._sorts:
            return union
        order = np.argsort(union.edge_index[1], kind="stable")
        edges = {name: table[order] for name, table in union.edges.items()}
        return replace(union, edge_index=union.edge_index[:, order], edges=edges)

    def batch(self, union: Tensors, sizes: Sequence[int]) -> Any:
        """Return a union of graphs of these sizes as a `Batch`, which shares its memory."""
        import torch

        union = self.sorted_edges(union)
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

    def to_device(self, batch: Any) -> Any:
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
        """Return the prediction, or raise with advice. `lost` says why some attributes lack."""
        try:
            with evaluating(self.module):
                output = self.invoke(self.module, self.to_device(batch), lost)
            return np.array(self.prediction(output).cpu().double().numpy())
        except InputError:
            raise
        except Exception as error:
            sentences = [f"{describe_error(error).rstrip('.')}.", self._advice(batch)]
            sentences += [f"It was not given {name}: {why}." for name, why in (lost or {}).items()]
            raise InputError(" ".join(filter(None, sentences))) from error

    def invoke(self, net: Any, batch: Any, lost: Mapping[str, str] | None = None) -> Any:
        """Return all that `net` returns for this batch."""
        if self.forward is not None:
            return self.forward(net, batch)
        decodes = self.decodes and LINKS in batch
        function = net.encode if decodes else net
        parameters = _parameters(net, "encode") if decodes else self.parameters
        for name in parameters.keys() - {"y"}:
            if lost and name in lost:
                raise InputError(f"The model takes {name}, which is lost: {lost[name]}.")
        output = function(**self._arguments(parameters, batch)) if parameters else function(batch)
        return net.decode(output, batch[LINKS]) if decodes else output

    def _arguments(self, parameters: Mapping[str, bool], batch: Any) -> dict[str, Any]:
        """Return the arguments by name. An optional one that the graph lacks keeps its default."""
        import torch

        is_dense = self._dense and "adj" in parameters and "adj" not in batch
        dense = _dense_inputs(batch) if is_dense else {}
        named = {}
        for name, required in parameters.items():
            attribute = attribute_of(name, parameters)
            if name == "y" and not required:
                continue
            if attribute in dense:
                named[name] = dense[attribute]
            elif name in batch or attribute in batch:
                named[name] = batch[name if name in batch else attribute]
            elif not required:
                continue
            elif attribute == "adj_t":
                named[name] = _adj_t(batch)
            elif attribute == "edge_index" and "adj_t" in batch:  # PyG's layers take either
                named[name] = batch["adj_t"]
            elif attribute == "edge_weight" and "weight" in batch:  # as `from_networkx` calls it
                named[name] = batch["weight"]
            elif attribute == "edge_weight":
                named[name] = torch.ones_like(batch["edge_index"][0], dtype=batch["x"].dtype)
            elif attribute == "edge_attr":
                named[name] = None
            elif attribute == LINKS:
                raise InputError("The model predicts links. Give them as links=, shape (2, links).")
            else:
                needs = f"forward needs {name!r}, which this graph does not have."
                raise InputError(f"{needs} {self._example()}")
        return named

    def prediction(self, output: Any, within: Any = None) -> Any:
        """Return the prediction in `output`, or what stands in its place `within` a like value.

        Of a tuple or a dictionary, that is the one tensor that is named as a prediction, or else
        the one that is not a single number, as a loss is.
        """
        import torch

        within = output if within is None else within
        if isinstance(output, torch.Tensor):
            return within
        if isinstance(output, tuple | list):
            output = dict(enumerate(output))
        items = output.items() if isinstance(output, Mapping) else ()
        tensors = {key: value for key, value in items if isinstance(value, torch.Tensor)}
        keys = tensors.keys() & _PREDICTION_KEYS or {k for k in tensors if tensors[k].ndim}
        if len(keys) == 1:
            return within[keys.pop()]
        if not tensors:
            returns = f"forward returns a {type(within).__name__}."
            raise InputError(f"{returns} {self._example(pick='.logits')}")
        shapes = ", ".join(f"[{key!r}] {tuple(value.shape)}" for key, value in tensors.items())
        raise InputError(
            f"forward returns several tensors, of shapes {shapes}, and any could be the "
            f"prediction. {self._example(pick=f'[{next(iter(tensors))!r}]')}"
        )

    def _example(self, x: str = "batch.x", pick: str = "") -> str:
        """Return a sentence with a `forward=` for this module, which ends in `pick`."""
        attributes = [attribute_of(name, self.parameters) for name in self.required]
        arguments = [x if name == "x" else f"batch.{name}" for name in attributes]
        if "batch" in self.parameters and "batch" not in self.required:
            arguments.append("batch=batch.batch")
        call = f"net({', '.join(arguments or ['batch'])}){pick}"
        return f"Say how the model is called, as in forward=lambda net, batch: {call}."

    def _advice(self, batch: Any) -> str:
        """Return what to try after the module has failed on this batch."""
        if self.decodes and LINKS not in batch:
            return "If it predicts links, give them as links=, shape (2, links)."
        x = batch.x
        wanted = _input_width(self.module)
        if x is not None and wanted is not None and x.shape[-1] != wanted:
            return (
                f"Its first layer takes {count(wanted, 'feature')}, and the graph has "
                f"{x[:1].numel()}. Load the graphs with the features that it was trained on "
                "(features=… or --features), give its preprocessing as transform=, or name its "
                "columns with mdidm.pyg_model(net, feature_names=…)."
            )
        if x is None or self.forward is not None:
            return ""
        embeds = any(hasattr(part, "num_embeddings") for part in self.module.modules())
        if x.is_floating_point() != embeds:
            return self._example()
        return self._example(x="batch.x.long()" if embeds else "batch.x.float()")


def attribute_of(parameter: str, parameters: Mapping[str, bool]) -> str:
    """Return the batch's attribute that a parameter stands for. A first one such as `h` is `x`."""
    is_first = parameter == next(iter(parameters)) and "x" not in parameters
    return "x" if is_first and parameter not in _ATTRIBUTES else _SYNONYMS.get(parameter, parameter)


def _parameters(module: Any, method: str = "forward") -> dict[str, bool]:
    """Return each parameter of a method and whether it is required; none if it takes a `Data`."""
    function = getattr(module, method)
    if hasattr(function, "schema"):  # TorchScript
        found = {a.name: not a.has_default_value() for a in function.schema.arguments[1:]}
    elif hasattr(getattr(module, "signature", None), "param_dict"):  # PyG's Sequential
        found = dict.fromkeys(module.signature.param_dict, True)
    else:
        found = {
            p.name: p.default is p.empty
            for p in inspect.signature(function).parameters.values()
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }
        if not found and hasattr(module, "encoder"):  # PyG's GAE passes everything on
            return _parameters(module.encoder)
    required = [name for name, needed in found.items() if needed]
    takes_edges = found.keys() & {"edge_index", "adj_t"}
    return found if takes_edges or len(required) > 1 or required == ["x"] else {}


def _input_width(module: Any) -> int | None:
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
        return _input_width(part.lin or part.nn)
    return getattr(part, "edge_dim", None)


def _adj_t(batch: Any) -> Any:
    """Return the transposed sparse adjacency matrix that PyG's `ToSparseTensor` would give."""
    from torch_geometric.utils import to_torch_csr_tensor

    return to_torch_csr_tensor(batch.edge_index.flip(0), batch.edge_weight, batch.num_nodes)


def _dense_inputs(batch: Any) -> dict[str, Any]:
    from torch_geometric.utils import to_dense_adj, to_dense_batch

    x, mask = to_dense_batch(batch.x, batch.batch)
    adj = to_dense_adj(batch.edge_index, batch.batch, batch.edge_weight, max_num_nodes=x.size(1))
    return {"x": x, "adj": adj.to(x.dtype), "mask": mask}


@cache
def _batch_class() -> Any:
    """Return a `Batch` class that computes `adj_t` when that is asked for."""
    from torch_geometric.data import Batch, Data

    class Graphs(Data):  # type: ignore[misc]
        def __getattr__(self, key: str) -> Any:
            if key == "adj_t" and key not in self._store:
                return _adj_t(self)
            return super().__getattr__(key)

    return type(Batch(_base_cls=Graphs))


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


class Unproven(Exception):
    """Says what in a module prevents a proof, as the end of a sentence."""


def is_stock(thing: Any) -> bool:
    """Return whether a module or a function comes with Python, PyTorch or PyG."""
    home = getattr(thing, "__module__", None) or "torch"
    return home.partition(".")[0] in ("torch", "torch_geometric", "_operator", "builtins")


def trace(module: Any, invoke: Forward) -> tuple[Any, Any]:
    """Return the `torch.fx` graph of `invoke(module, data)`, and the module that has its targets.

    Raises `Unproven` if it cannot be followed, as at a branch on the data.
    """
    import torch
    from torch_geometric import nn
    from torch_geometric.utils import add_self_loops, degree, remove_self_loops, scatter

    class Tracer(torch.fx.Tracer):  # type: ignore[misc]
        def is_leaf_module(self, part: Any, name: str) -> bool:
            if isinstance(part, nn.MessagePassing):
                return "propagate" not in vars(part)  # unless `invoke` has spelled that out
            normalises = type(part).__module__.startswith("torch_geometric.nn.norm")
            whole = normalises or isinstance(part, nn.Linear | nn.aggr.Aggregation)
            return (whole and is_stock(part)) or bool(super().is_leaf_module(part, name))

    class Root(torch.nn.Module):  # type: ignore[misc]
        def forward(self, data: Any) -> Any:
            return invoke(self.net, data)

    def recorded_scatter(x: Any, *args: Any, **settings: Any) -> Any:
        if isinstance(x, torch.fx.Proxy):
            return tracer.create_proxy("call_function", scatter, (x, *args), settings)
        return scatter(x, *args, **settings)

    def unchecked_call(part: Any, *args: Any, **settings: Any) -> Any:
        return torch.nn.Module.__call__(part, *args, **settings)

    root = Root()
    root.net = module
    tracer = Tracer(autowrap_functions=(scatter, degree, add_self_loops, remove_self_loops))
    # Every global pool ends in `scatter`. An aggregation's checks of its input cannot be traced.
    try:
        with (
            patch.object(nn.pool.glob, "scatter", recorded_scatter),
            patch.object(nn.aggr.Aggregation, "__call__", unchecked_call),
        ):
            return tracer.trace(root), root
    except Exception as error:
        raise Unproven(f"its forward cannot be followed ({describe_error(error)[:150]})") from None


def argument(args: Sequence[Any], settings: Mapping[str, Any], position: int, name: str) -> Any:
    """Return a traced step's argument, whether it was given by position or by name; else None."""
    return args[position] if len(args) > position else settings.get(name)
