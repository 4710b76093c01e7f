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

from mdidm._models._calling import Call, evaluating
from mdidm._models._recognition._operations import Unrecognised
from mdidm._models._recognition._tracing import is_stock, traced
from mdidm._text import told

#: A row for each node, edge or graph, computed from that row's own graph alone.
NODE, EDGE, GRAPH = ROWS = ("node", "edge", "graph")
#: `edge_index` or `adj_t`; one of its rows; and `batch`.
PAIRS, END, MEMBERSHIP = "pairs", "end", "membership"
#: Independent of the batch; a number of rows; a whole shape; and anything else.
CONSTANT, LENGTH, SHAPE, MIXED = "constant", "length", "shape", "mixed"
_STACKED = "stacked "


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
    name, first, given = type(module).__name__, kinds[0], set(kinds[1:]) - {CONSTANT}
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


def _function_kind(
    name: str, kinds: Sequence[str], ranks: set[int], args: Any, settings: Any, result: Any
) -> str:
    """Return the kind of a function's result.

    `kinds` are those of its traced arguments, and `ranks` those of the ones that have rows.
    """
    first, others = kinds[0], set(kinds[1:]) - {CONSTANT}
    if name == "getattr":
        name, args = args[1], args[:1]
    if name in ("dtype", "device", "dim", "ndim"):
        return CONSTANT
    if name in ("size", "shape"):
        axis = [*args[1:], settings.get("dim")][0]
        if first not in ROWS:
            return LENGTH
        return SHAPE if axis is None else _indexed(SHAPE, (), args[0].shape, axis)
    if name == "getitem":
        return _indexed(first, kinds[1:], *args)
    if name == "values" and isinstance(args[0], tuple):
        return first
    if name == "scatter" and len(kinds) > 1:
        axis = [*args[2:], settings.get("dim", 0)][0]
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
        axis = [*args[_ALONG[name] :], settings.get("dim")][0]
        joins = name in ("cat", "concat", "stack")
        rank = (args[0][0] if joins else args[0]).ndim + (name in ("stack", "unsqueeze"))
        axis = 0 if joins and axis is None else axis
        if not isinstance(axis, int):
            return MIXED
        if kind not in ROWS:  # the layers' states, stacked along a new first axis
            reduces = name in ("sum", "mean", "max", "amax") and not axis % rank
            return kind.removeprefix(_STACKED) if reduces and not settings.get("keepdim") else MIXED
        if axis % rank:
            return kind
        return _STACKED + kind if name == "stack" else MIXED
    if kind in ROWS and name in ("matmul", "mm", "linear"):
        return kind if first == kind and not others and args[0].ndim > 1 else MIXED
    if kind in ROWS and name in _ELEMENTWISE:
        # A vector of rows beside a table of rows would broadcast across the graphs.
        return kind if ranks == {result.ndim} else MIXED
    return MIXED


def _input_kind(name: str, value: Any, batch: Any) -> str:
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
        self._proxy, self._batch = proxy, batch

    def __contains__(self, name: str) -> bool:
        return name in self._batch

    def __getattr__(self, name: str) -> Any:
        return None if getattr(self._batch, name) is None else getattr(self._proxy, name)

    __getitem__ = __getattr__


def _propagate(layer: Any, data: Any, edge_index: Any, size: Any = None, **given: Any) -> Any:
    """What `MessagePassing.propagate` does, in steps that can be traced."""
    ends = {"_j": edge_index[0], "_i": edge_index[1]}

    def arguments(method: Callable[..., Any], skipped: int) -> dict[str, Any]:
        names = list(inspect.signature(method).parameters)[skipped:]
        return {k: given[k[:-2]][ends[k[-2:]]] if k[-2:] in ends else given[k] for k in names}

    messages = layer.message(**arguments(layer.message, 0))
    summed = layer.aggr_module(messages, ends["_i"], dim_size=data.num_nodes, dim=0)
    return layer.update(summed, **arguments(layer.update, 1))


def why_graphs_interact(call: Call, batch: Any) -> str | None:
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
            return call.invoke(net, _Inputs(data, batch), {})

    kinds: dict[Any, str] = {}
    causes: dict[Any, str] = {}

    class Classifier(torch.fx.Interpreter):  # type: ignore[misc]
        def run_node(self, node: Any) -> Any:
            args, settings = self.fetch_args_kwargs_from_env(node)
            result = super().run_node(node)
            inputs: list[Any] = []
            torch.fx.node.map_arg((node.args, node.kwargs), inputs.append)
            given = [kinds[each] for each in inputs]
            name = node.target if isinstance(node.target, str) else node.target.__name__
            if node.op == "call_module":
                module = self.fetch_attr(name)
                kind = _module_kind(module, given or [CONSTANT], getattr(result, "ndim", 0))
                name = type(module).__name__
            elif node.op in ("placeholder", "output"):
                kind = node.op
            elif given[:1] == ["placeholder"]:
                kind = _input_kind(args[1], result, batch) if name == "getattr" else MIXED
            elif set(given) <= {CONSTANT}:
                kind = CONSTANT
            else:
                rows = (self.env[each] for each in inputs if kinds[each] in ROWS)
                ranks = {getattr(each, "ndim", 0) for each in rows}
                ours = node.op == "call_method" or is_stock(node.target)
                kind = _function_kind(name.strip("_"), given, ranks, args, settings, result)
                kind = kind if ours else MIXED
            inherited = next((causes[each] for each in inputs if each in causes), None)
            kinds[node] = MIXED if inherited and kind != CONSTANT else kind
            if kinds[node] == MIXED:
                causes[node] = inherited or name
                if name.endswith("_") or settings.get("inplace") or "out" in settings:
                    raise Unrecognised(f"its step {causes[node]} may look across them")
            return result

    try:
        with evaluating(call.module):
            graph, root = traced(call.module, invoke)
            output = Classifier(root, graph=graph).run(call.placed(batch).clone())
            key = call.prediction_key(output)
            true = call.invoke(call.module, batch, {})
        last = next(iter(reversed(graph.nodes))).args[0]
        if key is not None:
            output, true, last = output[key], true[key], last[key]
        if kinds[last] not in (NODE, GRAPH):
            return f"its step {causes.get(last, 'at the end')} may look across them"
        if not torch.allclose(output, true, rtol=1e-3, atol=1e-3 * float(true.abs().max())):
            return "its forward does something that cannot be traced"
    except Unrecognised as why:
        return str(why)
    except Exception as error:
        return f"it fails on a batch ({told(error)[:150]})"
    return None
