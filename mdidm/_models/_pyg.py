"""A PyTorch Geometric module as a model, fed the tensors that it would have got without us."""

import hashlib
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mdidm import _graphs
from mdidm._distances import Metric, pairwise
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, Tensors, are_codes, as_graph, as_graphs, tensors_of
from mdidm._models._black_box import BlackBox
from mdidm._models._calling import LINKS, Caller, Forward, Unproven, evaluating
from mdidm._models._independence import why_graphs_interact
from mdidm._models._model import FeatureColumns, Model, bound_ratio
from mdidm._models._operations import RecognisedNetwork
from mdidm._models._pyg_distances import given_edges, why_unfit
from mdidm._models._recognition import recognise
from mdidm._text import listed
from mdidm._types import Floats, Ints, Progress

#: By model: the digest of the weights that were traced, and the network or why there is none.
#: They are kept apart from the model, which can then be pickled.
_TRACES: WeakKeyDictionary[Model, tuple[str, RecognisedNetwork | str]] = WeakKeyDictionary()


class TorchModel(BlackBox):
    """A torch module, the way that it is called, and what tracing can prove about it."""

    takes_batches = True

    def __init__(
        self,
        module: Any,
        feature_names: Iterable[str] | None = None,
        name: str = "",
        forward: Forward | None = None,
    ) -> None:
        _graphs.require_pyg()
        import torch

        if not isinstance(module, torch.nn.Module):
            raise InputError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
        if forward is not None and not callable(forward):
            raise InputError("forward must be a function of the module and a batch.")
        # A compiled module hides its signature, and would compile again for each size of graph.
        self._module = module = dict(module.named_children()).get("_orig_mod", module)
        self._name = name or getattr(module, "original_name", type(module).__name__)
        names = None if feature_names is None else tuple(feature_names)
        self._columns = None if names is None else FeatureColumns(len(names), names)
        self.caller = Caller(module, forward)
        self.decodes = self.caller.decodes
        dtypes = {p.dtype for p in module.parameters() if p.is_floating_point()}
        self._dtype = np.float64 if torch.float64 in dtypes else np.float32
        self.tolerance = max([self.tolerance, *(8 * torch.finfo(each).eps for each in dtypes)])

    def with_forward(self, forward: Forward) -> "TorchModel":
        """Return the same model, called in this way."""
        names = None if self._columns is None else self._columns.names
        return type(self)(self._module, names, self._name, forward)

    def __repr__(self) -> str:
        return f"pyg_model({self._name})"

    def describe(self) -> str:
        return self._name

    @property
    def digest(self) -> str:
        about = self._name, id(self._module), self._module, self._columns, id(self.caller.forward)
        digest = hashlib.sha256(repr(about).encode())
        for value in self._module.state_dict().values():
            if getattr(value, "is_floating_point", bool)() and "Uninit" not in type(value).__name__:
                digest.update(value.detach().cpu().double().numpy().tobytes())
        return digest.hexdigest()

    def __call__(self, graph: Graph) -> Floats:
        graph = as_graph(graph)
        for note in self._unseen([graph]):
            warnings.warn(note, stacklevel=2)
        return self._answer(graph).ravel()

    def _answer(self, graph: Graph, links: Ints | None = None) -> Floats:
        return self.run(with_links(self.tensors(graph).copy(), links), [graph.n_nodes])

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> NDArray[Any]:
        if self._columns is None:
            return _graphs.node_inputs(graph, table, names, self._dtype)
        return _graphs.node_inputs(graph, self._columns.take(table, names), None, self._dtype)

    def tensors(self, graph: Graph) -> Tensors:
        from_pyg = tensors_of(graph) is not None
        x = None
        if not (from_pyg and _graphs.lacks_x(graph)) or "x" in self.caller.required:
            x = self.node_inputs(graph, graph.features, graph.feature_names)
        tensors = _graphs.input_tensors(graph, x, self._dtype)
        if from_pyg:
            return tensors
        edges = dict(tensors.edges)
        if not self.caller.parameters:  # it takes the batch, and may read weights of 1 from it
            edges["edge_weight"] = graph.weights.astype(self._dtype)
        if not len(graph.weights) and self.caller.edge_width:
            edges.setdefault("edge_attr", np.zeros((0, self.caller.edge_width)))
        return replace(tensors, edges=edges)

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        return self.caller(self.caller.batch(union, sizes), union.lost)

    def batch_of(self, graphs: Sequence[Graph]) -> Any:
        """Return these graphs, which have the same tables, as one new `Batch`."""
        union = _graphs.disjoint_union([self.tensors(graph).copy() for graph in graphs])
        return self.caller.batch(union, [graph.n_nodes for graph in graphs])

    def why_unbatched(self, graph: Graph) -> str | None:
        return why_graphs_interact(self.caller, self.batch_of([graph, graph]))

    def takes_any_features(self, graph: Graph) -> bool:
        return not are_codes("x", graph.feature_names)

    def lacks_column(self, graph: Graph, name: str) -> bool:
        by_position = [*(graph.feature_names or ())] if self._columns is None else []
        if self.caller.edge_width:
            by_position += graph.edge_feature_names or ()
        attributes = {each.partition("=")[0] for each in by_position}
        return name.partition("=")[0] in attributes and name not in by_position

    def reads(self, graph: Graph, name: str) -> bool:
        batch = self.batch_of([graph])
        del batch[name]
        try:
            return not np.array_equal(self.caller(batch), self._answer(graph))
        except InputError:
            return True

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        every = dict.fromkeys(graph.feature_names for graph in graphs)
        named = [names for names in every if names and not are_codes("x", names)]
        if self._columns is not None:
            self._columns.require(graphs)
        elif len(named) > 1:
            raise InputError(
                f"The graphs have different columns of features ({listed(named[0], 4)} and "
                f"{listed(named[1], 4)}), and the model takes them by position. Load the "
                "graphs together, or name its columns: mdidm.pyg_model(net, feature_names=…)."
            )
        super().require_fit(graphs)
        self.require_one_prediction(self.batch_of([graphs[0]] * 2))

    def require_one_prediction(self, batch: Any) -> None:
        """Refuse a tuple whose seeming loss has a value for each graph of this batch of two."""
        try:
            with evaluating(self._module):
                output = self.caller.invoke(self._module, self.caller.to_device(batch))
        except Exception:  # it takes one graph at a time
            return
        self.caller.prediction(output)

    def _unseen(self, graphs: Sequence[Graph]) -> list[str]:
        if (columns := self._columns) is None:
            return []
        unseen = {name for g in graphs for name in columns.unseen(g.features, g.feature_names)}
        return [f"The model has not seen {listed(sorted(unseen))}."] if unseen else []

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        notes = self._unseen(graphs)
        own = filter(None, map(tensors_of, graphs))
        if any(not np.all(each.edges.get(each.weight_name, 1)) for each in own):
            notes.append(
                "Edges of weight 0 reach the model, but are no edges to the distances or the edits."
            )
        return notes

    @property
    def _network(self) -> RecognisedNetwork | str:
        """The recognised network, or why there is none. Further training is followed."""
        digest = self.digest
        if _TRACES.get(self, ("",))[0] != digest:
            try:
                network = recognise(self.caller)
                if not all(self._passes_probe(network, *probe) for probe in network.probes()):
                    raise Unproven("what was traced does not give the module's own outputs")
                _TRACES[self] = digest, network
            except Unproven as why:
                _TRACES[self] = digest, str(why)
        return _TRACES[self][1]

    def _passes_probe(
        self, network: RecognisedNetwork, x: Floats, edge_index: Ints, weights: Floats
    ) -> bool:
        """Return whether the module gives the network's output, on some form of these inputs."""
        forms = [x, x.astype(np.int64)] if (x % 1 == 0).all() else [x]
        if x.shape[1] == 1:
            forms += [each[:, 0] for each in forms]
        edges = dict.fromkeys(network.weight_names[:1], weights)
        for form in forms:
            try:
                output = self.run(Tensors(len(x), edge_index, {"x": form}, edges).copy(), [len(x)])
            except InputError:
                continue
            if self._matching_states(network, output, x, edge_index, weights):
                return True
        return False

    def _matching_states(
        self, network: RecognisedNetwork, output: Floats, *inputs: Any
    ) -> list[Floats] | None:
        """Return the network's states on `inputs`, or None if it does not give this output."""
        try:
            with np.errstate(all="ignore"):
                ours, states = network.run(*inputs)
        except (ValueError, IndexError, RuntimeError):
            return None
        # Rounding is relative to the largest value on the way, which may dwarf the output.
        size = max(np.abs(ours).max(), *(1e-2 * np.abs(state).max() for state in states))
        if ours.size != output.size:
            return None
        error = np.abs(ours.ravel() - output.ravel()).max()
        return states if error <= 100 * self.tolerance * size else None

    @property
    def depth(self) -> int | None:
        return None if isinstance(network := self._network, str) else network.depth

    @property
    def receptive_field(self) -> int | None:
        return None if isinstance(network := self._network, str) else network.receptive_field

    @property
    def metric(self) -> Metric | None:
        return None if isinstance(network := self._network, str) else network.metric

    def _why_unfit(self, metric: Metric, graphs: Sequence[Graph]) -> str | None:
        own = self.metric
        return None if own is None else why_unfit(own, metric, graphs)

    @property
    def why_unbounded(self) -> str | None:
        if isinstance(network := self._network, str):
            return f"No bound is proven for {self._name}: {network}."
        return None if network.pools else f"No bound is proven for {self._name}: it does not pool."

    def _bounded_network(self) -> RecognisedNetwork:
        if isinstance(network := self._network, str) or not network.pools:
            raise InputError(self.why_unbounded)
        return network

    def _states(self, network: RecognisedNetwork, graph: Graph) -> tuple[Graph, list[Floats]]:
        """Return the graph with its first state as features, and all its states."""
        x = self.tensors(graph).nodes.get("x", graph.features).reshape(graph.n_nodes, -1)
        edges = given_edges(graph, network.weight_names)
        states = self._matching_states(network, self(graph), x.astype(float), *edges)
        if states is None:
            raise InputError(
                f"No bound is proven for {self._name}: what was traced does not give its own "
                "output on one of these graphs."
            )
        return graph.replace(features=states[0], feature_names=None), states

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        network = self._bounded_network()
        mine = [self._states(network, graph)[0] for graph in as_graphs(graphs)]
        theirs = (
            None if others is None else [self._states(network, g)[0] for g in as_graphs(others)]
        )
        return pairwise(mine, theirs, network.layer_distance(network.factors[1]), progress=progress)

    def _layer_ratios(self, g: Graph, h: Graph) -> dict[str, float]:
        network = self._bounded_network()
        g, mine = self._states(network, g)
        h, theirs = self._states(network, h)
        weights = [np.ones(x.n_nodes) if network.sums else x.masses for x in (g, h)]
        metric = network.layer_distance(network.factors[0])
        ratios = {}
        for t, layer in enumerate(network.layers, 1):
            bound = pairwise([g], [h], replace(metric, depth=t)).item()
            ratios[layer.name] = bound_ratio(bound, [mine[t], theirs[t]], weights)
        return ratios


def with_links(tensors: Tensors, links: Ints | None) -> Tensors:
    """Return the tensors with these links to predict, shape (2, links), if there are any."""
    if links is None:
        return tensors
    return replace(tensors, whole={**tensors.whole, LINKS: links.copy()})
