"""Exact t-SNE (van der Maaten and Hinton 2008) on a distance matrix.

scikit-learn's cannot report progress or be stopped, which a shared server needs. The tests hold
this one to its affinities and its gradient.
"""

import numpy as np

from mdidm._transport import kernel
from mdidm._types import Floats, Progress, part_of

#: Steps, exaggeration and momentum: first clumps form, then they settle.
_PHASES = ((250, 12.0, 0.5), (500, 1.0, 0.8))
_STEPS = sum(steps for steps, _, _ in _PHASES)
_ROWS_AT_ONCE = 100


def _conditional(squares: Floats, perplexity: float) -> Floats:
    """Rows of exp(−β·squares), each with the β that gives it this perplexity."""
    squares = squares - squares.min(axis=1, keepdims=True)
    low, high = np.full((len(squares), 1), -10.0), np.full((len(squares), 1), 50.0)
    for _ in range(26):  # bisection on ln β
        middle = (low + high) / 2
        energy = np.minimum(np.exp(middle) * squares, 200)
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        too_wide = entropy > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return np.asarray(weights / total)


def affinities(matrix: Floats, perplexity: float, progress: Progress | None = None) -> Floats:
    """The symmetric probabilities p_ij, which add up to 1."""
    n, unit = len(matrix), matrix.max()
    found = np.zeros((n, n))
    for start in range(0, n, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        others = np.arange(n)[rows, None] != np.arange(n)
        squares = (matrix[rows][others].reshape(-1, n - 1) / unit) ** 2
        found[rows][others] = _conditional(squares, perplexity).ravel()
        if progress is not None:
            progress(start / n)
    return np.asarray((found + found.T) / (2 * n))


@kernel
def _add_forces(p: Floats, points: Floats, pull: Floats, push: Floats) -> float:
    """With w = 1 / (1 + ‖y_i − y_j‖²): Σ_j p·w·(y_i − y_j), Σ_j w²·(y_i − y_j), and Σ w."""
    total = 0.0
    for i in range(points.shape[0]):
        x, y = points[i, 0], points[i, 1]
        pull_x = pull_y = push_x = push_y = 0.0
        for j in range(i):
            dx, dy = x - points[j, 0], y - points[j, 1]
            w = 1.0 / (1.0 + dx * dx + dy * dy)
            near, apart = p[i, j] * w, w * w
            total += w
            pull_x, pull_y = pull_x + near * dx, pull_y + near * dy
            push_x, push_y = push_x + apart * dx, push_y + apart * dy
            pull[j, 0] -= near * dx
            pull[j, 1] -= near * dy
            push[j, 0] -= apart * dx
            push[j, 1] -= apart * dy
        pull[i, 0], pull[i, 1], push[i, 0], push[i, 1] = pull_x, pull_y, push_x, push_y
    return 2 * total


def gradient(p: Floats, points: Floats, exaggeration: float = 1.0) -> Floats:
    """Of the Kullback–Leibler divergence between p and the map's own affinities."""
    pull, push = np.zeros_like(points), np.zeros_like(points)
    total = _add_forces(p, points, pull, push)
    return 4 * (exaggeration * pull - push / total)


def tsne(
    matrix: Floats, start: Floats, perplexity: float, progress: Progress | None = None
) -> Floats:
    """Descend from `start` with momentum, and a step that each coordinate adapts."""
    n = len(matrix)
    p = affinities(matrix, max(1.0, min(perplexity, (n - 1) / 3)), part_of(progress, 0, 0.2))
    tiny, points, done = start * (1e-4 / start[:, 0].std()), np.zeros((n, 2)), 0
    for steps, exaggeration, momentum in _PHASES:
        points += tiny  # twice, since exaggeration can shrink a small map to a single point
        velocity, gains = np.zeros((n, 2)), np.ones((n, 2))
        for _ in range(steps):
            slope = gradient(p, points, exaggeration)
            gains = np.maximum(np.where(velocity * slope < 0, gains + 0.2, gains * 0.8), 0.01)
            velocity = momentum * velocity - n / (4 * exaggeration) * gains * slope
            points += velocity
            done += 1
            if progress is not None:
                progress(0.2 + 0.8 * done / _STEPS)
    return points
