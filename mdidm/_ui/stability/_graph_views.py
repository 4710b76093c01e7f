"""The views of one graph: the fragility map with its lonely node, and sweeps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import plots
from mdidm._charts import size_text
from mdidm._distances import pair_needs
from mdidm._graphs import Graph
from mdidm._models import Model, audited_links
from mdidm._params import Param
from mdidm._perturbations import Step, steps_of
from mdidm._text import count, number
from mdidm._ui._controls import fold
from mdidm._ui._model_picker import class_names
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, notice, sentence, table
from mdidm._ui._work import cached, compute
from mdidm._ui.stability._gaps_view import distance_setting
from mdidm._ui.stability._lab import (
    CHANGES,
    LONELY,
    PRESETS,
    Lab,
    call_seconds,
    compare_button,
    grid,
    grown_size,
    place_of,
    strength_setting,
)
from mdidm._ui.stability._questions import asking_what_outputs_mean, keywords, output_count, rule_of
from mdidm.analysis import Fragility, audit, fragility, lonely_node, sweep

_PRESET = Setting.choice(
    "stability.sweep",
    "Perturbation",
    {n: CHANGES[n] for n in PRESETS} | {"other": "Another"},
    "sparsify",
)
_OTHER = Setting.choice("stability.sweep.other", "Which", CHANGES, "add-edges")
_SEEDS = Setting.of("stability.sweep.seeds", Param("seeds", "Random draws", 8, 1, 50, (1, 20), 1))
_ASSUMED = "The theory assumes that every node's degree ÷ nodes is at least this."
_FLOOR = Setting.of(
    "stability.floor",
    Param(
        "floor", "Degree floor (degree ÷ nodes)", 0.05, 0.001, 1e6, (0.01, 0.5), 0.01, help=_ASSUMED
    ),
)
_SHARE = Setting.of(
    "stability.lonely.share",
    Param(
        "share", "Fraction kept by the node, or spread over all", 0.5, 0.01, 1, (0.05, 0.95), 0.05
    ),
)
#: The clicked edit, as the graph's digest and the edit's position. Any other value is none.
_CLICKED: Setting[Any] = Setting("stability.edit", None, lambda value: value)


def _about(graph: Graph, model: Model | None, *, drawn: bool) -> None:
    for note in model.notes([graph]) if model else ():
        notice(note, "warning")
    name = f"{graph.name}, " if graph.name else ""
    size = f"{count(graph.n_nodes, 'node')}, {count(graph.n_edges, 'edge')}"
    sentence(
        f"Graph: {name}{size_text(graph) if drawn else size}."
        + (f" Model: {model.describe()}." if model else "")
    )


def sweeps(lab: Lab) -> None:
    """The view of sweeps."""
    index, name = lab.single(), _PRESET.tabs()
    with st.container(horizontal=True, gap="medium"):
        name = _OTHER.draw() if name == "other" else name
        top = strength_setting(name, "stability.sweep.top").draw()
    seeds = lab.value(_SEEDS, True)
    floor = lab.value(_FLOOR, True)
    graph, network = lab.graphs[index], lab.network()
    lab.require_graph_outputs(network.model)
    growth = 1 + grown_size(graph, name, top) / graph.n_nodes

    def seconds() -> float:
        each = growth * sum(pair_needs(graph, graph, metric).seconds for metric in lab.metrics)
        return float(11 * seeds * (each + 0.002 + call_seconds(network.model, graph)))

    options = {"strength": top, "seeds": seeds, **lab.inputs}
    result = compute(
        "The sweep", sweep, network.model, graph, name, lab.metrics, seconds=seconds, **options
    )
    start, curves = result.gives_way(floor), [key for key in result.curves if key != "bound"]
    below = (
        f"Every node's degree ÷ nodes stays at {floor:g} or more, as the theory assumes."
        if start is None
        else f"From strength {start:g} (shaded), some node's degree ÷ nodes is below {floor:g}, "
        "which the theory rules out."
    )
    sentence(
        "One graph is changed ever more strongly. The charts show how far the model's output "
        "moves, and how far each distance does. Grey marks where some node's degree is very low."
    )
    cells = grid(len(curves))
    for key in curves:
        with cells.cell(), st.container(gap="xxsmall"):
            text = below if key == "degree" else result.describe(key)
            chart(plots.sweep(result, key, floor=floor, height=180), f"sweep-{key}", text)
    sentence(
        "A line is the mean over the random draws, and its band is their range. The graph was "
        f"changed with {result.features}."
    )
    _about(graph, network.model, drawn=False)
    if (numbers := fold("As a table", "sweep")).open:
        with numbers:
            table(result.to_frame(), f"sweep-{name}")
            sentence(result.looseness and f"At the greatest strength: {result.looseness}")
    with st.container(horizontal=True):
        strongest = steps_of(name, result.strengths[-1], 0)
        compare_button("sweep", partial(lab.compare, (index, ()), (index, strongest)))
        lab.script(
            network,
            f"graph = graphs[{index}]\n"
            f"result = analysis.sweep(model, graph, {name!r}, metrics{keywords(options)})\n"
            f"figures = [plots.sweep(result, curve, floor={floor!r}) for curve in {curves}]",
        )


def _lonely(lab: Lab, index: int) -> str:
    sentence(
        "A new node is added, first with no edge and then with a single one of growing weight. A "
        "mean forgets how faint that edge is, so the output jumps. Each curve is one remedy, used "
        "by the distance and by ten untrained models with mean aggregation alike."
    )
    with st.container(horizontal=True, gap="medium"):
        options = {"depth": lab.metrics[0].depth, "share": _SHARE.draw(), "floor": _FLOOR.draw()}
    graph = lab.graphs[index]
    seconds = 100 * pair_needs(graph, graph, lab.metrics[0]).seconds
    result = compute("The remedies", lonely_node, graph, seconds=seconds, **options)
    texts = (
        result.summary,
        "To use a remedy in the other views, set it under Options of the distances.",
    )
    for column, show, text in zip(
        st.columns(2, gap="medium"), ("distance", "gap"), texts, strict=True
    ):
        with column:
            chart(plots.lonely_node(result, show), f"lonely-{show}", text)
    compare_button("lonely", partial(lab.compare, (index, result.steps[:1]), (index, result.steps)))
    call = f"analysis.lonely_node(graph{keywords(options)})"
    return f"\nlonely = {call}\nfigures.append(plots.lonely_node(lonely))"


def _chosen(graph: Graph, which: str, total: int) -> tuple[int | None, Callable[[Any], None]]:
    """The edit that was clicked in this map, if one was, and the callback for a click."""
    state, clicked = [graph.digest[:12], which], _CLICKED.get()
    known = isinstance(clicked, list) and clicked[:-1] == state and clicked[-1] in range(total)
    return int(clicked[-1]) if known else None, lambda at: _CLICKED.set([*state, int(at[0])])


def _edit(lab: Lab, index: int, key: str, steps: Sequence[Step], text: str, node: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        compare_button(key, partial(lab.compare, (index, ()), (index, steps), node))
        sentence(text)


def _margins(lab: Lab, model: Model, index: int) -> str:
    """The map of the margin that each removal leaves. Returns its lines for the script."""
    graph, one = lab.graphs[index], lab.graphs[[index]]
    options = {"edits": ["drop-edge", "drop-node"], **lab.inputs}
    if (links := cached(audited_links, model, graph)) is not None:
        names = [" – ".join(graph.node_names[end] for end in link) for link in links.tolist()]
        options["links"] = [tuple(links[lab.position("stability.node", "Link", names)].tolist())]
    elif lab.has_node_classifier(model):
        options["nodes"] = [lab.position("stability.node", "Node", graph.node_names)]
    elif classes := class_names(model, output_count(lab, model)):
        options["classes"] = list(classes)
    rule = rule_of(lab, model, one, True)
    if rule:
        options.pop("classes", None)
    options |= rule
    with asking_what_outputs_mean():
        report = compute("Every removal", audit, model, one, at_once=True, **options)
    verdict = report.verdicts[0]
    node = place_of(verdict)
    edits = verdict.to_frame()
    row, click = _chosen(graph, f"margin {node}", len(edits))
    text = (
        f"{edits['flips'].sum():,} of {count(len(edits), 'removal')} of an edge or a node flip the "
        f"prediction, with {report.facts['Features']}. They are crossed. The margin is how far the "
        "output is from changing the prediction; below 0, it has changed."
    )
    title = {
        "text": "Which removal flips the prediction?",
        "x": 0,
        "xref": "paper",
        "font": {"size": 15},
    }
    figure = plots.margins(verdict, height=350).update_layout(title=title, margin={"t": 30})
    chart(figure, "fragility-margin", text, on_click=click)
    if len(edits):
        edit = edits.iloc[row or 0]
        text = f"After {edit['edit']} the margin is {number(edit['margin'], digits=3)}."
        _edit(lab, index, "margin", edit["steps"], text, node)
    return (
        f"\nverdict = mdidm.audit(model, [graph]{keywords(options)}).verdicts[0]"
        "\nfigures.append(plots.margins(verdict))"
    )


def _moves(lab: Lab, index: int, result: Fragility, show: str) -> None:
    values, removals = (
        result.distances if show == "distance" else result.gaps,
        -result.graph.n_nodes,
    )
    assert values is not None
    row, click = _chosen(result.graph, show, len(values))
    text = result.summary if show == "distance" else result.gap_summary
    chart(cached(plots.fragility, result, show), f"fragility-{show}", text, on_click=click)
    row = int(np.nan_to_num(values[:removals]).argmax()) if row is None else row
    _edit(
        lab,
        index,
        show,
        [result.steps[row]],
        f"The graph {result.names[row]} differs by {number(values[row])}.",
    )


def _distances(lab: Lab, model: Model | None, index: int, left: Any, right: Any) -> str:
    """The maps of distances and output gaps, and TMD's bounds. Returns their script."""
    graph = lab.graphs[index]
    with lab.controls:
        which = [metric.name for metric in lab.metrics].index(distance_setting(lab.metrics).draw())
    metric = lab.metrics[which]

    def seconds() -> float:
        each = 2 * pair_needs(graph, graph, metric).seconds + (
            call_seconds(model, graph) if model else 0
        )
        return float((2 * graph.n_nodes + graph.n_edges) * (each + 0.002))

    with right:
        result = compute(
            "Every edit", fragility, model, graph, metric, seconds=seconds, **lab.inputs
        )
        _moves(lab, index, result, "distance")
    if model and not model.predicts:
        with left:
            _moves(lab, index, result, "gap")
    left, right = st.columns(2, gap="medium")
    with left:
        if result.tmd is not None:
            chart(cached(plots.edit_bounds, result), "one-edit-bounds")
        sentence(result.bounds_summary)
    with right:
        table(result.to_frame(), "fragility", digits=4, height=300)
    return (
        f"\nresult = analysis.fragility({'model' if model else None}, graph, metrics[{which}]"
        f"{keywords(lab.inputs)})"
        "\nfigures.append(plots.fragility(result))"
    )


def fragility_map(lab: Lab) -> None:
    """The view of every single removal from one graph."""
    index, network = lab.single(), None if lab.uploaded else lab.network()
    model, script = network.model if network else None, f"graph, figures = graphs[{index}], []"
    if lab.value(LONELY, True):
        with guard():
            script += _lonely(lab, index)
    of_nodes = model is not None and (
        lab.has_node_classifier(model) or lab.has_link_predictor(model)
    )
    left, right = (st.container(), None) if of_nodes else st.columns(2, gap="medium")
    with left, guard():
        if model is None:
            notice("Uploaded outputs give the verdict and the gaps, but not this map.")
        elif model.predicts:
            script += _margins(lab, model, index)
    if not of_nodes:
        with guard():
            script += _distances(lab, model, index, left, right)
    _about(lab.graphs[index], model, drawn=not of_nodes)
    lab.script(network, script)
