"""Models that can only be asked: the user's function, or a table of what she computed elsewhere."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Graph, as_graphs, canonical_smiles, tensors_of
from mdidm._io import read_output_table
from mdidm._models._model import Model
from mdidm._perturbations import perturb
from mdidm._text import describe_error, listed, shown
from mdidm._types import Floats, Ints, Progress


class BlackBox(Model):
    """A model of the user's. Every call on a graph goes through `_checked`."""

    #: Whether it predicts links by `decode(encode(…), links)`.
    decodes = False

    def _answer(self, graph: Graph, links: Ints | None = None) -> Any:
        """Return whatever the user's code returns for this graph."""
        raise NotImplementedError

    def _n_nodes(self, graph: Graph) -> int:
        """Return the number of nodes that the model sees of this graph."""
        return graph.n_nodes

    def _checked(self, graph: Graph, name: str, links: Ints | None = None) -> Floats:
        """Return the answer as an array of finite numbers, or raise an error that has `name`."""
        try:
            answer = self._answer(graph, links)
        except (Exception, SystemExit) as error:
            why = str(error) if isinstance(error, InputError) else describe_error(error)
            if smiles := canonical_smiles(graph):
                name += f", which is {smiles}"
            raise InputError(f"The model failed on {name}: {why}") from error
        try:
            is_tensor = hasattr(answer, "detach")
            values = np.asarray(answer.detach().cpu().double() if is_tensor else answer)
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

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        graphs = as_graphs(graphs)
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
        _, first_of_each_width = np.unique([g.n_features for g in graphs], return_index=True)
        for k in sorted(first_of_each_width.tolist()):
            self._checked(graphs[k], f"graph {k}")

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:
        first, second = (
            {k: self._checked(graphs[k], f"graph {k}", links) for k in spread_over(graphs)}
            for _ in range(2)
        )
        noise = self.tolerance * max(np.abs(output).max() for output in first.values())
        for k, output in first.items():
            if output.shape != second[k].shape or np.abs(output - second[k]).max() > noise:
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

    def answers_links(self, graph: Graph) -> bool:
        links, _ = own_links(graph)
        if self.decodes or links is None or not self.takes_batches:
            return self.decodes
        try:  # the number of rows must follow the number of links
            self.link_outputs(graph, links.T)
            self.link_outputs(graph, np.vstack([links, links[:1]]).T)
        except InputError:
            return False
        return True

    def link_outputs(self, graph: Graph, links: Ints) -> Floats:
        rows = self._checked(graph, "the graph", links)
        if len(np.atleast_1d(rows)) != links.shape[1]:
            raise InputError(
                f"A link predictor gives a row for each link. On {links.shape[1]:,} links, this "
                f"model's output has shape {rows.shape}. The links are in batch.edge_label_index, "
                "for a forward= that uses them."
            )
        return rows.reshape(links.shape[1], -1)


def spread_over(graphs: Sequence[Graph]) -> list[int]:
    """Return the positions of up to six graphs, evenly spaced."""
    return sorted({*np.linspace(0, len(graphs) - 1, 6).astype(int).tolist()})


def own_links(graph: Graph) -> tuple[Ints | None, Any]:
    """Return the links that `RandomLinkSplit` left, shape (links, 2), and their labels; or None."""
    own = tensors_of(graph)
    tables = {} if own is None else {**own.whole, **own.edges, **own.nodes}
    sides = [side for side in ("", "pos_", "neg_") if f"{side}edge_label_index" in tables]
    if not sides:
        return None, None
    links = np.hstack([tables[f"{side}edge_label_index"] for side in sides]).T
    if not all(f"{side}edge_label" in tables for side in sides):
        return links, None
    return links, np.concatenate([tables[f"{side}edge_label"] for side in sides])


def audited_links(model: Model, graph: Graph) -> Ints | None:
    """Return the graph's own links, shape (links, 2), if those are what the model predicts."""
    return own_links(graph)[0] if model.answers_links(graph) else None


@dataclass(frozen=True)
class FunctionModel(BlackBox):
    """Any function of a graph."""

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


@cache
def load_callable(spec: str) -> Any:
    """Import what "module:callable" or "file.py:callable" names. Only for the host's own code."""
    module, _, path = spec.rpartition(":")
    if not module or not path:
        raise InputError(f"--model must have the form module:callable, not {shown(spec)}.")
    try:
        found = _import(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Importing {module} failed: {describe_error(error)}") from error
    for name in path.split("."):
        if not hasattr(found, name):
            raise InputError(f"{module} has no {shown(path)}.")
        found = getattr(found, name)
    if not callable(found):
        raise InputError(f"{spec} is a {type(found).__name__}, which cannot be called on a graph.")
    return found


def _import(name: str) -> Any:
    # As for `python -m`, the user's own modules lie in the working folder, or beside her file.
    folder = str(Path(name).resolve().parent) if name.endswith(".py") else os.getcwd()
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if not name.endswith(".py"):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"_mdidm_model_{Path(name).stem}", name)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass(frozen=True, eq=False)
class UploadedOutputs(Model):
    """What a model answered elsewhere, by the graphs' ids."""

    ids: tuple[str, ...]
    table: Floats

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.ids).encode() + self.table.tobytes()).hexdigest()

    def describe(self) -> str:
        return "uploaded outputs"

    def outputs(
        self,
        graphs: Sequence[Graph],
        ids: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        row = {name: k for k, name in enumerate(self.ids)}
        wanted = ids or [f"graph {k}" for k in range(len(graphs))]
        if missing := [name for name in wanted if name not in row]:
            raise InputError(f"The uploaded outputs have no row for {listed(missing)}.")
        return self.table[[row[name] for name in wanted]]


def read_outputs(
    data: bytes, ids: Sequence[str], keys: Sequence[str], classes: Sequence[str] = ()
) -> UploadedOutputs:
    """Read a table of outputs with a row for each key. `keys[k]` stands for `ids[k]`.

    A key whose id is empty is not needed: its row may be there or not. Columns that are headed by
    the `classes` are put in that order.
    """
    needed = {key: name for key, name in zip(keys, ids, strict=True) if name}
    table = read_output_table(data, keys, list(needed), classes)
    return UploadedOutputs(tuple(needed.values()), table)
