"""The NetworkX graph, molecule or SMILES behind a `Graph`, for the user's own transform."""

import copy
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdidm._drafts import category_text
from mdidm._errors import InputError
from mdidm._graphs._columns import match_edges
from mdidm._graphs._foreign import as_graphs, is_pyg_data
from mdidm._graphs._graph import Graph
from mdidm._graphs._molecules import from_rdkit
from mdidm._graphs._smiles import parse_smiles, quiet_rdkit, read_molecule, write_molecule
from mdidm._graphs._storage import molecule_text, with_fields
from mdidm._text import shown
from mdidm._types import Ints


@dataclass(frozen=True, eq=False)
class SourceObject:
    """`given` was converted to `graph`. `origin` has each present node's position in both.

    A molecule that came as `Data` has `featurise`, which computes its tensors from its `smiles`.
    """

    given: Any
    graph: Graph
    origin: Ints
    featurise: Callable[[Any], Any] | None = None

    def like_given(self, molecule: Any, smiles: str) -> Any:
        """Return an edited molecule as the kind of object that was given, as if read afresh."""
        if isinstance(self.given, str):
            return smiles
        if is_pyg_data(self.given):
            data = copy.copy(self.given)
            data.smiles = smiles
            return data
        return read_molecule(write_molecule(molecule) or smiles, molecule.GetNumAtoms())


def with_source(graph: Graph, given: Any, featurise: Callable[[Any], Any] | None = None) -> Graph:
    """Return the same graph, remembering the object that it was converted from."""
    return with_fields(
        graph, _source=SourceObject(given, graph, np.arange(graph.n_nodes), featurise)
    )


def remembering(items: Sequence[Any], converted: Sequence[Graph] = ()) -> list[Graph]:
    """Convert graphs, molecules or SMILES of one kind, each with its source.

    Molecules keep the hydrogens that they list, since a featuriser may need them.
    """
    if isinstance(items[0], str):
        converted = from_rdkit([_parsed(text, row) for row, text in enumerate(items)], items)
    elif hasattr(items[0], "GetAtoms"):
        converted = from_rdkit(items, hydrogens="keep")
    graphs = []
    for item, graph in zip(items, converted or as_graphs(items), strict=True):
        if not isinstance(item, Graph):
            graph = graph if is_pyg_data(item) else with_source(graph, item)
        elif source_of(graph) is None and (text := molecule_text(graph)) is not None:
            graph = with_source(graph, text.partition("\t")[0])
        graphs.append(graph)
    return graphs


def _parsed(text: Any, row: int) -> Any:
    with quiet_rdkit():
        molecule = parse_smiles(text.strip()) if isinstance(text, str) else None
    if molecule is None:
        raise InputError(f"Molecule {row}, {shown(text)}, is not a valid SMILES string.")
    return molecule


def are_molecules(graphs: Sequence[Graph]) -> bool:
    """Return whether the graphs are all molecules, whose edits obey chemistry."""
    return all(molecule_text(graph) is not None for graph in graphs)


def source_of(graph: Graph) -> SourceObject | None:
    """Return what `with_source` recorded, on this graph or on the one that it was edited from."""
    source: SourceObject | None = graph._source
    return source


def with_edited_source(before: Graph, after: Graph, origin: Ints) -> Graph:
    """Return `after` with the source of `before`. Its node i was node `origin[i]`, or is new."""
    source = source_of(before)
    if source is None:
        return after
    return with_fields(after, _source=replace(source, origin=np.append(source.origin, -1)[origin]))


def edited_networkx(graph: Graph) -> Any:
    """Return the user's NetworkX graph, with its keys and attributes, changed as `graph` was."""
    source = source_of(graph)
    if source is None:
        return graph.to_networkx()
    given = source.given
    old_keys = list(source.given)
    result = type(given)()
    result.graph.update(copy.deepcopy(given.graph))
    keys = []
    for node, old in enumerate(source.origin.tolist()):
        key = old_keys[old]
        if old < 0 or key in result:
            key = next(k for k in range(len(given), len(given) + graph.n_nodes) if k not in result)
        attributes = copy.deepcopy(given.nodes[old_keys[old]])
        keys.append(key)
        result.add_node(key)
        result.nodes[key].update(attributes)
        _write_features(result.nodes[key], graph, node, source)
    if graph.directed and not given.is_directed():
        result = result.to_directed()
    _add_edges(result, keys, graph, source)
    return result


def _write_features(
    attributes: dict[Any, Any], graph: Graph, node: int, source: SourceObject
) -> None:
    """Write the node's changed features into the attributes that they came from."""
    old = source.graph
    before = dict(zip(old.feature_names or (), old.features[source.origin[node]], strict=False))
    for name, value in zip(graph.feature_names or (), graph.features[node].tolist(), strict=False):
        if value == before.get(name, 0):
            continue
        attribute, equals, category = name.partition("=")
        entry = re.fullmatch(r"(.*)\[(\d+)\]", name)
        if equals and attribute in attributes:
            if value == 1:
                known = (own for _, own in source.given.nodes(data=attribute) if own is not None)
                attributes[attribute] = next(
                    (own for own in known if category_text(own) == category),
                    type(attributes[attribute])(category),
                )
        elif name in attributes:
            attributes[name] = value
        elif entry and entry[1] in attributes:
            vector = attributes[entry[1]]
            attributes[entry[1]] = vector = list(vector) if isinstance(vector, tuple) else vector
            vector[int(entry[2])] = value


def _add_edges(result: Any, keys: list[Any], graph: Graph, source: SourceObject) -> None:
    """Add the graph's edges to `result`.

    An edge that stays keeps its attributes, and a new one takes those of an edge like it.
    """
    given = source.given
    old = source.graph
    old_keys = list(source.given)
    old_pairs = [(old_keys[u], old_keys[v]) for u, v in zip(*old.edges, strict=True)]
    own, like = match_edges(old, graph, source.origin)
    templates = np.where(like < 0, own, like)
    for u, v, weight, template in zip(*graph.edges, graph.weights, templates, strict=True):
        if u > v and not result.is_directed():
            continue
        parallel: list[dict[Any, Any]] = [{}]
        factor = weight
        if template >= 0:
            pair = old_pairs[template]
            found = given.get_edge_data(*pair) or given.get_edge_data(*pair[::-1], {})
            parallel = copy.deepcopy(list(found.values()) if given.is_multigraph() else [found])
            factor = weight / old.weights[template]
        for attributes in parallel:
            if factor != 1:
                attributes["weight"] = attributes.get("weight", 1) * factor
            result.add_edges_from([(keys[u], keys[v], attributes)])
