"""The claims of the lessons on sums and means, on the Lipschitz bound and on universality."""

from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import spearmanr

import mdidm
from mdidm import from_recipe
from mdidm._lessons import _aggregation, _lipschitz, _universality
from mdidm._lessons._universality import WIDTHS

AGGREGATIONS = ("mean", "normalized-sum", "sum")
#: The degree and the number of nodes of each pair's two graphs.
SHAPES = {"c4-k4": ((2, 4), (3, 4)), "c3-c6": ((2, 3), (2, 6)), "c6-triangles": ((2, 6), (2, 6))}


@pytest.mark.parametrize(("pair", "aggregation"), list(product(_aggregation.PAIRS, AGGREGATIONS)))
def test_who_separates_which_pair_whatever_the_weights(pair, aggregation):
    separates = aggregation != "mean" and pair != "c6-triangles"
    graphs = [sketch.graph for sketch in _aggregation.PAIRS[pair]]
    values = [mdidm.distance(*graphs, _aggregation.FITTING[aggregation])]
    for seed in range(5):
        model = _aggregation.model_with(aggregation, seed)
        values.append(np.linalg.norm(model(graphs[0]) - model(graphs[1])))
    assert min(values) > 1e-3 if separates else max(values) < 1e-12
    assert _aggregation.FITTING[aggregation] == mdidm.MPNN.random(1, aggregation).metric
    formulas = _aggregation.LESSON.slide(pair, aggregation).formulas[:2]
    for formula, (degree, nodes) in zip(formulas, SHAPES[pair], strict=True):
        message = {"mean": 1, "normalized-sum": Fraction(degree, nodes), "sum": degree}[aggregation]
        assert formula[-1].text == f"**{message}**"


def test_every_setting_has_the_same_weights():
    models = [_aggregation.model_with(each) for each in AGGREGATIONS]
    assert len({b"".join(map(np.ndarray.tobytes, m._weights.arrays())) for m in models}) == 1


def test_under_a_sum_only_the_readout_separates_c3_from_c6():
    averaging = _aggregation.model_with("sum").switch(readout="mean")
    a, b = _aggregation.PAIRS["c3-c6"]
    assert averaging(a.graph) == pytest.approx(averaging(b.graph))


@pytest.mark.parametrize("draw", _lipschitz.DRAWS)
@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_each_model_follows_its_own_distance_best_and_stays_below_the_line(draw, aggregation):
    fitting = _lipschitz.FITTING[aggregation]
    found = _lipschitz.measured(draw)
    distances = found.distances[fitting.name]
    gaps = found.gaps[aggregation]
    every = {
        each: _lipschitz.correlation(draw, aggregation, each)
        for each in _lipschitz.FITTING.values()
    }
    assert every[fitting] == pytest.approx(spearmanr(gaps, distances).statistic, abs=1e-3)
    assert every[fitting] == max(every.values()) > 0.8
    constant, k = _lipschitz.bound(draw, aggregation)
    assert (gaps <= constant * distances).all()
    assert (gaps / distances <= gaps[k] / distances[k]).all()


@pytest.mark.parametrize("width", WIDTHS)
def test_training_separates_the_graphs_but_never_beyond_their_distance(width):
    found, (g, h) = _universality.separation(width), map(from_recipe, _universality.REWIRED)
    assert found.gap == pytest.approx(np.linalg.norm(found.model(g) - found.model(h)))
    assert found.random_gaps.max() < found.gap <= mdidm.distance(g, h)
    for norms in found.model._weights.norms():
        assert max(norms.own, *norms.neighbours) <= 1 + 1e-9


def test_the_sine_is_a_lipschitz_function_under_mean_didm():
    shares = np.linspace(0, 1, 21)
    distances = mdidm.pairwise(
        [from_recipe(_universality.graph_at("wave", share)) for share in shares]
    )
    wave = _universality.target("wave", shares)
    assert (np.abs(wave[:, None] - wave) <= 4 * np.pi * distances + 1e-12).all()


def test_wide_networks_learn_the_sine_and_narrow_ones_do_not():
    errors = {width: _universality.error("wave", width) for width in WIDTHS}
    assert min(errors[1], errors[2]) > 0.5
    assert max(errors[16], errors[32]) < 0.1


@pytest.mark.parametrize("seed", [1, 2])
def test_learning_the_sine_does_not_depend_on_the_seed(seed):
    assert _universality.error("wave", 16, seed=seed) < 0.1


@pytest.mark.parametrize("width", WIDTHS)
def test_no_width_counts_copies(width):
    assert np.ptp(_universality.answers("count", width)) < 1e-9
    assert _universality.error("count", width) >= 1 - 1e-9
    copies = [_universality.graph_at("count", x) for x in _universality.TRIED_ON["count"]]
    for g, h in pairwise(map(from_recipe, copies)):
        assert h.n_nodes > g.n_nodes
        assert mdidm.distance(g, h) < 1e-12
