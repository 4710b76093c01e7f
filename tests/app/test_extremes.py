"""Every registered generator, perturbation and distance, at the ends of its settings.

`simulate` fails on any exception. A page either answers or says why it cannot.
"""

import pytest

from mdidm._distances._registry import METRICS
from mdidm._generators._registry import EXAMPLES, GENERATORS
from mdidm._perturbations._registry import PERTURBATIONS
from mdidm._recipes._recipe import generated, of_source, with_step
from tests.app.driving import errors_of, rerun, simulate, text_of

VIEWS = ["why", "layers", "plan", "depth", "network", "numbers"]


@pytest.fixture(autouse=True)
def small_host(monkeypatch):
    """The largest sizes then meet the host's refusal instead of minutes of work."""
    monkeypatch.setenv("MDIDM_MAX_NODES", "120")


def ends(params):
    """All settings low, all high, then each choice; numbers also high one at a time."""
    numbers = [p for p in params if type(p.default) in (int, float)]
    low, high = (
        {p.name: type(p.default)(getattr(p, end)) for p in numbers} for end in ("low", "high")
    )
    found = [low, high, *({name: value} for name, value in high.items())]
    found += [{p.name: choice} for p in params for choice in p.choices if choice != p.default]
    found += [{p.name: not p.default} for p in params if isinstance(p.default, bool)]
    return [each for k, each in enumerate(found) if each not in found[:k]]


def answers(page, variants):
    """One visitor goes through the variants of the settings, and through the views in turn."""
    app = None
    for k, settings in enumerate(variants):
        settings = {"compare.view": VIEWS[k % len(VIEWS)], "compare.layers": "1"} | settings
        if app is None:
            app = simulate(page, settings)
        else:
            app.session_state["workspace"].settings = settings
            app = rerun(app)
        waits = any(button.label == "Start" for button in app.button)
        assert errors_of(app) or waits or (text_of(app) and app.get("plotly_chart")), settings


def own_params(generator):
    """The settings on features are the same for all, so one generator covers them."""
    return generator.params if generator.name == "block-model" else generator.params[:-3]


@pytest.mark.parametrize("name", GENERATORS)
def test_generators(name):
    recipes = [generated(name, **each) for each in ends(own_params(GENERATORS[name]))]
    answers("compare", ({"a": recipe, "distances": list(METRICS)} for recipe in recipes))
    answers("graphs", ({"graphs.recipe": recipe} for recipe in recipes[:2]))


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    answers("compare", [{"a": of_source({"example": name})}])


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_perturbations(name):
    start, lonely = generated("block-model", nodes=8), generated("path", nodes=1)
    steps = [with_step(start, name, **each) for each in ends(PERTURBATIONS[name].params)]
    answers("compare", [*({"a": start, "b": b} for b in steps), {"a": lonely, "b": steps[0]}])


@pytest.mark.parametrize("name", METRICS)
def test_distances(name):
    sparse = generated("erdos-renyi", nodes=8, p=0.2, features="random")
    start = {"a": with_step(sparse, "label-edges"), "distances": [name]}
    options = [
        {f"{name}.{k}": v for k, v in each.items()} for each in ends(METRICS[name]._about.params)
    ]
    depths = [{"depth": depth, "compare.view": view} for depth in (0, 10) for view in VIEWS]
    answers("compare", (start | each for each in depths + options))
    answers("map", ({"distances": [name], "depth": 0} | each for each in options[:2]))


@pytest.mark.parametrize("name", [name for name, each in PERTURBATIONS.items() if each.strength])
def test_sweeps_and_perturbed_families(name):
    entry = PERTURBATIONS[name]
    (strength,) = (param for param in entry.params if param.name == entry.strength)
    start = {"a": generated("block-model", nodes=6), "distances": ["mean-didm"]}
    own = {"graphs": "a", "model": "one", "copies": 6, "sweep.seeds": 1, "sweep": "other"}
    own |= {"change": name, "sweep.other": name}
    variants = [
        own | {"view": view, f"strength.{name}": value, f"sweep.top.{name}": value}
        for view, value in (("gaps", strength.low), ("sweeps", strength.high))
    ]
    answers("stability", (start | {f"stability.{k}": v for k, v in e.items()} for e in variants))
