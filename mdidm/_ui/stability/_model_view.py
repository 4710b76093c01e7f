"""What the chosen model is: its distance, its bound and how loose that is, and its training."""

import streamlit as st

from mdidm import plots
from mdidm._charts import distance_colour
from mdidm._models import MPNN, Ensemble, Model, layer_formula, layer_norms
from mdidm._perturbations import Edges, after_steps
from mdidm._text import number
from mdidm._ui._show import Tile, chart, guard, sentence, table, tiles
from mdidm._ui._work import compute
from mdidm._ui.stability._lab import Lab
from mdidm._ui.stability._questions import keywords


def _looseness(lab: Lab, model: Model) -> str:
    """How loose the bound is for one removed edge. Returns its lines for the script."""
    index = lab.single()
    graph = lab.graphs[index]
    if not len(edges := Edges.of(graph).pairs):
        return ""
    ends = dict(zip(("source", "target"), edges[0].tolist(), strict=True))
    edited = after_steps(graph, [{"perturbation": "drop-edge", "params": ends, "seed": 0}])[0]
    found = compute("The bound", model.looseness, graph, edited)
    sentence(f"Take {graph.name or 'the graph'} with and without its first edge. {found.summary}")
    factors = {
        "layer": list(found.inflation),
        "inflates the bound by": list(found.inflation.values()),
    }
    table(factors, "inflation", digits=3)
    return (
        f"\nedited = mdidm.perturb(graphs[{index}], 'drop-edge'{keywords(ends)})"
        f"\nlooseness = model.looseness(graphs[{index}], edited)\nprint(looseness.summary)"
    )


def about_model(lab: Lab) -> None:
    """The view."""
    network = lab.network()
    model, training, metric = network.model, network.training, network.model.metric
    shown = [
        Tile("Depth", "unknown" if model.depth is None else str(model.depth), [model.describe()])
    ]
    if metric is not None:
        fits = ["Graphs at 0 get equal outputs."]
        shown.append(
            Tile("The distance that fits", metric.title, fits, distance_colour(metric.name))
        )
    slope = None if metric is None else compute("The slope", model.slope, metric, lab.graphs)
    why = (
        "Each pair has its own bound."
        if slope is None
        else "No gap exceeds this times that distance."
    )
    proven = (
        "none"
        if model.why_unbounded
        else "by pair"
        if slope is None
        else f"{number(slope, digits=3)} ×"
    )
    shown.append(Tile("Proven bound", proven, [model.why_unbounded or why]))
    tiles(shown)
    script = "print(model)"
    first = model.models[0] if isinstance(model, Ensemble) else model
    left, right = st.columns(2, gap="medium")
    with left, guard():
        if isinstance(first, MPNN):
            st.latex(layer_formula(first))
            if rows := layer_norms(first):
                table(rows, "norms", digits=3)
        if training is not None:
            chart(plots.training(training), "loss", model.history)
            script += "\nfigure = plots.training(training)"
    with right if isinstance(first, MPNN) else left, guard():
        if not model.why_unbounded and not lab.has_node_classifier(model):
            script += _looseness(lab, model)
    lab.script(network, script)
