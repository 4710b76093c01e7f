"""From records of edges to a matrix: settle direction, weights, repeats and edge labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._draft import Draft, Reading, positions
from mdidm._drafts._encoding import encode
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
class Entries:
    """The stored entries of the adjacency matrix, as compressed rows."""

    pointers: Ints
    targets: Ints
    weights: Floats
    features: Floats | None = None
    feature_names: list[str] | None = None
    shares: Floats | None = None
    relations: list[str] = field(default_factory=list)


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
            reading.note(f"The weights in {shown(usual)} were ignored, as asked.")
        return np.broadcast_to(1.0, draft.sources.shape)
    if name not in table:
        raise InputError(f"There is no edge attribute {shown(name)} to use as the weight.")
    del table[name]
    raw = draft.edges[name]
    if isinstance(raw, np.ndarray):
        weights = np.asarray(raw, dtype=np.float64)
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


def _mutual(draft: Draft, weights: Floats) -> tuple[int, int, bool]:
    """How many ordered pairs are listed, how many with their reverse, and if weights differ."""
    sources, targets = draft.sources, draft.targets
    keys = np.minimum(sources, targets) * draft.n_nodes + np.maximum(sources, targets)
    keys <<= 1
    keys |= sources > targets  # an edge and its reverse are neighbours once sorted
    keys = keys[proper := sources != targets]
    distinct = np.sort(keys)
    starts = _starts(distinct)
    distinct = distinct[starts]
    twins = np.flatnonzero(distinct[1:] ^ distinct[:-1] == 1)
    unequal = False
    if twins.size and np.ptp(weights) > 0:
        first = weights[proper][np.minimum.reduceat(np.argsort(keys), starts)]
        unequal = bool((first[twins] != first[twins + 1]).any())
    return len(starts), 2 * len(twins), unequal


def _one_way(draft: Draft, weights: Floats, reading: Reading) -> NDArray[np.bool_]:
    """Which records are edges in one direction only."""
    pairs, mutual, unequal = _mutual(draft, weights)
    declared = draft.directed
    if declared is None:  # a stray repeat is no evidence of direction
        declared = unequal or mutual == pairs or mutual >= max(4, 0.2 * pairs)
    flags = np.broadcast_to(np.asarray(declared, dtype=bool), weights.shape)
    if draft.multigraph is None and not flags.all() and mutual == pairs > 0:
        draft.multigraph = False  # it lists every edge from both ends
    if mutual == pairs and not unequal:
        return flags
    readings = {"undirected": "each edge goes both ways", "directed": "from source to target"}
    default = "directed" if flags.any() else "undirected"
    chosen = reading.choose("direction", "Are the edges directed?", readings, default)
    if "direction" in reading.options:
        return np.full(weights.shape, chosen == "directed")
    if draft.directed is None:
        why = ", as some pairs come in both orders" if flags.any() else ""
        reading.note(f"No direction is declared; the edges were read as {chosen}{why}.")
    elif flags.any():
        reading.note("The edges are directed: a node receives only along its incoming edges.")
    return flags


def _reverses_differ(draft: Draft, columns: list[NDArray[Any]]) -> bool:
    """Whether some edge has other values in these columns than its reverse."""
    texts = (c.astype(str) if c.dtype == object else c for c in columns)
    codes = [np.unique(column, return_inverse=True)[1] for column in texts]
    ends = draft.sources, draft.targets
    forth, back = (np.unique(np.column_stack([*e, *codes]), axis=0) for e in (ends, ends[::-1]))
    return not np.array_equal(forth, back)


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
            kinds = len(set(values.tolist()) - {None})
            if not kinds or (kinds > MOST_RELATIONS and not draft.numbered):
                continue
        elif fault := _attributes.first_fault(draft.edges[name], values):
            raise InputError(f"The value {shown(name)} of {draft.edge(fault[0])} is {fault[1]}.")
        elif np.isnan(values).any():
            continue
        kept.append(name)
    reading.unused(
        "Edge attributes that were ignored, being ids, drawing details, incomplete or of more "
        f"than {MOST_RELATIONS} categories",
        [name for name in table if name not in kept],
    )
    if asked not in (None, "none", *table):
        raise InputError(f"There is no edge attribute {shown(asked)} to use as the relation.")
    labels = [name for name in kept if table[name].dtype == object]
    if not labels:
        return kept, None
    labels.sort(key=lambda name: (_attributes.words(name) not in _RELATIONS, name))
    readings = {name: f"the values of {shown(name)}" for name in labels} | {"none": "no relations"}
    relation = reading.choose("relation", "What are the edges' relations?", readings, labels[0])
    if asked is None and _attributes.words(relation) not in _RELATIONS:
        reading.warn(
            f"The edges' relations are guessed to be {shown(relation)}. Set the option relation "
            "to confirm it, or to none."
        )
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
    changed = np.ones(len(keys[0]), dtype=bool)
    changed[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(changed)


def _merge(weights: Floats, starts: Ints, once: Any, draft: Draft, reading: Reading) -> Floats:
    """One weight for each run of repeated records. `once` leaves out mirror images."""
    if len(starts) == len(weights):
        return weights
    varied = np.ptp(weights) > 0
    largest = np.maximum.reduceat(weights, starts) if varied else weights[: len(starts)]
    repeats = once.sum() - once[starts].sum()
    if draft.multigraph is None:
        draft.multigraph = (
            len(starts) < 20
            or len(weights) % 2 > 0
            or not np.array_equal(starts, np.arange(0, len(weights), 2))
        )
        if not draft.multigraph and "duplicates" not in reading.options:
            reading.warn("Every edge is listed exactly twice, which was taken for an artefact.")
    differ = varied and (largest != np.minimum.reduceat(weights, starts)).any()
    readings = {"once": "count it once, with its largest weight", "sum": "add up its weights"}
    default = "sum" if differ or draft.multigraph else "once"
    if reading.choose("duplicates", "What does a repeated edge mean?", readings, default) == "sum":
        reading.count("Repeated edges whose weights were added up", repeats)
        return np.add.reduceat(weights, starts)
    reading.count("Repeated edges that were counted once", repeats)
    return largest


def _sorted(
    draft: Draft, records: Ints, one_way: NDArray[np.bool_], kinds: Ints
) -> tuple[Ints, Ints]:
    """Each record's place in the matrix, as `row * n + column`, and the records in that order.

    An undirected graph is kept above the diagonal. In a mixed one, undirected edges come twice.
    """
    n, sources, targets = draft.n_nodes, draft.sources, draft.targets
    if len(records) < len(sources):
        sources, targets = sources[records], targets[records]
    if one_way.any():
        twice = ~one_way[records] & (sources != targets)
        keys = np.concatenate([sources * n + targets, targets[twice] * n + sources[twice]])
        records = np.concatenate([records, records[twice]])
    else:
        keys = np.minimum(sources, targets) * n + np.maximum(sources, targets)
    # Repeats go by relation and then by record, so that both directions add up alike.
    bits = len(kinds).bit_length()
    if kinds.any() or (n * n) << bits >= 2**63:
        order = np.lexsort((records, kinds[records], keys))
        return keys[order], records[order]
    keys <<= bits  # sorting one packed number is ten times as fast
    keys |= records
    keys.sort()
    return keys >> bits, keys & ((1 << bits) - 1)


def _compressed(keys: Ints, n: int, *, mirror: bool) -> Any:
    """The matrix whose entry at each of `keys` is that key's number, from 1."""
    small = np.int32 if max(n, 2 * len(keys)) < 2**31 else np.int64
    pointers = np.searchsorted(keys, np.arange(n + 1) * n).astype(small)
    numbers = np.arange(1, len(keys) + 1, dtype=small)
    matrix = sparse.csr_array((numbers, (keys % n).astype(small), pointers), shape=(n, n))
    return matrix.maximum(matrix.T) if mirror else matrix


def _features(
    table: dict[str, NDArray[Any]], kept: list[str], records: Ints, starts: Ints, reading: Reading
) -> tuple[Floats, list[str]]:
    """One row for each run of records."""
    features, names = encode(table, kept)
    size = 80 * len(records) * len(names)
    require_memory(size, "Keeping the edges' attributes", "Leave some out of the file.")
    features = features[records]
    if len(starts) < len(records):
        largest = np.maximum.reduceat(features, starts)
        mean = np.add.reduceat(features, starts) / np.diff(starts, append=len(records))[:, None]
        numeric = np.array([name in table for name in names])
        differ = numeric & (largest != np.minimum.reduceat(features, starts))
        if differ.any():
            reading.note("The numeric attributes of repeated edges were averaged.")
        features = np.where(differ, mean, largest)
    shown_names = dict.fromkeys(name.split("[")[0] for name in kept)
    reading.note(f"Edge features, which distances use only on request: {listed(shown_names)}.")
    return features, [name.removeprefix(_attributes.FEATURE) for name in names]


def settle_edges(draft: Draft, reading: Reading) -> Entries:
    """The adjacency matrix of all the draft's graphs, with its edges' features and relations."""
    n = draft.n_nodes
    empty = Entries(np.zeros(n + 1, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))
    if not len(draft.sources):
        return empty
    table = {name: _attributes.typed(name, raw, reading) for name, raw in draft.edges.items()}
    given = _weights(draft, table, reading)
    reading.count("Edges of weight 0, which is the same as no edge", (given == 0).sum())
    one_way = _one_way(draft, given, reading)
    kept, relation = _edge_attributes(draft, table, reading)
    joins = reading.options.get("direction") == "undirected" and one_way.any() and kept
    if joins and _reverses_differ(draft, [table[name] for name in kept]):
        one_way, draft.multigraph = np.zeros(len(given), dtype=bool), bool(draft.multigraph)
    weights, labels = _signed(draft, given, reading)
    if labels is not None:
        table["sign"], kept = labels.astype(object), list(dict.fromkeys([*kept, "sign"]))
    elif relation is not None:
        labels = np.array([text or "unlabelled" for text in table[relation]], dtype=object)
        reading.note(f"The edge label {shown(relation)} gives the relations.")
    relations = [] if labels is None else sorted(set(labels.tolist()))
    _attributes.warn_of_spellings(relations, "relations", reading)
    kinds: Ints = np.broadcast_to(np.int64(0), weights.shape)
    if labels is not None:
        kinds = positions(relations, labels.tolist())
    if not (weights > 0).any():
        return empty

    keys, records = _sorted(draft, np.flatnonzero(weights > 0), one_way, kinds)
    starts = _starts(keys)
    runs = _starts(keys, kinds[records]) if relations else starts
    mixed = one_way.any() and not one_way.all()
    once = one_way[records] | (keys // n <= keys % n) if mixed else np.ones(len(keys), dtype=bool)
    total = merged = _merge(weights[records], runs, once, draft, reading)
    shares = features = names = None
    if kept:
        features, names = _features(table, kept, records, starts, reading)
    if relations:
        entry = np.searchsorted(starts, runs, side="right") - 1
        total = np.bincount(entry, weights=merged).astype(np.float64)
        reading.count(
            "Edges that repeat in another relation, whose weights were added up",
            once[runs].sum() - once[starts].sum(),
        )
        shares = np.zeros((len(starts), len(relations)))
        shares[entry, kinds[records[runs]]] = merged
    keys = keys[starts]
    del records, starts, runs, once  # millions of edges: each of these is tens of MB
    matrix = _compressed(keys, n, mirror=not one_way.any())
    reading.count("Self-loops, which were kept", np.count_nonzero(matrix.diagonal()))
    order = matrix.data - 1
    features, shares = (None if each is None else each[order] for each in (features, shares))
    total = np.full(len(order), total[0]) if np.ptp(total) == 0 else total[order]
    return Entries(matrix.indptr, matrix.indices, total, features, names, shares, relations)
