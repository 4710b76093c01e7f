"""A model behind the user's own preprocessing, which is run again on every edited graph."""

import copy
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mdidm import _graphs
from mdidm._errors import InputError
from mdidm._graphs import Graph, Names, Tensors, as_graph, canonical_smiles, source_of
from mdidm._models._black_box import BlackBox, FunctionModel, spread_over
from mdidm._models._calling import LINKS
from mdidm._models._independence import why_graphs_interact
from mdidm._models._model import Model
from mdidm._models._pyg import TorchModel
from mdidm._text import describe_error
from mdidm._types import Floats, Ints, Progress

Transform: TypeAlias = Callable[[Any], Any]
#: The attribute by which nodes are followed through a transform. A new node gets 0.
_NUMBER = "raw_node"
#: A transform with one random sign passes this many repeats with a chance of 1 in 4,096.
_REPEATS = 12


def is_pyg_transform(transform: Any) -> bool:
    """Return whether this is one of PyG's transform objects, which take a `Data`."""
    base = getattr(sys.modules.get("torch_geometric.transforms"), "BaseTransform", ())
    return isinstance(transform, base)


def parts_of(transform: Any) -> list[Transform]:
    """Return the transforms within a `Compose`, or else the transform itself."""
    if type(transform).__name__ != "Compose" or not is_pyg_transform(transform):
        return [transform]
    return [part for each in transform.transforms for part in parts_of(each)]


def transform_names(*transforms: Transform) -> str:
    """Return the transforms' names for a sentence, such as "OneHotDegree(135) and TwoHop"."""
    names = []
    for part in (part for each in transforms for part in parts_of(each)):
        name = getattr(getattr(part, "func", part), "__name__", type(part).__name__)
        if is_pyg_transform(part):
            name = re.sub(r"\s+", " ", repr(part)).removesuffix("()")[:80]
        names.append("your transform" if name == "<lambda>" else name)
    return " and ".join(dict.fromkeys(names))


def preprocess(transforms: Sequence[Transform], raw: Any) -> Any:
    """Return what the transforms, one after another, make of a raw object."""
    given = type(raw).__name__
    for transform in transforms:
        try:
            raw = transform(raw)
        except Exception as error:
            name = transform_names(transform)
            raise InputError(f"{name} failed on a {given}: {describe_error(error)}") from error
        if raw is None:
            raise InputError(f"{transform_names(transform)} returned None, and not a graph.")
        if isinstance(raw, dict) and "node_feat" in raw:  # from OGB's `smiles2graph`
            import torch
            from torch_geometric.data import Data

            raw = Data(*(torch.as_tensor(raw[k]) for k in ("node_feat", "edge_index", "edge_feat")))
    return raw


def differing_part(first: Any, second: Any) -> str | None:
    """Return the name of a part in which two results of a transform differ, or None."""
    if _is_data(first):
        return differing_part(first.to_dict(), second.to_dict())
    if isinstance(first, Mapping):
        if first.keys() != second.keys():
            return str(min(first.keys() ^ second.keys()))
        return next((str(k) for k in first if differing_part(first[k], second[k])), None)
    if _graphs.is_one_graph(first):
        return None if as_graph(first) == as_graph(second) else "graph"
    if hasattr(first, "detach"):
        if first.is_sparse or first.is_sparse_csr:
            a, b = (each.to_sparse_coo().coalesce() for each in (first, second))
            moved = differing_part(a.indices(), b.indices())
            return moved or differing_part(a.values(), b.values())
        first, second = (each.detach().cpu().double().numpy() for each in (first, second))
    if isinstance(first, np.ndarray) and first.dtype.kind in "biuf":
        close = first.shape == second.shape and np.allclose(first, second, 1e-6, 1e-7, True)
        return None if close else "values"
    return "values" if isinstance(first, str | int | float) and first != second else None


def _is_data(thing: Any) -> bool:
    return hasattr(thing, "edge_stores")


def _size(prepared: Any, default: int) -> int:
    """Return the number of nodes in a transform's result, or `default` if that is no graph."""
    if _is_data(prepared):
        return int(prepared.num_nodes)
    return as_graph(prepared).n_nodes if _graphs.is_one_graph(prepared) else default


class Preprocessed(BlackBox):
    """`model` on what `transforms` make of a raw graph. No distance is known to fit it."""

    def __init__(self, model: Model, transforms: Sequence[Transform]) -> None:
        self.model = model
        self.transforms = tuple(transforms)
        self.preprocessing = transform_names(*transforms)
        #: Whether a molecule goes to the first transform as SMILES or as RDKit's object.
        self.featurises = not is_pyg_transform(parts_of(transforms[0])[0])
        self._torch = model if isinstance(model, TorchModel) else None
        self.takes_batches = self._torch is not None
        self.decodes = self._torch is not None and self._torch.decodes
        shared = ("classes", "history", "tolerance", "scores_classes", "predicts", "fixed_features")
        for name in shared:
            setattr(self, name, getattr(model, name))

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
    def why_unbounded(self) -> str:
        return (
            f"No bound is proven for {self.describe()}: the distances are between raw graphs, and "
            f"it sees them only after {self.preprocessing}."
        )

    def __call__(self, graph: Any) -> Floats:
        return super().__call__(_graphs.remembering([graph])[0])

    def outputs(
        self, graphs: Any, ids: Sequence[str] | None = None, progress: Progress | None = None
    ) -> Floats:
        given = _graphs.members(graphs, "graphs", smiles=True)
        return super().outputs(_graphs.remembering(given), ids, progress)

    def raw(self, graph: Graph) -> Any:
        """Return the graph as the kind of object that the user gave."""
        if (tensors := self.tensors(graph)) is not None:
            return self._data_list(tensors.copy(), [graph.n_nodes])[0]
        source = source_of(graph)
        if source is not None and _graphs.is_networkx(source.given):
            return _graphs.edited_networkx(graph)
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
        return source.like_given(_graphs.to_rdkit(graph), smiles)

    def _is_featurised(self, graph: Graph) -> bool:
        return self.featurises and _graphs.molecule_text(graph) is not None

    def tensors(self, graph: Graph) -> Tensors | None:
        """Return the raw graph's tensors, if the transforms take it as a `Data` object."""
        takes_data = is_pyg_transform(self.transforms[0]) and not self._is_featurised(graph)
        if _graphs.tensors_of(graph) is None and not takes_data:
            return None
        if _graphs.lacks_x(graph):
            return _graphs.input_tensors(graph, None)
        x = self.node_inputs(graph, graph.features, graph.feature_names)
        return _graphs.input_tensors(graph, x)

    def node_inputs(self, graph: Graph, table: Floats, names: Names) -> NDArray[Any]:
        return _graphs.node_inputs(graph, table, names)

    def _data_list(self, union: Tensors, sizes: Sequence[int]) -> list[Any]:
        union = self._torch.caller.sorted_edges(union) if self._torch else union
        return _graphs.data_list(union, sizes)

    def _prepared(self, graph: Graph) -> Any:
        return preprocess(self.transforms, self.raw(graph))

    def _batch(self, model: TorchModel, prepared: Sequence[Any]) -> Any:
        from torch.utils.data import default_collate
        from torch_geometric.data import Batch, Data

        if not _is_data(prepared[0]):
            return model.batch_of([as_graph(each) for each in prepared])
        if "adj" in prepared[0] and "edge_index" not in prepared[0]:  # as `DenseDataLoader` does
            return Data(**default_collate([each.to_dict() for each in prepared]))
        return Batch.from_data_list(prepared)

    def _predict(self, prepared: Sequence[Any], links: Ints | None = None) -> Any:
        """Return the model's answer for preprocessed graphs. Only a torch module takes several."""
        if self._torch is not None:
            import torch

            batch = self._batch(self._torch, prepared)
            if links is not None:
                batch[LINKS] = torch.tensor(links)
            return self._torch.caller(batch)
        (one,) = prepared
        if not isinstance(self.model, FunctionModel):
            return self.model.outputs([as_graph(one)])[0]
        return self.model._answer(as_graph(one) if _graphs.is_one_graph(one) else one, links)

    def run_raw(self, objects: Sequence[Any]) -> Any:
        """Return the model's answer for these raw objects, preprocessed and batched."""
        return self._predict([preprocess(self.transforms, raw) for raw in objects])

    def _run_following_nodes(
        self, objects: Sequence[Any], sizes: Sequence[int], links: Ints | None = None
    ) -> Any:
        """Return the answer for `links` between raw nodes; without, a row for each raw node."""
        prepared = []
        rows = []
        total = 0
        for raw, n in zip(objects, sizes, strict=True):
            if isinstance(raw, str) or (_is_data(raw) and raw.edge_index is None):
                raise InputError(
                    "An edited SMILES lists its atoms in another order. For predictions about "
                    "atoms or bonds, give RDKit molecules, with a featuriser for those."
                )
            numbers = np.arange(1, n + 1)
            if _is_data(raw):
                raw[_NUMBER] = raw.edge_index.new_tensor(numbers)
            prepared.append(preprocess(self.transforms, raw))
            size = _size(prepared[-1], n)
            if _is_data(prepared[-1]) and _NUMBER in prepared[-1]:
                numbers = prepared[-1].pop(_NUMBER).cpu().numpy()
            found, first = np.unique(numbers, return_index=True)
            if len(numbers) != size or np.count_nonzero(found) != n:
                raise InputError(
                    f"{self.preprocessing} removes or adds nodes in a way that cannot be followed, "
                    "so its output cannot be matched to the raw graph's nodes."
                )
            rows.append(total + first[found > 0])
            total += size
        if links is not None:
            return self._predict(prepared, rows[0][links])
        outputs = np.asarray(self._predict(prepared), dtype=np.float64)
        if outputs.size % total or not np.isfinite(outputs).all():
            raise InputError("A node classifier gives a row of finite numbers for each node.")
        return outputs.reshape(total, -1)[np.concatenate(rows)]

    def _answer(self, graph: Graph, links: Ints | None = None) -> Any:
        if links is None:
            return self.run_raw([self.raw(graph)])
        return self._run_following_nodes([self.raw(graph)], [graph.n_nodes], links)

    def _n_nodes(self, graph: Graph) -> int:
        return _size(self._prepared(graph), graph.n_nodes)

    def node_outputs(self, graph: Graph) -> Floats:
        return np.asarray(self._run_following_nodes([self.raw(graph)], [graph.n_nodes]))

    def run(self, union: Tensors, sizes: Sequence[int], of_nodes: bool = False) -> Any:
        whole = dict(union.whole)
        links = whole.pop(LINKS, None)
        objects = self._data_list(replace(union, whole=whole), sizes)
        if of_nodes or links is not None:
            return self._run_following_nodes(objects, sizes, links)
        return self.run_raw(objects)

    def why_unbatched(self, graph: Graph) -> str | None:
        assert self._torch is not None
        pair = self._batch(self._torch, [self._prepared(graph), self._prepared(graph)])
        return why_graphs_interact(self._torch.caller, pair)

    def takes_any_features(self, graph: Graph) -> bool:
        codes = _graphs.are_codes("x", graph.feature_names)
        return not (codes or self._is_featurised(graph) or _graphs.lacks_x(graph))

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
            source = source_of(graph)
            if not (self.featurises and source and (smiles := canonical_smiles(graph))):
                return []
            typed = self._checked(graph, "the molecule")
            rewritten = np.asarray(
                self.run_raw([source.like_given(_graphs.to_rdkit(graph), smiles)])
            )
            if np.abs(typed - rewritten).max() > 10 * self.tolerance * np.abs(typed).max():
                return [
                    f"The output for {smiles} depends on how its SMILES is written, as it does "
                    "with a chirality tag for a feature. Edited molecules are written in RDKit's "
                    "canonical form, which may itself cause a flip. Give canonical SMILES."
                ]
        return []

    def require_fit(self, graphs: Sequence[Graph]) -> None:
        self._checked(graphs[0], "graph 0")
        if self._torch is not None:
            pair = [self._prepared(graphs[0]), self._prepared(graphs[0])]
            self._torch.require_one_prediction(self._batch(self._torch, pair))

    def require_deterministic(self, graphs: Sequence[Graph], links: Ints | None = None) -> None:
        # An output such as a class can hide randomness that would still decide a verdict.
        sample = spread_over(graphs)
        for k in sample:
            first = self._prepared(graphs[k])
            for _ in range(-(-_REPEATS // len(sample))):
                if part := differing_part(first, self._prepared(graphs[k])):
                    raise InputError(
                        f"The preprocessing is random: {self.preprocessing} gives another {part} "
                        "for the same graph, so no verdict would hold. Leave out augmentations, "
                        "and fix what is arbitrary, such as the signs of eigenvectors."
                    )
        super().require_deterministic(graphs, links)
