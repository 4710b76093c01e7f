"""Run a model on edited graphs: many to a call where that is proved right, else one by one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mdidm._audit._arrays import EditableTensors
from mdidm._audit._edits import ADD_EDGE, DROP_EDGE, CandidateEdits
from mdidm._audit._molecules import MoleculeEdits, edited_molecule
from mdidm._errors import InputError
from mdidm._graphs import (
    Tensors,
    disjoint_union,
    has_own_features,
    like_molecules,
    source_of,
    tensors_of,
)
from mdidm._models import Model, Preprocessed, with_links
from mdidm._perturbations import apply, derived_features
from mdidm._types import Floats, Ints

#: The load of one call, in nodes; see `EditableTensors.load`. Its features take 130 MB at most.
BATCH = 16_000
#: A call on affected nodes starts from this many times the load, since most copies are merged.
_MERGED = 3
#: In a graph of more numbers than this, making a `Graph` costs more than running a model.
LARGE = 100_000
#: The graphs whose tensors stay ready from one size of set to the next.
_KEPT = 2000
#: The modes of running a model, fastest first, as a report names them.
BATCHED = "many edited graphs to a call"
SINGLY = "one edited graph to a call"
AS_GRAPHS = "each as a graph of its own"


class Mismatch(Exception):
    """This mode does not give what the model gives on each graph alone."""


class Request(NamedTuple):
    """Try each of `sets` on each of `cases`, which share a graph."""

    cases: Ints
    sets: Ints

    def chunks(self, most: int) -> Iterator["Request"]:
        for start in range(0, len(self.sets), most):
            yield Request(self.cases, self.sets[start : start + most])


class Answer(NamedTuple):
    """A row for each case and set. A node that a set drops, or cannot affect, has none."""

    cases: Ints
    sets: Ints
    outputs: Floats
    n_sets: int


class _Piece(NamedTuple):
    """Graphs for one call. Of their `n_rows` outputs, `rows` stand for `cases` under `sets`."""

    tensors: Tensors
    sizes: Ints
    n_rows: int
    rows: Ints
    cases: Ints
    sets: Ints
    n_sets: int


class Evaluator:
    """Gives a model's outputs for the cases under sets of edits, in one mode.

    A case is one prediction under audit: a graph, or a node or link of the one graph. For those,
    `nodes` has a row with the node or the link's two ends. `outputs` are the cases' before any
    edit, and `all_outputs` also those of the nodes that are not audited.
    """

    def __init__(
        self, model: Model, candidates: Sequence[CandidateEdits], nodes: Ints | None, mode: str
    ) -> None:
        self.model = model
        self.candidates = candidates
        self.nodes = nodes
        self.mode = mode
        self._ready: dict[str, EditableTensors | None] = {}
        #: The hops within which an edit affects a node, if only those are to be computed.
        self.radius = 0
        self._rounds = 0
        graph = candidates[0].graph
        if nodes is None:
            self._width = model.outputs([graph], [candidates[0].id]).shape[1]
            no_edit = np.zeros((1, 0), dtype=np.int64)
            requests = [Request(case, no_edit) for case in np.arange(len(candidates))[:, None]]
            self.outputs = np.vstack([answer.outputs for answer in self.answers(requests)])
            self.all_outputs = self.outputs
        elif nodes.shape[1] == 2:
            self.all_outputs = self.outputs = model.link_outputs(graph, nodes.T)
        else:
            self.all_outputs = model.node_outputs(graph)
            self.outputs = self.all_outputs[nodes[:, 0]]
            field = model.receptive_field if mode == BATCHED else None
            if field is not None and self._editable(candidates[0]):
                # A changed degree feature is felt one hop further.
                self.radius = max(field, 1) + bool(derived_features(graph))
                self._rounds = max(model.depth or field, field - 1)
        self._width = self.outputs.shape[1]

    def edits(self, case: int) -> CandidateEdits:
        return self.candidates[case if self.nodes is None else 0]

    def _editable(self, edits: CandidateEdits) -> EditableTensors | None:
        if self.mode == AS_GRAPHS:
            return None
        if edits.id not in self._ready:
            if len(self._ready) > _KEPT:
                self._ready.popitem()
            self._ready[edits.id] = EditableTensors.of(edits, self.model)
        return self._ready[edits.id]

    def answers(self, requests: Iterable[Request]) -> Iterator[Answer]:
        """Yield the answers in order. Requests are drawn late, so they may depend on answers."""
        waiting: list[_Piece] = []
        room = 0.0
        schema = None
        for request in requests:
            if not len(request.sets):
                continue
            edits = self.edits(request.cases[0])
            editable = self._editable(edits)
            if editable is None:
                if waiting:
                    yield self._call(waiting)
                    waiting = []
                yield from self._without_arrays(edits, request)
            elif self.radius:
                yield from (self._call([piece]) for piece in self._affected(editable, request))
            else:
                load = editable.load.sum() if self.mode == BATCHED else BATCH
                for part in request.chunks(max(1, int(BATCH // load))):
                    if waiting and (load * len(part.sets) > room or editable.schema != schema):
                        yield self._call(waiting)
                        waiting = []
                    room = (room if waiting else BATCH) - load * len(part.sets)
                    schema = editable.schema
                    waiting.append(self._piece(editable, part, editable.copies(part.sets)))
        if waiting:
            yield self._call(waiting)

    def _piece(
        self, editable: EditableTensors, request: Request, keys: Ints, shared: Ints | None = None
    ) -> _Piece:
        """Build the copies `keys`, as `EditableTensors.build` does, and say which rows count."""
        cases, sets = request
        # A transform, or a model of unknown structure, may depend on the order of the edges.
        ordered = shared is None and (self.mode == SINGLY or bool(self.model.preprocessing))
        tensors, place = editable.build(sets, keys, shared, self._rounds, ordered=ordered)
        owner, node = np.divmod(keys, editable.n)
        sizes = np.bincount(owner) if shared is None else np.array([tensors.n_nodes])
        n_sets = len(sets)
        if self.nodes is None:
            rows = np.arange(n_sets)
            return _Piece(tensors, sizes, n_sets, rows, cases.repeat(n_sets), sets, n_sets)
        if self.nodes.shape[1] == 2:
            links, cases = self._renumbered(cases, node)
            under = sets.repeat(len(cases), axis=0)
            return _Piece(with_links(tensors, links.T), sizes, len(links), cases, cases, under, 1)
        case_at = np.full(editable.n, -1)
        case_at[self.nodes[cases, 0]] = cases
        rows = np.flatnonzero(case_at[node] >= 0)
        cases = case_at[node[rows]]
        return _Piece(
            tensors, sizes, tensors.n_nodes, place[rows], cases, sets[owner[rows]], n_sets
        )

    def _renumbered(self, cases: Ints, origin: Ints) -> tuple[Ints, Ints]:
        """Return `nodes` as numbered in an edited graph, and those of `cases` that it still has."""
        now = np.full(self.candidates[0].graph.n_nodes + 1, -1)
        now[origin] = np.arange(len(origin))
        nodes = now[self.nodes]
        return nodes.clip(0), cases[(nodes[cases] >= 0).all(axis=1)]

    def _call(self, pieces: Sequence[_Piece]) -> Answer:
        """Return the answer for these pieces, from one call."""
        tensors, sizes, n_rows, rows, cases, sets, n_sets = zip(*pieces, strict=True)
        union = disjoint_union(tensors)
        starts = np.cumsum([0, *n_rows])
        outputs = self._fast_outputs(
            lambda: self.model.run(union, np.concatenate(sizes).tolist(), self.nodes is not None),
            starts[-1],
        )
        wanted = np.concatenate([own + start for own, start in zip(rows, starts, strict=False)])
        return Answer(np.concatenate(cases), np.concatenate(sets), outputs[wanted], sum(n_sets))

    def _fast_outputs(self, run: Callable[[], Any], n_rows: int) -> Floats:
        """Return the rows of `run()`. A true fault comes again on a `Graph`, with its name."""
        try:
            outputs = np.asarray(run(), float).reshape(n_rows, self._width)
        except Exception as error:
            raise Mismatch from error
        if not np.isfinite(outputs).all():
            raise Mismatch
        return outputs

    def _hops(self, nodes: Ints, sets: Ints) -> Ints:
        """Return a lower bound on each node's hops to `nodes`, once a set has added edges."""
        edits = self.candidates[0]
        hops = edits.hops(nodes, self.radius)
        rows = edits.table[sets]
        added = rows[rows[..., 0] == ADD_EDGE][:, 1:3]
        for _ in range(sets.shape[1] if len(added) else 0):
            across = hops[added[:, ::-1]] + 1
            for distance in range(1, self.radius + 1):
                onward = edits.hops(added[across == distance], self.radius)
                hops = np.minimum(hops, distance + onward)
        return hops

    def _affected(self, editable: EditableTensors, request: Request) -> Iterator[_Piece]:
        """Yield for each set copies of the nodes that it affects, around one unedited graph."""
        assert self.nodes is not None
        audited = self.nodes[request.cases, 0]
        rows = editable.edits.table[request.sets]
        ends = rows[:, 0, 1:3]
        hubs = ends[np.arange(len(ends)), editable.load[ends].argmax(axis=1)]
        order = np.argsort(hubs, kind="stable")  # edits at one hub have most copies in common
        # `_hops` assumes the nearest new edge, so the sets are split by how near theirs come.
        to_ends = editable.edits.hops(audited, self.radius)[rows[..., 1:3]].min(axis=2)
        nearest = np.where(rows[..., 0] == ADD_EDGE, to_ends, self.radius).min(axis=1)
        for distance in np.unique(nearest):
            sets = request.sets[order[nearest[order] == distance]]
            hops = self._hops(audited, sets)
            owner, node = np.divmod(editable.affected(sets, self.radius, hops), editable.n)
            felt = np.unique(owner[hops[node] == 0])
            kept = np.isin(owner, felt)
            owner = felt.searchsorted(owner[kept])
            node = node[kept]
            call_of = np.bincount(owner, editable.load[node]).cumsum() // (_MERGED * BATCH)
            starts = np.unique(call_of, return_index=True)[1].tolist()
            for start, stop in zip(starts, [*starts[1:], len(felt)], strict=False):
                part = Request(request.cases, sets[felt[start:stop]])
                own = slice(*owner.searchsorted([start, stop]))
                needed = np.maximum(hops, self._hops(node[own], part.sets)) <= self.radius
                keys = (owner[own] - start) * editable.n + node[own]
                yield self._piece(editable, part, keys, np.flatnonzero(needed))

    def _without_arrays(self, edits: CandidateEdits, request: Request) -> Iterator[Answer]:
        """Yield the answers for a graph that cannot be edited as arrays."""
        model = self.model
        graph = edits.graph
        if self.nodes is not None or self.mode == AS_GRAPHS:
            most = 64 if self.nodes is None and not _is_large(edits) else 1
            yield from map(self.on_graphs, request.chunks(most))
            return
        # Molecules are converted from RDKit's own, which is much faster than editing their graphs.
        source = source_of(graph)
        most = max(1, BATCH // (2 * graph.n_nodes)) if self.mode == BATCHED else 1
        for cases, sets in request.chunks(most):
            molecules = []
            if isinstance(edits, MoleculeEdits) and sets.size:
                molecules = [edited_molecule(edits, *chosen) for chosen in sets.tolist()]
            if isinstance(model, Preprocessed):
                if molecules and model.featurises and source:
                    objects = [source.like_given(*each) for each in molecules]
                else:
                    objects = [model.raw(edits.edited(chosen)) for chosen in sets]
                outputs = self._fast_outputs(partial(model.run_raw, objects), len(sets))
            elif (
                molecules
                and graph.equal_masses
                and not tensors_of(graph)
                and has_own_features(graph)
            ):
                graphs = like_molecules(graph, [molecule for molecule, _ in molecules])
                outputs = self._fast_outputs(partial(model.outputs, graphs), len(sets))
            else:
                outputs = self.on_graphs(Request(cases, sets)).outputs
            yield Answer(cases.repeat(len(sets)), sets, outputs, len(sets))

    def on_graphs(self, request: Request) -> Answer:
        """Return the answer on the graphs that the steps make; for nodes or links, for one set."""
        cases, sets = request
        edits = self.edits(cases[0])
        if self.nodes is None:
            graphs = [edits.edited(each) for each in sets]
            outputs = self.model.outputs(graphs, [edits.id_of(each) for each in sets])
        else:
            after = apply(edits.graph, *edits.steps(sets[0]))
            nodes, cases = self._renumbered(cases, after.origin)
            if nodes.shape[1] == 2:
                outputs = self.model.link_outputs(after.graph, nodes.T)[cases]
            else:
                outputs = self.model.node_outputs(after.graph)[nodes[cases, 0]]
        if outputs.shape[1] != self._width:
            raise InputError(
                f"The model has {self._width} outputs on a graph, and "
                f"{outputs.shape[1]} on {edits.id_of(sets[0])}. Their number must not change."
            )
        return Answer(cases.repeat(len(sets)), sets.repeat(len(cases), axis=0), outputs, len(sets))

    def alone(self, request: Request) -> Answer:
        """Return one set's answer from a call of its own.

        That is on a `Graph`, unless making one costs much more than the call: in a large graph,
        of which only the part within `radius` is passed, or if the set only drops edges.
        """
        edits = self.edits(request.cases[0])
        drops = self.nodes is None and (edits.table[request.sets, 0] == DROP_EDGE).all()
        if not (drops or _is_large(edits)) or (editable := self._editable(edits)) is None:
            return self.on_graphs(request)
        near = None
        if self.radius and self.nodes is not None:
            hops = self._hops(self.nodes[request.cases, 0], request.sets)
            near = np.flatnonzero(hops <= self.radius)
        return self._call([self._piece(editable, request, editable.copies(request.sets, near))])


def _is_large(edits: CandidateEdits) -> bool:
    graph = edits.graph
    return graph.n_nodes * graph.n_features + 10 * len(graph.weights) >= LARGE
