"""A PyTorch Geometric module as a model, fed the tensors that it would have got without us."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    Names,
    Tensors,
    are_codes,
    as_graph,
    disjoint_union,
    input_tensors,
    lacks_x,
    node_inputs,
    require_pyg,
    tensors_of,
)
from mdidm._models._callables import OneByOne
from mdidm._models._calling import LINKS, Call, Forward, evaluating, first_width
from mdidm._models._columns import Columns
from mdidm._models._independence import why_graphs_interact
from mdidm._models._model import Model
from mdidm._text import count, listed, told
from mdidm._types import Floats, Ints


class TorchModel(OneByOne):
    """A torch module, with the way that it is called."""

    takes_batches = True

    def __init__(
        self,
        module: Any,
        feature_names: Iterable[str] | None = None,
        name: str = "",
        forward: Forward | None = None,
    ) -> None:
        require_pyg()
        import torch

        if not isinstance(module, torch.nn.Module):
            raise InputError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
        if forward is not None and not callable(forward):
            raise InputError("forward must be a function of the module and a batch.")
        # A compiled module hides its signature, and would compile again for each size of graph.
        self._module = module = dict(module.named_children()).get("_orig_mod", module)
        names = None if feature_names is None else tuple(feature_names)
        self._columns = None if names is None else Columns(len(names), names)
        self.call = Call(module, forward)
        self.__name__ = name or getattr(module, "original_name", type(module).__name__)
        single = all(p.dtype != torch.float64 for p in module.parameters())
        self._precision = np.float32 if single else np.float64
        precisions = [
            torch.finfo(p.dtype).eps for p in module.parameters() if p.is_floating_point()
        ]
        self.tolerance = max([self.tolerance, *(8 * eps for eps in precisions)])

    def with_forward(self, forward: Forward) -> "TorchModel":
        """Return the same model, called in this way."""
        names = None if self._columns is None else self._columns.names
        return type(self)(self._module, names, self.__name__, forward)

    def __repr__(self) -> str:
        return f"pyg_model({self.__name__})"

    def describe(self) -> str:
        return self.__name__

    @property
    def digest(self) -> str:
        about = self.__name__, id(self._module), self._module, self._columns, id(self.call.forward)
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
        if self._columns is not None:
            table, names = self._columns.take(table, names, "node features"), None
        return node_inputs(graph, table, names, self._precision)

    def tensors(self, graph: Graph) -> Tensors:
        from_pyg = tensors_of(graph) is not None
        x = None
        if not (from_pyg and lacks_x(graph)) or "x" in self.call.required:
            x = self.node_inputs(graph, graph.features, graph.feature_names)
        tensors = input_tensors(graph, x, self._precision)
        if from_pyg:
            return tensors
        edges = dict(tensors.edges)
        if not self.call.parameters:  # it takes the batch, and may read weights of 1 from it
            edges["edge_weight"] = graph.weights.astype(self._precision)
        if not len(graph.weights) and self.call.edge_width:
            edges.setdefault("edge_attr", np.zeros((0, self.call.edge_width)))
        return replace(tensors, edges=edges)

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        return self.run_batch(self.call.batch(union, sizes), union.lost)

    def run_batch(self, batch: Any, lost: Mapping[str, str]) -> Floats:
        """Return the prediction for a `Batch`. `lost` says why it lacks some attributes."""
        try:
            return self.call(batch, lost)
        except InputError:
            raise
        except Exception as error:
            advice = "".join(f" It was not given {name}: {why}." for name, why in lost.items())
            advice = self._advice(batch) + advice
            raise InputError(f"{told(error).rstrip('.')}.{advice}") from error

    def _advice(self, batch: Any) -> str:
        wanted, x = first_width(self._module), batch.x
        if self.call.decodes and LINKS not in batch:
            return " If it predicts links, give them as links=, shape (2, links)."
        if x is None:
            return ""
        if wanted is not None and x.shape[-1] != wanted:
            return (
                f" Its first layer takes {count(wanted, 'feature')}, and the graph has "
                f"{x[:1].numel()}. Load the graphs with the features that it was trained on "
                "(features=… or --features), give its preprocessing as transform=, or name its "
                "columns with mdidm.pyg_model(net, feature_names=…)."
            )
        if self.call.forward is not None:
            return ""
        embeds = any(hasattr(part, "num_embeddings") for part in self._module.modules())
        argument = "batch.x"
        if x.is_floating_point() == embeds:
            argument += ".long()" if embeds else ".float()"
        return f" {self.call.advice(x=argument)}"

    def answers_links(self, graph: Graph, links: Ints | None) -> bool:
        return self.call.decodes or gives_a_row_each(self, graph, links)

    def batch_of(self, graphs: Sequence[Graph]) -> Any:
        """Return these graphs, which have the same tables, as one new `Batch`."""
        union = disjoint_union([self.tensors(graph).copy() for graph in graphs])
        return self.call.batch(union, [graph.n_nodes for graph in graphs])

    def why_unbatched(self, graph: Graph) -> str | None:
        return why_graphs_interact(self.call, self.batch_of([graph, graph]))

    def require_one_prediction(self, batch: Any) -> None:
        """Refuse a tuple whose seeming loss has a value for each graph of this batch of two."""
        try:
            with evaluating(self._module):
                output = self.call.invoke(self._module, self.call.placed(batch), {})
        except Exception:  # it takes one graph at a time, or fails again with a graph's name
            return
        self.call.prediction_key(output)

    def takes_any_features(self, graph: Graph) -> bool:
        return not are_codes("x", graph.feature_names)

    def lacks_column(self, graph: Graph, name: str) -> bool:
        by_position = [*(graph.feature_names or ())] if self._columns is None else []
        if self.call.edge_width:
            by_position += graph.edge_feature_names or ()
        attributes = {each.partition("=")[0] for each in by_position}
        return name.partition("=")[0] in attributes and name not in by_position

    def reads(self, graph: Graph, name: str) -> bool:
        tensors = self.tensors(graph).copy()
        batch = self.call.batch(tensors.copy(), [graph.n_nodes])
        del batch[name]
        try:
            return not np.array_equal(self.call(batch), self.run(tensors, [graph.n_nodes]))
        except Exception:
            return True

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        if self._columns is not None:
            self._columns.require(graphs)
        else:
            every = dict.fromkeys(graph.feature_names for graph in graphs)
            named = [names for names in every if names and not are_codes("x", names)]
            if len(named) > 1:
                raise InputError(
                    f"The graphs have different columns of features ({listed(named[0], 4)} and "
                    f"{listed(named[1], 4)}), and the model takes them by position. Load the "
                    "graphs together, or name its columns: mdidm.pyg_model(net, feature_names=…)."
                )
        super().require_fit(graphs)
        self.require_one_prediction(self.batch_of([graphs[0]] * 2))

    def _unseen(self, graphs: Sequence[Graph]) -> list[str]:
        if self._columns is None:
            return []
        columns = self._columns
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


def own_links(graph: Graph) -> tuple[Ints, Any] | None:
    """Return the links that `RandomLinkSplit` left on the graph, and their labels, if it did."""
    own = tensors_of(graph)
    tables = {} if own is None else {**own.whole, **own.edges, **own.nodes}
    sides = [side for side in ("", "pos_", "neg_") if f"{side}edge_label_index" in tables]
    if not sides:
        return None
    links = np.hstack([tables[f"{side}edge_label_index"] for side in sides]).T
    if not all(f"{side}edge_label" in tables for side in sides):
        return links, None
    return links, np.concatenate([tables[f"{side}edge_label"] for side in sides])


def audited_links(model: Model, graph: Graph) -> Ints | None:
    """Return the graph's own links, shape (links, 2), if those are what the model predicts."""
    own = own_links(graph)
    return own[0] if own and model.answers_links(graph, own[0].T) else None


def gives_a_row_each(model: Model, graph: Graph, links: Ints | None) -> bool:
    """Return whether the output has a row for each of these links, and follows their number."""
    if links is None:
        return False
    try:
        for some in (links, np.hstack([links, links[:, :1]])):
            model.link_outputs(graph, some)
    except InputError:
        return False
    return True


def with_links(tensors: Tensors, links: Ints | None) -> Tensors:
    """Return the tensors with these links to predict, shape (2, links), if there are any."""
    if links is None:
        return tensors
    return replace(tensors, whole={**tensors.whole, LINKS: links.copy()})
