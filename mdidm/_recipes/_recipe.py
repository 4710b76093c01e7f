"""Recipes: small JSON values that say how to make a graph. See docs/recipes.md for the format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, TypeAlias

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
from mdidm._params import SEED, Param, look_up, settle
from mdidm._perturbations import PERTURBATIONS, apply_perturbation
from mdidm._recipes import _drawing, _json
from mdidm._recipes._example_collection import BUILT_IN
from mdidm._types import Floats, Ints

Recipe: TypeAlias = dict[str, Any]

VERSION = 2
MAX_STEPS = 2000

_VERSION = Param("A recipe's version", "Version", VERSION, 1)
_INDEX = Param("index", "Graph", 0, 0, 10**9)
_COLUMN, _SHIFT = Param("A column's name", "Name", ""), Param("shift", "Shift", 0.0)
_SMILES = Param("smiles", "SMILES", "")
_HYDROGENS = Param("hydrogens", "Listed hydrogens", "fold", choices=("fold", "keep"))
_STEP_VERSION = Param("A step's version", "Version", 1, 1, 1)
_UNIT = Param("unit", "Unit", 1.0, 1e-200)
#: The sources that are one graph of a collection, and the form of their names.
_MEMBERS = {
    "dataset": r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}",
    "digest": r"[0-9a-f]{64}",
    "builtin": "|".join(BUILT_IN),
}


@dataclass(frozen=True)
class StepReport:
    """What one perturbation reported, without the graph that it made."""

    name: str
    asked: float
    achieved: float
    summary: str
    origin: Ints = field(compare=False)
    fell_short: bool = False


@dataclass(frozen=True, eq=False)
class Built:
    """`graph` is `base` after the steps. `positions` is the layout of `base`, if it has its own."""

    graph: Graph
    base: Graph
    steps: tuple[StepReport, ...]
    positions: Floats | None = None

    @property
    def origin(self) -> Ints:
        """Each node of `graph` in `base`, or -1."""
        return self.origin_after(0)

    def origin_after(self, steps: int) -> Ints:
        """Each node of `graph` in the graph after that many steps, or -1."""
        origin = np.arange(self.graph.n_nodes)
        for step in reversed(self.steps[steps:]):
            origin = np.where(origin < 0, -1, step.origin[origin])
        return origin


def _fields(value: Any, what: str, required: str, *optional: str) -> dict[str, Any]:
    if not isinstance(value, dict) or required not in value:
        raise InputError(f"{what} must be a JSON object with the key {required!r}.")
    for key in value:
        if key != required and key not in optional:
            raise InputError(f"{what} has the unknown key {key[:60]!r}.")
    return value


def _arguments(call: dict[str, Any], name: str, params: Sequence[Param]) -> dict[str, Any]:
    """Return the checked settings and seed of a generator or a perturbation."""
    given = _json.plain_object(call.get("params", {}), f"The params of {name!r}")
    return {"params": settle(params, given, name), "seed": SEED.check(call.get("seed", 0))}


def _generator(source: Any, what: str) -> dict[str, Any]:
    name = _fields(source, what, "generator", "params", "seed")["generator"]
    entry = look_up(GENERATORS, name, "generator")
    return {"generator": name, **_arguments(source, name, entry.params)}


def _step(step: Any, what: str) -> dict[str, Any]:
    name = _fields(step, what, "perturbation", "params", "seed", "version")["perturbation"]
    entry = look_up(PERTURBATIONS, name, "perturbation")
    checked = {"perturbation": name, **_arguments(step, name, entry.settings)}
    if "version" in step:  # a mark that a migration left
        checked["version"] = _STEP_VERSION.check(step["version"])
    return checked


def _source(source: Any) -> dict[str, Any]:
    what, keys = "A recipe's source", source if isinstance(source, dict) else {}
    if "generator" in keys:
        return _generator(source, what)
    if "example" in keys:
        name = _fields(source, what, "example")["example"]
        return {"example": look_up(EXAMPLES, name, "example").name}
    if "drawing" in keys:
        return _drawing.check_drawing(_fields(source, what, *_drawing.KEYS))
    if "smiles" in keys:
        smiles = _SMILES.check(_fields(source, what, "smiles", "hydrogens")["smiles"])
        hydrogens = _HYDROGENS.check(source.get("hydrogens", _HYDROGENS.default))
        return {"smiles": smiles.strip(), "hydrogens": hydrogens}
    for kind, pattern in _MEMBERS.items():
        if kind in keys:
            name = _fields(source, what, kind, "index")[kind]
            if not isinstance(name, str) or not re.fullmatch(pattern, name):
                raise InputError(f"{repr(name)[:70]} does not have the form of a {kind}'s name.")
            return {kind: name, "index": _INDEX.check(source.get("index", 0))}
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
    names = _fields(given, "A recipe's scaling", "shift", "unit", "names").get("names")
    if not all(isinstance(part, list) for part in (given["shift"], given.get("unit"), names or [])):
        raise InputError("A recipe's scaling must have lists for its shift, unit and names.")
    return {
        "names": [_COLUMN.check(name) for name in names] if names else None,
        "shift": [_SHIFT.check(value) for value in given["shift"]],
        "unit": [_UNIT.check(value) for value in given["unit"]],
    }


def check_recipe(recipe: Any) -> Recipe:
    """A checked copy with every default written out, so that it outlives a changed default."""
    given = _json.plain_object(recipe, "A recipe")
    _json.require_version(_VERSION.check(given.get("version")), VERSION, "recipe")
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
    """The recipe of `generate(name, seed, **params)`."""
    return of_source({"generator": name, "params": params, "seed": seed})


def of_source(source: Mapping[str, Any]) -> Recipe:
    """The recipe of a source alone, such as {"example": "karate"} or {"digest": …, "index": 3}."""
    return check_recipe({"version": VERSION, "source": dict(source)})


def with_features(recipe: Recipe, chosen: Sequence[str], categorical: Sequence[str] = ()) -> Recipe:
    """The recipe with these attributes as its features."""
    return check_recipe(
        check_recipe(recipe) | {"features": {"chosen": chosen, "categorical": categorical}}
    )


def with_step(recipe: Recipe, name: str, seed: int = 0, **params: Any) -> Recipe:
    """The recipe with the perturbation `name` as one more step."""
    longer = check_recipe(recipe)
    longer["steps"].append({"perturbation": name, "params": params, "seed": seed})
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
    if "generator" in source:
        _require_size(GENERATORS[source["generator"]].size(source["params"]), limit)
        return generate(source["generator"], source["seed"], **source["params"])
    if "example" in source:
        return example(source["example"])
    if "drawing" in source:
        return _drawing.drawn_graph(source)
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
    _require_size(base.n_nodes, max_nodes)
    if "features" in recipe:
        base = select_features(base, **recipe["features"])
    graph, reports = base, []
    for number, step in enumerate(recipe["steps"], 1):
        entry = PERTURBATIONS[step["perturbation"]]
        try:
            _require_size(entry.size(graph.n_nodes, step["params"]), max_nodes)
            params = _migrations.step_params(step, graph)
            done = apply_perturbation(graph, entry.name, step["seed"], **params)
        except InputError as error:
            raise InputError(f"Step {number} ({entry.title}): {error}") from None
        graph = done.graph
        reports.append(
            StepReport(
                entry.name, done.asked, done.achieved, done.summary, done.origin, done.fell_short
            )
        )
    if "scaling" in recipe:
        graph = rescaled(graph, **recipe["scaling"])
    positions = recipe["source"].get("positions")
    return Built(graph, base, tuple(reports), positions and np.array(positions))


def build(
    recipe: Recipe,
    data: Mapping[str, Collection] = MappingProxyType({}),
    *,
    max_nodes: int | None = None,
) -> Built:
    """Follow a recipe. A digest is looked up in `data` and nowhere else."""
    recipe = check_recipe(recipe)
    return _follow(recipe, _resolve(recipe["source"], data, max_nodes), max_nodes)


def after_recipe_steps(base: Graph, steps: list[Recipe]) -> Built:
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
