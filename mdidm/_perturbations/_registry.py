"""What a perturbation is, what it returns, and the table of all of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from mdidm._errors import InputError
from mdidm._generators import Stream, below
from mdidm._graphs import Graph
from mdidm._params import Param
from mdidm._text import count
from mdidm._types import Ints

#: One change of a graph as JSON: {"perturbation": name, "params": {...}, "seed": 0}.
Step: TypeAlias = dict[str, Any]

FIXED_FEATURES = Param(
    "fixed_features",
    "Hold the features fixed",
    False,
    help="A degree feature stays as it was, and a molecule is changed like any other graph.",
)


@dataclass(frozen=True, eq=False)
class Perturbed:
    """A changed graph, and a sentence on what was done.

    `origin` has, for each of its nodes, the node that it comes from, or -1 for a new one.
    `fell_short` says that what was asked could not be done, or not in full.
    """

    graph: Graph
    origin: Ints
    summary: str
    fell_short: bool = False


def same_nodes(graph: Graph, summary: str, fell_short: bool = False) -> Perturbed:
    """Return the result of a change that leaves every node in its place."""
    return Perturbed(graph, np.arange(graph.n_nodes), summary, fell_short)


def unchanged(graph: Graph, reason: str) -> Perturbed:
    """Return the result of a change that could not be made."""
    return same_nodes(graph, f"Changed nothing: {reason}.", fell_short=True)


def edges_changed(
    graph: Graph, verb: str, share: float, asked: int, achieved: int, reason: str
) -> Perturbed:
    """Return the result of changing a `share` of the edges. `reason` explains a shortfall."""
    if share and not asked:
        return unchanged(graph, f"a share of {share:g} of the edges rounds to none")
    shortfall = f" of the {asked:,} asked for: {reason}" if achieved < asked else ""
    return same_nodes(graph, f"{verb} {count(achieved, 'edge')}{shortfall}.", achieved < asked)


_Function = TypeVar("_Function", bound=Callable[..., Perturbed])
_Size: TypeAlias = Callable[[int, Mapping[str, Any]], int]


@dataclass(frozen=True)
class Perturbation:
    """A way to change a graph.

    `function` takes the graph, a random stream and `params`. `size` bounds the number of nodes
    after the change, given the number before and the settings.
    """

    name: str
    title: str
    function: Callable[..., Perturbed]
    params: tuple[Param, ...]
    size: _Size

    @property
    def settings(self) -> tuple[Param, ...]:
        """Its own `params`, and the one that every perturbation has."""
        return (*self.params, FIXED_FEATURES)

    @property
    def strength(self) -> str | None:
        """The name of the setting that a sweep varies, if there is one."""
        names = (param.name for param in self.params)
        return next((n for n in names if n in ("share", "radius", "count", "factor")), None)


PERTURBATIONS: dict[str, Perturbation] = {}


def perturbation(
    title: str, *params: Param, size: _Size = lambda n, values: n
) -> Callable[[_Function], _Function]:
    """Return a decorator that lists a function in `PERTURBATIONS`: add_edge as "add-edge"."""

    def register(function: _Function) -> _Function:
        name = function.__name__.replace("_", "-")
        PERTURBATIONS[name] = Perturbation(name, title, function, params, size)
        return function

    return register


def node_param(name: str = "node", label: str = "Node", what: str = "The node") -> Param:
    """Return a setting that names a node."""
    help = f"{what}, counted from 0; -1 lets the seed choose."
    return Param(name, label, -1, -1, 10**9, (-1, 99), 1, help=help)


def count_param(name: str, label: str, default: int, low: int, help: str) -> Param:
    """Return a setting for a small whole number."""
    return Param(name, label, default, low, 100, (low, 6), 1, help=help)


def pick_node(graph: Graph, node: int, rng: Stream) -> int:
    """Return `node` once it is checked, or a random node for -1."""
    if node >= graph.n_nodes:
        raise InputError(f"There is no node {node}: the nodes are 0 to {graph.n_nodes - 1}.")
    return node if node >= 0 else int(below(rng, graph.n_nodes, 1)[0])
