"""Prove from a module's structure that the graphs of a batch cannot affect each other.

`forward` is traced, and each value is classed by what its rows stand for. A step keeps that class
only if it is known to work row by row, or to gather and sum along the edges or within a graph.
Every other step gives `MIXED`. The trace is run on a real batch to learn each value's rank.
"""

import inspect
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

from mdidm._models._calling import Caller, Unproven, argument, evaluating, is_stock, trace
from mdidm._text import describe_error

NODE = "node"  # a row for each node, computed from that node's own graph alone
EDGE = "edge"  # likewise for each edge
GRAPH = "graph"  # and for each graph
ROWS = (NODE, EDGE, GRAPH)
PAIRS = "pairs"  # `edge_index` or `adj_t`
END = "end"  # one row of `edge_index`
MEMBERSHIP = "membership"  # `batch`
CONSTANT = "constant"  # independent of the batch
LENGTH = "length"  # a number of rows
SHAPE = "shape"
MIXED = "mixed"
_STACKED = "stacked "  # before one of ROWS: several such values along a new first axis


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ELEMENTWISE = _words(
    """add sub mul truediv div neg pow abs exp log log1p sqrt rsqrt square sin cos clamp clip
    maximum minimum where masked_fill nan_to_num eq ne gt ge lt le and or invert relu relu6 elu selu
    celu gelu silu mish leaky_relu softplus hardtanh tanh sigmoid logsigmoid float double long half
    bool to type_as contiguous clone detach dropout ones_like zeros_like"""
)
#: Steps along one axis, with the position of that argument.
_ALONG = dict.fromkeys(_words("sum mean max min amax amin std var logsumexp argmax"), 1)
_ALONG |= dict.fromkeys(_words("softmax log_softmax cat concat stack unsqueeze"), 1)
_ALONG |= dict.fromkeys(_words("norm normalize chunk split"), 2)
_RESHAPING = _words("view reshape flatten squeeze")
_ROW_MODULES = _words(
    """Linear Identity Dropout AlphaDropout Embedding Flatten ReLU ReLU6 LeakyReLU PReLU ELU SELU
    CELU GELU SiLU Mish Softplus Hardtanh Tanh Sigmoid LogSigmoid Sequential ModuleList MLP"""
)
#: Not ChebConv, which scales by the batch's largest weight, nor an LSTM, which pads to its degree.
_CONVOLUTIONS = _words(
    """GCNConv SAGEConv GraphConv GINConv GINEConv GATConv GATv2Conv TransformerConv SGConv TAGConv
    ResGatedGraphConv GatedGraphConv APPNP GCN2Conv NNConv CGConv EdgeConv PNAConv RGCNConv"""
)
_AGGREGATIONS = {
    f"{kind}Aggregation" for kind in _words("Sum Mean Max Min Var Std Multi DegreeScaler")
}
_GRAPH_NORMS = _words("GraphNorm InstanceNorm LayerNorm")


def _has_hooks(module: Any) -> bool:
    """Return whether a hook, of PyTorch or of PyG's message passing, may change what it does."""
    return any(value for name, value in vars(module).items() if re.search("forward.*hooks$", name))


def _works_by_row(module: Any) -> bool:
    """Return whether a stock module, with all its parts, keeps the rows of its input apart."""
    name = type(module).__name__
    if not is_stock(module) or _has_hooks(module):
        return False
    if name in ("BatchNorm", "BatchNorm1d"):
        return getattr(module, "module", module).running_mean is not None
    if name in ("Softmax", "LogSoftmax"):
        return bool(module.dim == 1)
    if name == "LayerNorm":  # PyG's own has a mode, and by default normalises over all nodes
        return getattr(module, "mode", "node") == "node"
    if name == "MLP" and inspect.isfunction(module.act):
        return False
    known = name in _ROW_MODULES or name in _AGGREGATIONS or name == "GRUCell"
    return known and all(map(_works_by_row, module.children()))


def _module_kind(module: Any, kinds: Sequence[str], rank: int) -> str:
    """Return the kind of a module's result, of this rank, from the kinds of its arguments."""
    name = type(module).__name__
    first = kinds[0]
    given = set(kinds[1:]) - {CONSTANT}
    if name in _CONVOLUTIONS and is_stock(module):
        plain = not _has_hooks(module) and all(map(_works_by_row, module.children()))
        sound = first == NODE and PAIRS in given and given <= {NODE, EDGE, PAIRS}
        return NODE if plain and sound else MIXED
    if name in _AGGREGATIONS:
        return _pooled(first, given) if _works_by_row(module) else MIXED
    if name in _GRAPH_NORMS and is_stock(module) and MEMBERSHIP in given:
        return NODE if first == NODE and given <= {MEMBERSHIP, LENGTH} else MIXED
    last_axis = name in ("Softmax", "LogSoftmax") and module.dim == -1 and rank > 1
    if (last_axis or _works_by_row(module)) and not given and first in (*ROWS, CONSTANT):
        return first
    return MIXED


def _pooled(source: str, others: set[str]) -> str:
    """Return the kind of a sum, mean or maximum of `source` by an index."""
    index = others - {CONSTANT, LENGTH}
    if source == NODE and index == {MEMBERSHIP}:
        return GRAPH
    return NODE if source == EDGE and index == {END} else MIXED


def _indexed(kind: str, index_kinds: Sequence[str], value: Any, index: Any) -> str:
    """Return the kind of `value[index]`."""
    if index_kinds and set(index_kinds) != {CONSTANT}:
        gathered = {(NODE, END): EDGE, (GRAPH, MEMBERSHIP): NODE}
        gathered |= {(CONSTANT, rows): rows for rows in ROWS}
        whole = len(index_kinds) == 1 and not isinstance(index, tuple | slice)
        return gathered.get((kind, index_kinds[0]), MIXED) if whole else MIXED
    if kind == SHAPE:
        return CONSTANT if isinstance(index, int) and index % len(value) else LENGTH
    if isinstance(value, tuple | list):
        return EDGE if kind == PAIRS and index == 1 else kind  # `add_self_loops` gives a pair
    if kind == PAIRS:
        return END if isinstance(index, int) else MIXED
    first = index[0] if isinstance(index, tuple) else index
    every_row = first == slice(None) or (first is Ellipsis and value.ndim >= len(index))
    return kind if kind in ROWS and every_row else MIXED


def _along_axis(name: str, kind: str, args: Any, settings: Any) -> str:
    """Return the kind of the result of one of the steps in `_ALONG`, on values of this kind."""
    axis = argument(args, settings, _ALONG[name], "dim")
    joins = name in ("cat", "concat", "stack")
    rank = (args[0][0] if joins else args[0]).ndim + (name in ("stack", "unsqueeze"))
    axis = 0 if joins and axis is None else axis
    if not isinstance(axis, int):
        return MIXED
    if kind.startswith(_STACKED):
        reduces = name in ("sum", "mean", "max", "amax") and not axis % rank
        return kind.removeprefix(_STACKED) if reduces and not settings.get("keepdim") else MIXED
    if axis % rank:
        return kind
    return _STACKED + kind if name == "stack" else MIXED


def _function_kind(
    name: str, kinds: Sequence[str], ranks: set[int], args: Any, settings: Any, result: Any
) -> str:
    """Return the kind of a function's result.

    `kinds` are those of its traced arguments, and `ranks` those of the ones that have rows.
    """
    first = kinds[0]
    others = set(kinds[1:]) - {CONSTANT}
    if name == "getattr":
        name = args[1]
        args = args[:1]
    if name in ("dtype", "device", "dim", "ndim"):
        return CONSTANT
    if name in ("size", "shape"):
        axis = argument(args, settings, 1, "dim")
        if first not in ROWS:
            return LENGTH
        return SHAPE if axis is None else _indexed(SHAPE, (), args[0].shape, axis)
    if name == "getitem":
        return _indexed(first, kinds[1:], *args)
    if name == "values" and isinstance(args[0], tuple):
        return first
    if name == "scatter" and len(kinds) > 1:
        axis = argument(args, settings, 2, "dim") or 0
        return MIXED if axis % args[0].ndim else _pooled(first, others)
    if name == "degree":
        return _pooled(EDGE, set(kinds))
    if name in ("add_self_loops", "remove_self_loops"):
        return PAIRS if first == PAIRS and others <= {EDGE, LENGTH} else MIXED
    if name in _RESHAPING:
        same_rows = result.ndim and len(result) == len(args[0])
        return first if first in ROWS and same_rows and others <= {LENGTH} else MIXED

    varying = set(kinds) - {CONSTANT}
    kind = varying.pop() if len(varying) == 1 else MIXED
    if name in _ALONG and kind.removeprefix(_STACKED) in ROWS:
        return _along_axis(name, kind, args, settings)
    if kind in ROWS and name in ("matmul", "mm", "linear"):
        return kind if first == kind and not others and args[0].ndim > 1 else MIXED
    if kind in ROWS and name in _ELEMENTWISE:
        # A vector of rows beside a table of rows would broadcast across the graphs.
        return kind if ranks == {result.ndim} else MIXED
    return MIXED


def _input_kind(name: str, value: Any, batch: Any) -> str:
    """Return the kind of one of the batch's attributes."""
    if name in ("edge_index", "adj_t"):
        return PAIRS
    if name == "batch":
        return MEMBERSHIP
    if isinstance(value, int):
        return LENGTH
    if "index" in name or name == "ptr" or not getattr(value, "ndim", 0):
        return MIXED
    lengths = {batch.num_graphs: GRAPH, batch.num_edges: EDGE, batch.num_nodes: NODE}
    return EDGE if "edge" in name or name == "weight" else lengths.get(len(value), MIXED)


class _Inputs:
    """A traced batch that has the attributes of a real one, and lacks the others."""

    def __init__(self, proxy: Any, batch: Any) -> None:
        self._proxy = proxy
        self._batch = batch

    def __contains__(self, name: str) -> bool:
        return name in self._batch

    def __getattr__(self, name: str) -> Any:
        return None if getattr(self._batch, name) is None else getattr(self._proxy, name)

    __getitem__ = __getattr__


def _propagate(layer: Any, data: Any, edge_index: Any, size: Any = None, **given: Any) -> Any:
    """Do what `MessagePassing.propagate` does, in steps that can be traced."""
    ends = {"_j": edge_index[0], "_i": edge_index[1]}

    def arguments(method: Callable[..., Any], skipped: int) -> dict[str, Any]:
        names = list(inspect.signature(method).parameters)[skipped:]
        return {k: given[k[:-2]][ends[k[-2:]]] if k[-2:] in ends else given[k] for k in names}

    messages = layer.message(**arguments(layer.message, 0))
    summed = layer.aggr_module(messages, ends["_i"], dim_size=data.num_nodes, dim=0)
    return layer.update(summed, **arguments(layer.update, 1))


def _run_trace(graph: Any, root: Any, batch: Any) -> tuple[Any, dict[Any, str], dict[Any, str]]:
    """Run a trace on `batch`. Return its output, each step's kind, and what mixed the mixed."""
    import torch

    placeholder, *steps, last = graph.nodes
    interpreter = torch.fx.Interpreter(root, graph=graph)
    values = interpreter.env = {placeholder: batch.clone()}
    kinds = {placeholder: MIXED}
    causes: dict[Any, str] = {}
    for step in steps:
        args, settings = interpreter.fetch_args_kwargs_from_env(step)
        result = values[step] = interpreter.run_node(step)
        inputs: list[Any] = []
        torch.fx.node.map_arg((step.args, step.kwargs), inputs.append)
        given = [kinds[each] for each in inputs]
        name = step.target if isinstance(step.target, str) else step.target.__name__
        if step.op == "call_module":
            module = interpreter.fetch_attr(name)
            kind = _module_kind(module, given or [CONSTANT], getattr(result, "ndim", 0))
            name = type(module).__name__
        elif placeholder in inputs:
            kind = _input_kind(args[1], result, batch) if name == "getattr" else MIXED
        elif set(given) <= {CONSTANT}:
            kind = CONSTANT
        elif step.op == "call_method" or is_stock(step.target):
            ranks = {getattr(values[each], "ndim", 0) for each in inputs if kinds[each] in ROWS}
            kind = _function_kind(name.strip("_"), given, ranks, args, settings, result)
        else:
            kind = MIXED
        inherited = next((causes[each] for each in inputs if each in causes), None)
        kinds[step] = MIXED if inherited and kind != CONSTANT else kind
        if kinds[step] == MIXED:
            causes[step] = inherited or name
            if name.endswith("_") or settings.get("inplace") or "out" in settings:
                raise Unproven(f"its step {causes[step]} may look across them")
    return interpreter.run_node(last), kinds, causes


def why_graphs_interact(caller: Caller, batch: Any) -> str | None:
    """Return None if the structure shows that graphs in a batch stay apart, or else the reason.

    `batch` holds at least two graphs, and may be overwritten.
    """
    import torch
    from torch_geometric.nn import MessagePassing

    def invoke(net: Any, data: Any) -> Any:
        with ExitStack() as patches:
            for layer in net.modules():
                own = isinstance(layer, MessagePassing) and not is_stock(layer)
                if own and type(layer).aggregate is MessagePassing.aggregate:
                    spelled_out = partial(_propagate, layer, data)
                    patches.enter_context(patch.object(layer, "propagate", spelled_out))
            return caller.invoke(net, _Inputs(data, batch))

    try:
        with evaluating(caller.module):
            graph, root = trace(caller.module, invoke)
            output, kinds, causes = _run_trace(graph, root, caller.to_device(batch))
            true = caller.prediction(caller.invoke(caller.module, batch))
        last = caller.prediction(output, within=list(graph.nodes)[-1].args[0])
        if kinds[last] not in (NODE, GRAPH):
            return f"its step {causes.get(last, 'at the end')} may look across them"
        noise = 1e-3 * float(true.abs().max())
        if not torch.allclose(caller.prediction(output), true, rtol=1e-3, atol=noise):
            return "its forward does something that cannot be traced"
    except Unproven as why:
        return str(why)
    except Exception as error:
        return f"it fails on a batch ({describe_error(error)[:150]})"
    return None
