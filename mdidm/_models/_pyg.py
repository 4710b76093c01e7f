"""A PyTorch Geometric module as a model, fed the tensors that it would have got without us."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._errors import InputError, missing_extra
from mdidm._graphs import Graph, Tensors, as_graph, tensors_of
from mdidm._models._callables import OneByOne
from mdidm._models._calling import Call, evaluating, first_width
from mdidm._models._columns import Columns
from mdidm._text import count, listed, told
from mdidm._types import Floats


class TorchModel(OneByOne):
    """A torch module. `tensors` and `run` let a caller build batches of its own."""

    def __init__(
        self, module: Any, feature_names: Iterable[str] | None = None, name: str = ""
    ) -> None:
        try:
            import torch
            import torch_geometric  # noqa: F401
        except ImportError:
            raise missing_extra("This needs PyTorch Geometric", "torch") from None
        if not isinstance(module, torch.nn.Module):
            raise InputError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
        # A compiled module hides its signature, and would compile again for each size of graph.
        self._module = module = dict(module.named_children()).get("_orig_mod", module)
        names = None if feature_names is None else tuple(feature_names)
        self._columns = None if names is None else Columns(len(names), names)
        self._call = Call(module)
        self.__name__ = name or getattr(module, "original_name", type(module).__name__)
        single = all(p.dtype != torch.float64 for p in module.parameters())
        self._precision = np.float32 if single else np.float64
        precisions = [
            torch.finfo(p.dtype).eps for p in module.parameters() if p.is_floating_point()
        ]
        self.tolerance = max([self.tolerance, *(8 * eps for eps in precisions)])

    def __repr__(self) -> str:
        return f"pyg_model({self.__name__})"

    def describe(self) -> str:
        return self.__name__

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(
            repr((self.__name__, id(self._module), self._module, self._columns)).encode()
        )
        for value in self._module.state_dict().values():
            if getattr(value, "is_floating_point", bool)() and "Uninit" not in type(value).__name__:
                digest.update(value.detach().cpu().double().numpy().tobytes())
        return digest.hexdigest()

    def __call__(self, graph: Graph) -> Floats:
        graph = as_graph(graph)
        for note in self._unseen([graph]):
            warnings.warn(note, stacklevel=2)
        return self._answer(graph).ravel()

    def _answer(self, graph: Graph) -> Floats:
        return self.run(self.tensors(graph), [graph.n_nodes])

    def tensors(self, graph: Graph) -> Tensors:
        """What the module is given for this graph."""
        if not graph.equal_masses:
            raise InputError(
                "PyTorch Geometric has no node masses. Use a twin blow-up of this graph."
            )
        x: Any = graph.features
        if self._columns is not None:
            x = self._columns.take(x, graph.feature_names, "node features")
        own = tensors_of(graph)
        if own is None:
            x = x.astype(self._precision)
            return Tensors(graph.n_nodes, np.array(graph.edges), {"x": x}, self._edge_tables(graph))
        like = own.nodes.get("x")
        if like is None and graph.feature_names == ("degree",) and "x" not in self._call.required:
            return own
        if like is not None and x.shape[1] == np.prod(like.shape[1:]):
            x = x.reshape(-1, *like.shape[1:])
        if like is not None and (like.dtype.kind == "f" or (x.astype(like.dtype) == x).all()):
            x = x.astype(like.dtype)
        return replace(own, nodes={**own.nodes, "x": x})

    def _edge_tables(self, graph: Graph) -> dict[str, Any]:
        optional = self._call.parameters.get("edge_weight") is False
        tables: dict[str, Any] = (
            {} if optional and not graph.weighted else {"edge_weight": graph.weights}
        )
        if graph.edge_features is not None:
            tables["edge_attr"] = graph.edge_features
        elif not len(graph.weights) and self._call.edge_width:
            tables["edge_attr"] = np.zeros((0, self._call.edge_width))
        names, shares = graph.relation_names, graph.relation_weights
        if all(map(str.isdecimal, names)) and np.count_nonzero(shares) == len(shares):
            tables["edge_type"] = np.array(names, np.int64)[np.nonzero(shares)[1]]
        return tables

    def run(self, union: Tensors, sizes: Sequence[int]) -> Floats:
        """The module's own output for the disjoint union of graphs of these sizes."""
        try:
            with evaluating(self._module):
                return self._call(union, sizes)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{told(error).rstrip('.')}.{self._advice(union)}") from error

    def _advice(self, given: Tensors) -> str:
        lost = "".join(f" It was not given {name}: {why}." for name, why in given.lost.items())
        wanted, x = first_width(self._module), given.nodes.get("x")
        if wanted is None or x is None or x.shape[1:] == (wanted,):
            return lost
        return (
            f" Its first layer takes {count(wanted, 'feature')}, and the graph has "
            f"{np.prod(x.shape[1:], dtype=int)}. Load the graphs with the features that it was "
            "trained on (features=… or --features), or name its columns with "
            f"mdidm.pyg_model(net, feature_names=…).{lost}"
        )

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        if self._columns is not None:
            self._columns.require(graphs)
        else:
            named = list(dict.fromkeys(g.feature_names for g in graphs if g.feature_names))
            if len(named) > 1:
                raise InputError(
                    f"The graphs have different columns of features ({listed(named[0], 4)} and "
                    f"{listed(named[1], 4)}), and the model takes them by position. Load the "
                    "graphs together, or name its columns: mdidm.pyg_model(net, feature_names=…)."
                )
        super().require_fit(graphs)

    def _unseen(self, graphs: Sequence[Graph]) -> list[str]:
        columns = self._columns or Columns()
        unseen = {name for g in graphs for name in columns.unseen(g.features, g.feature_names)}
        return [f"The model has not seen {listed(sorted(unseen))}."] if unseen else []

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        notes = self._unseen(graphs)
        own = [each for each in map(tensors_of, graphs) if each is not None]
        if any(not np.all(each.edges.get(each.weight_name, 1)) for each in own):
            notes.append(
                "Edges of weight 0 reach the model, but are no edges to the distances or the edits."
            )
        return notes
