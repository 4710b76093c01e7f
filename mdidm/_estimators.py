"""scikit-learn transformers from graphs to their distances from the training graphs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mdidm._distances import Metric, nearest, pairwise, resolve
from mdidm._graphs import Collection, Graph, as_graphs, as_two_sets, members
from mdidm._params import Param

__all__ = ["GraphDistance", "GraphKernel"]

_GAMMA = Param("gamma", "Gamma", 1.0, 0)
_NEIGHBOURS = Param("n_neighbors", "Neighbours", 1, 1)


def _converted(given: Any) -> Sequence[Graph]:
    """Return the graphs as a `Collection`, which `as_two_sets` checks, unless they are plain."""
    if isinstance(given, Collection):
        return given
    items = members(given, "X")
    graphs = as_graphs(items, "X")
    return graphs if all(isinstance(item, Graph) for item in items) else Collection(graphs)


class _FromGraphs(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    metric: str | Metric
    depth: int | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the training graphs, which become the columns of every result."""
        self.metric_ = resolve(self.metric, self.depth)
        self.graphs_ = _converted(X)
        return self

    def transform(self, X: Any) -> Any:
        """Return a row for each graph of `X`, and a column for each training graph.

        Raises an InputError if `X` was read or converted differently from the training graphs.
        """
        check_is_fitted(self)
        training, graphs = as_two_sets(self.graphs_, _converted(X))
        assert graphs is not None
        return self._between(graphs, training)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Return the square result among the training graphs, in half the time of `transform`."""
        return self.fit(X, y)._between(self.graphs_, None)

    def _between(self, graphs: Sequence[Graph], others: Sequence[Graph] | None) -> Any:
        return pairwise(graphs, others, self.metric_)


class GraphDistance(_FromGraphs):
    """Transform graphs into their exact distances to the training graphs.

    The result suits an estimator with `metric="precomputed"`.

    Parameters
    ----------
    metric, depth
        As for `distance`.
    n_neighbors : int, optional
        If given, the result is a sparse neighbour graph from `nearest`, and no matrix is held. As
        in scikit-learn's `KNeighborsTransformer`, each row has `n_neighbors + 1` entries, nearest
        first, since a training graph is its own neighbour. Zeros are stored explicitly.

    Examples
    --------
    >>> import networkx as nx
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> graphs = [nx.path_graph(5), nx.path_graph(6), nx.star_graph(5), nx.star_graph(6)]
    >>> knn = make_pipeline(GraphDistance("tmd"), KNeighborsClassifier(1, metric="precomputed"))
    >>> knn.fit(graphs, ["path", "path", "star", "star"]).predict([nx.star_graph(7)]).tolist()
    ['star']
    """

    def __init__(
        self,
        metric: str | Metric = "mean-didm",
        depth: int | None = None,
        *,
        n_neighbors: int | None = None,
    ) -> None:
        self.metric = metric
        self.depth = depth
        self.n_neighbors = n_neighbors

    def _between(self, graphs: Sequence[Graph], others: Sequence[Graph] | None) -> Any:
        if self.n_neighbors is None:
            return super()._between(graphs, others)
        n = len(graphs)
        columns = len(self.graphs_)
        k = min(_NEIGHBOURS.check(self.n_neighbors) + 1, columns)
        if others is None and k > 1:
            values, indices = nearest(graphs, None, self.metric_, k=k - 1)
            values = np.c_[np.zeros(n), values]
            indices = np.c_[np.arange(n), indices]
        else:
            values, indices = nearest(graphs, others or graphs, self.metric_, k=k)
        starts = np.arange(0, n * k + 1, k)
        return sparse.csr_matrix((values.ravel(), indices.ravel(), starts), (n, columns))


class GraphKernel(_FromGraphs):
    """Transform graphs into exp(−gamma · distance) to the training graphs.

    The result suits `SVC(kernel="precomputed")` and the like. This kernel need not be positive
    definite. An SVM takes it all the same, but a method that factorises it, such as a Gaussian
    process, may fail.

    Parameters
    ----------
    metric, depth
        As for `distance`.
    gamma : float
        In the inverse units of the distance. One over a typical distance is a good start.

    Examples
    --------
    >>> points = [Graph([[0]], [x]) for x in (0, 2)]
    >>> GraphKernel(depth=0, gamma=0.5).fit_transform(points).round(3).tolist()
    [[1.0, 0.368], [0.368, 1.0]]
    """

    def __init__(
        self, metric: str | Metric = "mean-didm", depth: int | None = None, *, gamma: float = 1.0
    ) -> None:
        self.metric = metric
        self.depth = depth
        self.gamma = gamma

    def _between(self, graphs: Sequence[Graph], others: Sequence[Graph] | None) -> Any:
        gamma = _GAMMA.check(self.gamma)
        matrix = super()._between(graphs, others)
        matrix *= -gamma
        return np.exp(matrix, out=matrix)
