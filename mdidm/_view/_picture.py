"""`mdidm.view`: the linked view of two graphs, in a notebook or as one HTML file."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mdidm._charts import inherited_layout, layout
from mdidm._distances import USUAL, Metric, resolve
from mdidm._errors import InputError, SolverError
from mdidm._graphs import Graph, as_graph, molecule_picture
from mdidm._perturbations import Step
from mdidm._recipes import Built, after_recipe_steps, generated, with_step
from mdidm._types import Floats
from mdidm._view._content import GraphSource, ViewContent, slider_step
from mdidm._view._data import feature_mismatch, options_of
from mdidm._view._html import asset, script, web_page
from mdidm._view._state import DEFAULT_STATE, State, check_state


class Picture:
    """Two graphs that can be edited, with their distances and the reasons. See `mdidm.view`."""

    def __init__(self, content: ViewContent, state: State) -> None:
        self._content = content
        self._state = state

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        """The two graphs as the notebook now shows them, with every edit."""
        g, h = self._content.graphs(self._state)
        return g, h

    @property
    def metric(self) -> Metric:
        """The distance that is now chosen, at the depth of the slider."""
        return self._content.metric(self._state["metric"], self._state["depth"])

    def to_html(self) -> str:
        """Return the picture as the text of one HTML file, which can be edited with no server."""
        return web_page(self._content, self._state)

    @cached_property
    def widget(self) -> Any:
        """The anywidget that a notebook shows. It needs the `notebook` extra."""
        try:
            from anywidget import AnyWidget
            from traitlets import Unicode
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "Showing a picture in a notebook needs anywidget, which the extra `notebook` "
                "installs. Its to_html() works without."
            ) from error

        class Widget(AnyWidget):  # type: ignore[misc]
            _esm = script() + "export default { render: mountInNotebook };\n"
            _css = asset("view/view.css")
            scene = Unicode(json.dumps(self._content.scene(self._state))).tag(sync=True)
            state = Unicode(json.dumps(self._state)).tag(sync=True)

        widget = Widget()
        widget.observe(self._follow, "state")
        widget.on_msg(self._reply)
        return widget

    def _follow(self, change: Any) -> None:
        self._state = check_state(json.loads(change["new"]))

    def _reply(self, widget: Any, message: Any, buffers: Any) -> None:
        question = json.loads(message["question"])
        try:
            state = check_state(question["state"])
            answer = self._content.answer(question["want"], state, self._solve)
        except (InputError, SolverError, MemoryError) as error:
            answer = {"error": str(error)}
        widget.send({"id": message["id"], "answer": json.dumps(answer)})

    def _solve(self, function: Any, g: Graph, h: Graph, metrics: Any, *more: Any) -> list[Any]:
        """Solve each distance once, so that choosing another tile costs nothing."""
        return [self._content.memo(function, g, h, metric, *more) for metric in metrics]

    def _repr_mimebundle_(self, **arguments: Any) -> Any:
        return self.widget._repr_mimebundle_(**arguments)

    def _display_(self) -> Any:
        """Return what marimo shows."""
        return self.widget

    def __repr__(self) -> str:
        return f"Picture{self.graphs!r}"


def _source(graph: Graph, points: Floats) -> GraphSource:
    @lru_cache(100)
    def follow(text: str) -> Built:
        return replace(after_recipe_steps(graph, json.loads(text)), positions=points)

    return GraphSource(graph.name, [], lambda steps: follow(json.dumps(steps)))


def _sides(g: Graph, other: Any) -> tuple[list[GraphSource], bool]:
    """Return the two sides, and whether the second is the first, changed."""
    points = layout(g)
    first = _source(g, points)
    if isinstance(other, str):
        steps: list[Step] = with_step(generated("path"), other)["steps"]
        return [first, replace(first, title="A, with changes", steps=steps)], True
    h = as_graph(other)
    if mismatch := feature_mismatch(g, h):
        raise InputError(mismatch)
    numbers = {name: node for node, name in enumerate(g.node_names)}
    origin = np.array([numbers.get(name, -1) for name in h.node_names])
    mine = set(zip(*g.edges, strict=True))
    theirs = set(zip(*(origin[ends] for ends in h.edges), strict=True))
    is_alike = 2 * len(mine & theirs) > max(len(mine), len(theirs))
    if not is_alike or molecule_picture(h) is not None:  # another molecule has other angles
        return [first, _source(h, layout(h))], False
    ids = np.where(origin < 0, g.n_nodes + np.arange(h.n_nodes), origin)
    second = _source(h, inherited_layout(points, origin, h))
    return [first, replace(second, ids=tuple(ids.tolist()))], True


def view(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    distances: Sequence[str | Metric] = USUAL,
) -> Picture:
    """Show two graphs with their distances and the reasons, to point at and to edit.

    Parameters
    ----------
    g : Graph, NetworkX graph, PyG Data or RDKit molecule
    h : the same, or the name of a perturbation of `g`, whose strength then gets a slider
    metric, depth : as for `mdidm.distance`; the distance whose reasons are shown first
    distances : the distances that get a tile, beside `metric`

    Returns
    -------
    Picture
        It shows itself in a notebook, which needs the `notebook` extra. Its `graphs` and `metric`
        follow the edits, and its `to_html()` gives one file that needs no extra and no server.

    Examples
    --------
    >>> picture = view(generate("cycle", nodes=5), "copies", "tmd")
    >>> [graph.n_nodes for graph in picture.graphs]
    [5, 10]
    >>> picture.to_html()[:15]
    '<!doctype html>'
    """
    chosen = resolve(metric, depth)
    listed = [distances] if isinstance(distances, str | Metric) else distances
    options = {each.name: options_of(each) for each in (resolve(one, None) for one in listed)}
    if isinstance(metric, Metric) or chosen.name not in options:
        options[chosen.name] = options_of(chosen)
    sides, related = _sides(as_graph(g), h)
    content = ViewContent(sides, options, related, slider_step(sides[1].steps))
    state = DEFAULT_STATE | {"depth": chosen.depth, "metric": chosen.name}
    if content.slider is not None:
        _, state["strength"] = content.slider_setting()
    content.graphs(state)  # a perturbation that cannot be made fails here, not in the notebook
    return Picture(content, state)
