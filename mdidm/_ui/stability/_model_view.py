"""What the chosen model is: its distance, its bound and how loose that is, and its training."""

import streamlit as st

from mdidm import plots
from mdidm._charts import distance_colour
from mdidm._models import MPNN, Ensemble, Model, layer_formula, layer_norms
from mdidm._perturbations import apply, edge_pairs
from mdidm._text import number
from mdidm._ui._show import NumberTile, chart, guard, sentence, table, tiles
from mdidm._ui._work import compute
from mdidm._ui.stability._lab import Lab
from mdidm._ui.stability._questions import keywords


def _looseness(lab: Lab, model: Model) -> str:
    """How loose the bound is for one removed edge. Returns its lines for the script."""
    index = lab.single()
    graph = lab.graphs[index]
    if not len(edges := edge_pairs(graph)):
        return ""
    ends = dict(zip(("source", "target"), edges[0].tolist(), strict=True))
    edited = apply(graph, {"perturbation": "drop-edge", "params": ends, "seed": 0}).graph
    found = compute("The bound's looseness", model.looseness, graph, edited)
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
    layers = "unknown" if model.depth is None else str(model.depth)
    shown = [NumberTile("Layers", layers, [f"The model is {model.describe()}."])]
    if metric is not None:
        fits = ["Two graphs at distance 0 get equal outputs."]
        shown.append(
            NumberTile("The distance that fits", metric.title, fits, distance_colour(metric.name))
        )
    slope = (
        None
        if metric is None
        else compute("The bound", model.lipschitz_constant, metric, lab.graphs)
    )
    if model.why_unbounded:
        proven, why = "none", model.why_unbounded
    elif slope is None:
        proven, why = "by pair", "Each pair of graphs has its own limit on the output difference."
    else:
        proven = f"{number(slope, digits=3)} ×"
        why = "Two outputs never differ by more than this times the distance between the graphs."
    shown.append(NumberTile("Proven limit", proven, [why]))
    tiles(shown)
    script = "print(model)"
    first = model.models[0] if isinstance(model, Ensemble) else model
    left, right = st.columns(2, gap="medium")
    with left, guard():
        if isinstance(first, MPNN):
            st.latex(layer_formula(first))
            sentence(
                "One layer. h holds the nodes' states; P averages over the neighbours, and A sums "
                "over them; each W and b is learnt; σ is the activation. The table gives the norms "
                "of the weights, on which the limit rests."
            )
            if rows := layer_norms(first):
                table(rows, "norms", digits=3)
        if training is not None:
            chart(plots.training(training), "loss", model.history)
            script += "\nfigure = plots.training(training)"
    with right if isinstance(first, MPNN) else left, guard():
        if not model.why_unbounded and not lab.has_node_classifier(model):
            script += _looseness(lab, model)
    lab.script(network, script)
