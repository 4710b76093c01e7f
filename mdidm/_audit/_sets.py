"""Sets of edits: all of a size, those that a beam leads to, and which of them are allowed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, combinations_with_replacement, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdidm._audit._edits import (
    ADD_EDGE,
    DROP_EDGE,
    DROP_NODE,
    FLIP_FEATURE,
    GRAPH_EDITS,
    CandidateEdits,
    Edit,
    graph_edits,
)
from mdidm._audit._molecule_edits import MoleculeEdits, chemical_edits, elements_of
from mdidm._audit._node_types import binary_columns, node_types
from mdidm._errors import InputError
from mdidm._graphs import Graph, are_molecules, canonical_smiles
from mdidm._params import Param
from mdidm._perturbations import CHEMICAL_EDITS
from mdidm._types import Ints

#: "connected", or a test of the edited graph.
Keep: TypeAlias = str | Callable[[Graph], Any] | None
Allow: TypeAlias = Callable[[Graph, Edit], Any] | None

_EDIT = Param("An edit", "Edit", "drop-edge", choices=(*GRAPH_EDITS, *CHEMICAL_EDITS))
_BUDGET = Param("budget", "Budget", 1, 1, 20)
_KEEP = Param("keep, unless it is a function,", "Keep", "connected", choices=("connected",))
_NEW_EDGES = Param("new_edges", "New edges", "each", choices=("each", "commonest"))


@dataclass(frozen=True)
class ThreatModel:
    """Which sets of edits an audit may use. The fields are the arguments of `audit`."""

    kinds: tuple[str, ...]
    budget: int
    local_budget: int | None
    keep: Keep
    allow: Allow
    new_edges: str
    chemical: bool
    #: The columns, such as "element=F", that no edit may need since the model has none.
    lacking: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls,
        graphs: Sequence[Graph],
        edits: Any,
        budget: int,
        local_budget: int | None,
        keep: Keep,
        allow: Allow,
        new_edges: str,
    ) -> "ThreatModel":
        chemical = are_molecules(graphs)
        if edits is None:
            edits = CHEMICAL_EDITS if chemical else "drop-edge"
        several = hasattr(edits, "__iter__") and not isinstance(edits, str)
        kinds = tuple(dict.fromkeys(map(_EDIT.check, edits if several else [edits])))
        if not kinds:
            raise InputError(f"Choose at least one edit: {', '.join(_EDIT.choices)}.")
        if not chemical and (unfit := [kind for kind in kinds if kind in CHEMICAL_EDITS]):
            raise InputError(
                f"{unfit[0]} is an edit of molecules. Give SMILES, RDKit molecules, a table of "
                "them, or Data with a smiles attribute."
            )
        if chemical and "flip-feature" in kinds:
            raise InputError("An atom's features follow from its molecule, so none can be flipped.")
        if keep is not None and not callable(keep):
            _KEEP.check(keep)
        if allow is not None and not callable(allow):
            raise InputError("allow must be a function of a graph and an edit.")
        if local_budget is not None:
            local_budget = replace(_BUDGET, name="local_budget").check(local_budget)
        budget, new_edges = _BUDGET.check(budget), _NEW_EDGES.check(new_edges)
        return cls(kinds, budget, local_budget, keep, allow, new_edges, chemical)

    def candidates(
        self, graphs: Sequence[Graph], type_names: Sequence[str] | Mapping[Any, str] = ()
    ) -> list[CandidateEdits]:
        """List each graph's single edits, as far as `allow` lets them."""
        pairs = type_names.items() if isinstance(type_names, Mapping) else enumerate(type_names)
        types = node_types(graphs, {str(label): str(name) for label, name in pairs})
        found: list[CandidateEdits]
        if self.chemical:
            elements = elements_of(graphs)
            found = [
                chemical_edits(graph, k, self.kinds, types[k], elements, self.lacking)
                for k, graph in enumerate(graphs)
            ]
        else:
            binary = [np.zeros(0, dtype=np.int64)] * len(graphs)
            if "flip-feature" in self.kinds:
                binary = binary_columns(graphs, types)
            plain = not any(
                g.edge_features is not None or g.relation_names or g.weighted for g in graphs
            )
            found = [
                graph_edits(graph, k, self.kinds, types[k], binary[k], self.new_edges, plain)
                for k, graph in enumerate(graphs)
            ]
        if self.allow is None:
            return found
        for k, own in enumerate(found):
            passes = [bool(self.allow(own.graph, own.edit(row))) for row in range(len(own))]
            found[k] = replace(own, table=own.table[np.array(passes, dtype=bool)])
        return found

    def allowed(self, edits: CandidateEdits, sets: Ints, seen: dict[str, set[str]] | None) -> Ints:
        """Return the sets that give a graph of their own, and obey the restrictions.

        `seen` has by id the molecules that were tried already, which are left out. It is updated.
        """
        kind, a, b, _ = edits.table[sets].transpose(2, 1, 0)
        fine = (kind == DROP_NODE).sum(axis=0) < edits.graph.n_nodes
        for i, j in combinations(range(0 if self.chemical else sets.shape[1]), 2):
            same_place = (kind[i] == kind[j]) & (a[i] == a[j]) & (b[i] == b[j])
            fine &= ~same_place | (kind[i] == FLIP_FEATURE) & (sets[:, i] != sets[:, j])
            # An edit at a node that is dropped changes nothing, so a smaller set gives that graph.
            fine &= ~((kind[j] == DROP_NODE) & ((a[i] == a[j]) | (b[i] == a[j])))
        if self.local_budget is not None:
            for node in (*a, *b):
                fine &= ((a == node) | (b == node)).sum(axis=0) <= self.local_budget
        sets = sets[fine]
        if isinstance(edits, MoleculeEdits):
            start = {canonical_smiles(edits.graph) or ""}
            sets = edits.distinct(sets, None if seen is None else seen.setdefault(edits.id, start))
        if callable(self.keep):
            sets = sets[np.array([bool(self.keep(edits.edited(each)[0])) for each in sets], bool)]
        elif self.keep and len(sets) and not self.chemical:
            sets = sets[_stay_connected(edits, sets)]
        return np.asarray(sets)


def _chunk_size(edits: CandidateEdits) -> int:
    """Return so many sets that a table of them against the nodes and edges stays small."""
    graph = edits.graph
    most = 512 if isinstance(edits, MoleculeEdits) else 2048
    return int(np.clip(32_000_000 // (graph.n_nodes + len(graph.weights)), 1, most))


def every_set(edits: CandidateEdits, pool: Ints, size: int) -> Iterator[Ints]:
    """Yield each set of `size` edits from the ascending `pool`, a chunk at a time.

    An atom can take the same group twice, so a molecule's edits may repeat.
    """
    choose = combinations_with_replacement if isinstance(edits, MoleculeEdits) else combinations
    rest, most = choose(pool.tolist(), size), _chunk_size(edits)
    while len(flat := np.fromiter(chain.from_iterable(islice(rest, most)), np.int64)):
        yield flat.reshape(-1, size)


def extended(edits: CandidateEdits, sets: Ints, singles: Ints) -> Iterator[Ints]:
    """Yield each of `sets` with each of `singles` added, a chunk at a time."""
    larger = np.column_stack([sets.repeat(len(singles), axis=0), np.tile(singles, len(sets))])
    larger.sort(axis=1)
    larger = np.unique(larger, axis=0) if len(sets) > 1 else larger
    most = _chunk_size(edits)
    return (larger[start : start + most] for start in range(0, len(larger), most))


def _stay_connected(edits: CandidateEdits, sets: Ints) -> NDArray[np.bool_]:
    """Return whether each edited graph has no more components than before, ignoring direction."""
    graph, n, count = edits.graph, edits.graph.n_nodes, len(sets)
    source, target = graph.edges
    once = edits.directed | (source <= target)
    source, target = source[once], target[once]
    kind, a, b, _ = edits.table[sets].transpose(2, 1, 0)[..., None]
    kept = np.ones((count, len(source)), dtype=bool)
    for k, u, v in zip(kind, a, b, strict=True):
        kept &= ~((k == DROP_EDGE) & (source == u) & (target == v))
        kept &= ~((k == DROP_NODE) & ((source == u) | (target == u)))
    start, added = n * np.arange(count)[:, None], kind == ADD_EDGE
    ends = [
        np.r_[(start + old)[kept], (start + new)[added]] for old, new in ((source, a), (target, b))
    ]
    union = sparse.coo_array((np.ones(len(ends[0]), bool), tuple(ends)), shape=(count * n,) * 2)
    total, component = connected_components(union, directed=False)
    owner = np.empty(total, dtype=np.int64)
    owner[component] = np.arange(count * n) // n
    after = np.bincount(owner) - (kind == DROP_NODE).sum(axis=(0, 2))
    return np.asarray(after <= connected_components(graph.adjacency, directed=False)[0])
