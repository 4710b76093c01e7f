"""Apply steps to a graph. `perturb`, recipes, the picture and the audit all come here."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._generators import first_of_each, stream
from mdidm._graphs import (
    Graph,
    aligned_node_features,
    as_graph,
    is_molecule,
    match_edges,
    with_edited_tensors,
)
from mdidm._params import Param, checked_params, look_up
from mdidm._perturbations import _edges  # noqa: F401 (it lists its perturbations)
from mdidm._perturbations._chemical_edits import MoleculeEdit, format_edits
from mdidm._perturbations._derived import derive_features
from mdidm._perturbations._molecules import change_molecule
from mdidm._perturbations._registry import FIXED_FEATURES, PERTURBATIONS, Perturbed, Step
from mdidm._types import Ints

#: The steps that an editor makes, which are about particular nodes.
HAND_EDITS = (
    *("add-node", "drop-node", "move-node", "add-edge", "drop-edge"),
    *("set-features", "set-label", "recompute-degree", "edit-molecule"),
)
#: Titles of the perturbations that a menu offers.
OFFERED = {
    name: entry.title
    for name, entry in PERTURBATIONS.items()
    if name not in ("move-node", "recompute-degree", "edit-molecule")
}
#: The strength of a perturbation that has none of its own.
_TIMES = Param("times", "Times applied", 1, 0, 100, (0, 8), 1)


def make_step(name: str, seed: int = 0, **params: Any) -> Step:
    """Return the step that applies the perturbation `name` with these settings."""
    return {"perturbation": name, "params": params, "seed": seed}


def molecule_steps(edits: Iterable[MoleculeEdit]) -> list[Step]:
    """Return the steps that make this set of edits, all at once, in a molecule's graph."""
    text = format_edits(edits)
    return [make_step("edit-molecule", edits=text)] if text else []


def strength_of(name: str) -> Param:
    """Return the setting that makes this perturbation stronger."""
    entry = look_up(PERTURBATIONS, name, "perturbation")
    return next((param for param in entry.params if param.name == entry.strength), _TIMES)


def steps_of(name: str, strength: float, seed: int) -> tuple[Step, ...]:
    """Return the steps that apply this perturbation at this strength."""
    param = strength_of(name)
    if param is _TIMES:
        return tuple(make_step(name, (100 * seed + k) % 2**31) for k in range(int(strength)))
    return (make_step(name, seed, **{param.name: type(param.default)(strength)}),)


def _apply_step(graph: Graph, step: Step) -> Perturbed:
    """Apply one step, and bring the derived features and PyG's tensors up to date."""
    name = step["perturbation"]
    entry = look_up(PERTURBATIONS, name, "perturbation")
    params = checked_params(entry.settings, step["params"], name)
    is_chemical = name in ("chemical-edits", "edit-molecule")
    derives = not params.pop(FIXED_FEATURES.name) or is_chemical
    done = entry.function(graph, stream(step["seed"], name), **params)
    if derives and is_molecule(graph) and not is_chemical:
        chemical = change_molecule(graph, done, name, stream(step["seed"], name), params)
        is_chemical = chemical is not None
        done = chemical or done
        if not is_chemical and (done.graph.degrees != graph.degrees[done.origin]).any():
            note = "The result is no molecule, so its atoms keep their hydrogens and rings."
            done = replace(done, summary=f"{done.summary} {note}")
    if done.graph is graph:
        return done
    if derives:
        has_values = bool(params.get("values", "").strip())
        done = derive_features(graph, done, is_chemical=is_chemical, keeps_new_rows=has_values)
    return replace(done, graph=with_edited_tensors(graph, done.graph, done.origin))


def apply(graph: Graph, *steps: Step) -> Perturbed:
    """Apply steps in turn, and derive the features and the tensors again after each.

    The result's `origin` refers to `graph`. A step that can change nothing gives `graph` itself.
    """
    origin = np.arange(graph.n_nodes)
    summaries = []
    fell_short = False
    for step in steps:
        done = _apply_step(graph, step)
        graph = done.graph
        origin = np.append(origin, -1)[done.origin]
        summaries.append(done.summary)
        fell_short |= done.fell_short
    return Perturbed(graph, origin, " ".join(summaries), fell_short)


def perturb(graph: Any, name: str, seed: int = 0, **params: Any) -> Graph:
    """Make a changed copy of a graph, as a recipe's step of that name does.

    Warns if what was asked could not be done in full, as when a star is to be rewired.

    Features that are derived from the edges follow the change: "degree", the examples'
    "centrality" and "clustering", and a molecule's hydrogens, aromaticity and rings. An edit that
    would give an impossible molecule raises an InputError with the reason, and a random change
    draws only possible ones.

    Parameters
    ----------
    graph : Graph, NetworkX graph, PyG Data or RDKit molecule
    name : str
        A random change of some strength: "rewire", "sparsify", "add-edges" and
        "change-edge-labels" (`share`), "feature-noise" (`radius`), "add-hubs" and "copies"
        (`count`), "blow-up" and "scale-weights" (`factor`), "label-edges" or "relabel". Or one
        edit: "drop-edge" and "add-edge" (`source`, `target`), "drop-node", "set-label" and
        "set-features" (`node`), or "add-node". For molecules there are also "chemical-edits"
        (`count`) and "edit-molecule" (`edits`).
    seed : int
        For one seed, a larger strength extends a smaller one.
    **params
        The settings, all of which the manual lists. Nodes are counted from 0, and the seed
        chooses one that is not given. With `fixed_features=True` nothing is derived again, and a
        molecule is changed like any other graph.

    Returns
    -------
    graph : Graph
        The changed copy.

    Examples
    --------
    >>> perturb(generate("cycle", nodes=5), "drop-edge", source=0, target=1)
    Graph('Cycle', nodes=5, edges=4, features=2)
    """
    done = apply(as_graph(graph), make_step(name, seed, **params))
    if done.fell_short:
        warnings.warn(f"{name}: {done.summary}", stacklevel=2)
    return done.graph


@dataclass(frozen=True, eq=False)
class Changes:
    """What differs after some steps. Nodes are indices, and edges are rows of (source, target).

    What was removed is numbered as in the graph before, all else as in the graph after. An edge
    comes once, with source ≤ target, unless one of the graphs is directed.
    """

    added_nodes: Ints
    removed_nodes: Ints
    changed_nodes: Ints  # their features differ
    added_edges: Ints
    removed_edges: Ints
    changed_edges: Ints  # their weights, features or relations differ


def changes(before: Graph, after: Graph, origin: Ints) -> Changes:
    """Compare two graphs, where node i of `after` comes from node `origin[i]` of `before`.

    Of several nodes with one origin, all but the first count as added, and so do their edges.
    """
    is_added = (origin < 0) | ~first_of_each(origin)
    (old_features, new_features), _ = aligned_node_features([before, after])
    pairs = np.column_stack(after.edges)
    own, like = match_edges(before, after, origin)
    stays = own >= 0
    differs = (like != own) | (np.append(before.weights, 0)[own] != after.weights)

    def once(edges: Ints) -> Ints:
        return edges if before.directed or after.directed else edges[edges[:, 0] <= edges[:, 1]]

    return Changes(
        np.flatnonzero(is_added),
        np.setdiff1d(np.arange(before.n_nodes), origin),
        np.flatnonzero((origin >= 0) & (new_features != old_features[origin]).any(axis=1)),
        once(pairs[~stays | is_added[pairs].any(axis=1)]),
        once(np.delete(np.column_stack(before.edges), own[stays], axis=0)),
        once(pairs[stays & differs]),
    )
