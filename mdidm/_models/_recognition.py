"""Recognise a PyG module: follow its `forward` symbolically, and turn each step into an operation.

Only steps that are listed here are taken, and a branch on the data cannot be followed, so what
comes out holds for every graph. It is still compared with the module before it is trusted.
"""

import copy
import operator
from collections.abc import Callable
from math import sqrt
from typing import Any

import numpy as np

from mdidm._models import _operations as ops
from mdidm._models._calling import (
    GRAPH_INPUTS,
    Caller,
    Forward,
    Unproven,
    argument,
    attribute_of,
    evaluating,
    is_stock,
    trace,
)
from mdidm._models._operations import Operation
from mdidm._models._pyg_distances import Aggregation
from mdidm._types import Floats

#: Steps that leave the rows as they are. The comparison with the module shows if one does more.
_UNCHANGED = {"identity", "float", "double", "to", "contiguous", "clone", "detach"}
_UNCHANGED |= {"squeeze", "flatten", "view", "reshape"}
_REDUCTIONS = {"mean": "mean", "sum": "sum", "add": "sum"}
#: The largest slopes of the activations that have no setting that changes it.
_SLOPES = {"sigmoid": 0.25, "gelu": 1.13, "silu": 1.1, "mish": 1.09, "selu": 1.7581}
_SLOPES |= dict.fromkeys(["relu", "relu6", "tanh", "hardtanh", "softsign", "softplus", "abs"], 1.0)
#: For the others: the setting that is their slope below 0, and its default.
_NEGATIVE_SLOPES = {
    "elu": ("alpha", 1.0),
    "leakyrelu": ("negative_slope", 0.01),
    "prelu": ("weight", np.inf),
}
_ZERO = np.array(0.0)
_ONE = np.array(1.0)


class _Input(str):
    """The data itself (""), one of its attributes other than x, or something of their shapes."""


def recognise(caller: Caller) -> ops.RecognisedNetwork:
    """Return the module's operations, or raise `Unproven` with the step that cannot be taken."""
    if any("Uninit" in type(each).__name__ for each in caller.module.parameters()):
        raise Unproven("it has not been run yet, so some of its weights have no shape")

    def invoke(net: Any, data: Any) -> Any:
        if not caller.parameters:
            return net(data) if caller.forward is None else caller.forward(net, data)
        arguments = {}
        for name, required in caller.parameters.items():
            if (attribute := attribute_of(name, caller.parameters)) in GRAPH_INPUTS or required:
                arguments[name] = getattr(data, attribute)
        return net(**arguments)

    reader = _Reader(caller)
    with evaluating(caller.module):
        output = reader.read(caller.module, invoke, _Input(""))
    if not isinstance(output, Operation):
        raise Unproven("its output is not one tensor made from the nodes' features")
    if len(reader.weight_names) > 1:
        raise Unproven("its layers take different weights for the edges")
    ordered: dict[Operation, None] = {}

    def visit(operation: Operation) -> None:
        if operation not in ordered:
            for each in operation.inputs:
                visit(each)
            ordered[operation] = None

    visit(output)
    return ops.RecognisedNetwork(list(ordered), next(iter(reader.weight_names), ()))


class _Reader:
    """Gives each traced step a value: an `Operation`, an `_Input` or a constant."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.features = Operation(())
        #: For each weighted layer, the names under which a graph may hold its weights.
        self.weight_names: set[tuple[str, ...]] = set()

    def read(self, module: Any, invoke: Forward, given: Any, prefix: str = "") -> Any:
        """Return the value of `invoke(module, given)`."""
        from torch.fx.node import map_arg

        graph, root = trace(module, invoke)
        placeholder, *steps, last = graph.nodes
        values = {placeholder: given}
        for step in steps:
            args, settings = map_arg((step.args, step.kwargs), values.__getitem__)
            name = step.target if isinstance(step.target, str) else step.target.__name__
            in_place = name.endswith("_") or settings.get("inplace")
            if step.op == "get_attr":
                values[step] = _array(operator.attrgetter(name)(root))
            elif step.op == "call_module":
                part = root.get_submodule(name)
                place = f"{prefix}{name[len('net.') :]} ({type(part).__name__})".strip()
                values[step] = self._module(part, place, args, settings)
                in_place = getattr(part, "inplace", False)
            else:
                values[step] = self._function(step, name.strip("_"), args, settings)
            if in_place and (not step.users or len(step.all_input_nodes[0].users) > 1):
                raise Unproven(f"{name} changes a value that is used elsewhere")
        return map_arg(last.args[0], values.__getitem__)

    def _module(self, part: Any, place: str, args: Any, settings: dict[str, Any]) -> Any:
        """Return the operation that a traced module performs, or raise `Unproven`."""
        import torch
        from torch_geometric import nn

        x = [*args, *settings.values()][0]
        kind = type(part).__name__
        norm = getattr(part, "module", part)
        if not is_stock(part) or not isinstance(x, Operation):
            raise Unproven(f"nothing is known of {place}")
        if isinstance(part, nn.MessagePassing):
            given = dict(zip(("x", "edge_index", "edge_weight"), args, strict=False)) | settings
            return self._convolution(part, place, given)
        if kind == "Linear":
            return ops.Affine((x,), _array(part.weight).T, _array(part.bias))
        if kind in ("Identity", "Dropout", "AlphaDropout", "Flatten"):
            return x
        if kind in ("BatchNorm", "BatchNorm1d") and norm.running_mean is not None:
            gain = _array(norm.weight) if norm.affine else 1.0
            scale = gain / np.sqrt(_array(norm.running_var) + norm.eps)
            return ops.Affine((x,), scale, _array(norm.bias) - scale * _array(norm.running_mean))
        if kind == "Embedding" and part.max_norm is None:
            table = _array(part.weight)
            return ops.RowWise((x,), lambda r: table[r[:, 0].astype(int)], None, 1, len(table))
        if kind in ("MeanAggregation", "SumAggregation"):
            index = argument(args, settings, 1, "index") or "batch"
            return _pool(x, index, mean=kind == "MeanAggregation")
        if constant := _lipschitz(kind, vars(part) | dict(part.named_parameters())):
            twin = copy.deepcopy(part).cpu().double()
            return ops.RowWise((x,), lambda rows: _array(twin(torch.tensor(rows))), constant)
        raise Unproven(f"nothing is known of {place}")

    def _convolution(self, conv: Any, place: str, given: dict[str, Any]) -> Any:
        """Return the operation that a PyG convolution performs, or raise `Unproven`."""
        name = type(conv).__name__
        if name not in ("GCNConv", "SAGEConv", "GraphConv", "GINConv"):
            raise Unproven(f"{place} is none of GCNConv, SAGEConv, GraphConv and GINConv")
        inputs = (given["x"],)
        weight = given.get("edge_weight")
        if given["edge_index"] != "edge_index" or not isinstance(weight, _Input | None):
            raise Unproven(f"{place} is given other edges than the graph's own")
        unknown_options = {
            f"aggr={conv.aggr!r}": str(conv.aggr) not in _REDUCTIONS,
            "flow": conv.flow != "source_to_target",
            "normalize": name == "SAGEConv" and conv.normalize,
            "project": name == "SAGEConv" and conv.project,
            "improved": name == "GCNConv" and conv.improved and weight is not None,
            "aggr": name == "GCNConv" and conv.aggr == "mean",
        }
        for option, is_on in unknown_options.items():
            if is_on:
                raise Unproven(f"{place} uses the option {option}")
        if weight is not None:
            # As in a call, an attribute of the parameter's own name comes first.
            parameters = self.caller.parameters
            names = [p for p in parameters if attribute_of(p, parameters) == weight] + [str(weight)]
            if weight == "edge_weight" and weight in self.caller.required:
                names.append("weight")
            self.weight_names.add(tuple(dict.fromkeys(names)))

        aggregation = Aggregation(_REDUCTIONS[conv.aggr], weighted=weight is not None)
        if name == "GINConv":
            linear = [part for part in conv.nn.modules() if type(part).__name__ == "Linear"]
            if not linear:
                raise Unproven("a GINConv has no linear map")
            identity = np.eye(linear[0].weight.shape[1])
            own = (1 + _array(conv.eps).item()) * identity
            summed = ops.Convolve(inputs, place, aggregation, own, identity, _ZERO)
            return self.read(conv.nn, lambda net, h: net(h), summed, f"{place} nn.")
        if name == "GCNConv":
            if conv.normalize:
                aggregation = Aggregation("gcn", aggregation.weighted, conv.add_self_loops)
            matrix = _array(conv.lin.weight).T
            return ops.Convolve(inputs, place, aggregation, 0 * matrix, matrix, _array(conv.bias))
        neighbours = conv.lin_l if name == "SAGEConv" else conv.lin_rel
        root = getattr(conv, "lin_r", getattr(conv, "lin_root", None))
        matrix = _array(neighbours.weight).T
        own = 0 * matrix if root is None else _array(root.weight).T
        return ops.Convolve(inputs, place, aggregation, own, matrix, _array(neighbours.bias))

    def _function(self, step: Any, name: str, args: Any, settings: dict[str, Any]) -> Any:
        x = [*args, *settings.values()][0]
        if name == "getattr" and isinstance(x, _Input) and not x:
            return self.features if args[1] == "x" else _Input(args[1])
        if name in ("getattr", "size") or isinstance(x, _Input):  # harmless unless it is used
            return x if name in (*_UNCHANGED, "long") else _Input(f"{name} of the data")
        side_by_side = name in ("cat", "concat") and argument(args, settings, 1, "dim") in (1, -1)
        if side_by_side and all(isinstance(each, Operation) for each in x):
            return ops.Concatenate(tuple(x))
        is_binary = len(args) == 2 and not settings
        if is_binary and name in ("add", "sub", "mul", "truediv", "matmul", "mm"):
            return _arithmetic("matmul" if name == "mm" else name, *args)
        if isinstance(x, Operation):
            return _function_of_rows(x, step, name, args, settings)
        raise Unproven(f"nothing is known of its step {name}")


def _function_of_rows(x: Operation, step: Any, name: str, args: Any, settings: Any) -> Operation:
    """Return the operation for a function whose first argument is `x`."""
    import torch

    if name in _UNCHANGED or (name == "dropout" and not settings.get("training", True)):
        return x
    if name == "long":
        return ops.RowWise((x,), np.trunc, None)
    match name, args[1:]:
        case "getitem", [(slice(start=None, stop=None, step=None), int(column))]:
            return ops.RowWise((x,), lambda rows: rows[:, [column]], None, max(column + 1, -column))
    if name == "scatter":
        how = settings.get("reduce", "sum")
        if how not in _REDUCTIONS:
            raise Unproven(f"nothing is known of its step pooling by {how}")
        return _pool(x, argument(args, settings, 1, "index"), mean=how == "mean")
    if name in _REDUCTIONS and argument(args, settings, 1, "dim") in (0, -2):
        return ops.Pool((x,), mean=name == "mean")
    second = dict.fromkeys(["dim", "alpha", "negative_slope"], args[1]) if args[1:] else {}
    is_method = step.op == "call_method"
    is_unary = len(step.all_input_nodes) == 1 and (is_method or is_stock(step.target))
    if is_unary and (constant := _lipschitz(name, second | settings)):
        apply = getattr(torch.Tensor, name) if is_method else step.target
        return ops.RowWise(
            (x,), lambda rows: _array(apply(torch.tensor(rows), *args[1:], **settings)), constant
        )
    name = "dropout that stays on" if name == "dropout" else name
    raise Unproven(f"nothing is known of its step {name}")


def _pool(x: Operation, index: Any, mean: bool) -> Operation:
    if index != "batch":
        raise Unproven("it pools over something other than the graphs")
    return ops.Pool((x,), mean)


def _arithmetic(name: str, a: Any, b: Any) -> Any:
    """Return the sum or difference of two values, or the result of one with a constant."""
    if isinstance(a, _Input) or isinstance(b, _Input):
        raise Unproven("it computes with the graph's size or with other attributes than x")
    sign = -_ONE if name == "sub" else _ONE
    if isinstance(a, Operation) and isinstance(b, Operation):
        if name in ("add", "sub"):
            return ops.Add((a, ops.Affine((b,), sign, _ZERO)))
    elif isinstance(a, Operation) and name == "matmul" and np.ndim(b) == 2:
        return ops.Affine((a,), b, _ZERO)
    elif isinstance(a, Operation) or isinstance(b, Operation):
        is_first = isinstance(a, Operation)
        inputs = (a if is_first else b,)
        constant = _array(b if is_first else a)
        if constant.size == (1, *constant.shape)[-1]:  # the same for every row
            constant = constant.squeeze()
            if name in ("add", "sub") and is_first:
                return ops.Affine(inputs, _ONE, sign * constant)
            if name in ("add", "sub"):
                return ops.Affine(inputs, sign, constant)
            if name == "mul" or (name == "truediv" and is_first):
                return ops.Affine(inputs, constant if name == "mul" else 1 / constant, _ZERO)
    else:
        return getattr(operator, name)(a, b)
    raise Unproven(f"nothing is known of its step {name}")


def _lipschitz(name: str, settings: dict[str, Any]) -> Callable[[int], float] | None:
    """Return an activation's Lipschitz constant as a function of a row's width, or None."""
    name = name.lower().replace("_", "")
    if name in ("softmax", "logsoftmax") and settings.get("dim") in (None, 1, -1):
        # The Jacobians are diag(p) − p·pᵀ and I − 1·pᵀ.
        return sqrt if name == "logsoftmax" else lambda _: 0.5
    if name in _NEGATIVE_SLOPES:
        slopes = _array(settings.get(*_NEGATIVE_SLOPES[name]))
        return lambda _: max(1.0, np.abs(slopes).max())
    return (lambda _: _SLOPES[name]) if name in _SLOPES else None


def _array(tensor: Any) -> Floats:
    """Return a copy in double precision. A missing bias is 0."""
    if tensor is None:
        return _ZERO
    is_tensor = hasattr(tensor, "detach")
    return np.array(tensor.detach().cpu().double().numpy() if is_tensor else tensor, float)
