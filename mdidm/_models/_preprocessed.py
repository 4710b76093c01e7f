"""A model behind the user's own preprocessing, which is run again on every edited graph."""

import copy
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    Names,
    Tensors,
    are_codes,
    as_graph,
    canonical_smiles,
    data_list,
    edited_networkx,
    input_tensors,
    is_networkx,
    is_one_graph,
    lacks_x,
    molecule_text,
    node_inputs,
    remembering,
    source_of,
    tensors_of,
    to_rdkit,
)
from mdidm._models._callables import Function, OneByOne
from mdidm._models._calling import LINKS
from mdidm._models._independence import why_graphs_interact
from mdidm._models._model import Model
from mdidm._models._pyg import TorchModel, gives_a_row_each
from mdidm._text import told
from mdidm._types import Floats, Ints

Transform: TypeAlias = Callable[[Any], Any]
#: The attribute by which nodes are followed through a transform. A new node gets 0.
_NUMBER = "raw_node"
#: A transform with one random sign passes this many repeats with a chance of 1 in 4,096.
_REPEATS = 12


def is_pyg_transform(transform: Any) -> bool:
    """Return whether this is one of PyG's transform objects, which take a `Data`."""
    base = getattr(sys.modules.get("torch_geometric.transforms"), "BaseTransform", ())
    return isinstance(transform, base)


def parts_of(transform: Transform) -> list[Transform]:
    """Return the transforms within a `Compose`, or else the transform itself."""
    if type(transform).__name__ != "Compose" or not is_pyg_transform(transform):
        return [transform]
    return [part for each in vars(transform)["transforms"] for part in parts_of(each)]


def transform_name(transform: Any) -> str:
    """Return a transform's name for a sentence, such as "OneHotDegree(135)"."""
    if is_pyg_transform(transform) and hasattr(transform, "transforms"):
        return " and ".join(map(transform_name, transform.transforms))
    if is_pyg_transform(transform):
        return re.sub(r"\s+", " ", repr(transform)).removesuffix("()")[:80]
    name = getattr(getattr(transform, "func", transform), "__name__", type(transform).__name__)
    return "your transform" if name == "<lambda>" else str(name)


def as_data(result: Any) -> Any:
    """Return the dictionary of OGB's `smiles2graph` as `Data`, and anything else as it is."""
    if not (isinstance(result, dict) and "node_feat" in result):
        return result
    import torch
    from torch_geometric.data import Data

    keys = ("node_feat", "edge_index", "edge_feat")
    return Data(*(torch.as_tensor(result[key]) for key in keys))


def differing_part(first: Any, second: Any) -> str | None:
    """Return the name of a part in which two results of a transform differ, or None."""
    if hasattr(first, "edge_stores"):
        first, second = first.to_dict(), second.to_dict()
    if isinstance(first, Mapping):
        if first.keys() != second.keys():
            return str(min(first.keys() ^ second.keys()))
        return next((str(k) for k in first if differing_part(first[k], second[k])), None)
    if is_one_graph(first):
        return None if as_graph(first) == as_graph(second) else "graph"
    if hasattr(first, "detach"):
        if first.is_sparse or first.is_sparse_csr:
            first, second = (each.to_sparse_coo().coalesce() for each in (first, second))
            moved = differing_part(first.indices(), second.indices())
            return moved or differing_part(first.values(), second.values())
        first, second = (each.detach().cpu().double().numpy() for each in (first, second))
    if isinstance(first, np.ndarray) and first.dtype.kind in "biuf":
        close = first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-7, True)
        return None if close else "values"
    plain = isinstance(first, str | int | float)
    return "values" if plain and first != second else None


@dataclass(eq=False)
class Preprocessed(OneByOne):
    """`model` on what `transforms`, one after another, make of a raw graph.

    No distance between raw graphs is known to fit it, so it has no bound.
    """

    model: Model
    transforms: tuple[Transform, ...]

    def __post_init__(self) -> None:
        self.classes, self.history = self.model.classes, self.model.history
        self.tolerance, self.scores_classes = self.model.tolerance, self.model.scores_classes
        self.takes_batches = isinstance(self.model, TorchModel)
        self.fixed_features = self.model.fixed_features
        self.preprocessing = " and ".join(dict.fromkeys(map(transform_name, self.transforms)))

    def __repr__(self) -> str:
        return f"{self.model!r} after {self.preprocessing}"

    def describe(self) -> str:
        return self.model.describe()

    @property
    def digest(self) -> str:
        return repr((self.model.digest, [*map(id, self.transforms)]))

    @property
    def depth(self) -> int | None:
        return self.model.depth

    @property
    def predicts(self) -> bool:
        return self.model.predicts

    @property
    def why_unbounded(self) -> str:
        return (
            f"No bound is proven for {self.describe()}: the distances are between raw graphs, and "
            f"it sees them only after {self.preprocessing}."
        )

    @property
    def featurises(self) -> bool:
        """Whether a molecule goes to the first transform as SMILES or as RDKit's object."""
        return not is_pyg_transform(parts_of(self.transforms[0])[0])

    def __call__(self, graph: Any) -> Floats:
        return super().__call__(remembering([graph])[0])

    def raw(self, graph: Graph) -> Any:
        """Return the graph as the kind of object that the user gave."""
        if (tensors := self._raw_tensors(graph)) is not None:
            return data_list(self._in_order(tensors.copy()), [graph.n_nodes])[0]
        source = source_of(graph)
        if source is not None and is_networkx(source.given):
            return edited_networkx(graph)
        smiles = canonical_smiles(graph)
        if source is None:
            return smiles or graph
        if smiles is None:
            raise InputError(
                f"This graph is no molecule, and {self.preprocessing} needs one. A change to the "
                "features alone leaves none: change atoms or bonds."
            )
        # Some features, such as a stereocentre's, depend on how the molecule is written.
        if smiles == canonical_smiles(source.graph):
            return copy.copy(source.given)
        return source.like_given(to_rdkit(graph), smiles)

    def _raw_tensors(self, graph: Graph) -> Tensors | None:
        is_featurised = self.featurises and molecule_text(graph) is not None
        if tensors_of(graph) is None and (
            is_featurised or not is_pyg_transform(self.transforms[0])
        ):
            return None
        x = None if lacks_x(graph) else node_inputs(graph, graph.features, graph.feature_names)
        return input_tensors(graph, x)

    def _in_order(self, union: Tensors) -> Tensors:
        return self.model.call.in_order(union) if isinstance(self.model, TorchModel) else union

    def preprocess(self, raw: Any) -> Any:
        """Return what the transforms make of a raw object."""
        given = type(raw).__name__
        for transform in self.transforms:
            try:
                raw = as_data(transform(raw))
            except Exception as error:
                name = transform_name(transform)
                raise InputError(f"{name} failed on a {given}: {told(error)}") from error
            if raw is None:
                raise InputError(f"{transform_name(transform)} returned None, and not a graph.")
        return raw

    def _batch(self, prepared: Sequence[Any]) -> Any:
        from torch.utils.data import default_collate
        from torch_geometric.data import Batch, Data

        assert isinstance(self.model, TorchModel)
        if not hasattr(prepared[0], "edge_stores"):
            return self.model.batch_of([as_graph(each) for each in prepared])
        if "adj" in prepared[0] and "edge_index" not in prepared[0]:  # as `DenseDataLoader` does
            return Data(**default_collate([each.to_dict() for each in prepared]))
        return Batch.from_data_list(prepared)

    def run_raw(self, objects: Sequence[Any]) -> Floats:
        """Return the output for these raw objects, preprocessed and batched."""
        return np.asarray(self._run([self.preprocess(raw) for raw in objects]))

    def _run(self, prepared: Sequence[Any], links: Ints | None = None) -> Any:
        if isinstance(self.model, TorchModel):
            import torch

            batch = self._batch(prepared)
            if links is not None:
                batch[LINKS] = torch.tensor(links)
            return self.model.run_batch(batch, {})
        (result,) = prepared
        if not isinstance(self.model, Function):
            return self.model.outputs([as_graph(result)])[0]
        result = as_graph(result) if is_one_graph(result) else result
        return self.model._answer(result, links)

    def _followed(self, raw: Any, n_nodes: int) -> tuple[Any, Ints, int]:
        """Return the preprocessed graph, each raw node's row in it, and its number of nodes."""
        if hasattr(raw, "edge_stores"):
            import torch

            raw[_NUMBER] = torch.arange(1, n_nodes + 1)
        prepared = self.preprocess(raw)
        size, numbers = _size(prepared, n_nodes), np.arange(1, n_nodes + 1)
        if hasattr(prepared, "edge_stores") and _NUMBER in prepared:
            numbers = prepared.pop(_NUMBER).cpu().numpy()
        found, rows = np.unique(numbers, return_index=True)
        if len(numbers) != size or np.count_nonzero(found) != n_nodes:
            raise InputError(
                f"{self.preprocessing} removes or adds nodes in a way that cannot be followed, so "
                "its output cannot be matched to the raw graph's nodes."
            )
        return prepared, rows[found > 0], size

    def _answer(self, graph: Graph, links: Ints | None = None) -> Any:
        return self._run_one(self.raw(graph), graph.n_nodes, links)

    def _run_one(self, raw: Any, n_nodes: int, links: Ints | None) -> Any:
        if links is None:
            return self._run([self.preprocess(raw)])
        prepared, rows, _ = self._followed(raw, n_nodes)
        return self._run([prepared], rows[links])

    def _n_nodes(self, graph: Graph) -> int:
        return _size(self.preprocess(self.raw(graph)), graph.n_nodes)

    def node_outputs(self, graph: Graph) -> Floats:
        raw, source = self.raw(graph), source_of(graph)
        if isinstance(raw, str) or (source is not None and source.featurise):
            raise InputError(
                "An edited SMILES lists its atoms in another order. For predictions about atoms, "
                "give RDKit molecules, with a featuriser for those."
            )
        return self._node_rows([raw], [graph.n_nodes])

    def _node_rows(self, objects: Sequence[Any], sizes: Sequence[int]) -> Floats:
        prepared, rows, total = [], [], 0
        for raw, n_nodes in zip(objects, sizes, strict=True):
            result, own, size = self._followed(raw, n_nodes)
            prepared.append(result)
            rows.append(total + own)
            total += size
        outputs = np.asarray(self._run(prepared), dtype=np.float64)
        if outputs.size % total or not np.isfinite(outputs).all():
            raise InputError("A node classifier gives a row of finite numbers for each node.")
        return outputs.reshape(total, -1)[np.concatenate(rows)]

    def tensors(self, graph: Graph) -> Tensors | None:
        return self._raw_tensors(graph) if isinstance(self.model, TorchModel) else None

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> NDArray[Any]:
        return node_inputs(graph, table, names)

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Floats:
        whole = dict(union.whole)
        links = whole.pop(LINKS, None)
        objects = data_list(self._in_order(replace(union, whole=whole)), sizes)
        if links is not None:
            return np.asarray(self._run_one(objects[0], union.n_nodes, links))
        return self._node_rows(objects, sizes) if of_nodes else self.run_raw(objects)

    def answers_links(self, graph: Graph, links: Ints | None) -> bool:
        if not isinstance(self.model, TorchModel):
            return False
        return self.model.call.decodes or gives_a_row_each(self, graph, links)

    def _pair(self, graph: Graph) -> Any:
        return self._batch([self.preprocess(self.raw(graph)) for _ in range(2)])

    def why_unbatched(self, graph: Graph) -> str | None:
        assert isinstance(self.model, TorchModel)
        return why_graphs_interact(self.model.call, self._pair(graph))

    def takes_any_features(self, graph: Graph) -> bool:
        of_molecule = self.featurises and molecule_text(graph) is not None
        return not (of_molecule or lacks_x(graph) or are_codes("x", graph.feature_names))

    def lacks_column(self, graph: Graph, name: str) -> bool:
        return not self.featurises and self.model.lacks_column(graph, name)

    def reads(self, graph: Graph, name: str) -> bool:
        raw = self.raw(graph)
        del raw[name]
        try:
            return not np.array_equal(self.run_raw([raw]), self._answer(graph))
        except InputError:
            return True

    def notes(self, graphs: Sequence[Graph]) -> list[str]:
        for graph in graphs[:50]:
            source, smiles = source_of(graph), canonical_smiles(graph)
            if not (self.featurises and source and smiles):
                return []
            typed = self.run_raw([self.raw(graph)])
            rewritten = self.run_raw([source.like_given(to_rdkit(graph), smiles)])
            if np.abs(typed - rewritten).max() > 10 * self.tolerance * np.abs(typed).max():
                return [
                    f"The output for {smiles} depends on how its SMILES is written, as it does "
                    "with a chirality tag for a feature. Edited molecules are written in RDKit's "
                    "canonical form, which may itself cause a flip. Give canonical SMILES."
                ]
        return []

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:
        """Raise an InputError if the transforms give different results for the same graph."""
        sample = [graphs[k] for k in sorted({*np.linspace(0, len(graphs) - 1, 6).astype(int)})]
        for graph in sample:
            first = self.preprocess(self.raw(graph))
            for _ in range(-(-_REPEATS // len(sample))):
                if part := differing_part(first, self.preprocess(self.raw(graph))):
                    raise InputError(
                        f"The preprocessing is random: {self.preprocessing} gives another {part} "
                        "for the same graph, so no verdict would hold. Leave out augmentations, "
                        "and fix what is arbitrary, such as the signs of eigenvectors."
                    )
        super().require_deterministic(graphs, links)

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        self._checked(graphs[0], "graph 0")
        if isinstance(self.model, TorchModel):
            self.model.require_one_prediction(self._pair(graphs[0]))


def _size(prepared: Any, default: int) -> int:
    """Return the number of nodes in a transform's result, or `default` if that is no graph."""
    if hasattr(prepared, "edge_stores"):
        return int(prepared.num_nodes)
    return as_graph(prepared).n_nodes if is_one_graph(prepared) else default
