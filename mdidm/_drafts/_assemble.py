"""From a draft to graphs: settle direction, weights, repeated edges and edge labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._draft import Draft, Parts, Reading
from mdidm._drafts._encoding import encode
from mdidm._drafts._roles import restore
from mdidm._errors import InputError
from mdidm._limits import LARGEST, require_memory
from mdidm._text import listed, shown
from mdidm._types import Floats, Ints

WEIGHTS: tuple[str, ...] = ("weight", "weights", "edge weight", "value", "w", "wt", "count")
WEIGHTS += ("strength", "gewicht", "poids", "peso")
_RELATIONS = ("relation", "type", "edge type", "interaction", "bond", "kind", "label")
#: Each value of an edge label costs two dense columns, so one with more is used only on request.
MOST_RELATIONS = 64


@dataclass(frozen=True)
class _Entries:
    """The stored entries of the adjacency matrix, in row-major order."""

    sources: Ints
    targets: Ints
    weights: Floats
    features: Floats | None
    feature_names: list[str] | None
    shares: Floats | None
    relations: list[str]


def _weights(draft: Draft, table: dict[str, NDArray[Any]], reading: Reading) -> Floats:
    """Each record's weight. Its column leaves `table`."""
    by_words = {_attributes.words(name.split("(")[0]): name for name in table}
    usual = next((by_words[name] for name in WEIGHTS if name in by_words), None)
    if usual and _attributes.words(usual) == "value":
        texts = [v for v in draft.edges[usual] if v is not None]
        usual = usual if any(_attributes.as_number(v) is not None for v in texts) else None
    usable = [name for name in table if table[name].dtype != object or name == usual]
    name = reading.options.get("weight", "none")
    if usable:
        readings = {key: f"the column {shown(key)}" for key in usable[:20]}
        readings["none"] = "every edge has weight 1"
        name = reading.choose("weight", "What are the edge weights?", readings, usual or "none")
    if name == "none":
        if usual:
            del table[usual]
            reading.note(f"The weights in {shown(usual)} were ignored.")
        return np.ones(len(draft.sources))
    if name not in table:
        raise InputError(f"There is no edge attribute {shown(name)} to use as the weight.")
    del table[name]
    raw = draft.edges[name]
    if isinstance(raw, np.ndarray):
        weights = raw.astype(np.float64)
    else:
        gaps = [v is None or v == "" for v in raw]
        weights = np.array([_attributes.as_number(v) for v in raw], dtype=np.float64)
        weights[gaps] = 1
        reading.count("Edges without a weight, which were given 1", 0 if all(gaps) else sum(gaps))
    if (bad := np.flatnonzero(~(np.abs(weights) <= LARGEST))).size:
        raise InputError(
            f"The weight of {draft.edge(bad[0])} is {shown(raw[bad[0]])}, not a finite number."
        )
    if (weights != 1).any():
        reading.note(f"The edge weights come from {shown(name)}.")
    return weights


def _one_way(draft: Draft, weights: Floats, reading: Reading) -> NDArray[np.bool_]:
    """Which records are edges in one direction only."""
    n, proper = draft.n_nodes, draft.sources != draft.targets
    sources, targets = draft.sources[proper], draft.targets[proper]
    keys, first = np.unique(sources * n + targets, return_index=True)
    reverse = keys % n * n + keys // n
    partner = np.minimum(np.searchsorted(keys, reverse), max(len(keys) - 1, 0))
    mutual = keys[partner] == reverse
    unequal = (mutual & (weights[proper][first] != weights[proper][first][partner])).any()
    declared = draft.directed
    if declared is None:  # a stray repeat is no evidence of direction
        declared = unequal or mutual.all() or mutual.sum() >= max(4, 0.2 * len(keys))
    flags = np.broadcast_to(np.asarray(declared, dtype=bool), proper.shape)
    if mutual.all() and not unequal:
        return flags
    readings = {"undirected": "each edge goes both ways", "directed": "from source to target"}
    default = "directed" if flags.any() else "undirected"
    chosen = reading.choose("direction", "Are the edges directed?", readings, default)
    if "direction" in reading.options:
        return np.full(proper.shape, chosen == "directed")
    if draft.directed is None:
        why = ", as some pairs come in both orders" if flags.any() else ""
        reading.note(f"No direction is declared; the edges were read as {chosen}{why}.")
    elif flags.any():
        reading.note("The edges are directed: a node receives only along its incoming edges.")
    return flags


def _edge_attributes(
    draft: Draft, table: dict[str, NDArray[Any]], reading: Reading
) -> tuple[list[str], str | None]:
    """The attributes that become edge features, and the one that gives the relations."""
    asked, kept = reading.options.get("relation"), []
    for name, values in table.items():
        if name == asked:
            table[name] = _attributes.as_texts(draft.edges[name])
        elif _attributes.is_incidental(name, table):
            continue
        elif values.dtype == object:
            if not 0 < len(set(values.tolist()) - {None}) <= MOST_RELATIONS:
                continue
        elif fault := _attributes.first_fault(draft.edges[name], values):
            raise InputError(f"The value {shown(name)} of {draft.edge(fault[0])} is {fault[1]}.")
        elif np.isnan(values).any():
            continue
        kept.append(name)
    if ignored := sorted(table.keys() - set(kept)):
        reading.note(
            "Edge attributes that were ignored, being ids, drawing details, incomplete or of more "
            f"than {MOST_RELATIONS} categories: {listed(ignored)}."
        )
    if asked not in (None, "none", *table):
        raise InputError(f"There is no edge attribute {shown(asked)} to use as the relation.")
    labels = [name for name in kept if table[name].dtype == object]
    if not labels:
        return kept, None
    labels.sort(key=lambda name: (_attributes.words(name) not in _RELATIONS, name))
    readings = {name: f"the values of {shown(name)}" for name in labels} | {"none": "no relations"}
    relation = reading.choose("relation", "What are the edges' relations?", readings, labels[0])
    return kept, None if relation == "none" else relation


def _signed(draft: Draft, weights: Floats, reading: Reading) -> tuple[Floats, Any]:
    """Non-negative weights, and each record's sign if the signs become relations."""
    if not (weights < 0).any() and reading.options.get("negative") != "relations":
        return weights, None
    readings = {
        "relations": "two relations, 'positive' and 'negative', with the absolute weights",
        "drop": "leave the negative edges out",
    }
    question = "How should negative weights be read?"
    if (weights < 0).any():
        first = int(np.argmax(weights < 0))
        question = f"The weight of {draft.edge(first)} is negative ({weights[first]:g}). {question}"
    if reading.choose("negative", question, readings, None) == "drop":
        reading.count("Negative edges that were left out", (weights < 0).sum())
        return np.maximum(weights, 0), None
    reading.note("The signs of the weights became the relations 'positive' and 'negative'.")
    return np.abs(weights), np.where(weights < 0, "negative", "positive")


def _starts(*keys: Ints) -> Ints:
    """Where each run of equal sorted keys starts."""
    changed = np.any([np.diff(key, prepend=-1) != 0 for key in keys], axis=0)
    return np.flatnonzero(changed)


def _merge(weights: Floats, starts: Ints, once: Any, draft: Draft, reading: Reading) -> Floats:
    """One weight for each run of repeated records. `once` leaves out mirror images."""
    largest = np.maximum.reduceat(weights, starts)
    repeats = (np.diff(starts, append=len(weights)) - 1)[once[starts]].sum()
    if len(starts) == len(weights):
        return largest
    differ = (largest != np.minimum.reduceat(weights, starts)).any()
    readings = {"once": "count it once, with its largest weight", "sum": "add up its weights"}
    default = "sum" if differ or draft.multigraph else "once"
    if reading.choose("duplicates", "What does a repeated edge mean?", readings, default) == "sum":
        reading.count("Repeated edges whose weights were added up", repeats)
        return np.add.reduceat(weights, starts)
    reading.count("Repeated edges that were counted once", repeats)
    return largest


def _entries(draft: Draft, reading: Reading) -> _Entries:
    none = np.zeros(0, dtype=np.int64)
    if not len(draft.sources):
        return _Entries(none, none, np.zeros(0), None, None, None, [])
    table = {name: _attributes.typed(name, raw, reading) for name, raw in draft.edges.items()}
    given = _weights(draft, table, reading)
    reading.count("Edges of weight 0, which is the same as no edge", (given == 0).sum())
    one_way = _one_way(draft, given, reading)
    kept, relation = _edge_attributes(draft, table, reading)
    weights, labels = _signed(draft, given, reading)
    if labels is not None:
        table["sign"], kept = labels.astype(object), list(dict.fromkeys([*kept, "sign"]))
    elif relation is not None:
        labels = np.array([text or "unlabelled" for text in table[relation]], dtype=object)
        reading.note(f"The edge label {shown(relation)} gives the relations.")
    relations = [] if labels is None else sorted(set(labels.tolist()))
    _attributes.warn_of_spellings(relations, "relations", reading)
    position = {name: index for index, name in enumerate(relations)}
    kinds = np.zeros(len(weights), dtype=np.int64)
    if labels is not None:
        kinds = np.array([position[text] for text in labels.tolist()], dtype=np.int64)

    forward = np.flatnonzero(weights > 0)
    if not forward.size:
        return _Entries(none, none, np.zeros(0), None, None, None, [])
    mirrored = forward[~one_way[forward] & (draft.sources != draft.targets)[forward]]
    sources = np.concatenate([draft.sources[forward], draft.targets[mirrored]])
    targets = np.concatenate([draft.targets[forward], draft.sources[mirrored]])
    records = np.concatenate([forward, mirrored])
    keys = sources * draft.n_nodes + targets
    # Sorting by record too makes both directions of an edge add up in the same order.
    order = np.lexsort((records, kinds[records], keys))
    sources, targets, records, keys = sources[order], targets[order], records[order], keys[order]
    runs, starts = _starts(keys, kinds[records]), _starts(keys)
    merged = _merge(weights[records], runs, one_way[records] | (sources <= targets), draft, reading)
    entry = np.searchsorted(starts, runs, side="right") - 1
    reading.count("Self-loops, which were kept", (sources[starts] == targets[starts]).sum())

    shares = features = names = None
    if kept:
        features, names = encode(table, kept)
        size = 40 * len(records) * (len(names) + len(relations))
        require_memory(size, "Keeping the edges' attributes", "Leave some out of the file.")
        features = features[records]
        largest = np.maximum.reduceat(features, starts)
        mean = np.add.reduceat(features, starts) / np.diff(starts, append=len(records))[:, None]
        numeric = np.array([name in table for name in names])
        differ = numeric & (largest != np.minimum.reduceat(features, starts))
        if differ.any():
            reading.note("The numeric attributes of repeated edges were averaged.")
        features = np.where(differ, mean, largest)
        names = [name.removeprefix(_attributes.FEATURE) for name in names]
        reading.note(f"Edge features, which distances use only on request: {listed(kept)}.")
    if relations:
        shares = np.zeros((len(starts), len(relations)))
        shares[entry, kinds[records[runs]]] = merged
    total = np.bincount(entry, weights=merged).astype(np.float64)
    return _Entries(sources[starts], targets[starts], total, features, names, shares, relations)


def _relations(entries: _Entries, span: slice, matrix: Any) -> Any:
    if entries.shares is None or not matrix.nnz:
        return None
    shares = entries.shares[span]
    if np.count_nonzero(shares) == len(shares):  # a label for each edge is the faster form
        return [entries.relations[index] for index in shares.argmax(axis=1)]
    return {
        name: sparse.csr_array((share, matrix.indices, matrix.indptr), shape=matrix.shape)
        for name, share in zip(entries.relations, shares.T, strict=True)
    }


def assemble(draft: Draft, reading: Reading) -> list[Parts]:
    """The parts of each graph of a draft. They share their feature columns."""
    if draft.roles is not None:
        return [restore(draft, reading)]
    names = _attributes.take_names(draft, reading)
    entries = _entries(draft, reading)
    degrees = np.bincount(entries.targets, minlength=draft.n_nodes)
    attributes, features, feature_names = _attributes.node_features(draft, degrees, reading)
    pointers = np.searchsorted(entries.sources, np.arange(draft.n_nodes + 1))
    graphs, start = [], 0
    for index, size in enumerate(draft.sizes):
        rows, span = slice(start, start + size), slice(pointers[start], pointers[start + size])
        parts = entries.targets[span] - start, pointers[start : start + size + 1] - span.start
        matrix = sparse.csr_array((entries.weights[span], *parts), shape=(size, size))
        graph = {
            "adjacency": matrix,
            "features": features[rows],
            "feature_names": feature_names,
            "node_names": None if names is None else names[rows],
            "node_attributes": {key: values[rows] for key, values in attributes.items()},
            "edge_features": None if entries.features is None else entries.features[span],
            "edge_feature_names": entries.feature_names,
            "relations": _relations(entries, span, matrix),
            "name": draft.names[index] if draft.names else "",
        }
        graphs.append(graph)
        start += size
    return graphs
