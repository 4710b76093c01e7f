"""What a new network starts from: its columns, and random layers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mdidm._distances import UNLABELLED, relation_names
from mdidm._errors import InputError
from mdidm._graphs import (
    Graph,
    aligned_edge_features,
    aligned_node_features,
    as_collection,
)
from mdidm._models._columns import Columns
from mdidm._models._design import Design
from mdidm._models._layers._model_distance import ModelDistance
from mdidm._models._weights import Layer, with_norm
from mdidm._params import Param


def inputs_of(
    in_dim: int | Iterable[Graph], law: ModelDistance, edge_features: bool
) -> tuple[Columns, Columns, ModelDistance]:
    """The node columns, the edge columns, and the law with the relations that it will know."""
    if in_dim is None or np.isscalar(in_dim):
        if edge_features or law.relations != "off":
            raise InputError(
                "To use edge features or relations, pass some graphs in place of in_dim, so that "
                "the network can learn their names."
            )
        return Columns(Param("in_dim", "Features", 1, 1, 1e6).check(in_dim)), Columns(), law
    graphs = as_collection(in_dim, "in_dim")
    edges = _columns(graphs, of_edges=True) if edge_features else Columns()
    if edge_features and not edges.width:
        raise InputError("edge_features is on, but none of these graphs has edge features.")
    known = () if law.relations == "off" else relation_names(graphs) or (UNLABELLED,)
    law = replace(law, known_relations=known, edge_width=edges.width)
    return _columns(graphs, of_edges=False), edges, law


def _columns(graphs: Sequence[Graph], *, of_edges: bool) -> Columns:
    """Return the columns that the graphs have between them."""
    tables, names = (aligned_edge_features if of_edges else aligned_node_features)(graphs)
    return Columns(tables[0].shape[1], names)


def random_layer(
    rng: np.random.RandomState, design: Design, rows: int, width: int, own: float, other: float
) -> Layer:
    first = with_norm(rng, rows, width, own)
    if design.aggregation != "sum":
        neighbours = [with_norm(rng, rows, width, other) for _ in range(design.law.n_laws)]
    else:
        neighbours = [
            with_norm(rng, rows, rows, other) if design.message_map else other * np.eye(rows)
        ]
    edge = with_norm(rng, design.law.n_tags, width, other)
    bias = 0.1 * rng.standard_normal(width)
    return Layer(first, np.stack(neighbours), edge, bias if design.biased else np.zeros(width))
