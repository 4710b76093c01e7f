from dataclasses import replace

import numpy as np
import pytest

import mdidm
from mdidm import analysis, generate, plots
from mdidm.analysis._accuracy import _approximation, _run_times

G, H = (generate("block-model", seed, nodes=10, features="noisy") for seed in (0, 1))


def test_trials_are_the_public_bracket_and_report_progress_to_the_end():
    seen = []
    sweep = analysis.approximation_sweep(analysis.approximation(G, H), progress=seen.append)
    for row in sweep.to_frame().itertuples():
        assert (row.Lower, row.Upper) == mdidm.bracket(G, H, reg=row.reg)
        assert row.Exact == mdidm.distance(G, H)
    assert max(seen) == pytest.approx(1)


def test_the_sweep_follows_the_units_and_holds_the_chosen_setting_once():
    large = mdidm.Graph(G.adjacency, 1000 * G.features)
    found = analysis.approximation(large, large, reg=50, max_iter=30)
    regs = analysis.approximation_sweep(found).to_frame()["reg"].tolist()
    assert regs == pytest.approx([3, 10, 30, 50, 100, 300, 1000])
    counts = analysis.approximation_sweep(found, "max_iter").to_frame()["max_iter"].tolist()
    assert counts == [1, 3, 10, 30, 100, 300, 1000]


@pytest.mark.parametrize(
    ("seconds", "upper", "pays", "said"),
    [
        (0.5, 1.05, True, "2.0 times as fast and is 5% wide"),
        (0.5, 3, False, "2.0 times as fast but is 200% wide"),
        (0.9, 1.05, False, "about as long"),
        (3, 1.05, False, "exact value comes 3.0 times as fast"),
    ],
)
def test_the_verdict_weighs_the_time_and_the_width(seconds, upper, pays, said):
    timings = {"seconds": seconds, "exact_seconds": 1}
    found = replace(analysis.approximation(G, H), exact=1, lower=1, upper=upper, **timings)
    assert found.pays == pays and said in found.summary


def test_other_distances_are_refused():
    with pytest.raises(mdidm.InputError, match="Only mean-DIDM"):
        analysis.approximation(G, H, "tmd")


@pytest.mark.parametrize("law", [{}, {"lazy": 0.3}, {"degree_floor": 0.5}], ids=str)
def test_ratios_match_the_public_interface_and_respect_the_proven_bound(law):
    metric = mdidm.MeanDIDM(**law)
    found = analysis.ratio_errors(G, metric, reg=0.3, seed=3)
    model = mdidm.MPNN.random([G], seed=3, **law)
    spread = np.sqrt(G.features.var(axis=0).sum())
    for k, radius in enumerate(_approximation._RADII):
        copy = mdidm.perturb(G, "feature-noise", radius=spread * radius)
        gap = np.linalg.norm(model(G) - model(copy))
        assert found.true[k] == pytest.approx(gap / mdidm.distance(G, copy, metric))
        upper = mdidm.bracket(G, copy, metric, reg=0.3).upper
        assert found.at_least[found.chosen, k] == pytest.approx(gap / upper)
    frame = found.to_frame()
    assert frame["Ratio"].between(frame["At least"], frame["At most"]).all()
    assert found.true.max() <= found.proven


def test_the_power_law_ignores_the_first_runs():
    runs = [_run_times.TimedRun(n, max(2 * n**3, 50), 0, 0) for n in (1, 2, 4, 8, 16, 32)]
    assert analysis.RunTimes("", "", "", {}, {"Continuous": runs}).power_law() == pytest.approx(
        (3, 2)
    )


def test_a_spent_budget_leaves_three_runs_whose_problems_are_counted(monkeypatch):
    monkeypatch.setattr(_run_times, "BUDGET", 0)
    found = analysis.run_times("dense")
    plain, merged = found.runs.values()
    assert [run.problems for run in plain] == [2 * n**2 for n in (30, 40, 52)]
    assert [run.problems < run.textbook for run in merged] == [True] * 3
    chart = plots.run_times(found)
    worst = next(trace for trace in chart.data if trace.name == "Worst case: N⁵ log N")
    assert (chart.layout.xaxis.type, chart.layout.yaxis.type) == ("log", "log")
    assert worst.y[0] == pytest.approx(plain[0].seconds)
    assert worst.y[1] / worst.y[0] == pytest.approx((40 / 30) ** 5 * np.log(40) / np.log(30))
