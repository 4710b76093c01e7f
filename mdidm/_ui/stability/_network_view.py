"""A mean network on two graphs: its gap, its bound node by node, and a separating network."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mdidm._charts import ACCENT, distance_colour
from mdidm._distances import MeanDIDM, pair_seconds
from mdidm._graphs import Graph
from mdidm._models import MPNN, NORM, Separation, law_of, separate
from mdidm._params import SEED
from mdidm._text import number
from mdidm._types import Progress
from mdidm._ui import _jobs, _show, _widgets
from mdidm.analysis._pair._hidden import hidden_layers
from mdidm.plots._pair import _network_charts

_KINDS = {"separating": "Trained to separate them", "random": "Random"}
_NORMS = (
    replace(NORM, name="own", label="Norm of W_s", help="What a node keeps of its own state."),
    replace(
        NORM,
        name="neighbours",
        label="Norm of W_n",
        default=0.5,
        help="What it takes from its neighbours.",
    ),
)


def _separation(g: Graph, h: Graph, metric: MeanDIDM) -> Separation:
    def run(progress: Progress) -> Separation:
        return separate(g, h, metric, progress=progress)

    def seconds() -> float:
        size = 20 * (g.n_nodes + h.n_nodes) + metric._entries([g, h])
        return 0.5 + 2.5e-5 * metric.depth * size + pair_seconds(g, h, metric)

    return _jobs.compute(("separation", g, h, metric), run, "The separating network", seconds)


def show(g: Graph, h: Graph, metric: MeanDIDM) -> None:
    found = None
    with st.container(horizontal=True, gap="medium"):
        kind = _widgets.choice("Mean network", _KINDS, "network.kind", pills=True)
        if kind == "random":
            own, neighbours = (_widgets.control(p, f"network.{p.name}") for p in _NORMS)
            seed = _widgets.control(SEED, "network.seed")
    if kind == "random":
        law = law_of(metric, [g, h])
        model = MPNN.random([g, h], "mean", metric.depth, seed, norm=(own, neighbours), **law)
    else:
        found = _separation(g, h, metric)
        model = found.model
    run, seconds = partial(hidden_layers, model, g, h), partial(pair_seconds, g, h, metric)
    layers = _jobs.compute(("hidden layers", model, g, h), run, "The bound node by node", seconds)

    scale, blue = 1e-3 * float(layers.bounds[-1].max()), distance_colour("mean-didm")
    tiles = [
        _show.Tile(
            "Output gap",
            number(layers.gap, scale),
            ["What this network does."],
            ACCENT,
            f"{layers.gap:.12g}",
        ),
        _show.Tile(
            "Its bound",
            number(layers.bound, scale),
            ["mean-DIDM's recursion with the network's own norms."],
            blue,
            f"{layers.bound:.12g}",
        ),
    ]
    if found is not None and found.share is not None:
        line = "The gap is a lower bound on the distance."
        tiles.append(_show.Tile("Share of mean-DIDM", f"{found.share:.0%}", [line], ACCENT))
    _show.tiles(tiles)

    shown = list(range(1, metric.depth + 1))[-3:] or [0]
    if metric.depth > 3:
        every = {str(t): str(t) for t in range(1, metric.depth + 1)}
        shown = [
            int(_widgets.choice("Layer", every, "network.layer", str(metric.depth), pills=True))
        ]
    cells = st.grid(4 if len(shown) == 2 else 2, min_column_width=210)
    for t in shown:
        texts = (
            _network_charts.hidden_sentence(layers, t),
            "No two states are further apart than this.",
        )
        for bound, text in zip((False, True), texts, strict=True):
            with cells.cell():
                figure = _network_charts.hidden_map(layers, g, h, t, bound=bound)
                _show.chart(figure, f"{'bound' if bound else 'states'}-{t}", text)
    if found is not None:
        figure = _network_charts.separation_chart(found)
        _show.chart(figure, "separation", _network_charts.separation_sentence(found))
