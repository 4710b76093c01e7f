"""Which sets of edits an audit may use, and how to list them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations, combinations_with_replacement, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mdidm._audit import _edits, _molecules
from mdidm._audit._edits import ADD_EDGE, DROP_EDGE, DROP_NODE, FLIP_FEATURE, CandidateEdits, Edit
from mdidm._audit._molecules import MoleculeEdits
from mdidm._errors import InputError
from mdidm._graphs import Graph, are_molecules, canonical_smiles
from mdidm._models import Model
from mdidm._params import Param
from mdidm._perturbations import CHEMICAL_EDITS
from mdidm._text import count, listed
from mdidm._types import Ints

#: "connected", or a test of the edited graph.
Keep: TypeAlias = str | Callable[[Graph], Any] | None
Allow: TypeAlias = Callable[[Graph, Edit], Any] | None

_EDIT = Param("An edit", "Edit", "drop-edge", choices=(*_edits.GRAPH_EDITS, *CHEMICAL_EDITS))
_BUDGET = Param("budget", "Budget", 1, 1, 20)
_KEEP = Param("keep, unless it is a function,", "Keep", "connected", choices=("connected",))
_NEW_EDGES = Param("new_edges", "New edges", "each", choices=("each", "commonest"))


class ThreatModel:
    """The arguments of `audit` that say which edits count, and each graph's `candidates`.

    With a `model`, no edit of a molecule brings in an element or a bond that it has no input for.
    """

    def __init__(
        self,
        graphs: Sequence[Graph],
        edits: Any,
        budget: int,
        local_budget: int | None = None,
        keep: Keep = None,
        allow: Allow = None,
        new_edges: str = "each",
        type_names: Sequence[str] | Mapping[Any, str] = (),
        model: Model | None = None,
    ) -> None:
        self.graphs = graphs
        self.chemical = are_molecules(graphs)
        self.kinds = _checked_kinds(edits, self.chemical)
        self.budget: int = _BUDGET.check(budget)
        if local_budget is not None:
            local_budget = replace(_BUDGET, name="local_budget").check(local_budget)
        self.local_budget = local_budget
        self.keep = keep if keep is None or callable(keep) else _KEEP.check(keep)
        if allow is not None and not callable(allow):
            raise InputError("allow must be a function of a graph and an edit.")
        self.allow = allow
        self.new_edges = _NEW_EDGES.check(new_edges)

        pairs = type_names.items() if isinstance(type_names, Mapping) else enumerate(type_names)
        types = _edits.node_types(graphs, {str(label): str(name) for label, name in pairs})
        self.lacking = []
        if self.chemical:
            self.lacking = _molecules.lacking_inputs(model, graphs, self.kinds) if model else []
            self.candidates = _molecules.chemical_edits(graphs, types, self.kinds, self.lacking)
        else:
            self.candidates = _edits.graph_edits(graphs, types, self.kinds, new_edges)
        if allow is not None:
            for k, own in enumerate(self.candidates):
                passing = [row for row in range(len(own)) if allow(own.graph, own.edit(row))]
                self.candidates[k] = replace(own, table=own.table[passing])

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
            return sets[[k for k, each in enumerate(sets) if self.keep(edits.edited(each))]]
        if self.keep and len(sets) and not self.chemical:
            return sets[_stay_connected(edits, sets)]
        return sets

    def settings(self) -> dict[str, Any]:
        """Return the arguments as they were understood, with functions by their names."""
        return {
            "edits": self.kinds,
            "budget": self.budget,
            "local_budget": self.local_budget,
            "new_edges": self.new_edges,
            "keep": getattr(self.keep, "__name__", self.keep),
            "allow": getattr(self.allow, "__name__", self.allow),
        }

    def facts(self) -> dict[str, str]:
        """Return lines for a report, by heading. Some may be empty."""
        names = self.settings()
        restrictions = []
        if self.local_budget is not None:
            restrictions.append(f"at most {count(self.local_budget, 'edit')} at any one node")
        if self.keep == "connected":
            restrictions.append("no edit adds a component")
        elif self.keep:
            restrictions.append(f"the edited graph passes {names['keep']}")
        if lacking := ", ".join(self.lacking):
            restrictions.append(f"no new {lacking}, for which the model has no input")
        if self.allow:
            restrictions.append(f"each edit passes {names['allow']}")
        facts = {
            "Edits": f"{', '.join(self.kinds)}, up to {self.budget} at once",
            "Restriction": "; ".join(restrictions),
        }
        if self.chemical and {"swap-atom", "set-label"} & {*self.kinds}:
            facts["Elements"] = ", ".join(_molecules.elements_of(self.graphs))
        if "add-edge" in self.kinds:
            copied = {
                e.template_words(k) for e in self.candidates for k in range(len(e.template_edges))
            }
            which = "each kind of" if self.new_edges == "each" else "the commonest"
            facts["A new edge"] = "a single bond" if self.chemical else "plain, with weight 1"
            if any(copied):
                facts["A new edge"] = (
                    f"a copy of {which} edge in its graph: {listed(sorted(copied))}"
                )
        return facts


def _checked_kinds(edits: Any, chemical: bool) -> tuple[str, ...]:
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
    return kinds


def _chunk_size(edits: CandidateEdits) -> int:
    """Return so many sets that a table of them against the nodes and edges stays small."""
    most = _molecules.CHUNK if isinstance(edits, MoleculeEdits) else 2048
    return max(1, min(most, 32_000_000 // (edits.graph.n_nodes + len(edits.graph.weights))))


def every_set(edits: CandidateEdits, pool: Ints, size: int) -> Iterator[Ints]:
    """Yield each set of `size` edits from the ascending `pool`, a chunk at a time.

    An atom can take the same group twice, so a molecule's edits may repeat.
    """
    choose = combinations_with_replacement if isinstance(edits, MoleculeEdits) else combinations
    rest = choose(pool.tolist(), size)
    while len(flat := np.fromiter(chain.from_iterable(islice(rest, _chunk_size(edits))), np.int64)):
        yield flat.reshape(-1, size)


def extended_sets(edits: CandidateEdits, sets: Ints, singles: Ints) -> Iterator[Ints]:
    """Yield each of `sets` with each of `singles` added, a chunk at a time."""
    larger = np.column_stack([sets.repeat(len(singles), axis=0), np.tile(singles, len(sets))])
    larger.sort(axis=1)
    larger = np.unique(larger, axis=0) if len(sets) > 1 else larger
    most = _chunk_size(edits)
    return (larger[start : start + most] for start in range(0, len(larger), most))


def _stay_connected(edits: CandidateEdits, sets: Ints) -> NDArray[np.bool_]:
    """Return whether each edited graph has no more components than before, ignoring direction."""
    graph = edits.graph
    n = graph.n_nodes
    ends = np.array(graph.edges)
    source, target = ends[:, graph.directed | (ends[0] <= ends[1])]
    kind, a, b, _ = edits.table[sets].transpose(2, 1, 0)[..., None]
    kept = np.ones((len(sets), len(source)), dtype=bool)
    for k, u, v in zip(kind, a, b, strict=True):
        kept &= ~((k == DROP_EDGE) & (source == u) & (target == v))
        kept &= ~((k == DROP_NODE) & ((source == u) | (target == u)))
    start = n * np.arange(len(sets))[:, None]
    rows = np.r_[(start + source)[kept], (start + a)[kind == ADD_EDGE]]
    columns = np.r_[(start + target)[kept], (start + b)[kind == ADD_EDGE]]
    union = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), (len(sets) * n,) * 2)
    total, component = connected_components(union, directed=False)
    owner = np.empty(total, dtype=np.int64)
    owner[component] = np.arange(len(sets) * n) // n
    after = np.bincount(owner) - (kind == DROP_NODE).sum(axis=(0, 2))
    return np.asarray(after <= connected_components(graph.adjacency, directed=False)[0])
