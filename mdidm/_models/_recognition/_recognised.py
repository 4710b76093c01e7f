"""A torch module, with all that tracing can prove about it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from mdidm._distances import TMD, MeanDIDM, Metric
from mdidm._errors import InputError
from mdidm._graphs import Graph, Tensors, as_graphs, tensors_of, with_tensors
from mdidm._models._calling import evaluating
from mdidm._models._model import Model
from mdidm._models._pyg import TorchModel
from mdidm._models._recognition._operations import Unrecognised
from mdidm._models._recognition._stack import Stack
from mdidm._models._recognition._tracing import trace
from mdidm._types import Floats, Progress

#: By model: the digest of the weights that were traced, and the stack or why there is none.
_TRACES: WeakKeyDictionary[Model, tuple[str, Stack | str]] = WeakKeyDictionary()


class TracedModel(TorchModel):
    @property
    def _stack(self) -> Stack | str:
        """Traced again once the weights change, since a notebook goes on training."""
        digest = self.digest
        if _TRACES.get(self, ("",))[0] != digest:
            try:
                _TRACES[self] = digest, self._trace()
            except Unrecognised as why:
                _TRACES[self] = self.digest, str(why)
        return _TRACES[self][1]

    def _trace(self) -> Stack:
        lazy = any("Uninit" in type(each).__name__ for each in self._module.parameters())
        if lazy:
            raise Unrecognised("it has not been run yet, so some of its weights have no shape")
        with evaluating(self._module):
            stack = trace(self._module, self.call)
        for probe in stack.probes:
            # The features may be a column or, as indices, a plain vector.
            if not any(self._agrees(stack, each) for each in _forms(probe, stack.weights)):
                raise Unrecognised("what was traced does not give the module's own outputs")
        return stack

    def _agrees(self, stack: Stack, graph: Graph, own: Floats | None = None) -> bool:
        """`graph` has the model's columns."""
        try:
            if own is None:
                own = TorchModel(self._module, forward=self.call.forward)(graph)
            with np.errstate(all="ignore"):
                ours, states = stack.run(graph)
        except (InputError, ValueError, IndexError, RuntimeError):
            return False
        # Rounding is relative to the largest value on the way, which may dwarf the output.
        size = max(np.abs(ours).max(), *(1e-2 * np.abs(state).max() for state in states))
        return (
            ours.size == own.size
            and np.abs(ours.ravel() - own).max() <= 100 * self.tolerance * size
        )

    @property
    def depth(self) -> int | None:
        return None if isinstance(stack := self._stack, str) else stack.depth

    @property
    def receptive_field(self) -> int | None:
        return None if isinstance(stack := self._stack, str) else stack.reach

    @property
    def metric(self) -> Metric | None:
        return None if isinstance(stack := self._stack, str) else stack.metric

    @property
    def why_unbounded(self) -> str | None:
        if isinstance(stack := self._stack, str):
            return f"No bound is proven for {self.describe()}: {stack}."
        if not stack.pools:
            return f"No bound is proven for {self.describe()}: it does not pool."
        return None

    def _proven(self) -> Stack:
        stack = self._stack
        if isinstance(stack, str) or not stack.pools:
            raise InputError(self.why_unbounded)
        return stack

    def _seen(self, stack: Stack, graph: Graph) -> Graph:
        """`graph` in the model's columns, once the trace has matched the module on it too."""
        own = self(graph)
        x = self.tensors(graph).nodes.get("x", graph.features)
        seen = graph.replace(features=x.reshape(len(x), -1), feature_names=None)
        if not self._agrees(stack, seen, own):
            raise InputError(
                f"No bound is proven for {self.describe()}: what was traced does not give its "
                "own output on one of these graphs."
            )
        return seen

    def bounds(
        self,
        graphs: Sequence[Graph],
        others: Sequence[Graph] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        stack = self._proven()

        def prepared(some: Sequence[Graph]) -> list[Graph]:
            seen = (self._seen(stack, graph) for graph in as_graphs(some))
            return [graph.replace(features=stack.run(graph)[1][0]) for graph in seen]

        return stack.bounds(
            prepared(graphs), None if others is None else prepared(others), progress
        )

    def _overshoots(self, g: Graph, h: Graph) -> list[tuple[str, float]]:
        stack = self._proven()
        return stack.overshoots(self._seen(stack, g), self._seen(stack, h))

    def _is_bounded_by(self, metric: Metric, graphs: Sequence[Graph]) -> bool:
        """A plain distance fits as well as `metric` does, on graphs where the two agree."""
        stack = self._stack
        assert not isinstance(stack, str)
        own = stack.metric
        if metric.depth >= own.depth and metric == replace(own, depth=metric.depth):
            return True
        if type(metric) is TMD and isinstance(own, TMD | MeanDIDM) and metric.depth >= own.depth:
            blind = metric.normalized or not all(metric.layer_weights())
            return not (blind or _uneven(graphs) or _featureless(graphs))
        if type(metric) is not MeanDIDM or own.name != metric.name or metric.depth < own.depth:
            return False
        plain = replace(metric, isolated="self", edge_cost=0.0) == MeanDIDM(metric.depth)
        lonely = any(not graph.degrees.all() for graph in graphs)
        heard = not lonely or (metric.isolated == "blank" and not _featureless(graphs))
        return plain and heard and not (_weighted(graphs) or _uneven(graphs))

    def _difference(self, graphs: Sequence[Graph]) -> str:
        means = isinstance(self.metric, MeanDIDM)
        if means and any(not graph.degrees.all() for graph in graphs):
            return "it gives an isolated node a zero message, and some node here is isolated"
        if _uneven(graphs):
            return "it counts parallel edges and those of weight 0 one by one"
        if means and _weighted(graphs):
            return "it ignores the edges' weights"
        if _featureless(graphs):
            return "it sees a node with zero features, which the distance takes for padding"
        return super()._difference(graphs)


def _weighted(graphs: Sequence[Graph]) -> bool:
    return any(graph.weighted for graph in graphs)


def _featureless(graphs: Sequence[Graph]) -> bool:
    return any(not graph.features.any(axis=1).all() for graph in graphs)


def _uneven(graphs: Sequence[Graph]) -> bool:
    """Whether some graph's entries are not the columns of its `edge_index`, one for one."""
    owned = ((graph, tensors_of(graph)) for graph in graphs)
    return any(own and own.edge_index.shape[1] != len(graph.weights) for graph, own in owned)


def _forms(probe: Graph, weights: Sequence[str]) -> Iterable[Graph]:
    """Yield a probe with x as reals or as indices, and with weights under the names in use."""
    edges = dict.fromkeys(weights[:1], probe.weights) if probe.weighted or weights[1:] else {}
    no_rows = probe.features[:0]
    likes = [no_rows, no_rows.astype(np.int64)]
    if no_rows.shape[1] == 1:
        likes += [like[:, 0] for like in likes]
    for like in likes:
        for tables in (edges, dict.fromkeys(weights[:1], probe.weights)):
            yield with_tensors(
                probe, Tensors(probe.n_nodes, np.array(probe.edges), {"x": like}, tables)
            )
