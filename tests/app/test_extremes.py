"""Every registered generator, perturbation and distance, at the ends of its settings.

`simulate` fails on any exception. A page either answers, or gives one of the refusals named here.
"""

import math
import re

import pytest

from mdidm._distances import METRICS
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._perturbations import PERTURBATIONS
from mdidm._recipes._recipe import generated, of_source, with_step
from tests.app.driving import ask, errors_of, rerun, scenes_of, simulate, text_of

VIEWS = ["why", "picture", "depth", "network", "numbers"]

TOO_LARGE = r"The graph would have [\d,]+ nodes, and the limit is 120\."
NO_NODE = r"There is no node [\d,]+: the nodes are 0 to 7\."
#: By generator or perturbation. The others refuse nothing.
REFUSALS = {
    **{name: [TOO_LARGE] for name in GENERATORS if name != "step-graphon"},
    "block-model": [TOO_LARGE, r"more blocks \(\d+\) than nodes \(20\)"],
    "hubs": [TOO_LARGE, r"more hubs \([\d,]+\) than nodes \(20\)"],
    "regular": [TOO_LARGE, r"A degree of [\d,]+ needs more than 20 nodes"],
    **{name: [TOO_LARGE] for name in ("blow-up", "copies")},
    **{f"{verb}-node": [NO_NODE] for verb in ("add", "drop", "move")},
    **{name: [NO_NODE] for name in ("drop-edge", "set-label")},
    "set-features": [NO_NODE, r"There is no feature \d+: the columns are 0 to 1\."],
    "add-edge": [NO_NODE, r"There is no edge from node .* to copy"],
}
AT_ODDS = "lazy and teleport are shares of one law"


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


def answers(page, variants, *expected):
    """One visitor goes through the variants of the settings, and through the views in turn.

    Each pattern in `expected` must match some refusal, and each refusal one of them.
    """
    app, refusals = None, set()
    for k, settings in enumerate(variants):
        settings = {"compare.view": VIEWS[k % len(VIEWS)]} | settings
        if app is None:
            app = simulate(page, settings)
        else:
            app.session_state["workspace"].settings = settings
            app = rerun(app)
        refused = re.findall(".* could not be used.*", text_of(app))
        scenes = scenes_of(app)
        answer = ask(app, "distances") if scenes and page == "compare" else {}
        values = [each.get("value", 0) for each in answer.get("solution", {}).values()]
        assert all(map(math.isfinite, values)), settings
        waits = "waiting" in answer or any(button.label == "Start" for button in app.button)
        drawn = values if page == "compare" else scenes or app.get("plotly_chart")
        refusals |= {answer["error"]} if "error" in answer else set()
        assert errors_of(app) or "error" in answer or waits or drawn, settings
        refusals |= {*errors_of(app), *refused}
    assert [text for text in refusals if not any(re.search(p, text) for p in expected)] == []
    assert [p for p in expected if not any(re.search(p, text) for text in refusals)] == []


def own_params(generator):
    """The settings on features are the same for all, so one generator covers them."""
    return generator.params if generator.name == "block-model" else generator.params[:-3]


@pytest.mark.parametrize("name", GENERATORS)
def test_generators(name):
    recipes = [generated(name, **each) for each in ends(own_params(GENERATORS[name]))]
    expected = REFUSALS.get(name, [])
    answers("compare", ({"a": r, "distances": list(METRICS)} for r in recipes), *expected)
    answers("graphs", ({"graphs.recipe": recipe} for recipe in recipes[:2]), *expected[:1])


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    answers("compare", [{"a": of_source({"example": name})}])


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_perturbations(name):
    start, lonely = generated("block-model", nodes=8), generated("path", nodes=1)
    steps = [with_step(start, name, **each) for each in ends(PERTURBATIONS[name].params)]
    pairs = [*({"a": start, "b": b} for b in steps), {"a": lonely, "b": steps[0]}]
    answers("compare", pairs, *REFUSALS.get(name, []))


@pytest.mark.parametrize("name", METRICS)
def test_distances(name):
    sparse = generated("erdos-renyi", nodes=8, p=0.2, features="random")
    start = {"a": with_step(sparse, "label-edges"), "distances": [name]}
    options = [
        {f"{name}.{k}": v for k, v in each.items()} for each in ends(METRICS[name].info.params)
    ]
    depths = [{"depth": depth, "compare.view": view} for depth in (0, 10) for view in VIEWS]
    answers("compare", (start | each for each in depths + options))
    on_the_map = ({"distances": [name], "depth": 0} | each for each in options[:2])
    answers("map", on_the_map, *[AT_ODDS] * (name == "mean-didm"))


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
    settings = (start | {f"stability.{k}": v for k, v in each.items()} for each in variants)
    grows = name in ("blow-up", "copies")
    answers("stability", settings, *[r"would make a graph of \d+ nodes.*limit is 120"] * grows)
