"""Running a model on edited graphs: many to a call where that is proved right, else one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mdidm._audit._arrays import EditableTensors
from mdidm._audit._edits import ADD_EDGE, DROP_EDGE, CandidateEdits
from mdidm._audit._molecule_edits import MoleculeEdits
from mdidm._errors import InputError
from mdidm._graphs import Tensors, disjoint_union, source_of
from mdidm._models import DecisionRule, Model, Preprocessed, with_links
from mdidm._perturbations import derived_features
from mdidm._types import Floats, Ints

#: The load of one call, in nodes; see `EditableTensors.load`. Its features take 130 MB at most.
BATCH = 16_000
#: A call within reach starts from this many times the load, since most copies turn out alike.
MERGED = 3
#: In a graph of more numbers than this, making a `Graph` costs more than running a model.
LARGE = 100_000
#: The graphs whose tensors stay ready from one size of set to the next.
_KEPT = 2000
#: The ways to run a model, fastest first, as a report names them.
BATCHED, SINGLY, AS_GRAPHS = WAYS = (
    "many edited graphs to a call",
    "one edited graph to a call",
    "each as a graph of its own",
)


def _is_large(edits: CandidateEdits) -> bool:
    graph = edits.graph
    return graph.n_nodes * graph.n_features + 10 * len(graph.weights) >= LARGE


class Mismatch(Exception):
    """This way of running the model does not give what the model gives on each graph alone."""


@dataclass(frozen=True, eq=False)
class Cases:
    """The predictions under audit: one for each graph, or for each node or link of the one graph.

    `nodes` has a row for each prediction, with its node or the two ends of its link.
    """

    candidates: Sequence[CandidateEdits]
    nodes: Ints | None
    outputs: Floats
    rule: DecisionRule

    def __len__(self) -> int:
        return len(self.outputs)

    @property
    def of_links(self) -> bool:
        return self.nodes is not None and self.nodes.shape[1] == 2

    def edits(self, case: int) -> CandidateEdits:
        return self.candidates[case if self.nodes is None else 0]


class Request(NamedTuple):
    """Try each of `sets` on each of `cases`, which share a graph."""

    cases: Ints
    sets: Ints


class Answer(NamedTuple):
    """A row for each case and set. A node that a set drops, or cannot reach, has none."""

    cases: Ints
    sets: Ints
    outputs: Floats
    work: int  # the number of sets


class _Piece(NamedTuple):
    """A part of one call, and the rows of its `n_rows` outputs that stand for `cases` under `sets`.

    Its `inputs` are tensors, or raw objects for the user's transform.
    """

    inputs: Tensors | list[Any]
    sizes: Ints
    load: float
    n_rows: int
    rows: Ints
    cases: Ints
    sets: Ints
    work: int


class Runner:
    """Answers requests in one of the `WAYS`."""

    def __init__(self, model: Model, cases: Cases, way: str) -> None:
        self.model, self.cases, self.way = model, cases, way
        self._ready: dict[str, EditableTensors | None] = {}
        #: How far an edit is felt among the nodes. A changed degree is felt one hop further.
        self.reach, self._rounds = None, 0
        reach = model.receptive_field if cases.nodes is not None and way == BATCHED else None
        if reach is not None and self._tensors(cases.candidates[0]) is not None:
            self.reach = max(reach, 1) + bool(derived_features(cases.candidates[0].graph))
            self._rounds = max(model.depth or reach, reach - 1)

    def _tensors(self, edits: CandidateEdits) -> EditableTensors | None:
        if self.way == AS_GRAPHS:
            return None
        if edits.id not in self._ready:
            if len(self._ready) > _KEPT:
                self._ready.popitem()
            self._ready[edits.id] = EditableTensors.of(edits, self.model)
        return self._ready[edits.id]

    def answers(self, requests: Iterable[Request]) -> Iterator[Answer]:
        """Requests are drawn only as the calls fill, so they may depend on earlier answers."""
        waiting, load, form = list[_Piece](), 0.0, None
        for request in requests:
            if not len(request.sets):
                continue
            edits = self.cases.edits(request.cases[0])
            if (tensors := self._tensors(edits)) is not None and self.reach is not None:
                for part in self._by_distance(request):
                    yield from (self._call([piece]) for piece in self._within_reach(tensors, part))
                continue
            if tensors is not None:
                pieces, own_form = self._whole(tensors, request), tensors.form
            elif self._takes_raw_objects:
                pieces, own_form = self._raw(edits, request), None
            else:
                yield from self._as_graphs(edits, request)
                continue
            for piece in pieces:
                full = load + piece.load > BATCH or self.way == SINGLY
                if waiting and (full or own_form != form):
                    yield self._call(waiting)
                    waiting, load = [], 0.0
                waiting.append(piece)
                load, form = load + piece.load, own_form
        if waiting:
            yield self._call(waiting)

    @property
    def _takes_raw_objects(self) -> bool:
        preprocessed = isinstance(self.model, Preprocessed)
        return preprocessed and self.way != AS_GRAPHS and self.cases.nodes is None

    def _call(self, pieces: Sequence[_Piece]) -> Answer:
        inputs: list[Any] = [piece.inputs for piece in pieces]
        counts = [piece.n_rows for piece in pieces]
        try:
            if isinstance(self.model, Preprocessed) and isinstance(inputs[0], list):
                outputs = self.model.run_raw([raw for some in inputs for raw in some])
            else:
                sizes = np.concatenate([piece.sizes for piece in pieces]).tolist()
                outputs = self.model.run(
                    disjoint_union(inputs), sizes, self.cases.nodes is not None
                )
            outputs = np.asarray(outputs, float).reshape(sum(counts), self.cases.outputs.shape[1])
        except Exception as error:  # a true fault comes again, with its graph's name, on a `Graph`
            raise Mismatch from error
        starts = np.cumsum([0, *counts])
        rows = [piece.rows + start for piece, start in zip(pieces, starts, strict=False)]
        outputs = outputs[np.concatenate(rows)]
        if not np.isfinite(outputs).all():
            raise Mismatch
        cases, sets = np.concatenate([p.cases for p in pieces]), np.vstack([p.sets for p in pieces])
        return Answer(cases, sets, outputs, sum(piece.work for piece in pieces))

    def _piece(
        self, editable: EditableTensors, request: Request, keys: Ints, shared: Ints | None = None
    ) -> _Piece:
        cases, sets = request
        # A transform, or a model of unknown structure, may depend on the order of the edges.
        ordered = shared is None and (self.way == SINGLY or isinstance(self.model, Preprocessed))
        tensors, place = editable.build(sets, keys, shared, self._rounds, ordered=ordered)
        owner, node = np.divmod(keys, editable.n)
        sizes = np.bincount(owner) if shared is None else np.array([tensors.n_nodes])
        load, count = editable.load[node].sum(), len(sets)
        if self.cases.nodes is None:
            rows = np.arange(count)
            return _Piece(tensors, sizes, load, count, rows, cases.repeat(count), sets, count)
        if self.cases.of_links:
            links, left = _renumbered(self.cases.nodes, node, editable.n)
            cases = cases[left[cases]]
            under = sets.repeat(len(cases), axis=0)
            return _Piece(
                with_links(tensors, links.T), sizes, load, len(links), cases, cases, under, 1
            )
        case_at = np.full(editable.n, -1)
        case_at[self.cases.nodes[cases, 0]] = cases
        rows = np.flatnonzero(case_at[node] >= 0)
        cases, under = case_at[node[rows]], sets[owner[rows]]
        return _Piece(tensors, sizes, load, tensors.n_nodes, place[rows], cases, under, count)

    def _chunks(self, request: Request, load: float) -> Iterator[Request]:
        most = 1 if self.way == SINGLY else max(1, int(BATCH // load))
        for start in range(0, len(request.sets), most):
            yield request._replace(sets=request.sets[start : start + most])

    def _whole(self, editable: EditableTensors, request: Request) -> Iterator[_Piece]:
        for part in self._chunks(request, editable.load.sum()):
            yield self._piece(editable, part, editable.copies(part.sets))

    def _raw(self, edits: CandidateEdits, request: Request) -> Iterator[_Piece]:
        """Yield the edited graphs as the kind of object that the user gave."""
        assert isinstance(self.model, Preprocessed)
        model, source, n = self.model, source_of(edits.graph), edits.graph.n_nodes

        def raw(chosen: Ints) -> Any:
            if isinstance(edits, MoleculeEdits) and model.featurises and source and len(chosen):
                return source.like_given(*edits.edited_molecule(chosen))
            return model.raw(edits.edited(chosen)[0])

        for cases, sets in self._chunks(request, 2 * n):
            count, rows = len(sets), np.arange(len(sets))
            objects = [raw(chosen) for chosen in sets]
            yield _Piece(
                objects, rows, 2 * n * count, count, rows, cases.repeat(count), sets, count
            )
        if isinstance(edits, MoleculeEdits):
            edits.forget_molecules()

    def _hops(self, edits: CandidateEdits, nodes: Ints, sets: Ints) -> Ints:
        """Return a lower bound on each node's hops to `nodes`, once a set has added edges."""
        assert self.reach is not None
        hops, rows = edits.hops(nodes, self.reach), edits.table[sets]
        added = rows[rows[..., 0] == ADD_EDGE][:, 1:3]
        for _ in range(sets.shape[1] if len(added) else 0):
            across = hops[added[:, ::-1]] + 1
            for distance in range(1, self.reach + 1):
                onward = edits.hops(added[across == distance], self.reach)
                hops = np.minimum(hops, distance + onward)
        return hops

    def _by_distance(self, request: Request) -> Iterator[Request]:
        """Split the sets by how near their new edges come, since `_hops` assumes the nearest."""
        assert self.reach is not None and self.cases.nodes is not None
        edits = self.cases.candidates[0]
        rows = edits.table[request.sets]
        hops = edits.hops(self.cases.nodes[request.cases, 0], self.reach)[rows[..., 1:3]]
        nearest = np.where(rows[..., 0] == ADD_EDGE, hops.min(axis=2), self.reach).min(axis=1)
        for distance in np.unique(nearest):
            yield request._replace(sets=request.sets[nearest == distance])

    def _within_reach(self, editable: EditableTensors, request: Request) -> Iterator[_Piece]:
        """Yield for each set copies of the nodes that it reaches, around one unedited graph."""
        assert self.reach is not None and self.cases.nodes is not None
        n, edits, audited = editable.n, editable.edits, self.cases.nodes[request.cases, 0]
        ends = edits.table[request.sets[:, 0], 1:3]  # edits at one hub have most copies in common
        hubs = ends[np.arange(len(ends)), editable.load[ends].argmax(axis=1)]
        request = request._replace(sets=request.sets[np.argsort(hubs, kind="stable")])
        hops = self._hops(edits, audited, request.sets)
        owner, node = np.divmod(editable.reached(request.sets, self.reach, hops), n)
        felt = np.unique(owner[hops[node] == 0])
        kept = np.isin(owner, felt)
        owner, node = np.searchsorted(felt, owner[kept]), node[kept]
        batch = np.bincount(owner, editable.load[node]).cumsum() // (MERGED * BATCH)
        starts = np.unique(batch, return_index=True)[1].tolist()
        for start, stop in zip(starts, [*starts[1:], len(felt)], strict=False):
            sets, part = request.sets[felt[start:stop]], slice(*owner.searchsorted([start, stop]))
            needed = self._hops(edits, node[part], sets) <= self.reach
            shared = np.flatnonzero(needed & (hops <= self.reach))
            keys = (owner[part] - start) * n + node[part]
            yield self._piece(editable, request._replace(sets=sets), keys, shared)

    def _as_graphs(self, edits: CandidateEdits, request: Request) -> Iterator[Answer]:
        most = 64 if self.cases.nodes is None and not _is_large(edits) else 1
        for start in range(0, len(request.sets), most):
            part = request._replace(sets=request.sets[start : start + most])
            yield self.on_graphs(part, together=self.way == BATCHED)
        if isinstance(edits, MoleculeEdits):
            edits.forget_molecules()

    def on_graphs(self, request: Request, *, together: bool = False) -> Answer:
        """Return the answer on graphs that `perturb` made; for nodes or links, for one set.

        With `together`, molecules may be featurised in one go instead.
        """
        cases, sets = request
        edits = self.cases.edits(cases[0])
        if self.cases.nodes is None:
            ids = [edits.id_of(each) for each in sets]
            if together and isinstance(edits, MoleculeEdits) and edits.is_plain and sets.size:
                graphs = edits.featurised(sets)
            else:
                graphs = [edits.edited(each)[0] for each in sets]
            outputs = self.model.outputs(graphs, ids)
            answer = Answer(cases.repeat(len(sets)), sets, outputs, len(sets))
        else:
            graph, origin = edits.edited(sets[0])
            nodes, left = _renumbered(self.cases.nodes, origin, edits.graph.n_nodes)
            cases = cases[left[cases]]
            if self.cases.of_links:
                outputs = self.model.link_outputs(graph, nodes.T)[cases]
            else:
                outputs = self.model.node_outputs(graph)[nodes[cases, 0]]
            answer = Answer(cases, sets.repeat(len(cases), axis=0), outputs, 1)
        if outputs.shape[1] != self.cases.outputs.shape[1]:
            raise InputError(
                f"The model has {self.cases.outputs.shape[1]} outputs on a graph, and "
                f"{outputs.shape[1]} on {edits.id_of(sets[0])}. Their number must not change."
            )
        return answer

    def alone(self, request: Request) -> Answer:
        """Return one set's answer from a call of its own.

        That is on a `Graph`, unless making one costs much more than the call: in a large graph,
        of which only the part within reach is passed, or if the set only drops edges.
        """
        edits = self.cases.edits(request.cases[0])
        drops = self.cases.nodes is None and (edits.table[request.sets, 0] == DROP_EDGE).all()
        if not (drops or _is_large(edits)) or (editable := self._tensors(edits)) is None:
            return self.on_graphs(request)
        nodes = None
        if self.reach is not None and self.cases.nodes is not None:
            hops = self._hops(edits, self.cases.nodes[request.cases, 0], request.sets)
            nodes = np.flatnonzero(hops <= self.reach)
        return self._call([self._piece(editable, request, editable.copies(request.sets, nodes))])

    def check(self) -> None:
        """Raise `Mismatch` unless a few edits of each kind give the outputs of their `Graph`s."""
        if self.way == AS_GRAPHS:
            return
        nodes, samples = self.cases.nodes, dict[int, Request]()
        for index, edits in enumerate(self.cases.candidates):
            if isinstance(edits, MoleculeEdits):  # these are never edited as arrays
                return
            cases = np.array([index]) if nodes is None else np.arange(len(nodes))
            for kind in (
                set(np.flatnonzero(np.bincount(edits.table[:, 0])).tolist()) - samples.keys()
            ):
                rows = np.flatnonzero(edits.table[:, 0] == kind)
                if nodes is not None:
                    hops = edits.edit_hops(nodes.ravel(), 3)[rows]
                    rows = rows[hops <= max(hops.min(), 1)]
                samples[kind] = Request(cases, np.unique(rows[[0, -1]])[:, None])
        for cases, sets in samples.values():
            answers = list(self.answers([Request(cases, sets)]))
            for each in sets:
                true, seen = self.on_graphs(Request(cases, each[None])), self.cases.outputs.copy()
                for answer in answers:
                    mine = (answer.sets == each).all(axis=1)
                    seen[answer.cases[mine]] = answer.outputs[mine]
                if not self.cases.rule.agree(true.outputs, seen[true.cases]).all():
                    raise Mismatch

    def unedited(self) -> Floats:
        """Return each graph's output before any edit."""
        outputs, no_edit = np.zeros_like(self.cases.outputs), np.zeros((1, 0), dtype=np.int64)
        for answer in self.answers(Request(k, no_edit) for k in np.arange(len(outputs))[:, None]):
            outputs[answer.cases] = answer.outputs
        return outputs


def _renumbered(nodes: Ints, origin: Ints, n_nodes: int) -> tuple[Ints, Any]:
    """Return each row of `nodes` in the edited graph, and whether all of that row is left."""
    now = np.full(n_nodes + 1, -1)
    now[origin] = np.arange(len(origin))
    return now[nodes].clip(0), (now[nodes] >= 0).all(axis=1)
