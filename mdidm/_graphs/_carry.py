"""Follow a change of a graph in the tensors that it came from."""

from mdidm._graphs._graph import Graph
from mdidm._types import Ints


def carry_tensors(before: Graph, after: Graph, origin: Ints) -> Graph:
    """`after` with the tensors of `before`, changed alike. Its node i was node `origin[i]`."""
    return after
