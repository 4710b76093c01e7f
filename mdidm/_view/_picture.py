"""`mdidm.view`: the linked view of two graphs, in a notebook or as one HTML file."""

import html
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
from mdidm._types import Floats, Ints
from mdidm._view._assets import script, style
from mdidm._view._distance_data import options_of
from mdidm._view._drawings import GraphSource
from mdidm._view._graph_data import feature_mismatch
from mdidm._view._state import State, check_state
from mdidm._view._subject import Solver, Unfinished, ViewContent, slider_step, solve_now

#: As in calculator.js: a browser solves no larger graphs, and takes seconds for this much work.
_MOST_NODES = 300
_MUCH_WORK = 3e7

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; overscroll-behavior-x: none; }}
body {{ max-width: 1200px; margin: 0 auto; padding: 16px; font-family: system-ui, sans-serif; }}
{style}
</style>
<main></main>
<noscript>This picture needs JavaScript.</noscript>
<script>
{script}
mdidm.mount(document.querySelector("main"), JSON.parse({scene}));
</script>
</html>
"""


def _is_beyond_a_browser(scene: Mapping[str, Any]) -> bool:
    graphs = scene["graphs"]
    if any(distance["needsPython"] for distance in scene["distances"]):
        return True
    if any(each["features"] is None or len(each["ids"]) > _MOST_NODES for each in graphs):
        return True
    mine, theirs = (len(each["ids"]) + 2 * each["edgeCount"] for each in graphs)
    return bool(mine * theirs * len(scene["distances"]) * scene["state"]["depth"] > _MUCH_WORK)


def standalone_scene(
    subject: ViewContent, state: State, solve: Solver = solve_now
) -> dict[str, Any]:
    """Return a scene that also holds the answers which only Python has for its state."""
    scene = subject.scene(state)
    if scene["slider"] and scene["slider"]["isSmall"]:
        scene["stops"] = subject.stops()
    else:
        scene["slider"] = None
    is_large = _is_beyond_a_browser(scene) and not scene["mismatch"]
    if is_large or any(graph["needsPython"] for graph in scene["graphs"]):
        scene["known"] = {"graphs": subject.answer("graphs", state)["graphs"]}
    if is_large:
        with suppress(Unfinished):  # the page then says that it cannot compute this pair
            scene["known"]["solution"] = subject.solution(state, solve)
    return scene


def web_page(subject: ViewContent, state: State, solve: Solver = solve_now) -> str:
    """Return the view as the text of one HTML file, which fetches nothing."""
    scene = json.dumps(standalone_scene(subject, state, solve), separators=(",", ":"))
    return _PAGE.format(
        title=html.escape(" and ".join(side.title for side in subject.sides)),
        style=style(),
        script=script(),
        scene=json.dumps(scene).replace("<", r"\u003c"),  # a name may hold </script>
    )


class Picture:
    """Two graphs that can be edited, with their distances and the reasons. See `mdidm.view`."""

    def __init__(self, subject: ViewContent, state: State) -> None:
        self._subject = subject
        self._state = state

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        """The two graphs as the notebook now shows them, with every edit."""
        g, h = self._subject.graphs(self._state)
        return g, h

    @property
    def metric(self) -> Metric:
        """The distance that is now chosen, at the depth of the slider."""
        return self._subject.metric(self._state["metric"], self._state["depth"])

    def scene(self) -> dict[str, Any]:
        """Return what the view's script takes, as a JSON value that needs no more of Python."""
        return standalone_scene(self._subject, self._state)

    def to_html(self) -> str:
        """Return the picture as the text of one HTML file, which can be edited with no server."""
        return web_page(self._subject, self._state)

    @cached_property
    def widget(self) -> Any:
        """The anywidget that a notebook shows. It needs the `notebook` extra."""
        from mdidm._view._widget import Widget

        scene = json.dumps(self._subject.scene(self._state))
        widget = Widget(scene=scene, state=json.dumps(self._state))
        widget.observe(self._follow, "state")
        widget.on_msg(self._reply)
        return widget

    def _follow(self, change: Any) -> None:
        self._state = check_state(json.loads(change["new"]))

    def _reply(self, widget: Any, message: Any, buffers: Any) -> None:
        question = json.loads(message["question"])
        try:
            state = check_state(question["state"])
            answer = self._subject.answer(question["want"], state, self._solve)
        except (InputError, SolverError, MemoryError) as error:
            answer = {"error": str(error)}
        widget.send({"id": message["id"], "answer": json.dumps(answer)})

    def _solve(
        self, function: Any, g: Graph, h: Graph, metrics: Sequence[Metric], *cell: list[int]
    ) -> list[Any]:
        """Solve each distance once, so that choosing another tile costs nothing."""
        return [self._subject.memo(function, g, h, each, *map(tuple, cell)) for each in metrics]

    def _repr_mimebundle_(self, **arguments: Any) -> Any:
        return self.widget._repr_mimebundle_(**arguments)

    def _display_(self) -> Any:
        """Return what marimo shows."""
        return self.widget

    def __repr__(self) -> str:
        g, h = self.graphs
        return f"Picture({g!r}, {h!r})"


def _side(
    title: str, graph: Graph, places: Floats, steps: Sequence[Step] = (), ids: Sequence[int] = ()
) -> GraphSource:
    @lru_cache(100)
    def follow(text: str) -> Built:
        return replace(after_recipe_steps(graph, json.loads(text)), positions=places)

    return GraphSource(title, steps, lambda steps: follow(json.dumps(steps)), tuple(ids))


def _origin_by_name(g: Graph, h: Graph) -> Ints | None:
    """Return each node of `h` in `g` or -1, if their names show one to be the other, changed."""
    numbers = {name: node for node, name in enumerate(g.node_names)}
    origin = np.array([numbers.get(name, -1) for name in h.node_names])
    mine = set(zip(*g.edges, strict=True))
    theirs = set(zip(*(origin[ends] for ends in h.edges), strict=True))
    is_formula = molecule_picture(h) is not None  # another molecule has other angles
    is_alike = 2 * len(mine & theirs) > max(len(mine), len(theirs))
    return origin if is_alike and not is_formula else None


def _places(graph: Graph, given: Any) -> Floats:
    try:
        places = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        places = np.zeros(0)
    if places.shape != (graph.n_nodes, 2) or not (np.abs(places) <= 2).all():
        raise InputError("positions must give x and y from -1 to 1 for each node of each graph.")
    return places


def _sides(g: Graph, other: Any, positions: Any) -> tuple[list[GraphSource], bool]:
    """Return the two sides, and whether they are related."""
    mine = layout(g) if positions is None else _places(g, positions[0])
    first = _side(g.name, g, mine)
    if isinstance(other, str):
        steps = with_step(generated("path"), other)["steps"]
        return [first, _side("A, with changes", g, mine, steps)], True
    h = as_graph(other)
    if mismatch := feature_mismatch([g, h]):
        raise InputError(mismatch)
    origin = _origin_by_name(g, h)
    if positions is not None:
        theirs = _places(h, positions[-1])
    else:
        theirs = layout(h) if origin is None else inherited_layout(mine, origin, h)
    if origin is None:
        return [first, _side(h.name, h, theirs)], False
    ids = np.where(origin < 0, g.n_nodes + np.arange(h.n_nodes), origin)
    return [first, _side(h.name, h, theirs, ids=ids.tolist())], True


def view(
    g: Any,
    h: Any,
    metric: str | Metric = "mean-didm",
    depth: int | None = None,
    *,
    distances: Sequence[str | Metric] = USUAL,
    positions: Any = None,
) -> Picture:
    """Show two graphs with their distances and the reasons, to point at and to edit.

    In a notebook the result shows itself, which needs the `notebook` extra. Its `graphs` follow
    the edits, and its `to_html()` gives one file that needs no extra and no server.

    Parameters
    ----------
    g : Graph, NetworkX graph, PyG Data or RDKit molecule
    h : the same, or the name of a perturbation of `g`, whose strength then gets a slider
    metric, depth : as for `mdidm.distance`; the distance whose reasons are shown first
    distances : the distances that get a tile, beside `metric`
    positions : for each of the two graphs, its nodes' places from -1 to 1, shape (n, 2)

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
    sides, related = _sides(as_graph(g), h, positions)
    subject = ViewContent(sides, options, related, slider_step(sides[1].steps))
    state: State = {
        "edits": [],
        "depth": chosen.depth,
        "metric": chosen.name,
        "strength": subject.strength,
        "increment": False,
        "path": [],
    }
    subject.graphs(state)  # a perturbation that cannot be made fails here, not in the notebook
    return Picture(subject, state)
