"""Training and test graphs, from two collections or from one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs import Collection, as_collection, as_train_and_test
from mdidm._labels import label_text
from mdidm._params import SEED, Param
from mdidm._text import count, listed, shown
from mdidm._types import Ints

_HOW = Param("split", "Split", "column", choices=("column", "size", "random"))
_TEST_SHARE = Param("test-share", "Fraction of test graphs", 0.2, 0, 1)


def _by_column(graphs: Collection) -> tuple[Ints, Ints]:
    if "split" not in graphs.attributes:
        raise InputError(
            "These graphs come with no split. Give a test collection, or split them by size or at "
            "random."
        )
    parts = np.array([label_text(value) for value in graphs.attributes["split"].tolist()])
    train = parts == "train"
    test = parts == ("test" if "test" in parts else "val")
    if not (train.any() and test.any()):
        found = listed(np.unique(parts))
        raise InputError(f"The split must hold 'train', and 'test' or 'val'. It holds {found}.")
    return np.flatnonzero(train), np.flatnonzero(test)


def _split(graphs: Collection, how: str, share: float, seed: int) -> tuple[Ints, Ints]:
    """By "size", the test graphs are those with the most nodes."""
    if len(graphs) < 2:
        raise InputError("A split needs at least two graphs.")
    if _HOW.check(how) == "column":
        return _by_column(graphs)
    if not 0 < _TEST_SHARE.check(share) < 1:
        raise InputError("The fraction of test graphs must be above 0 and below 1.")
    # A stream of its own: that of the permutations would draw this very split again.
    order = np.random.RandomState([SEED.check(seed), 1]).permutation(len(graphs))
    if how == "size":
        order = order[np.argsort([graphs[i].n_nodes for i in order], kind="stable")]
    tested = int(np.clip(round(share * len(graphs)), 1, len(graphs) - 1))
    return np.sort(order[:-tested]), np.sort(order[-tested:])


@dataclass(frozen=True, eq=False)
class TrainTestSets:
    """`train` are numbers in `first`, and `test` in `tested`, which may be the same collection."""

    first: Collection
    tested: Collection
    pooled: Collection  # the one collection, or both end to end
    train: Ints
    test: Ints
    split: str | None
    notes: list[str]

    @property
    def offset(self) -> int:
        """Where `tested` starts in `pooled`."""
        return len(self.pooled) - len(self.tested)

    @property
    def titles(self) -> tuple[str, str]:
        """The training set and the test set, in words that fit into a sentence."""
        first = _title(self.first, "the collection")
        if self.split is None:
            return _title(self.first, "the first collection"), _title(
                self.tested, "the second collection"
            )
        if self.split == "column":
            parts = (self.first.attributes["split"][part[0]] for part in (self.train, self.test))
            train, test = (f"the part {shown(part)} of {first}" for part in parts)
            return train, test
        how = "with the most nodes" if self.split == "size" else "drawn at random"
        return f"the rest of {first}", f"{count(len(self.test), 'graph')} of {first}, {how}"


def _title(graphs: Collection, otherwise: str) -> str:
    return shown(graphs.name) if graphs.name else otherwise


def two_sets(graphs: Any, others: Any, split: str | None, share: float, seed: int) -> TrainTestSets:
    if others is None:
        first = as_collection(graphs)
        notes = []
        train, test = _split(first, split := split or "column", share, seed)
        if rest := len(first) - len(train) - len(test):
            notes.append(f"The split leaves {count(rest, 'graph')} out of both sets.")
        if split == "column" and first.attributes["split"][test[0]] == "val":
            notes.append("The split has no test graphs, so its validation graphs are tested.")
        return TrainTestSets(first, first, first, train, test, split, notes)
    if split is not None:
        raise InputError("Give either a test collection or a split.")
    first, tested = as_train_and_test(graphs, others)
    numbers = np.arange(len(first)), np.arange(len(tested))
    return TrainTestSets(first, tested, Collection([*first, *tested]), *numbers, None, [])
