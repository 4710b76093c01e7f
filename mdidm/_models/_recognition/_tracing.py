"""Follow a module's `forward` symbolically, and turn each step into an operation.

Only steps that are listed here are taken, and a branch on the data cannot be followed, so what
comes out holds for every graph. It is still compared with the module before it is trusted.
"""

import copy
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

from mdidm._models._calling import Call
from mdidm._models._layers._gcn import GCN
from mdidm._models._layers._neighbour_mean import NeighbourMean
from mdidm._models._layers._neighbour_sum import NeighbourSum
from mdidm._models._recognition._activations import lipschitz
from mdidm._models._recognition._operations import (
    Affine,
    Concatenate,
    Convolve,
    Features,
    Operation,
    Pool,
    RowWise,
    Unrecognised,
)
from mdidm._models._recognition._stack import Stack
from mdidm._models._recognition._values import ZERO, Input, arithmetic, as_array
from mdidm._text import told

_UNCHANGED = {"identity", "float", "double", "long", "to", "contiguous", "clone", "detach"}
_UNCHANGED |= {"squeeze", "flatten", "view", "reshape"}  # the comparison shows if one does more
_MEANS = {"mean": True, "sum": False, "add": False}
_INPUTS = ("x", "edge_index", "edge_weight", "edge_attr", "edge_type", "batch")


def is_stock(thing: Any) -> bool:
    """Return whether a module or a function comes with Python, PyTorch or PyG."""
    home = getattr(thing, "__module__", None) or "torch"
    return home.partition(".")[0] in ("torch", "torch_geometric", "_operator", "builtins")


def traced(module: Any, invoke: Any) -> tuple[Any, Any]:
    """The graph of `invoke(module, data)`, and the module in which its targets are found."""
    import torch
    from torch_geometric import nn
    from torch_geometric.utils import add_self_loops, degree, remove_self_loops, scatter

    class Tracer(torch.fx.Tracer):  # type: ignore[misc]
        def is_leaf_module(self, part: Any, name: str) -> bool:
            if isinstance(part, nn.MessagePassing):
                return "propagate" not in vars(part)  # unless the caller has spelled that out
            normalises = type(part).__module__.startswith("torch_geometric.nn.norm")
            whole = normalises or isinstance(part, nn.Linear | nn.aggr.Aggregation)
            return (whole and is_stock(part)) or bool(super().is_leaf_module(part, name))

    class Root(torch.nn.Module):  # type: ignore[misc]
        def forward(self, data: Any) -> Any:
            return invoke(self.net, data)

    root = Root()
    root.net = module
    tracer = Tracer(autowrap_functions=(scatter, degree, add_self_loops, remove_self_loops))

    def recorded(x: Any, *args: Any, **settings: Any) -> Any:
        if isinstance(x, torch.fx.Proxy):
            return tracer.create_proxy("call_function", scatter, (x, *args), settings)
        return scatter(x, *args, **settings)

    def unchecked(part: Any, *args: Any, **settings: Any) -> Any:
        return torch.nn.Module.__call__(part, *args, **settings)

    # Every global pool ends in `scatter`. An aggregation's checks of its input cannot be traced.
    try:
        with (
            patch.object(nn.pool.glob, "scatter", recorded),
            patch.object(nn.aggr.Aggregation, "__call__", unchecked),
        ):
            return tracer.trace(root), root
    except Exception as error:
        raise Unrecognised(f"its forward cannot be followed ({told(error)[:150]})") from None


class _Reader:
    def __init__(self, call: Call) -> None:
        self.call, self.features = call, Features(())
        self.weights: set[tuple[str, ...]] = set()

    def read(self, module: Any, invoke: Any, data: Any, prefix: str = "") -> Any:
        from torch.fx.node import map_arg

        graph, root = traced(module, invoke)
        values: dict[Any, Any] = {}
        for node in graph.nodes:
            args, settings = map_arg((node.args, node.kwargs), values.__getitem__)
            name = node.target if isinstance(node.target, str) else node.target.__name__
            if node.op == "placeholder":
                values[node] = data
            elif node.op == "output":
                return args[0]
            elif node.op == "get_attr":
                path, _, last = name.rpartition(".")
                values[node] = as_array(getattr(root.get_submodule(path), last))
            elif node.op == "call_module":
                part = root.get_submodule(name)
                place = f"{prefix}{name[4:]} ({type(part).__name__})".strip()
                values[node] = self.module(part, place, args, settings)
            else:
                values[node] = self.function(node, name.strip("_"), args, settings)
            in_place = name.endswith("_") or settings.get("inplace")
            in_place = in_place or (node.op == "call_module" and getattr(part, "inplace", False))
            if in_place and (not node.users or len(node.all_input_nodes[0].users) > 1):
                raise Unrecognised(f"{name} changes a value that is used elsewhere")
        raise AssertionError("A traced graph ends with its output.")

    def module(self, part: Any, place: str, args: Any, settings: dict[str, Any]) -> Any:
        import torch
        from torch_geometric import nn

        x, kind = [*args, *settings.values()][0], type(part).__name__
        if not is_stock(part) or not isinstance(x, Operation):
            raise Unrecognised(f"nothing is known of {place}")
        if isinstance(part, nn.MessagePassing):
            return self.convolution(part, place, args, settings)
        if kind == "Linear":
            return Affine((x,), as_array(part.weight).T, as_array(part.bias))
        if kind in ("Identity", "Dropout", "AlphaDropout", "Flatten"):
            return x
        if kind in ("BatchNorm", "BatchNorm1d"):
            norm = getattr(part, "module", part)
            if norm.running_mean is not None:
                gain = as_array(norm.weight) if norm.affine else 1.0
                scale = gain / np.sqrt(as_array(norm.running_var) + norm.eps)
                return Affine(
                    (x,), scale, as_array(norm.bias) - scale * as_array(norm.running_mean)
                )
        if kind == "Embedding" and part.max_norm is None:
            table = as_array(part.weight)
            return RowWise((x,), lambda rows: table[rows[:, 0].astype(int)], None, 1, len(table))
        if kind in ("MeanAggregation", "SumAggregation"):
            return self.pool(
                x, [*args[1:], settings.get("index", "batch")][0], kind == "MeanAggregation"
            )
        if constant := lipschitz(kind, vars(part) | dict(part.named_parameters())):
            twin = copy.deepcopy(part).cpu().double()
            return RowWise((x,), lambda rows: as_array(twin(torch.tensor(rows))), constant)
        raise Unrecognised(f"nothing is known of {place}")

    def convolution(self, conv: Any, place: str, args: Any, settings: dict[str, Any]) -> Operation:
        name = type(conv).__name__
        if name not in ("GCNConv", "SAGEConv", "GraphConv", "GINConv"):
            raise Unrecognised(f"{place} is none of GCNConv, SAGEConv, GraphConv and GINConv")
        given = dict(zip(("x", "edge_index", "edge_weight"), args, strict=False)) | settings
        x, weight = given["x"], given.get("edge_weight")
        if given["edge_index"] != "edge_index" or not isinstance(weight, Input | None):
            raise Unrecognised(f"{place} is given other edges than the graph's own")
        odd = [
            option
            for option, on in {
                f"aggr={conv.aggr!r}": str(conv.aggr) not in _MEANS,
                "flow": conv.flow != "source_to_target",
                "normalize": name == "SAGEConv" and conv.normalize,
                "project": name == "SAGEConv" and conv.project,
                "improved": name == "GCNConv" and conv.improved and weight is not None,
                "aggr": name == "GCNConv" and conv.aggr == "mean",
            }.items()
            if on
        ]
        if odd:
            raise Unrecognised(f"{place} uses the option {odd[0]}")
        weighted = weight is not None
        if weight is not None:
            either = weight == "edge_weight" and weight in self.call.required
            # As in a call, an attribute of the argument's own name comes before its role's.
            named = (p for p in self.call.parameters if self.call.role(p) == weight)
            self.weights.add(tuple(dict.fromkeys([*named, str(weight), *["weight"] * either])))
        kind = (NeighbourMean if _MEANS[conv.aggr] else NeighbourSum)(weighted)
        if name == "GINConv":
            width = _width(conv)
            own = (1 + as_array(conv.eps).item()) * np.eye(width)
            summed = Convolve((x,), place, kind, own, np.eye(width), ZERO)
            found: Operation = self.read(conv.nn, lambda net, h: net(h), summed, f"{place} nn.")
            return found
        if name == "GCNConv":
            matrix = as_array(conv.lin.weight).T
            law = GCN(weighted, conv.add_self_loops) if conv.normalize else kind
            return Convolve((x,), place, law, 0 * matrix, matrix, as_array(conv.bias))
        heard = conv.lin_l if name == "SAGEConv" else conv.lin_rel
        root = getattr(conv, "lin_r", getattr(conv, "lin_root", None))
        matrix = as_array(heard.weight).T
        own = 0 * matrix if root is None else as_array(root.weight).T
        return Convolve((x,), place, kind, own, matrix, as_array(heard.bias))

    def pool(self, x: Operation, index: Any, mean: bool) -> Operation:
        if index != "batch":
            raise Unrecognised("it pools over something other than the graphs")
        return Pool((x,), mean)

    def function(self, node: Any, name: str, args: Any, settings: dict[str, Any]) -> Any:
        import torch

        x = [*args, *settings.values()][0]
        if name == "getattr" and isinstance(x, SimpleNamespace):
            return self.features if args[1] == "x" else Input(args[1])
        if name in ("getattr", "size") or isinstance(x, Input):  # harmless unless it is used
            return x if name in _UNCHANGED else Input(f"{name} of the data")
        across = [*args[1:], settings.get("dim")][0] if name in ("cat", "concat") else None
        if across in (1, -1) and all(isinstance(each, Operation) for each in x):
            return Concatenate(tuple(x))
        if (
            name in ("add", "sub", "mul", "truediv", "matmul", "mm")
            and len(args) == 2
            and not settings
        ):
            return arithmetic(name, *args)
        if isinstance(x, Operation):
            if name in _UNCHANGED or (name == "dropout" and not settings.get("training", True)):
                return RowWise((x,), np.trunc, None) if name == "long" else x
            if name == "getitem" and _is_column(args[1]):
                k = args[1][1]
                return RowWise((x,), lambda rows: rows[:, [k]], None, max(k + 1, -k))
            how = settings.get("reduce", "sum") if name == "scatter" else name
            if how in _MEANS and name == "scatter":
                return self.pool(x, [*args[1:], settings.get("index")][0], _MEANS[how])
            if how in _MEANS and [*args[1:], settings.get("dim")][0] in (0, -2):
                return Pool((x,), _MEANS[how])
            known = dict.fromkeys(["dim", "alpha", "negative_slope"], args[1]) if args[1:] else {}
            ours = node.op == "call_method" or (node.target.__module__ or "").startswith("torch")
            if (
                ours
                and len(node.all_input_nodes) == 1
                and (constant := lipschitz(name, known | settings))
            ):
                apply = getattr(torch.Tensor, name) if node.op == "call_method" else node.target
                return RowWise(
                    (x,),
                    lambda rows: as_array(apply(torch.tensor(rows), *args[1:], **settings)),
                    constant,
                )
            name = "dropout that stays on" if name == "dropout" else name
            name = f"pooling by {how}" if name == "scatter" else name
        raise Unrecognised(f"nothing is known of its step {name}")


def _is_column(index: Any) -> bool:
    return (
        isinstance(index, tuple)
        and index[:1] == (slice(None),)
        and [*map(type, index[1:])] == [int]
    )


def _width(conv: Any) -> int:
    """A GINConv leaves its width to its `nn`."""
    for part in conv.nn.modules():
        if type(part).__name__ == "Linear":
            return int(part.weight.shape[1])
    raise Unrecognised("a GINConv has no linear map")


def trace(module: Any, call: Call) -> Stack:
    """Raises `Unrecognised` with the step that it cannot take."""

    def invoke(net: Any, data: Any) -> Any:
        if not call.parameters:
            return net(data) if call.forward is None else call.forward(net, data)
        given = (p for p in call.parameters if p in call.required or call.role(p) in _INPUTS)
        return net(**{name: getattr(data, call.role(name)) for name in given})

    reader = _Reader(call)
    output = reader.read(module, invoke, SimpleNamespace())
    if not isinstance(output, Operation):
        raise Unrecognised("its output is not one tensor made from the nodes' features")
    if len(reader.weights) > 1:
        raise Unrecognised("its layers take different weights for the edges")
    ordered: dict[Operation, None] = {}

    def visit(operation: Operation) -> None:
        if operation not in ordered:
            for each in operation.inputs:
                visit(each)
            ordered[operation] = None

    visit(output)
    return Stack(list(ordered), next(iter(reader.weights), ()))
