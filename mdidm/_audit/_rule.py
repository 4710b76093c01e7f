"""How outputs become predictions and margins, and when a margin is only rounding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdidm._text import number
from mdidm._types import Floats


@dataclass(frozen=True)
class Rule:
    """When a prediction has flipped. `before` and `after` hold one row of outputs for each case.

    By default the largest output wins, and with a `target` only its winning counts as a flip. Or
    each output is above or below `threshold`; or the outputs stay within `tolerance`; or the one
    output `is_class`.

    Outputs count as equal within `precision` times their size, and at least times `scale`.
    """

    threshold: float | None = None
    tolerance: float | None = None
    precision: float = 1e-5
    scale: float = 0.0
    is_class: bool = False
    target: int | None = None

    def _gaps(self, before: Floats, after: Floats) -> tuple[Floats, Floats]:
        """The margins, and the size of the numbers that each is a difference of."""
        rows = np.arange(len(after))
        if self.is_class:
            return np.where(after == before, 1.0, -1.0)[:, 0], np.zeros(len(after))
        if self.target is not None and after.shape[1] > 1:
            rival = np.delete(after, self.target, axis=1).max(axis=1)
            wanted = after[:, self.target]
            return rival - wanted, np.maximum(np.abs(rival), np.abs(wanted))
        if self.tolerance is not None:
            gaps = self.tolerance - np.abs(after - before)
            sizes = np.maximum(np.abs(before), np.abs(after))
        elif self.threshold is not None:
            gaps = np.where(before > self.threshold, 1, -1) * (after - self.threshold)
            sizes = np.abs(after)
        else:
            winner = before.argmax(axis=1)
            own = after[rows, winner][:, None]
            gaps, sizes = own - after, np.maximum(np.abs(own), np.abs(after))
            gaps[rows, winner] = np.inf
        least = gaps.argmin(axis=1)
        return gaps[rows, least], sizes[rows, least]

    def judge(self, before: Floats, after: Floats) -> tuple[Floats, NDArray[np.int8]]:
        """How far `after` is from changing the prediction, and the sign of that: 0 for a tie."""
        margins, sizes = self._gaps(before, after)
        clear = np.abs(margins) > self.precision * np.maximum(sizes, self.scale)
        return margins, (np.sign(margins) * clear).astype(np.int8)

    def agree(self, first: Floats, second: Floats, slack: float = 10.0) -> NDArray[np.bool_]:
        """Whether two rows are the same outputs, up to `slack` times the rounding."""
        size = np.maximum(np.abs(first).max(axis=1), self.scale)
        return np.asarray(np.abs(first - second).max(axis=1) <= slack * self.precision * size)

    def predict(self, row: Floats) -> Any:
        """A class's position, or a regressor's value; a tuple if each output stands for itself."""
        if self.is_class:
            return int(row[0])
        if self.tolerance is None and self.threshold is None:
            return int(row.argmax())
        values = (row if self.threshold is None else (row > self.threshold).astype(int)).tolist()
        return values[0] if len(values) == 1 else tuple(values)

    def describe(self) -> str:
        if self.is_class:
            return "the model gives another class"
        if self.target is not None and self.threshold is None:
            return f"output {self.target} becomes the largest"
        if self.tolerance is not None:
            return f"an output moves by more than {number(self.tolerance)}"
        if self.threshold is not None:
            return f"an output crosses {number(self.threshold)}"
        return "another class gets the highest score"
