"""A transport plan as bands between two columns of bars. Heights run from 0 at the top to 1."""

from dataclasses import dataclass

import numpy as np

from mdidm._charts._theme import Trace
from mdidm._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Bands:
    """For each side the top and height of its bars, and for each move those of its band."""

    tops: tuple[Floats, Floats]
    heights: tuple[Floats, Floats]
    start: Floats
    end: Floats
    thickness: Floats

    def middles(self, side: int) -> Floats:
        return self.tops[side] + self.heights[side] / 2

    def along(self, share: Floats | float) -> Floats:
        """The top of each band, this share of the way across."""
        return np.asarray(self.start + (self.end - self.start) * share**2 * (3 - 2 * share))

    def outline(self, move: int, left: float, right: float, fill: str) -> Trace:
        """One band as a filled shape, between these two x."""
        share = np.linspace(0, 1, 12)
        x, y = left + share * (right - left), self.along(share[:, None])[:, move]
        return {
            "type": "scatter",
            "x": [*x.round(4), *x[::-1].round(4)],
            "y": [*y.round(4), *(y + self.thickness[move])[::-1].round(4)],
            "mode": "lines",
            "line": {"width": 0},
            "fill": "toself",
            "fillcolor": fill,
            "hoverinfo": "skip",
        }


def _tops(heights: Floats, rank: Floats) -> Floats:
    order, gap = np.argsort(rank, kind="stable"), (1 - heights.sum()) / len(heights)
    tops = np.empty(len(heights))
    tops[order] = np.cumsum(heights[order] + gap) - heights[order] - gap / 2
    return tops


def _offsets(bar: Ints, other_top: Floats, thickness: Floats) -> Floats:
    """How far below its bar's top each band starts, so that bands do not cross at a bar."""
    used, offset = np.zeros(bar.max() + 1), np.empty(len(bar))
    for k in np.argsort(other_top, kind="stable"):
        offset[k] = used[bar[k]]
        used[bar[k]] += thickness[k]
    return offset


def bands(i: Ints, j: Ints, mass: Floats, untangle_from: Floats | None = None) -> Bands:
    """Moves of `mass` from bar `i` on the left to bar `j` on the right.

    The bars stand in the order of their numbers. Given a rank for each left bar to start from,
    they are reordered so that few bands cross.
    """
    thickness = 0.76 * mass / mass.sum()
    left, right = (np.bincount(bar, thickness).astype(np.float64) for bar in (i, j))
    tops, right_tops = (_tops(each, np.zeros(len(each))) for each in (left, right))
    rank = untangle_from
    for _ in range(3):
        if rank is not None:
            tops = _tops(left, rank)
            right_tops = _tops(right, np.bincount(j, thickness * tops[i]) / right)
            rank = np.bincount(i, thickness * right_tops[j]) / left
    start = tops[i] + _offsets(i, right_tops[j], thickness)
    end = right_tops[j] + _offsets(j, tops[i], thickness)
    return Bands((tops, right_tops), (left, right), start, end, thickness)
