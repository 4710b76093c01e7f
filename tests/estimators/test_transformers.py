import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import mdidm
from mdidm import GraphDistance, GraphKernel

GRAPHS = [
    mdidm.generate("block-model", seed=seed, nodes=8, p=p, q=0.2, features="noisy")
    for p in (0.5, 0.8)
    for seed in range(12)
]
LABELS = np.repeat([0, 1], 12)
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def knn(k=3):
    return KNeighborsClassifier(k, metric="precomputed")


@pytest.mark.parametrize("data", [GRAPHS, mdidm.Collection(GRAPHS)], ids=["list", "collection"])
@pytest.mark.parametrize("n_neighbors", [None, 3])
def test_a_pipeline_scores_as_the_matrix_does(data, n_neighbors):
    expected = cross_val_score(knn(), mdidm.pairwise(GRAPHS, metric="tmd"), LABELS, cv=FOLDS)
    pipeline = make_pipeline(GraphDistance("tmd", depth=2, n_neighbors=n_neighbors), knn())
    assert (cross_val_score(pipeline, data, LABELS, cv=FOLDS) == expected).all()


def test_a_grid_search_tunes_the_distance_and_the_kernel():
    grid = {"graphkernel__metric": ["wl", mdidm.TMD(weights=0.5)], "graphkernel__gamma": [0.01, 1]}
    pipeline = make_pipeline(GraphKernel(depth=1), SVC(kernel="precomputed"))
    results = GridSearchCV(pipeline, grid, cv=FOLDS).fit(GRAPHS, LABELS).cv_results_
    for setting, score in zip(results["params"], results["mean_test_score"], strict=True):
        matrix = mdidm.pairwise(GRAPHS, metric=setting["graphkernel__metric"], depth=1)
        kernel = np.exp(-setting["graphkernel__gamma"] * matrix)
        assert score == cross_val_score(SVC(kernel="precomputed"), kernel, LABELS, cv=FOLDS).mean()
    assert len(set(results["mean_test_score"])) > 1


@pytest.mark.parametrize(
    "estimator", [GraphDistance(mdidm.TMD(3), n_neighbors=None), GraphKernel("wwl", 1, gamma=0.3)]
)
def test_a_clone_is_unfitted_and_a_pickle_is_not(estimator):
    square = estimator.fit_transform(GRAPHS)
    assert clone(estimator).get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        clone(estimator).transform(GRAPHS)
    again = pickle.loads(pickle.dumps(estimator)).transform(GRAPHS[:5])
    np.testing.assert_allclose(again, square[:5], atol=1e-10)


def test_the_neighbour_graph_stores_its_zeros_and_feeds_tsne():
    graphs = [*GRAPHS, GRAPHS[0]]
    found = GraphDistance(n_neighbors=10).fit_transform(graphs)
    assert (np.diff(found.indptr) == 11).all()
    assert (found.data == 0).sum() == len(graphs) + 2
    entries = found.tocoo()
    np.testing.assert_allclose(
        entries.data, mdidm.pairwise(graphs)[entries.row, entries.col], atol=1e-9
    )
    tsne = TSNE(metric="precomputed", init="random", perplexity=3, max_iter=250, random_state=0)
    assert np.isfinite(tsne.fit_transform(found)).all()


def test_other_libraries_graphs_and_few_of_them():
    fitted = GraphDistance(n_neighbors=5).fit([nx.path_graph(3), nx.path_graph(4)])
    found = fitted.transform([nx.path_graph(4)])
    assert found.indices.tolist() == [1, 0]
    assert GraphDistance(n_neighbors=5).fit_transform([nx.path_graph(3)]).nnz == 1


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (GraphDistance("nope"), "Unknown distance"),
        (GraphDistance(n_neighbors=0), "n_neighbors"),
        (GraphKernel(gamma=-1), "gamma"),
    ],
)
def test_bad_settings(estimator, cause):
    with pytest.raises(mdidm.InputError, match=cause):
        estimator.fit_transform(GRAPHS[:3])
