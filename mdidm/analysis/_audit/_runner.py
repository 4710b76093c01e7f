"""Running a model on edited graphs: many to a call where that is right, and else one by one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Tensors, carry_tensors
from mdidm._models import Model, TorchModel
from mdidm._perturbations import induced
from mdidm._types import Floats, Ints, Progress
from mdidm.analysis._audit._arrays import Arrays, Irregular, disjoint_union, without_edges
from mdidm.analysis._audit._edits import ADD_EDGE, DROP_EDGE, DROP_NODE, Space
from mdidm.analysis._audit._rule import Rule

#: The load of one call, in nodes; see `Arrays.load`. Its features take 130 MB at most.
BATCH = 16_000
#: A call within reach starts from this many times the load, since most copies turn out alike.
MERGED = 3
#: In a graph of more numbers than this, making a `Graph` costs more than running a model.
LARGE = 100_000
#: The ways to run a model, fastest first, as a report names them.
PACKED, SINGLY, REPLAYED = WAYS = (
    "as tensors, many edited graphs to a call",
    "as tensors, one edited graph to a call",
    "as graphs",
)


def _is_large(space: Space) -> bool:
    return space.graph.n_nodes * space.graph.n_features + 10 * len(space.graph.weights) >= LARGE


class Mismatch(Exception):
    """This way of running the model does not give what the model gives on each graph alone."""


@dataclass(frozen=True, eq=False)
class Cases:
    """The predictions under audit: one for each graph, or for each of `nodes` of the one graph."""

    spaces: Sequence[Space]
    nodes: Ints | None
    outputs: Floats
    rule: Rule

    def __len__(self) -> int:
        return len(self.outputs)

    def space(self, case: int) -> Space:
        return self.spaces[case if self.nodes is None else 0]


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
    """A part of one call, and the rows of its output that stand for `cases` under `sets`."""

    tensors: Tensors
    sizes: Ints
    load: float
    rows: Ints
    cases: Ints
    sets: Ints
    work: int


class Runner:
    def __init__(self, model: Model, cases: Cases, way: str) -> None:
        self.model, self.cases, self.way = model, cases, way
        self._recent: tuple[Space, Arrays | None] | None = None
        #: How far an edit is felt among the nodes. A changed degree is felt one hop further.
        self.reach, self._rounds = None, 0
        if cases.nodes is not None and way == PACKED and (reach := model.reach) is not None:
            self.reach = max(reach, 1) + (cases.spaces[0].degree_column is not None)
            self._rounds = max(model.depth or reach, reach - 1)

    def _arrays(self, space: Space) -> Arrays | None:
        if self.way == REPLAYED or not isinstance(self.model, TorchModel):
            return None
        if self._recent is None or self._recent[0] is not space:
            try:
                self._recent = space, Arrays(space, self.model)
            except Irregular:
                self._recent = space, None
        return self._recent[1]

    def answers(self, requests: Iterable[Request]) -> Iterator[Answer]:
        """Requests are drawn only as the calls fill, so they may depend on earlier answers."""
        waiting, load, form = list[_Piece](), 0.0, None
        for request in requests:
            if not len(request.sets):
                continue
            arrays = self._arrays(self.cases.space(request.cases[0]))
            if arrays is None:
                yield from self._replayed(request)
                continue
            if self.reach is not None:
                yield from (self._call([piece]) for piece in self._local(arrays, request))
                continue
            for piece in self._whole(arrays, request):
                full = load + piece.load > BATCH or self.way == SINGLY
                if waiting and (full or arrays.form != form):
                    yield self._call(waiting)
                    waiting, load = [], 0.0
                waiting.append(piece)
                load, form = load + piece.load, arrays.form
        if waiting:
            yield self._call(waiting)

    def _call(self, pieces: Sequence[_Piece]) -> Answer:
        assert isinstance(self.model, TorchModel)
        counts = [len(p.sizes) if self.cases.nodes is None else p.tensors.n_nodes for p in pieces]
        try:
            union = disjoint_union([piece.tensors for piece in pieces])
            outputs = self.model.run(union, np.concatenate([p.sizes for p in pieces]).tolist())
            outputs = outputs.reshape(sum(counts), self.cases.outputs.shape[1])
        except Exception as error:  # a true fault comes again, with its graph's name, in a replay
            raise Mismatch from error
        starts = np.cumsum([0, *counts])
        rows = [piece.rows + start for piece, start in zip(pieces, starts, strict=False)]
        outputs = outputs[np.concatenate(rows)]
        if not np.isfinite(outputs).all():
            raise Mismatch
        cases, sets = np.concatenate([p.cases for p in pieces]), np.vstack([p.sets for p in pieces])
        return Answer(cases, sets, outputs, sum(piece.work for piece in pieces))

    def _piece(
        self, arrays: Arrays, request: Request, keys: Ints, shared: Ints | None = None
    ) -> _Piece:
        cases, sets = request
        tensors, place = arrays.build(sets, keys, shared, self._rounds)
        owner, node = np.divmod(keys, arrays.n)
        sizes = np.bincount(owner) if shared is None else np.array([tensors.n_nodes])
        load = arrays.load[node].sum()
        if self.cases.nodes is None:
            rows = np.arange(len(sets))
            return _Piece(tensors, sizes, load, rows, cases.repeat(len(sets)), sets, len(sets))
        case_at = np.full(arrays.n, -1)
        case_at[self.cases.nodes[cases]] = cases
        rows = np.flatnonzero(case_at[node] >= 0)
        cases, under = case_at[node[rows]], sets[owner[rows]]
        return _Piece(tensors, sizes, load, place[rows], cases, under, len(sets))

    def _whole(self, arrays: Arrays, request: Request) -> Iterator[_Piece]:
        most = 1 if self.way == SINGLY else max(1, int(BATCH // arrays.load.sum()))
        for start in range(0, len(request.sets), most):
            sets = request.sets[start : start + most]
            yield self._piece(arrays, request._replace(sets=sets), arrays.copies(sets))

    def _upstream(self, space: Space, nodes: Ints, sets: Ints) -> Ints:
        """All nodes that can matter to `nodes`, once any of `sets` has added its edges."""
        assert self.reach is not None
        edits = space.table[sets.ravel()]
        seeds = np.r_[nodes, edits[edits[:, 0] == ADD_EDGE, 1:3].ravel()]
        return np.flatnonzero(space.hops(seeds, self.reach) <= self.reach)

    def _local(self, arrays: Arrays, request: Request) -> Iterator[_Piece]:
        """For each set, copies of only the nodes that it reaches, around one unedited graph."""
        assert self.reach is not None and self.cases.nodes is not None
        n, space, targets = arrays.n, arrays.space, self.cases.nodes[request.cases]
        ends = space.table[request.sets[:, 0], 1:3]  # edits at one hub have most copies in common
        hubs = ends[np.arange(len(ends)), arrays.load[ends].argmax(axis=1)]
        request = request._replace(sets=request.sets[np.argsort(hubs, kind="stable")])
        relevant = self._upstream(space, targets, request.sets)
        owner, node = np.divmod(arrays.reached(request.sets, self.reach), n)
        felt = np.unique(owner[np.isin(node, targets)])
        kept = np.isin(owner, felt) & np.isin(node, relevant)
        owner, node = np.searchsorted(felt, owner[kept]), node[kept]
        batch = np.bincount(owner, arrays.load[node]).cumsum() // (MERGED * BATCH)
        starts = np.unique(batch, return_index=True)[1].tolist()
        for start, stop in zip(starts, [*starts[1:], len(felt)], strict=False):
            sets, part = request.sets[felt[start:stop]], slice(*owner.searchsorted([start, stop]))
            shared = np.intersect1d(self._upstream(space, node[part], sets), relevant, True)
            keys = (owner[part] - start) * n + node[part]
            yield self._piece(arrays, request._replace(sets=sets), keys, shared)

    def _replayed(self, request: Request) -> Iterator[Answer]:
        space = self.cases.space(request.cases[0])
        most = 64 if self.cases.nodes is None and not _is_large(space) else 1
        for start in range(0, len(request.sets), most):
            yield self.replay(request._replace(sets=request.sets[start : start + most]))

    def replay(self, request: Request) -> Answer:
        """The model's answer on graphs that `perturb` made. For nodes, one set at a time."""
        cases, sets = request
        space = self.cases.space(cases[0])
        if self.cases.nodes is None:
            ids = [space.id_of(each) for each in sets]
            outputs = self.model.outputs([space.edited(each) for each in sets], ids)
            answer = Answer(cases.repeat(len(sets)), sets, outputs, len(sets))
        else:
            edits, nodes = space.table[sets[0]], self.cases.nodes[cases]
            gone = np.sort(edits[edits[:, 0] == DROP_NODE, 1])
            left = ~np.isin(nodes, gone)
            rows = (nodes - gone.searchsorted(nodes))[left]
            outputs = self.model.node_outputs(space.edited(sets[0]))[rows]
            answer = Answer(cases[left], sets.repeat(len(rows), axis=0), outputs, 1)
        if outputs.shape[1] != self.cases.outputs.shape[1]:
            raise InputError(
                f"The model has {self.cases.outputs.shape[1]} outputs on a graph, and "
                f"{outputs.shape[1]} on {space.id_of(sets[0])}. Their number must not change."
            )
        return answer

    def alone(self, request: Request) -> Answer:
        """One set in a call of its own. Of a large graph, only the part within reach is passed."""
        space = self.cases.space(request.cases[0])
        if self.cases.nodes is None:
            return self._masked(space, request) or self.replay(request)
        if not _is_large(space) or (arrays := self._arrays(space)) is None:
            return self.replay(request)
        nodes = None
        if self.reach is not None:
            nodes = self._upstream(space, self.cases.nodes[request.cases], request.sets)
        return self._call([self._piece(arrays, request, arrays.copies(request.sets, nodes))])

    def _masked(self, space: Space, request: Request) -> Answer | None:
        """A set that only drops edges needs no `Graph`, which costs more than the model's call."""
        edits = space.table[request.sets[0]]
        if self.way == REPLAYED or (edits[:, 0] != DROP_EDGE).any():
            return None
        if not isinstance(self.model, TorchModel) or space.degree_column is not None:
            return None
        tensors = without_edges(self.model.tensors(space.graph), edits[:, 1:3], space.directed)
        sizes, rows = np.array([tensors.n_nodes]), np.array([0])
        return self._call([_Piece(tensors, sizes, 0, rows, *request, 1)])

    def _check_company(self) -> None:
        """Run one edge beside a whole graph. A statistic of the batch, such as its largest degree,
        survives most single edits, but not that."""
        model = self.model
        assert isinstance(model, TorchModel)
        graph = max((space.graph for space in self.cases.spaces), key=lambda g: len(g.weights))
        ends = np.column_stack(graph.edges)
        chosen = map(np.unique, ends[:: len(ends) // 3 + 1])
        parts = [carry_tensors(graph, induced(graph, nodes), nodes) for nodes in chosen]
        sizes = [part.n_nodes for part in (*parts, graph)]
        try:
            tensors = [model.tensors(part) for part in (*parts, graph)]
            alone = np.hstack([model.run(each, [each.n_nodes]).ravel() for each in tensors])
            together = model.run(disjoint_union(tensors), sizes).reshape(alone.shape)
        except (InputError, KeyError, ValueError):  # it takes no such part, which shows nothing
            return
        if np.isfinite(alone).all() and not self.cases.rule.agree(alone[None], together[None])[0]:
            raise Mismatch

    def check(self) -> None:
        """Hold a few edits of each kind, run together, against their replay."""
        if self.way == REPLAYED:
            return
        if self.way == PACKED and self.reach is None:
            self._check_company()
        nodes, samples = self.cases.nodes, dict[int, Request]()
        for index, space in enumerate(self.cases.spaces):
            cases = np.array([index]) if nodes is None else np.arange(len(nodes))
            for kind in set(space.table[:, 0].tolist()) - samples.keys():
                edits = np.flatnonzero(space.table[:, 0] == kind)
                if nodes is not None:
                    hops = space.edit_hops(nodes, 3)[edits]
                    edits = edits[hops <= max(hops.min(), 1)]
                samples[kind] = Request(cases, np.unique(edits[[0, -1]])[:, None])
        answers = list(self.answers(samples.values()))
        for cases, sets in samples.values():
            for each in sets:
                true, seen = self.replay(Request(cases, each[None])), self.cases.outputs.copy()
                for answer in answers:
                    mine = (answer.sets == each).all(axis=1)
                    seen[answer.cases[mine]] = answer.outputs[mine]
                if not self.cases.rule.agree(true.outputs, seen[true.cases]).all():
                    raise Mismatch


def unedited(
    model: Model, spaces: Sequence[Space], of_nodes: bool, way: str, progress: Progress | None
) -> Floats:
    """The outputs before any edit. The first are also asked for alone, and must be the same."""

    def ask(some: Sequence[Space], progress: Progress | None = None) -> Floats:
        if of_nodes:
            return model.node_outputs(some[0].graph)
        return model.outputs([each.graph for each in some], [each.id for each in some], progress)

    first = ask(spaces[:3])
    if way == PACKED and not of_nodes:
        outputs = np.zeros((len(spaces), first.shape[1]))
        no_edit = np.zeros((1, 0), dtype=np.int64)
        requests = (Request(case, no_edit) for case in np.arange(len(spaces))[:, None])
        for answer in Runner(model, Cases(spaces, None, outputs, Rule()), way).answers(requests):
            outputs[answer.cases] = answer.outputs
            if progress:
                progress(answer.cases[-1] / len(spaces))
    else:
        outputs = ask(spaces, progress)
    rule = Rule(precision=model.tolerance, scale=float(np.median(np.abs(outputs))))
    if not rule.agree(outputs[: len(first)], first).all():
        raise Mismatch
    return outputs
