"""A mean network on two graphs: its gap, its bound node by node, and a separating network."""

from dataclasses import replace
from functools import partial

from mdidm import analysis, plots
from mdidm._charts import ACCENT, distance_colour
from mdidm._distances import Metric, law_entries, pair_needs
from mdidm._errors import InputError
from mdidm._graphs import Graph
from mdidm._models import MPNN, NORM, Model, mean_options_among
from mdidm._params import SEED
from mdidm._text import number
from mdidm._ui import (
    NumberTile,
    Setting,
    cached,
    chart,
    chosen_metric,
    chosen_model,
    compute,
    model_lines,
    notice,
    sentence,
    tiles,
    workspace,
)

_KINDS = {"separating": "One trained to tell A from B", "chosen": "The model in the sidebar"}


def _kind_setting() -> Setting[str]:
    """A link or a workspace of version 1 may describe a random network of its own here."""
    linked = workspace().settings.get("network.kind") == "random"
    kinds = _KINDS | ({"random": "The link's random model"} if linked else {})
    return Setting.choice("network.kind", "Model", kinds, pills=True)


def _linked(g: Graph, h: Graph, metric: Metric) -> tuple[MPNN, str]:
    params = {"own": NORM, "neighbours": replace(NORM, default=0.5), "seed": SEED}
    own, neighbours, seed = (Setting.of(f"network.{k}", p).get() for k, p in params.items())
    design = {"depth": metric.depth, "seed": seed, "norm": (own, neighbours)}
    design |= mean_options_among([metric], "mean", [g, h])
    code = f"model = mdidm.MPNN.random([a, b], **{design!r})\n"
    return cached(MPNN.random, [g, h], **design), code


def _gap_tiles(gap: float, bound: float, *more: NumberTile) -> None:
    scale, blue = 1e-3 * bound, distance_colour("mean-didm")
    proven = ["It can never be more than this, given the model's weights."]
    between = "The gap between the model's outputs for A and for B."
    tiles(
        [
            NumberTile("Output difference", number(gap, scale), [between], ACCENT, f"{gap:.12g}"),
            NumberTile("Proven bound", number(bound), proven, blue, f"{bound:.12g}"),
            *more,
        ]
    )


def _looseness(model: Model, g: Graph, h: Graph) -> str:
    """For any model but our own mean networks, there is the bound of the whole at most."""
    if model.why_unbounded:
        raise InputError(model.why_unbounded)
    found = compute("The bound", model.looseness, g, h)
    _gap_tiles(found.gap, found.bound)
    sentence(found.summary)
    return "print(model.bound(a, b))"


def network(g: Graph, h: Graph, depth: int) -> str:
    """Draw the view, and return the script's lines for it."""
    metric = chosen_metric("mean-didm", depth)
    needs, found, more = pair_needs(g, h, metric), None, []
    job = partial(compute, seconds=needs.seconds, memory=needs.memory)
    if (kind := _kind_setting().draw()) == "separating":
        size = 20 * (g.n_nodes + h.n_nodes) + law_entries(metric, [g, h])
        seconds = 0.5 + 2.5e-5 * metric.depth * size + needs.seconds
        found = job("The separating network", analysis.separation, g, h, metric, seconds=seconds)
        model: Model | None = found.model
        code = f"found = analysis.separation(a, b, mdidm.{metric!r})\nmodel = found.model\n"
        code += "figures.append(plots.separation(found))\n"
        if found.share is not None:
            line = "No averaging model with weights of norm 1 can pass 100%."
            more.append(NumberTile("Difference ÷ mean-DIDM", f"{found.share:.0%}", [line], ACCENT))
    elif kind == "random":
        model, code = _linked(g, h, metric)
    elif (model := chosen_model([g, h])) is not None:
        code = f"{model_lines(model)}\n"
    if model is None:
        notice("Choose one in the sidebar, under “A model's predictions”.")
        return ""
    if not (isinstance(model, MPNN) and model.aggregation == model.readout == "mean"):
        return code + _looseness(model, g, h)
    states = job("The bound node by node", analysis.hidden_states, model, g, h)
    _gap_tiles(states.gap, states.bound, *more)
    chart(plots.hidden_states(states), "hidden-states", states.summary)
    if found is not None:
        chart(plots.separation(found), "separation", found.summary)
    code += "states = analysis.hidden_states(model, a, b)\n"
    return f"{code}figures.append(plots.hidden_states(states))"
