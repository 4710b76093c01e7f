"""The claims of the lessons on sums and means, on the right ruler and on what networks learn."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import spearmanr

import mdidm
from mdidm import from_recipe
from mdidm._lessons import _aggregation, _learning, _ruler
from mdidm._lessons._learning import WIDTHS

AGGREGATIONS = ("mean", "normalized-sum", "sum")
#: The degree and the number of nodes of each pair's two graphs.
SHAPES = {"c4-k4": ((2, 4), (3, 4)), "c3-c6": ((2, 3), (2, 6)), "c6-triangles": ((2, 6), (2, 6))}


@pytest.mark.parametrize(("pair", "aggregation"), list(product(_aggregation.PAIRS, AGGREGATIONS)))
def test_who_separates_which_pair_whatever_the_weights(pair, aggregation):
    separates = aggregation != "mean" and pair != "c6-triangles"
    for seed in range(5):
        found = _aggregation.verdict(pair, aggregation, seed)
        for value in (found.difference, found.distance):
            assert value > 1e-3 if separates else value < 1e-12
    messages = [
        {"mean": 1, "normalized-sum": d / n, "sum": d}[aggregation] for d, n in SHAPES[pair]
    ]
    assert found.messages == pytest.approx(messages)


def test_every_setting_has_the_same_weights():
    models = [_aggregation.verdict(*each).model for each in product(SHAPES, AGGREGATIONS)]
    assert len({b"".join(map(np.ndarray.tobytes, m._weights.arrays())) for m in models}) == 1


def test_under_a_sum_only_the_readout_separates_c3_from_c6():
    found = _aggregation.verdict("c3-c6", "sum")
    averaging = found.model.switch(readout="mean")
    a, b = _aggregation.PAIRS["c3-c6"]
    assert averaging(a.graph) == pytest.approx(averaging(b.graph))


@pytest.mark.parametrize("draw", _ruler.DRAWS)
@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_each_model_follows_its_own_distance_best_and_stays_below_the_line(draw, aggregation):
    fitting = _ruler.FITTING[aggregation]
    distances, gaps = _ruler.points(draw, aggregation, fitting)
    every = {each: _ruler.correlation(draw, aggregation, each) for each in _ruler.FITTING.values()}
    assert every[fitting] == pytest.approx(spearmanr(gaps, distances).statistic, abs=1e-3)
    assert every[fitting] == max(every.values()) > 0.8
    assert (gaps <= _ruler.constant(draw, aggregation) * distances).all()
    k = _ruler.steepest(draw, aggregation)
    assert (gaps / distances <= gaps[k] / distances[k]).all()


@pytest.mark.parametrize("width", WIDTHS)
def test_training_separates_the_graphs_but_never_beyond_their_distance(width):
    found, (g, h) = _learning.separation(width), map(from_recipe, _learning.rewired_pair())
    assert found.gap == pytest.approx(np.linalg.norm(found.model(g) - found.model(h)))
    assert found.random_gaps.max() < found.gap <= mdidm.distance(g, h)
    for norms in found.model._weights.norms():
        assert max(norms.own, *norms.neighbours) <= 1 + 1e-9


def test_the_wave_is_a_lipschitz_function_under_mean_didm():
    shares = np.linspace(0, 1, 21)
    distances = mdidm.pairwise([from_recipe(_learning.mixed(share)) for share in shares])
    wave = _learning.wave(shares)
    assert (np.abs(wave[:, None] - wave) <= 4 * np.pi * distances + 1e-12).all()


def test_wide_networks_learn_the_wave_and_narrow_ones_do_not():
    errors = {width: _learning.wave_fit(width).error for width in WIDTHS}
    assert min(errors[1], errors[2]) > 0.5
    assert max(errors[16], errors[32]) < 0.1


@pytest.mark.parametrize("seed", [1, 2])
def test_learning_the_wave_does_not_depend_on_the_seed(seed):
    assert _learning.wave_fit(16, seed=seed).error < 0.1


@pytest.mark.parametrize("width", WIDTHS)
def test_no_width_counts_copies(width):
    fit = _learning.count_fit(width)
    assert np.ptp(fit.answers) < 1e-9
    assert fit.error >= 1 - 1e-9
    for g, h in pairwise(from_recipe(_learning.copied(count)) for count in fit.x):
        assert h.n_nodes > g.n_nodes
        assert mdidm.distance(g, h) < 1e-12
