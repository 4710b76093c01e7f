"""Match the feature columns of several graphs, by name where they have names."""

from collections.abc import Sequence

import numpy as np

from mdidm._errors import InputError
from mdidm._graphs._graph import Graph
from mdidm._limits import require_memory
from mdidm._types import Floats

Names = tuple[str, ...] | None


def in_columns(table: Floats, names: Names, wanted: Names) -> Floats:
    """`table` with the columns `wanted`: missing ones are 0, and others are left out."""
    if names is None or wanted is None or names == wanted:
        return table
    position = {name: index for index, name in enumerate(wanted)}
    kept = [index for index, name in enumerate(names) if name in position]
    result = np.zeros((len(table), len(wanted)))
    result[:, [position[names[index]] for index in kept]] = table[:, kept]
    return result


def share_no_feature(first: Sequence[Graph], second: Sequence[Graph]) -> bool:
    """Whether both sides name their features, and no attribute is among both."""
    mine, theirs = (
        {name.partition("=")[0] for graph in graphs for name in graph.feature_names or ()}
        for graphs in (first, second)
    )
    return bool(mine and theirs and not mine & theirs)


def _shared_names(tables: Sequence[Floats], names: Sequence[Names], what: str) -> Names:
    named = {each for each in names if each is not None}
    if None not in names:
        if len(named) == 1:
            return named.pop()
        union = tuple(sorted({name for each in named for name in each}))
        size = 8 * len(union) * sum(map(len, tables))
        require_memory(3 * size, f"Matching {len(union):,} {what}", "Choose fewer categories.")
        return union
    widths = sorted({table.shape[1] for table in tables})
    if len(widths) > 1:
        raise InputError(
            f"The graphs have unnamed {what} of different widths ({widths[0]} and {widths[-1]}). "
            "Give them the same width, or name the columns so that they can be matched."
        )
    if len(named) > 1:
        raise InputError(
            f"Some graphs have unnamed {what} while the others name theirs differently, so the "
            "columns cannot be matched. Name the columns of every graph."
        )
    return None


def aligned_node_features(graphs: Sequence[Graph]) -> tuple[list[Floats], Names]:
    """Each graph's features in shared columns, and the names of those."""
    tables, names = [g.features for g in graphs], [g.feature_names for g in graphs]
    shared = _shared_names(tables, names, "features")
    return [in_columns(*each, shared) for each in zip(tables, names, strict=True)], shared


def aligned_edge_features(graphs: Sequence[Graph]) -> tuple[list[Floats], Names]:
    """Likewise for edges. A graph without edge features gets zeros."""
    given = [(g.edge_features, g.edge_feature_names) for g in graphs if g.edge_features is not None]
    shared, width = None, 0
    if given:
        shared = _shared_names([t for t, _ in given], [n for _, n in given], "edge features")
        width = given[0][0].shape[1] if shared is None else len(shared)
    return [
        np.zeros((len(g.weights), width))
        if g.edge_features is None
        else in_columns(g.edge_features, g.edge_feature_names, shared)
        for g in graphs
    ], shared
