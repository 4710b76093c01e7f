"""Recipes: JSON values that say how to make a graph, as a source and a list of steps."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mdidm import _migrations
from mdidm._errors import InputError
from mdidm._generators import EXAMPLES, GENERATORS, example, generate
from mdidm._graphs import (
    Collection,
    Graph,
    as_graph,
    as_graphs,
    from_smiles,
    is_one_graph,
    rescaled,
    select_features,
)
from mdidm._io import fetch_tu
from mdidm._params import SEED, Param, checked_params, look_up
from mdidm._perturbations import PERTURBATIONS, Step, apply, make_step
from mdidm._recipes import _json
from mdidm._recipes._example_collection import BUILT_IN
from mdidm._types import Floats, Ints

Recipe: TypeAlias = dict[str, Any]

VERSION = 2
MAX_STEPS = 2000
_MAX_DRAWN_NODES = 500
_MAX_DRAWN_ATTRIBUTES = 20

#: The sources that are one graph of a collection, and the form of their names.
_MEMBERS = {
    "dataset": r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}",
    "digest": r"[0-9a-f]{64}",
    "builtin": "|".join(BUILT_IN),
}


class StepReport(NamedTuple):
    """What one step did, without the graph that it made. The fields are those of `Perturbed`."""

    summary: str
    origin: Ints


@dataclass(frozen=True, eq=False)
class Built:
    """`graph` is `base` after the steps. `positions` is the layout of `base`, if it has its own."""

    graph: Graph
    base: Graph
    steps: tuple[StepReport, ...]
    positions: Floats | None = None


def _value(value: Any, what: str, like: Any, low: float = -np.inf, high: float = np.inf) -> Any:
    """Return a value once it has the type of `like`, and lies within the limits."""
    return Param(what, what, like, low, high).check(value)


def _list(values: Any, what: str) -> list[Any]:
    if not isinstance(values, list):
        raise InputError(f"{what} must be a list.")
    return values


def _fields(value: Any, what: str, required: str, *optional: str) -> dict[str, Any]:
    """Return a JSON object once it has the required key and no unknown one."""
    if not isinstance(value, dict) or required not in value:
        raise InputError(f"{what} must be a JSON object with the key {required!r}.")
    for key in value:
        if key != required and key not in optional:
            raise InputError(f"{what} has the unknown key {key[:60]!r}.")
    return value


def _arguments(call: dict[str, Any], name: str, params: Sequence[Param]) -> dict[str, Any]:
    """Return the checked settings and seed of a generator or a perturbation."""
    given = _json.plain_object(call.get("params", {}), f"The params of {name!r}")
    return {"params": checked_params(params, given, name), "seed": SEED.check(call.get("seed", 0))}


def _step(step: Any, what: str) -> Step:
    name = _fields(step, what, "perturbation", "params", "seed", "version")["perturbation"]
    entry = look_up(PERTURBATIONS, name, "perturbation")
    checked = {"perturbation": name, **_arguments(step, name, entry.settings)}
    if "version" in step:  # a mark that a migration left
        checked["version"] = _value(step["version"], "A step's version", 1, 1, 1)
    return checked


def _drawing(source: dict[str, Any]) -> dict[str, Any]:
    """Check the source that lists a small graph in full, with its name and its layout."""

    def rows(key: str, form: str, *columns: Param) -> list[list[Any]]:
        table = source.get(key)
        if not isinstance(table, list) or any(
            not isinstance(row, list) or len(row) != len(columns) for row in table
        ):
            raise InputError(f"A drawing's {key} must be {form}.")
        return [list(map(Param.check, columns, row)) for row in table]

    coordinate = Param("A position", "", 0.0, -2, 2)
    positions = rows("positions", "[x, y]", coordinate, coordinate)
    n = _value(len(positions), "A drawing's number of nodes", 1, 1, _MAX_DRAWN_NODES)
    end = Param("An edge's node", "", 0, 0, n - 1)
    edges = rows("edges", "[node, node, weight]", end, end, Param("A weight", "", 1.0, 1e-12, 1e12))
    attributes = _json.plain_object(source.get("attributes"), "A drawing's attributes")
    _value(len(attributes), "A drawing's number of attributes", 1, 1, _MAX_DRAWN_ATTRIBUTES)
    for key, values in attributes.items():
        if len(_list(values, "A drawing's attribute")) != n:
            raise InputError("A drawing's attribute must list one value for each node.")
        like = "" if isinstance(values[0], str) else 0.0
        attributes[key] = [_value(value, "An attribute", like) for value in values]
    name = _value(source["drawing"], "A drawing's name", "")
    return {"drawing": name, "positions": positions, "edges": edges, "attributes": attributes}


def _source(source: Any) -> dict[str, Any]:
    """Return a recipe's source, checked and with its defaults written out."""
    what = "A recipe's source"
    source = _json.plain_object(source, what)
    if "generator" in source:
        name = _fields(source, what, "generator", "params", "seed")["generator"]
        entry = look_up(GENERATORS, name, "generator")
        return {"generator": name, **_arguments(source, name, entry.params)}
    if "example" in source:
        look_up(EXAMPLES, source["example"], "example")
        return _fields(source, what, "example")
    if "drawing" in source:
        return _drawing(_fields(source, what, "drawing", "positions", "edges", "attributes"))
    if "smiles" in source:
        smiles = _value(_fields(source, what, "smiles", "hydrogens")["smiles"], "smiles", "")
        param = Param("hydrogens", "", "fold", choices=("fold", "keep"))
        return {"smiles": smiles.strip(), "hydrogens": param.check(source.get("hydrogens", "fold"))}
    for kind, pattern in _MEMBERS.items():
        if kind in source:
            name = _fields(source, what, kind, "index")[kind]
            if not isinstance(name, str) or not re.fullmatch(pattern, name):
                raise InputError(f"{repr(name)[:70]} does not have the form of a {kind}'s name.")
            return {kind: name, "index": _value(source.get("index", 0), "index", 0, 0, 10**9)}
    raise InputError(
        f"{what} must name a generator, an example, a drawing, smiles, a dataset or a digest."
    )


def _feature_choice(choice: Any) -> dict[str, list[str]]:
    _fields(choice, "A recipe's choice of features", "chosen", "categorical")
    lists = {"chosen": choice["chosen"], "categorical": choice.get("categorical", [])}
    for key, names in lists.items():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError(f"A recipe's {key!r} features must be a list of attribute names.")
        if len(set(names)) < len(names):
            raise InputError(f"A recipe's {key!r} features name an attribute twice.")
    if not lists["chosen"]:
        raise InputError("Choose at least one attribute as a feature.")
    return lists


def _scaling(given: Any) -> dict[str, Any]:
    names = _fields(given, "A recipe's scaling", "shift", "unit", "names").get("names") or []
    return {
        "names": [_value(name, "A column's name", "") for name in _list(names, "names")] or None,
        "shift": [_value(value, "shift", 0.0) for value in _list(given["shift"], "shift")],
        "unit": [_value(value, "unit", 1.0, 1e-200) for value in _list(given.get("unit"), "unit")],
    }


def check_recipe(recipe: Any) -> Recipe:
    """Return a checked copy with every default written out, so that no later default changes it."""
    given = _json.plain_object(recipe, "A recipe")
    _json.require_version(
        _value(given.get("version"), "A recipe's version", 1, 1), VERSION, "recipe"
    )
    if given["version"] == 1:
        given = _migrations.recipe_version_2(given)
    _fields(given, "A recipe", "source", "version", "features", "steps", "scaling")
    steps = given.get("steps", [])
    if not isinstance(steps, list) or len(steps) > MAX_STEPS:
        raise InputError(f"A recipe's steps must be a list of at most {MAX_STEPS} perturbations.")
    checked: Recipe = {"version": VERSION, "source": _source(given["source"])}
    if given.get("features") is not None:
        checked["features"] = _feature_choice(given["features"])
    checked["steps"] = [_step(step, f"Step {number}") for number, step in enumerate(steps, 1)]
    if given.get("scaling") is not None:
        checked["scaling"] = _scaling(given["scaling"])
    return checked


def generated(name: str, seed: int = 0, **params: Any) -> Recipe:
    """Return the recipe of `generate(name, seed, **params)`."""
    return of_source({"generator": name, "params": params, "seed": seed})


def of_source(source: Mapping[str, Any]) -> Recipe:
    """Return the recipe of a source alone, such as {"example": "karate"}."""
    return check_recipe({"version": VERSION, "source": dict(source)})


def with_step(recipe: Recipe, name: str, seed: int = 0, **params: Any) -> Recipe:
    """Return the recipe with the perturbation `name` as one more step."""
    longer = check_recipe(recipe)
    longer["steps"].append(make_step(name, seed, **params))
    return check_recipe(longer)


def _require_size(nodes: int, max_nodes: int | None) -> None:
    if max_nodes is not None and nodes > max_nodes:
        raise InputError(
            f"The graph would have {nodes:,} nodes, and the limit is {max_nodes:,}. "
            "Make it smaller, or use mdidm from Python, where only memory limits it."
        )


def _member(graphs: Sequence[Graph], index: int) -> Graph:
    if index >= len(graphs):
        raise InputError(f"There is no graph {index}: the graphs are 0 to {len(graphs) - 1}.")
    return graphs[index]


def _resolve(source: dict[str, Any], data: Mapping[str, Collection], limit: int | None) -> Graph:
    """Return the graph of a checked source."""
    if "generator" in source:
        _require_size(GENERATORS[source["generator"]].size(source["params"]), limit)
        return generate(source["generator"], source["seed"], **source["params"])
    if "example" in source:
        return example(source["example"])
    if "drawing" in source:
        adjacency = np.zeros((len(source["positions"]),) * 2)
        for i, j, weight in source["edges"]:
            adjacency[i, j] = adjacency[j, i] = weight
        graph = Graph(adjacency, node_attributes=source["attributes"], name=source["drawing"])
        return select_features(graph, list(source["attributes"]))
    if "smiles" in source:
        return from_smiles(source["smiles"], hydrogens=source["hydrogens"])
    if "builtin" in source:
        return _member(BUILT_IN[source["builtin"]](), source["index"])
    if "dataset" in source:
        return _member(fetch_tu(source["dataset"]).collection, source["index"])
    collection = _migrations.find_collection(data, source["digest"])
    if collection is None:
        raise InputError(
            "This graph comes from a file that is not loaded here. Load that file again, or open "
            "the workspace that was saved with it."
        )
    return _member(collection, source["index"])


def _follow(recipe: Recipe, base: Graph, max_nodes: int | None) -> Built:
    """Apply a checked recipe's features, steps and scaling to the graph of its source."""
    _require_size(base.n_nodes, max_nodes)
    if "features" in recipe:
        base = select_features(base, **recipe["features"])
    graph = base
    reports = []
    for number, step in enumerate(recipe["steps"], 1):
        entry = PERTURBATIONS[step["perturbation"]]
        try:
            _require_size(entry.size(graph.n_nodes, step["params"]), max_nodes)
            done = apply(graph, _migrations.current_step(step, graph))
        except InputError as error:
            raise InputError(f"Step {number} ({entry.title}): {error}") from None
        graph = done.graph
        reports.append(StepReport(done.summary, done.origin))
    if "scaling" in recipe:
        graph = rescaled(graph, **recipe["scaling"])
    positions = recipe["source"].get("positions")
    return Built(graph, base, tuple(reports), positions and np.array(positions))


def build(
    recipe: Recipe, data: Mapping[str, Collection] | None = None, *, max_nodes: int | None = None
) -> Built:
    """Follow a recipe. A digest is looked up in `data` and nowhere else."""
    recipe = check_recipe(recipe)
    return _follow(recipe, _resolve(recipe["source"], data or {}, max_nodes), max_nodes)


def after_recipe_steps(base: Graph, steps: list[Step]) -> Built:
    """Follow checked steps from a graph."""
    return _follow({"source": {}, "steps": steps}, base, None)


def from_recipe(recipe: Recipe, graphs: Any = None) -> Graph:
    """Make the graph that a recipe describes.

    Parameters
    ----------
    recipe : dict
        A source and a list of perturbations, as the app's "Copy as Python" writes them.
    graphs : graph or sequence of graphs, optional
        Stands in for a source that is an uploaded file or a data set. From a sequence, the
        source's index picks one.

    Returns
    -------
    graph : Graph

    Examples
    --------
    >>> source = {"generator": "cycle", "params": {"nodes": 3}}
    >>> from_recipe({"version": 2, "source": source, "steps": [{"perturbation": "copies"}]})
    Graph('Cycle', nodes=6, edges=6, features=2)
    """
    checked = check_recipe(recipe)
    source = checked["source"]
    if graphs is None:
        if "digest" in source:
            raise InputError("This recipe starts from a file. Load it and pass it as `graphs`.")
        return build(checked).graph
    if "index" not in source:
        raise InputError("This recipe makes its own graph, so it has no use for `graphs`.")
    graphs = _migrations.graphs_for_recipe(recipe, graphs)
    base = as_graph(graphs) if is_one_graph(graphs) else _member(as_graphs(graphs), source["index"])
    return _follow(checked, base, None).graph
