"""The graphs on which the Stability page tries a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._params import SEED, Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._recipes import Recipe, check_recipe
from mdidm._ui import _collections, _jobs, _recipe_form, _sides, _state, _widgets
from mdidm.analysis._stability import _central, _trials
from mdidm.analysis._stability._sweeps import PRESETS, largest_size
from mdidm.analysis._stability._trials import Step, Trial

KINDS = {
    "central": "The central demonstration",
    "a": "Graph A, perturbed",
    "pairs": "Pairs from a collection",
    "perturbed": "A collection, perturbed",
}
CHANGES = {name: entry.title for name, entry in PERTURBATIONS.items()}
DRAW = Param("draw", "Draw", 0, 0, 10**6)
_COPIES = Param("copies", "Changed copies", 60, 2, 1000, (10, 300), 10)
_SAMPLE = Param("sample", "Graphs to pair up", 200, 2, 1000, (10, 400), 10, help="At most.")


@dataclass(frozen=True, eq=False)
class Source:
    """`trial` makes the pairs, and may draw progress. `single` is for the views of one graph."""

    kind: str
    graphs: Collection
    recipe_of: Callable[[int], Recipe]
    trial: Callable[[], Trial]
    single: int = 0
    draw: int = 0

    @property
    def graph(self) -> Graph:
        return self.graphs[self.single]

    def recipe(self, index: int, steps: Sequence[Step] = ()) -> Recipe | Graph:
        """What Compare needs to show one of the graphs after these steps."""
        recipe = self.recipe_of(index)
        if "scaling" in recipe:  # a recipe scales last, and here the steps came after that
            return _trials.after(self.graphs[index], steps)
        return check_recipe(recipe | {"steps": [*recipe["steps"], *steps]})


def strength_control(name: str, key: str, default: float | None = None) -> float:
    param = _trials.strength_of(name)
    start = param.default if default is None else type(param.default)(default)
    top = replace(param, label=f"{param.label}, up to", default=start)
    return float(_widgets.control(top, f"{key}.{name}"))


def require_size(graph: Graph, name: str, top: float) -> None:
    nodes = largest_size(graph, name, top)
    if nodes > _limits.app_nodes():
        raise InputError(
            f"{CHANGES[name]} would make a graph of {nodes:,} nodes, and the app's limit is "
            f"{_limits.app_nodes():,}. Lower the strength, or use the mdidm command."
        )


def _perturbed(graphs: Collection) -> Callable[[], Trial]:
    name = _widgets.choice("Perturbation", CHANGES, "stability.change", "sparsify")
    top = strength_control(name, "stability.strength", PRESETS.get(name))
    copies = _widgets.control(_COPIES, "stability.copies")
    seed = _widgets.control(replace(SEED, label="Seed of the copies"), "stability.seed")

    def trial() -> Trial:
        require_size(max(graphs, key=lambda graph: graph.n_nodes), name, top)
        make = partial(_trials.perturbed, graphs, name, top, copies, seed)
        return _jobs.compute(("copies", graphs, name, top, copies, seed), make, "The copies")

    return trial


def _demonstration() -> Source:
    draw = _widgets.value_of(DRAW, "stability.draw")
    trial = _jobs.cached(("central family", draw), partial(_central.family, draw))
    graphs = Collection(trial.graphs, name=KINDS["central"])
    return Source("central", graphs, lambda k: _central.recipes(draw)[k], lambda: trial, draw=draw)


def pick(pairs: bool) -> Source:
    """Draw the controls: with `pairs` those of a trial, and else those of a single graph."""
    kind = _widgets.choice("**Graphs**", KINDS, "stability.graphs")
    if kind == "central":
        return _demonstration()
    if kind == "a":
        stored, send = _sides.stored("a"), partial(_sides.send, "a")
        form = _recipe_form.source_picker("Graph A", "a", stored, send)
        _recipe_form.source_form(form, "a", stored, send, folded=True)
        if stored["steps"]:
            _recipe_form.steps_form("a", stored, partial(_state.store, "a"))
        recipe = _sides.recipe_of("a")
        graph = _sides.built(recipe).graph
        graphs, recipe_of = Collection([graph], name=graph.name), lambda _: recipe
    else:
        chosen = _collections.pick_collection()
        graphs, recipe_of = chosen.collection, chosen.recipe
    source = Source(kind, graphs, recipe_of, partial(_trials.among, graphs))
    if not pairs:
        which = Param("single", "Graph", 0, 0, len(graphs) - 1)
        return (
            replace(source, single=_widgets.control(which, "stability.single"))
            if len(graphs) > 1
            else source
        )
    if kind != "pairs":
        return replace(source, trial=_perturbed(graphs))
    most = _widgets.control(_SAMPLE, "stability.sample") if len(graphs) > 200 else len(graphs)
    make = partial(_trials.among, graphs, graphs.labels, max(most, 2))
    return replace(source, trial=partial(_jobs.cached, ("pairs", graphs, most), make))
