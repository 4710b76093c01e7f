"""Any function of a graph as a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, canonical_smiles
from mdidm._models._model import Model
from mdidm._perturbations import perturb
from mdidm._text import told
from mdidm._types import Floats, Ints, Progress


class OneByOne(Model):
    """A model that is asked about each graph alone, and whose answers are checked."""

    def _answer(self, graph: Graph, links: Ints | None = None) -> Any:
        raise NotImplementedError

    def _n_nodes(self, graph: Graph) -> int:
        """Return the number of nodes that the model sees of this graph."""
        return graph.n_nodes

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        ids = ids or [f"graph {k}" for k in range(len(graphs))]
        answers: list[Floats] = []
        for graph, name in zip(graphs, ids, strict=True):
            answers.append(self._checked(graph, name))
            if answers[-1].shape != answers[0].shape:
                raise InputError(
                    f"The model's output has shape {answers[-1].shape} on {name} and "
                    f"{answers[0].shape} on {ids[0]}. It must pool the nodes into one vector of "
                    "a fixed length."
                )
            if progress:
                progress(len(answers) / len(graphs))
        return np.stack(answers).reshape(len(graphs), -1)

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        widths = {graph.features.shape[1]: k for k, graph in reversed(list(enumerate(graphs)))}
        for k in widths.values():
            self._checked(graphs[k], f"graph {k}")

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:
        for k in sorted({*np.linspace(0, len(graphs) - 1, 5).astype(int).tolist()}):
            first, second = (self._checked(graphs[k], f"graph {k}", links) for _ in range(2))
            noise = 10 * self.tolerance * np.abs(first).max()
            if first.shape != second.shape or np.abs(first - second).max() > noise:
                raise InputError(
                    "The model gives different outputs for the same graph: a second call on graph "
                    f"{k} does. The likely cause is dropout left on (call model.eval()), batch "
                    "normalisation in training mode, or unseeded sampling."
                )

    def answers_nodes(self, graphs: Sequence[Graph]) -> bool:
        by_size = sorted(graphs, key=lambda graph: graph.n_nodes)
        for graph in (by_size[-1], by_size[0]):
            shape = self._checked(graph, "the graph").shape
            if shape[:1] != (self._n_nodes(graph),):
                return False
        n = by_size[-1].n_nodes
        if n == 1 or len(shape) > 1 or graph.n_nodes < n or n > 100:
            return n > 1
        # Graphs of one size cannot tell a vector of that length from a number for each node.
        try:
            smaller = perturb(graph, "drop-node", node=n - 1)
            return self._checked(smaller, "a smaller graph").size == self._n_nodes(smaller)
        except InputError:
            return False

    def node_outputs(self, graph: Graph) -> Floats:
        rows = self._checked(graph, "the graph")
        if rows.size % graph.n_nodes or (rows.ndim == 2 and len(rows) not in (1, graph.n_nodes)):
            raise InputError(
                "A node classifier gives a row for each node, whose length must not change. On "
                f"{graph.n_nodes:,} nodes, this model's output has shape {rows.shape}."
            )
        return rows.reshape(graph.n_nodes, -1)

    def link_outputs(self, graph: Graph, links: Ints) -> Floats:
        rows = self._checked(graph, "the graph", links)
        if np.atleast_1d(rows).shape[0] != links.shape[1]:
            raise InputError(
                f"A link predictor gives a row for each link. On {links.shape[1]:,} links, this "
                f"model's output has shape {rows.shape}. The links are in batch.edge_label_index, "
                "for a forward= that uses them."
            )
        return rows.reshape(links.shape[1], -1)

    def _checked(self, graph: Graph, name: str, links: Ints | None = None) -> Floats:
        try:
            answer = self._answer(graph, links)
        except (Exception, SystemExit) as error:
            why = str(error) if isinstance(error, InputError) else told(error)
            if smiles := canonical_smiles(graph):
                name += f", which is {smiles}"
            raise InputError(f"The model failed on {name}: {why}") from error
        try:
            tensor = hasattr(answer, "detach")
            values = np.asarray(answer.detach().cpu().double() if tensor else answer)
        except (TypeError, ValueError, RuntimeError):
            values = np.array(None)
        if values.dtype.kind not in "biuf" or not values.size:
            raise InputError(
                f"The model must return real numbers, and on {name} it returned "
                f"{repr(answer)[:60]}."
            )
        values = values.astype(np.float64)  # a copy, since a model may reuse its buffer
        if not (np.abs(values) < 1e150).all():
            what = "NaN" if np.isnan(values).any() else "an infinite or enormous value"
            raise InputError(f"The model returned {what} on {name}.")
        return values


@dataclass(frozen=True)
class Function(OneByOne):
    function: Callable[..., Any]
    name: str

    scores_classes = True  # that is what a function is asked to return

    @property
    def digest(self) -> str:
        return f"{self.name}:{id(self.function)}"

    def describe(self) -> str:
        return self.name

    def _answer(self, graph: Graph, links: Ints | None = None) -> Any:
        return self.function(graph) if links is None else self.function(graph, links)
