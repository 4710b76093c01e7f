"""The views that take one graph: the fragility map, the sweeps, and the model with its bound."""

import streamlit as st

from mdidm import plots
from mdidm._charts import distance_colour, size_text
from mdidm._distances import pair_needs
from mdidm._graphs import Graph, are_molecules
from mdidm._models import Ensemble, audited_links
from mdidm._perturbations import OFFERED, perturb
from mdidm._text import count, number
from mdidm._ui._calls import traced
from mdidm._ui._controls import fold
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import NumberTile, chart, guard, notice, row, sentence, table, tiles
from mdidm._ui._work import cached, compute
from mdidm._ui.stability import _options
from mdidm._ui.stability._inputs import StabilityInputs
from mdidm.analysis import fragility, lonely_node, sweep

_PRESET_TITLES = {name: OFFERED[name] for name in _options.PRESETS} | {"other": "Another"}
_PRESET = Setting.choice("stability.sweep", "Perturbation", _PRESET_TITLES, "sparsify")
_OTHER = Setting.choice("stability.sweep.other", "Which", OFFERED, "add-edges")
_SEEDS = Setting.plain("stability.sweep.seeds", "Random draws", 8, 1, 50, usual=(1, 20))
_FLOOR = Setting.plain(
    "stability.floor", "Degree floor (degree ÷ nodes)", 0.05, 0.001, 1e6, usual=(0.01, 0.5)
)
_LONELY = Setting.plain(
    "stability.lonely", "Show why a mean jumps when an isolated node gets a weak edge", False
)
_SHARE = Setting.plain(
    "stability.lonely.share", "Fraction kept by the node, or spread over all", 0.5, 0.01, 1
)


def _pick_graph(inputs: StabilityInputs) -> int:
    return inputs.position("stability.single", "Graph", [graph.name for graph in inputs.graphs])


def _footer(inputs: StabilityInputs, graph: Graph) -> None:
    """Name the graph and the model, and draw "Copy as Python"."""
    text = f"Graph: {graph.name or 'unnamed'}, {size_text(graph)}."
    if inputs.is_uploaded:
        sentence(text)
        copy_as_python(graphs=inputs.graphs, graph=graph)
        return
    for note in inputs.model.notes([graph]):
        notice(note, "warning")
    sentence(f"{text} Model: {inputs.model.describe()}.")
    copy_as_python(graphs=inputs.graphs, graph=graph, model=inputs.model)


def sweeps(inputs: StabilityInputs) -> None:
    """Draw the view of ever stronger changes to one graph."""
    graph = inputs.graphs[_pick_graph(inputs)]
    name = _PRESET.tabs()
    with row(gap="medium"):
        name = _OTHER.draw() if name == "other" else name
        strength = _options.strength_setting(name, "stability.sweep.top").draw()
    seeds = inputs.value(_SEEDS)
    floor = inputs.value(_FLOOR)
    inputs.require_graph_level()
    growth = 1 + _options.checked_size(graph, name, strength) / graph.n_nodes

    def seconds() -> float:
        each = growth * sum(pair_needs(graph, graph, metric).seconds for metric in inputs.metrics)
        return float(11 * seeds * (each + 0.002 + inputs.call_seconds(graph)))

    arguments = inputs.model, graph, name, inputs.metrics
    options = {"strength": strength, "seeds": seeds, **inputs.fixed}
    result = compute("The sweep", sweep, *arguments, seconds=seconds, **options)
    sentence(
        "One graph is changed ever more strongly. The charts show how far the model's output "
        "moves, and how far each distance does. A line is the mean over the random draws, and its "
        "band is their range."
    )
    captions = {key: result.describe(key) for key in result.curves if key != "bound"}
    captions["degree"] = (
        f"The theory assumes that every node's degree ÷ nodes is {floor:g} or more."
    )
    if (start := result.first_below(floor)) is not None:
        captions["degree"] += f" That fails from strength {start:g}, where the charts are grey."
    cells = st.grid(len(captions) if len(captions) <= 4 else 3, min_column_width=210)
    for key, caption in captions.items():
        with cells.cell(), st.container(gap="xxsmall"):
            chart(traced(plots.sweep, result, key, floor=floor), f"sweep-{key}", caption)
    sentence(f"The graph was changed with {result.features}.")
    if (numbers := fold("As a table", "sweep")).open:
        with numbers:
            table(result.to_frame(), f"sweep-{name}")
            sentence(result.looseness and f"At the greatest strength: {result.looseness}")
    _footer(inputs, graph)


def _lonely_node(inputs: StabilityInputs, graph: Graph) -> None:
    sentence(
        "A new node is added, first with no edge and then with a single one of growing weight. A "
        "mean forgets how faint that edge is, so the output jumps. Each curve is one remedy, used "
        "by the distance and by ten untrained models with mean aggregation alike."
    )
    with row(gap="medium"):
        options = {"depth": inputs.metrics[0].depth, "share": _SHARE.draw(), "floor": _FLOOR.draw()}
    seconds = 100 * pair_needs(graph, graph, inputs.metrics[0]).seconds
    result = compute("The remedies", lonely_node, graph, seconds=seconds, **options)
    left, right = st.columns(2, gap="medium")
    with left:
        chart(traced(plots.lonely_node, result), "lonely-distance", result.summary)
    with right:
        advice = "To use a remedy in the other views, set it under Options of the distances."
        chart(traced(plots.lonely_node, result, "gap"), "lonely-gap", advice)


def _margins(inputs: StabilityInputs, index: int) -> None:
    """Draw the map of the margin that each removal leaves."""
    graph = inputs.graphs[index]
    options = {"edits": ["drop-edge", "drop-node"], **inputs.fixed}
    if (links := cached(audited_links, inputs.model, graph)) is not None:
        names = [" – ".join(graph.node_names[end] for end in link) for link in links.tolist()]
        options["links"] = [tuple(links[inputs.position("stability.node", "Link", names)].tolist())]
    elif inputs.level == "node":
        options["nodes"] = [inputs.position("stability.node", "Node", graph.node_names)]
    alone = cached(inputs.graphs.__getitem__, [index])
    report = _options.run_audit(inputs, inputs.model, alone, shown=True, **options)
    flips = report.verdicts[0].to_frame()["flips"]
    caption = (
        f"{flips.sum():,} of {count(len(flips), 'removal')} of an edge or a node flip the "
        f"prediction, with {report.facts['Features']}. They are crossed or ringed. The margin is "
        "how far the output is from changing the prediction; below 0, it has changed."
    )
    if are_molecules(alone):
        caption += " What is grey cannot be removed from this molecule."
    st.markdown("**Which removal flips the prediction?**")
    chart(traced(plots.margins, report.verdicts[0], height=320), "fragility-margin", caption)


def fragility_map(inputs: StabilityInputs) -> None:
    """Draw the view of every single removal from one graph."""
    index = _pick_graph(inputs)
    graph = inputs.graphs[index]
    model = None if inputs.is_uploaded else inputs.model
    if inputs.value(_LONELY):
        with guard():
            _lonely_node(inputs, graph)
    maps = st.columns(2 if inputs.level == "graph" else 1, gap="medium")
    with maps[0], guard():
        if model is None:
            notice("Uploaded outputs give the verdict and the gaps, but not this map.")
        elif model.predicts:
            _margins(inputs, index)
    if inputs.level != "graph":
        _footer(inputs, graph)
        return
    name = inputs.value(_options.distance_setting(inputs.metrics), quiet=True)
    (metric,) = (each for each in inputs.metrics if each.name == name)

    def seconds() -> float:
        each = 2 * pair_needs(graph, graph, metric).seconds + inputs.call_seconds(graph)
        return float((2 * graph.n_nodes + graph.n_edges) * (each + 0.002))

    with maps[1]:
        arguments = model, graph, metric
        result = compute("Every edit", fragility, *arguments, seconds=seconds, **inputs.fixed)
        chart(cached(plots.fragility, result), "fragility-distance", result.summary)
    if model and not model.predicts:
        with maps[0]:
            chart(cached(plots.fragility, result, "gap"), "fragility-gap", result.gap_summary)
    left, right = st.columns(2, gap="medium")
    with left:
        if result.tmd is not None:
            chart(cached(plots.edit_bounds, result), "one-edit-bounds")
        sentence(result.bounds_summary)
    with right:
        table(result.to_frame(), "fragility", digits=4, height=300)
    _footer(inputs, graph)


def _looseness(inputs: StabilityInputs, graph: Graph) -> None:
    """Show how loose the bound is between a graph and a sparser copy, layer by layer."""
    model = inputs.model.models[0] if isinstance(inputs.model, Ensemble) else inputs.model
    sparser = cached(perturb, graph, "sparsify", share=0.5)
    found = compute("The bound's looseness", model.looseness, graph, sparser)
    text = f"Take {graph.name or 'the graph'} with and without half of its edges"
    which = "" if model is inputs.model else ", under the first of the models"
    sentence(f"{text}{which}. {found.summary}")
    if rows := [{"layer": k, "inflates the bound by": x} for k, x in found.inflation.items()]:
        table(rows, "inflation", digits=3)


def about_model(inputs: StabilityInputs) -> None:
    """Draw the view of the model: its distance, its bound, how loose that is, and its training."""
    model = inputs.model
    layers = "unknown" if model.depth is None else str(model.depth)
    numbers = [NumberTile("Layers", layers, [f"The model is {model.describe()}."])]
    limit = "by pair"
    meaning = "Each pair of graphs has its own limit on the output difference."
    if metric := model.metric:
        lines = ["Two graphs at distance 0 get equal outputs."]
        hue = distance_colour(metric.name)
        numbers.append(NumberTile("The distance that fits", metric.title, lines, hue))
        if (constant := cached(model.lipschitz_constant, metric, inputs.graphs)) is not None:
            limit = f"{number(constant, digits=3)} ×"
            meaning = "Two outputs never differ by more than this times the graphs' distance."
    if model.why_unbounded:
        limit = "none"
    tiles([*numbers, NumberTile("Proven limit", limit, [model.why_unbounded or meaning])])
    left, right = st.columns(2, gap="medium")
    if training := inputs.chosen.training:
        with right:
            chart(traced(plots.training, training), "loss", model.history)
    if not model.why_unbounded and inputs.level == "graph":
        graph = inputs.graphs[_pick_graph(inputs)]
        if graph.n_edges > 1:
            with left, guard():
                _looseness(inputs, graph)
    copy_as_python(graphs=inputs.graphs, model=model)
