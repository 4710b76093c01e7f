"""Inside a network: its hidden states, and how far it separates two graphs."""

from mdidm._charts import ACCENT, GREY, Figure, axis, distance_colour, figure
from mdidm._params import Param
from mdidm.analysis import HiddenStates, SeparatingNetwork
from mdidm.plots._pair._costs import node_maps


def hidden_states(result: HiddenStates, layer: int | None = None) -> Figure:
    """The distances between hidden states beside their bounds, on the bounds' colour scale.

    It shows every layer after the features, or just `layer`.

    Examples
    --------
    >>> g, h = generate("block-model", seed=0), generate("block-model", seed=1)
    >>> found = analysis.hidden_states(MPNN.random([g, h], "mean", depth=2), g, h)
    >>> [note.text for note in plots.hidden_states(found, layer=1).layout.annotations]
    ['Between states h<sub>1</sub>', 'Bound D<sub>1</sub>']
    """
    depth = len(result.states) - 1
    check = Param("layer", "Layer", 0, 0, depth).check
    tables = [
        (f"{title}<sub>{t}</sub>", values[t], float(result.bounds[t].max()))
        for t in (range(min(1, depth), depth + 1) if layer is None else [check(layer)])
        for title, values in (("Between states h", result.states), ("Bound D", result.bounds))
    ]
    return node_maps(tables, result.rows, result.columns, 2 if len(tables) % 4 else 4)


def separation(result: SeparatingNetwork, *, height: int = 260) -> Figure:
    """The gap of a network as it learns to tell two graphs apart, below their mean-DIDM.

    Examples
    --------
    >>> found = analysis.separation(generate("cycle"), generate("star"), steps=20)
    >>> [trace.name for trace in plots.separation(found).data]
    ['mean-DIDM', 'trained network', 'best random network']
    """
    steps, ends = list(range(len(result.curve))), [0, len(result.curve)]
    curves = (
        ("mean-DIDM", ends, [result.distance] * 2, distance_colour("mean-didm"), "solid"),
        ("trained network", steps, result.curve.tolist(), ACCENT, "solid"),
        ("best random network", ends, [float(result.random_gaps.max())] * 2, GREY, "dot"),
    )
    traces = [
        {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y}
        | {"line": {"color": hue, "width": 3, "dash": dash}}
        for name, x, y, hue, dash in curves
    ]
    return figure(traces, "training step", axis("output gap", rangemode="tozero"), height=height)
