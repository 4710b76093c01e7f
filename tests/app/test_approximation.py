import json

import pytest

import mdidm
from mdidm._generators import generate
from mdidm._recipes._recipe import generated
from mdidm._text import number, outward
from mdidm._ui.compare import _approximation
from mdidm.analysis._accuracy import _run_times
from tests.app.driving import errors_of, run_script, simulate, text_of

FORECAST = _approximation._forecast


def approximating(nodes=10, p=0.5, **settings):
    shape = {"nodes": nodes, "p": p, "q": p / 5, "features": "noisy"}
    a, b = (generated("block-model", seed, **shape) for seed in (0, 1))
    pair = {"a": a, "b": b, "b.follows": False, "compare.view": "approximation"}
    return simulate("compare", pair | settings)


def example(nodes):
    shape = {"nodes": nodes, "p": 0.5, "q": 0.1, "features": "noisy"}
    return [generate("block-model", seed, **shape) for seed in (0, 1)]


def charts_of(app):
    assert not errors_of(app)
    return len(app.get("plotly_chart"))


@pytest.mark.parametrize("view", ["reg", "max_iter", "network"])
def test_each_view_is_under_the_library_s_numbers(view):
    app = approximating(**{"accuracy.view": view, "accuracy.reg": 0.2, "depth": 3})
    assert number(mdidm.distance(*example(10), depth=3)) in text_of(app)
    assert outward(*mdidm.bracket(*example(10), depth=3, reg=0.2), digits=3) in text_of(app)
    assert charts_of(app) == 2
    shown, drawn = text_of(app), json.loads(app.get("plotly_chart")[0].proto.spec)
    script = run_script(app)
    assert script["ratio_errors" if view == "network" else "approximation_sweep"].summary in shown
    assert [list(t.y) for t in script["figures"][-2].data] == [t["y"] for t in drawn["data"]]


@pytest.mark.parametrize("against", ["dense", "sparse", "degree", "depth"])
def test_each_quantity_gets_an_exponent_and_a_saving(against, monkeypatch):
    monkeypatch.setattr(_run_times, "BUDGET", 0)
    app = approximating(**{"accuracy.view": "growth", "accuracy.against": against})
    assert "grows as the power" in text_of(app)
    assert "Merging equal nodes saved" in text_of(app)
    assert charts_of(app) == 2


@pytest.mark.parametrize("view", ["reg", "network"])
@pytest.mark.parametrize("nodes", [1, 5])
def test_the_visitor_s_graphs_at_distance_zero(view, nodes):
    path = generated("path", nodes=nodes, features="constant")
    app = approximating(a=path, b=path, **{"accuracy.view": view})
    assert "Exact mean-DIDM  0 " in text_of(app)
    assert charts_of(app) == 2


def test_a_and_b_are_scaled_as_on_compare_and_every_option_is_named():
    a, b = (generated(name, features="degree") for name in ("grid", "star"))
    app = approximating(a=a, b=b, **{"compare.scaling": "range", "mean-didm.teleport": 0.5})
    scaled = (g.replace(features=(g.features - 1) / 4) for g in map(mdidm.from_recipe, (a, b)))
    assert number(mdidm.distance(*scaled, mdidm.MeanDIDM(teleport=0.5))) in text_of(app)
    assert "Teleport: 0.5" in text_of(app)


def slow_forecast(*arguments):
    return FORECAST(*arguments)._replace(exact=60.0)


def test_a_range_comes_before_a_slow_exact_run(monkeypatch):
    monkeypatch.setattr(_approximation, "_forecast", slow_forecast)
    app = approximating(p=0.9)
    assert "mean-DIDM, range" in text_of(app) and "Exact mean-DIDM" not in text_of(app)
    assert [button.label for button in app.main.button].count("Start") == 1


def test_long_work_waits_for_one_click():
    app = approximating(600)
    assert [button.label for button in app.main.button].count("Start") >= 1
    assert charts_of(app) == 0


def test_options_at_odds_are_explained():
    app = approximating(**{"mean-didm.lazy": 0.5, "mean-didm.degree_floor": 0.2})
    assert set(errors_of(app)) == {"degree_floor cannot be combined with lazy or teleport."}


def test_the_former_pages_address_opens_its_example_and_the_range_holds_the_exact_value(visit):
    visitor = visit("accuracy")
    tiles = visitor.tiles()
    lower, upper = map(float, tiles["Range from Sinkhorn"].split(" to "))
    assert float(tiles["Exact mean-DIDM"]) == pytest.approx(mdidm.distance(*example(40)))
    assert lower < float(tiles["Exact mean-DIDM"]) < upper
    visitor.press("By iterations")
    assert visitor.tiles()["Range from Sinkhorn"] == tiles["Range from Sinkhorn"]
    assert "With 1,000 iterations" in visitor.text
