import numpy as np
import pytest

import mdidm
from mdidm._distances._pair import Pair
from mdidm._generators._registry import generate
from mdidm._transport._sinkhorn import Sinkhorn
from mdidm.analysis._accuracy import _scaling
from mdidm.analysis._accuracy import _sinkhorn as _accuracy
from mdidm.analysis._accuracy._timing import Timing
from mdidm.plots._accuracy import _charts as plots

G, H = (generate("block-model", seed, nodes=10, features="noisy") for seed in (0, 1))
SETTINGS = [Sinkhorn(0.01), Sinkhorn(0.3), Sinkhorn(1.0, 1)]


def test_trials_are_the_public_bracket_and_report_progress_to_the_end():
    seen = []
    found = _accuracy.trials(Pair(G, H, mdidm.MeanDIDM()), SETTINGS, seen.append)
    assert [(t.lower, t.upper) for t in found] == [mdidm.bracket(G, H, **vars(s)) for s in SETTINGS]
    assert max(seen) == pytest.approx(1)


def test_the_ladder_follows_the_units_and_holds_the_chosen_setting_once():
    large = mdidm.Graph(G.adjacency, 1000 * G.features)
    pair = Pair(large, large, mdidm.MeanDIDM())
    regs = [each.reg for each in _accuracy.ladder(pair, Sinkhorn(50, 7), "reg")]
    assert regs == pytest.approx([3, 10, 30, 50, 100, 300, 1000])
    counts = [each.max_iter for each in _accuracy.ladder(pair, Sinkhorn(50, 30), "max_iter")]
    assert counts == [1, 3, 10, 30, 100, 300, 1000]


@pytest.mark.parametrize("law", [{}, {"lazy": 0.3}, {"degree_floor": 0.5}], ids=str)
def test_ratios_match_the_public_interface_and_respect_the_proven_bound(law):
    metric = mdidm.MeanDIDM(**law)
    found = _accuracy.ratios(G, metric, SETTINGS, seed=3)
    model = mdidm.MPNN.random([G], seed=3, **law)
    for k, copy in enumerate(_accuracy.noisy_copies(G, metric)):
        gap = np.linalg.norm(model(G) - model(copy))
        assert found.true[k] == pytest.approx(gap / mdidm.distance(G, copy, metric))
        assert found.at_least[1, k] == pytest.approx(
            gap / mdidm.bracket(G, copy, metric, reg=0.3)[1]
        )
    assert (found.at_least <= found.true).all()
    assert (found.true <= found.at_most).all()
    assert found.true.max() <= found.proven


def test_the_power_law_ignores_the_first_runs():
    runs = [_scaling.Run(n, Timing(max(2 * n**3, 50), 1), 0, 0) for n in (1, 2, 4, 8, 16, 32)]
    fitted, exponent, factor = _scaling.power_law(runs)
    assert (fitted[0].value, exponent, factor) == pytest.approx((4, 3, 2))


def test_a_spent_budget_leaves_three_runs_whose_problems_are_counted(monkeypatch):
    monkeypatch.setattr(_scaling, "BUDGET", 0)
    sweep = _scaling.SWEEPS["dense"]
    series = _scaling.measure(sweep)
    assert [run.problems for run in series["random"]] == [2 * n**2 for n in sweep.values[:3]]
    assert [run.problems < run.textbook for run in series["one-hot"]] == [True] * 3

    chart = plots.run_times(sweep, series)
    worst = next(trace for trace in chart.data if trace.name == "Worst slope")
    assert (chart.layout.xaxis.type, chart.layout.yaxis.type) == ("log", "log")
    assert worst.y[0] == pytest.approx(series["random"][0].timing.measured)
    assert worst.y[1] / worst.y[0] == pytest.approx((40 / 30) ** 5 * np.log(40) / np.log(30))
