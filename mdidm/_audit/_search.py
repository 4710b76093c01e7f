"""Find the smallest set of edits that flips each prediction: by trying all, or else by beam."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import comb

import numpy as np
from numpy.typing import NDArray

from mdidm._audit._edits import CandidateEdits
from mdidm._audit._evaluation import AS_GRAPHS, Answer, Evaluator, Mismatch, Request
from mdidm._audit._threat_model import ThreatModel, every_set, extended_sets
from mdidm._models import DecisionRule
from mdidm._types import Floats, Ints, Progress, part_of

#: A beam's sets are extended by this many of the most harmful single edits.
_BREADTH = 200


class _BestSets:
    """Each case's sets of one size, the most harmful first; all of them, or the first `most`."""

    def __init__(self, size: int, most: int | None) -> None:
        self._most = most
        self._unsorted = 0
        self._parts = [(np.zeros(0, np.int64), np.zeros((0, size), np.int64), np.zeros(0))]

    def add(self, cases: Ints, sets: Ints, margins: Floats) -> None:
        self._parts.append((cases, sets, margins))
        self._unsorted += len(cases)
        if self._most is not None and self._unsorted > 200_000:
            self._sort()

    def _sort(self) -> None:
        cases, sets, margins = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.lexsort((margins, cases))
        if self._most is not None:
            rank = np.arange(len(order)) - cases[order].searchsorted(cases[order])
            order = order[rank < self._most]
        self._parts = [(cases[order], sets[order], margins[order])]
        self._unsorted = 0

    def of(self, case: int) -> tuple[Ints, Floats]:
        """Return the case's sets and the margins that they leave."""
        if self._unsorted:
            self._sort()
        cases, sets, margins = self._parts[0]
        own = slice(*cases.searchsorted([case, case + 1]))
        return sets[own], margins[own]


class Search:
    """At each size, try all sets if they are at most `limit`, or else a beam of this width.

    After `run`, each case's most harmful set is `worst`, padded with -1. That is the smallest flip
    if `sign` is -1, the smallest tie if 0, and else the closest call. Only the `wanted` cases are
    searched.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        threat: ThreatModel,
        rule: DecisionRule,
        wanted: NDArray[np.bool_],
        limit: int,
        beam: int,
    ) -> None:
        self.evaluator = evaluator
        self.threat = threat
        self.rule = rule
        self.wanted = wanted
        self.limit = limit
        self._beam = beam
        self._nodes = evaluator.nodes
        self._before = before = evaluator.outputs
        # Two edits that give one molecule may still treat an audited atom differently.
        self._seen: dict[str, set[str]] | None = {} if self._nodes is None else None
        self._complete = np.array([evaluator.edits(k).is_editable for k in range(len(before))])
        margins, self.sign = rule.margins(before, before)
        self.margin = margins * self.sign  # 0 for a tie
        # Most edits of a graph leave a node's margin as it is; a graph's may rise under them all.
        self.margin_after = np.full(len(before), np.inf) if self._nodes is None else margins
        self.outputs = before.copy()
        self.worst = np.full((len(before), threat.budget), -1)
        self.safe_up_to = np.zeros(len(before), dtype=np.int64)
        self.singles = _BestSets(1, None)
        self.tried = 0

    def run(self, progress: Progress | None) -> None:
        """Search, or raise `Mismatch` if the evaluator's mode turns out to be wrong."""
        if self.evaluator.mode != AS_GRAPHS and not self.threat.chemical:
            self._check_arrays()
        sizes = range(1, self.threat.budget + 1)
        work = [sum(self._work(len(edits), k) for edits in self.threat.candidates) for k in sizes]
        ends = [0.9 * done / max(sum(work), 1) for done in accumulate([0, *work])]
        previous = self.singles
        for size in sizes:
            ranking = self.singles if size == 1 else _BestSets(size, self._beam)
            self._try_size(size, previous, ranking, part_of(progress, ends[size - 1], ends[size]))
            self.safe_up_to[self._complete & (self.sign > 0)] = size
            previous = ranking
        self._confirm(part_of(progress, 0.9, 1))

    def _check_arrays(self) -> None:
        """Raise `Mismatch` unless a few edits of each kind give the outputs of their `Graph`s."""
        samples: dict[int, Request] = {}
        for index, edits in enumerate(self.threat.candidates):
            cases = np.array([index]) if self._nodes is None else np.arange(len(self._nodes))
            for kind in {*np.bincount(edits.table[:, 0]).nonzero()[0].tolist()} - samples.keys():
                rows = np.flatnonzero(edits.table[:, 0] == kind)
                if self._nodes is not None:
                    hops = edits.edit_hops(self._nodes.ravel(), 3)[rows]
                    rows = rows[hops <= max(hops.min(), 1)]
                samples[kind] = Request(cases, np.unique(rows[[0, -1]])[:, None])
        for request in samples.values():
            answers = list(self.evaluator.answers([request]))
            for one in request.chunks(1):
                true = self.evaluator.on_graphs(one)
                found = self._before.copy()
                for answer in answers:
                    mine = (answer.sets == one.sets).all(axis=1)
                    found[answer.cases[mine]] = answer.outputs[mine]
                if not self.rule.agree(true.outputs, found[true.cases]).all():
                    raise Mismatch

    def _fits(self, n_edits: int, size: int) -> bool:
        return comb(n_edits, size) <= self.limit

    def _work(self, n_edits: int, size: int) -> int:
        if self._fits(n_edits, size):
            return comb(n_edits, size)
        return self.limit if size == 1 else self._beam * _BREADTH

    def _groups(self, size: int) -> Iterator[tuple[Ints, CandidateEdits, Ints]]:
        """Yield the open cases that share their sets, with the edits that can matter to them."""
        left = np.flatnonzero((self.sign >= 0) & (self.margin > 0) & self.wanted)
        if self._nodes is None:
            for one in left[:, None]:
                edits = self.threat.candidates[one[0]]
                yield one, edits, np.arange(len(edits))
            return
        (edits,) = self.threat.candidates
        # A far edit can matter once an edge leads to it, or by making a near edit allowed.
        kinds = self.threat.kinds
        keep = self.threat.keep
        is_local = keep is None or (keep == "connected" and "drop-node" not in kinds)
        apart = len(edits) > self.limit if size == 1 else is_local and "add-edge" not in kinds
        if apart and (radius := self.evaluator.radius):
            for one in left[:, None]:
                hops = edits.edit_hops(self._nodes[one, 0], radius)
                yield one, edits, np.flatnonzero(hops <= radius)
        elif len(left):
            yield left, edits, np.arange(len(edits))

    def _try_size(
        self, size: int, previous: _BestSets, ranking: _BestSets, progress: Progress | None
    ) -> None:
        planned = sum(self._work(len(pool), size) for _, _, pool in self._groups(size))
        start = self.tried
        for requests in (self._promising(size, previous), self._exhaustive(size)):
            for answer in self.evaluator.answers(self._allowed(requests)):
                self._record(answer, ranking)
                if progress:
                    progress(min(1, (self.tried - start) / max(planned, 1)))

    def _allowed(self, requests: Iterable[Request]) -> Iterator[Request]:
        for cases, sets in requests:
            edits = self.evaluator.edits(cases[0])
            yield Request(cases, self.threat.allowed(edits, sets, self._seen))

    def _promising(self, size: int, previous: _BestSets) -> Iterator[Request]:
        """Yield the beam, past the limit. Within it, one greedy step spares most full trials."""
        for cases, edits, pool in self._groups(size):
            fits = self._fits(len(pool), size)
            self._complete[cases] &= fits
            if size == 1 and not fits:  # a sample; for nodes, the nearest
                pool = np.random.RandomState(0).permutation(pool)
                if self._nodes is not None:
                    hops = edits.edit_hops(self._nodes[cases].ravel(), 3)[pool]
                    pool = pool[np.argsort(hops, kind="stable")]
                for sets in every_set(edits, np.sort(pool[: self.limit]), 1):
                    yield Request(cases, sets)
            elif size > 1 and not (fits and len(cases) > 1):
                for case in cases:
                    singles = self.singles.of(case)[0][:, 0]
                    if len(singles) < min(len(pool), _BREADTH):
                        singles = np.concatenate([singles, np.setdiff1d(pool, singles, True)])
                    best = previous.of(case)[0][: 1 if fits else self._beam]
                    for sets in extended_sets(edits, best, singles[:_BREADTH]):
                        yield Request(case[None], sets)

    def _exhaustive(self, size: int) -> Iterator[Request]:
        for cases, edits, pool in self._groups(size):
            if self._fits(len(pool), size):
                for sets in every_set(edits, pool, size):
                    left = cases if size == 1 else cases[self.sign[cases] >= 0]
                    if not len(left):
                        break
                    yield Request(left, sets)

    def _record(self, answer: Answer, ranking: _BestSets) -> None:
        """Rank the answer's sets, and keep each case's most harmful one so far."""
        cases, sets, outputs, n_sets = answer
        self.tried += n_sets
        margins, signs = self.rule.margins(self._before[cases], outputs)
        moved = np.ones(len(cases), dtype=bool)
        if self._nodes is not None:
            moved = ~self.rule.agree(self._before[cases], outputs, slack=0.1)
        ranking.add(cases[moved], sets[moved], (margins * np.abs(signs))[moved])

        order = np.lexsort((margins, signs, cases))
        own, first = np.unique(cases[order], return_index=True)
        least = order[first]
        closer = (signs[least] == self.sign[own]) & (margins[least] < self.margin_after[own])
        rows = least[(signs[least] < self.sign[own]) | (closer & (signs[least] != 0))]
        self.sign[cases[rows]] = signs[rows]
        self.margin_after[cases[rows]] = margins[rows]
        self.worst[cases[rows], : sets.shape[1]] = sets[rows]
        self.outputs[cases[rows]] = outputs[rows]

    def _confirm(self, progress: Progress | None) -> None:
        """Run each flip and tie alone, and each graph's closest call, and keep what that gives."""
        of_graphs = self._nodes is None
        calls = defaultdict(list)
        for case in np.flatnonzero((self.worst[:, 0] >= 0) & ((self.sign <= 0) | of_graphs)):
            chosen = self.worst[case]
            calls[case if of_graphs else 0, *chosen[chosen >= 0]].append(case)
        for done, ((_, *edits), listed) in enumerate(calls.items(), 1):
            request = Request(np.array(listed), np.array([edits]))
            cases, _, outputs, _ = self.evaluator.alone(request)
            if not self.rule.agree(outputs, self.outputs[cases]).all():
                raise Mismatch
            self.margin_after[cases], signs = self.rule.margins(self._before[cases], outputs)
            self.outputs[cases] = outputs
            # Where the two runs fall on different sides of the rounding, neither is believed.
            for case in cases[signs != self.sign[cases]]:
                self.sign[case] = 0
                self.safe_up_to[case] = min(self.safe_up_to[case], len(edits) - 1)
            if progress:
                progress(done / len(calls))
