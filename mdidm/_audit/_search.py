"""The smallest set of edits that flips each prediction: by trying all, or else by beam."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import comb

import numpy as np
from numpy.typing import NDArray

from mdidm._audit._edits import CandidateEdits
from mdidm._audit._molecule_edits import MoleculeEdits
from mdidm._audit._runner import Answer, Mismatch, Request, Runner
from mdidm._audit._sets import ThreatModel, every_set, extended
from mdidm._types import Floats, Ints, Progress, part_of

#: A beam's sets are extended by this many of the most harmful single edits.
BREADTH = 200


class _Ranking:
    """Each case's sets of one size, the most harmful first; all of them, or the first `most`."""

    def __init__(self, size: int, most: int | None) -> None:
        self._most, self._unsorted = most, 0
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
        self._parts, self._unsorted = [(cases[order], sets[order], margins[order])], 0

    def of(self, case: int) -> tuple[Ints, Floats]:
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
        self, runner: Runner, threat: ThreatModel, limit: int, beam: int, wanted: NDArray[np.bool_]
    ) -> None:
        self._runner, self._threat, self._cases = runner, threat, runner.cases
        self._limit, self._beam, self._wanted = limit, beam, wanted
        # Two edits that give one molecule may still treat an audited atom differently.
        self._seen: dict[str, set[str]] | None = {} if self._cases.nodes is None else None
        before, count = self._cases.outputs, len(self._cases)
        self.margin, self.sign = self._cases.rule.margins(before, before)
        self.undecided = self.sign == 0
        self.outputs = before.copy()
        self.worst = np.full((count, threat.budget), -1)
        self.safe_up_to = np.zeros(count, dtype=np.int64)
        self.singles = _Ranking(1, None)
        self.tried = 0
        # Most edits of a graph leave a node's margin as it is; a graph's may rise under them all.
        self.margin_after = self.margin.copy()
        if self._cases.nodes is None:
            self.margin_after[:] = np.inf
        self._complete = np.ones(count, dtype=bool)
        for case in range(count if threat.chemical else 0):
            edits = self._cases.edits(case)
            self._complete[case] = isinstance(edits, MoleculeEdits) and edits.is_valid

    def run(self, progress: Progress | None) -> None:
        sizes = range(1, self._threat.budget + 1)
        work = [sum(self._work(len(edits), k) for edits in self._cases.candidates) for k in sizes]
        ends = [0.9 * done / max(sum(work), 1) for done in accumulate([0, *work])]
        previous = self.singles
        for size in sizes:
            ranking = self.singles if size == 1 else _Ranking(size, self._beam)
            self._round(size, previous, ranking, part_of(progress, ends[size - 1], ends[size]))
            self.safe_up_to[self._complete & (self.sign > 0)] = size
            previous = ranking
        self._confirm(part_of(progress, 0.9, 1))

    def _work(self, edits: int, size: int) -> int:
        if self._fits(edits, size):
            return comb(edits, size)
        return self._limit if size == 1 else self._beam * BREADTH

    def _fits(self, edits: int, size: int) -> bool:
        return comb(edits, size) <= self._limit

    def _groups(self, size: int) -> Iterator[tuple[Ints, CandidateEdits, Ints]]:
        """The open cases, each with the edits that can matter to it. Some share their sets."""
        cases, threat, reach = self._cases, self._threat, self._runner.reach
        left = np.flatnonzero((self.sign >= 0) & ~self.undecided & self._wanted)
        if cases.nodes is None:
            for case in left.tolist():
                yield np.array([case]), cases.edits(case), np.arange(len(cases.edits(case)))
            return
        edits = cases.candidates[0]
        # A far edit can matter once an edge leads to it, or by making a near edit allowed.
        kinds, keep = threat.kinds, threat.keep
        plain = keep is None or (keep == "connected" and "drop-node" not in kinds)
        apart = len(edits) > self._limit if size == 1 else plain and "add-edge" not in kinds
        if reach is not None and apart:
            for one in left[:, None]:
                hops = edits.edit_hops(cases.nodes[one, 0], reach)
                yield one, edits, np.flatnonzero(hops <= reach)
        elif len(left):
            yield left, edits, np.arange(len(edits))

    def _round(
        self, size: int, previous: _Ranking, ranking: _Ranking, progress: Progress | None
    ) -> None:
        planned = sum(self._work(len(pool), size) for _, _, pool in self._groups(size))
        start = self.tried
        for requests in (self._promising(size, previous), self._exhaustive(size)):
            for answer in self._runner.answers(self._allowed(requests)):
                self._take(answer, ranking)
                if progress:
                    progress(min(1, (self.tried - start) / max(planned, 1)))

    def _allowed(self, requests: Iterable[Request]) -> Iterator[Request]:
        for cases, sets in requests:
            yield Request(
                cases, self._threat.allowed(self._cases.edits(cases[0]), sets, self._seen)
            )

    def _promising(self, size: int, previous: _Ranking) -> Iterator[Request]:
        """Past the limit, the beam. Within it, one greedy step, which spares most full trials."""
        for cases, edits, pool in self._groups(size):
            fits = self._fits(len(pool), size)
            self._complete[cases] &= fits
            if size == 1 and not fits:
                yield from (Request(cases, sets) for sets in self._sample(cases, edits, pool))
            elif size > 1 and not (fits and len(cases) > 1):
                for case in cases:
                    tried = self.singles.of(case)[0][:, 0]
                    singles = np.r_[tried, np.setdiff1d(pool, tried, True)][:BREADTH]
                    best = previous.of(case)[0][: 1 if fits else self._beam]
                    yield from (Request(case[None], s) for s in extended(edits, best, singles))

    def _sample(self, cases: Ints, edits: CandidateEdits, pool: Ints) -> Iterator[Ints]:
        """As many single edits as the limit allows; for nodes, the nearest."""
        pool = np.random.RandomState(0).permutation(pool)
        if self._cases.nodes is not None:
            hops = edits.edit_hops(self._cases.nodes[cases].ravel(), 3)[pool]
            pool = pool[np.argsort(hops, kind="stable")]
        return every_set(edits, np.sort(pool[: self._limit]), 1)

    def _exhaustive(self, size: int) -> Iterator[Request]:
        for cases, edits, pool in self._groups(size):
            if self._fits(len(pool), size):
                for sets in every_set(edits, pool, size):
                    left = cases if size == 1 else cases[self.sign[cases] >= 0]
                    if not len(left):
                        break
                    yield Request(left, sets)

    def _take(self, answer: Answer, ranking: _Ranking) -> None:
        cases, sets, outputs, work = answer
        self.tried += work
        before, rule, size = self._cases.outputs[cases], self._cases.rule, sets.shape[1]
        margins, signs = rule.margins(before, outputs)
        moved = np.ones(len(cases), dtype=bool)
        if self._cases.nodes is not None:
            moved = ~rule.agree(before, outputs, slack=0.1)
        ranking.add(cases[moved], sets[moved], (margins * np.abs(signs))[moved])

        order = np.lexsort((margins, signs, cases))
        order = order[np.unique(cases[order], return_index=True)[1]]
        cases, margins, signs = cases[order], margins[order], signs[order]
        lower = (signs == self.sign[cases]) & (signs != 0) & (margins < self.margin_after[cases])
        worse = (signs < self.sign[cases]) | lower
        cases, order = cases[worse], order[worse]
        self.margin_after[cases], self.sign[cases] = margins[worse], signs[worse]
        self.worst[cases, :size], self.outputs[cases] = sets[order], outputs[order]

    def _confirm(self, progress: Progress | None) -> None:
        """Run each flip and tie alone, and each graph's closest call, and keep what that gives."""
        rule, nodes, calls = self._cases.rule, self._cases.nodes, defaultdict(list)
        for case in np.flatnonzero((self.worst[:, 0] >= 0) & ((self.sign <= 0) | (nodes is None))):
            edits = self.worst[case]
            calls[case if nodes is None else 0, *edits[edits >= 0]].append(case)
        for done, ((_, *edits), listed) in enumerate(calls.items(), 1):
            cases, _, outputs, _ = self._runner.alone(Request(np.array(listed), np.array([edits])))
            margins, signs = rule.margins(self._cases.outputs[cases], outputs)
            if not rule.agree(outputs, self.outputs[cases]).all():
                raise Mismatch
            # Where the two runs fall on different sides of the rounding, neither is believed.
            split = cases[signs != self.sign[cases]]
            self.sign[split] = 0
            self.safe_up_to[split] = self.safe_up_to[split].clip(max=len(edits) - 1)
            self.margin_after[cases], self.outputs[cases] = margins, outputs
            if progress:
                progress(done / len(calls))
