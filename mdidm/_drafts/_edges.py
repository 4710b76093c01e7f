"""From records of edges to a matrix: settle direction, weights, repeats and edge labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mdidm._drafts import _attributes
from mdidm._drafts._attributes import Typed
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


def _weights(draft: Draft, table: Typed, reading: Reading) -> Floats:
    """Return each record's weight. Its column leaves `table`."""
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


def _sort_records(keys: Ints, records: Ints) -> tuple[Ints, Ints]:
    """Return the keys and their records, sorted by key and then by record. `keys` is used up."""
    bits = int(records.max(initial=0)).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.lexsort((records, keys))
        return keys[order], records[order]
    keys <<= bits  # sorting one packed number is ten times as fast
    keys |= records
    keys.sort()
    return keys >> bits, keys & ((1 << bits) - 1)


def _mutual(draft: Draft, weights: Floats) -> tuple[int, int, bool]:
    """Return the numbers of edges and of mutual ones, and whether reverses differ in weight."""
    sources = draft.sources
    targets = draft.targets
    keys = np.minimum(sources, targets) * draft.n_nodes + np.maximum(sources, targets)
    keys <<= 1
    keys |= sources > targets  # an edge and its reverse are neighbours once sorted
    proper = np.flatnonzero(sources != targets)
    keys, records = _sort_records(keys[proper], proper)
    starts = _starts(keys)
    distinct = keys[starts]
    twins = np.flatnonzero(distinct[1:] ^ distinct[:-1] == 1)
    unequal = bool((weights[records[starts[twins]]] != weights[records[starts[twins + 1]]]).any())
    return len(starts), 2 * len(twins), unequal


def _one_way(
    drafts: Sequence[Draft], weights: Sequence[Floats], reading: Reading
) -> list[NDArray[np.bool_]]:
    """Return which records of each draft are edges in one direction only.

    An undirected file lists each edge once, or each in both orders. Where neither holds and
    nothing is declared, the edges are directed if most come in both orders or two directions
    differ in weight. Fewer may be slips, so the user is asked.
    """
    flags: list[Any] = [draft.directed for draft in drafts]
    open_: list[int] = []  # the drafts to which the direction matters
    listed_pairs = mutual_pairs = 0
    directed = False
    for k, draft in enumerate(drafts):
        pairs, mutual, unequal = _mutual(draft, weights[k])
        if draft.multigraph is None and not np.all(flags[k]) and mutual == pairs > 0:
            draft.multigraph = False  # it lists every edge from both ends
        if mutual == pairs and not unequal:
            flags[k] = True if flags[k] is None else flags[k]
            continue
        open_.append(k)
        directed |= unequal if flags[k] is None else bool(np.any(flags[k]))
        if flags[k] is None:
            listed_pairs += pairs
            mutual_pairs += mutual
    if open_:
        default: str | None = "undirected"
        question = "Are the edges directed?"
        if directed or 2 * mutual_pairs > listed_pairs:
            default = "directed"
        elif mutual_pairs:
            default = None
            question = f"Of {listed_pairs:,} edges, {mutual_pairs:,} have their reverse. {question}"
        readings = {"undirected": "each edge goes both ways", "directed": "from source to target"}
        chosen = reading.choose("direction", question, readings, default)
        for k in open_:
            if "direction" in reading.options:
                flags[k] = chosen == "directed"
            elif flags[k] is None:
                flags[k] = chosen == "directed"
                reading.note(f"No direction is declared; the edges were read as {chosen}.")
            elif np.any(flags[k]) and chosen == "undirected":
                flags[k] = False
                reading.warn("The edges are directed, but were read as undirected like the others.")
            elif np.any(flags[k]):
                reading.note("The edges are directed: a node receives only along incoming edges.")
    return [
        np.broadcast_to(np.asarray(f, bool), w.shape) for f, w in zip(flags, weights, strict=True)
    ]


def _reverses_differ(draft: Draft, columns: list[NDArray[Any]]) -> bool:
    """Return whether some edge has other values in these columns than its reverse."""
    texts = (c.astype(str) if c.dtype == object else c for c in columns)
    codes = [np.unique(column, return_inverse=True)[1] for column in texts]
    ends = draft.sources, draft.targets
    forth, back = (np.unique(np.column_stack([*e, *codes]), axis=0) for e in (ends, ends[::-1]))
    return not np.array_equal(forth, back)


def _is_usable(name: str, owners: Sequence[tuple[Draft, Typed]]) -> bool:
    """Return whether an attribute of the drafts `owners` is an edge feature by default."""
    if any(_attributes.is_incidental(name, table) for _, table in owners):
        return False
    values = np.concatenate([table[name] for _, table in owners])
    if values.dtype == object:
        kinds = len(set(values.tolist()) - {None})
        return kinds > 0 and (kinds <= MOST_RELATIONS or owners[0][0].numbered)
    for draft, table in owners:
        if fault := _attributes.first_fault(draft.edges[name], table[name]):
            raise InputError(f"The value {shown(name)} of {draft.edge(fault[0])} is {fault[1]}.")
    return not np.isnan(values).any()


def _edge_attributes(
    drafts: Sequence[Draft], tables: Sequence[Typed], reading: Reading
) -> tuple[set[str], str]:
    """Return the attributes that become edge features, and that of the relations or "none"."""
    pairs = zip(drafts, tables, strict=True)
    owners = _attributes.pooled(dict.fromkeys(pair[1], pair) for pair in pairs)
    asked = reading.options.get("relation", reading.like.get("relation", ""))
    for draft, table in owners.get(asked, ()) if asked else ():
        table[asked] = _attributes.as_texts(draft.edges[asked])
    wanted = _attributes.split_names(reading.answer("edge-features"))
    if wanted:
        kept = [k for k in owners if k in (asked, *wanted) or k.partition("[")[0] in wanted]
    else:
        kept = [name for name in owners if name == asked != "" or _is_usable(name, owners[name])]
    known = {"none", *owners, *(name.partition("[")[0] for name in owners)}
    for option in ("relation", "edge-features"):
        for name in _attributes.split_names(reading.options.get(option, "")):
            if name not in known and reading.options[option] not in known:
                raise InputError(f"There is no edge attribute {shown(name)} to use as {option}.")
    reading.unused(
        "Edge attributes that were ignored, being ids, drawing details, incomplete or of more "
        f"than {MOST_RELATIONS} categories",
        [name for name in owners if name not in kept and not wanted],
    )
    if owners:
        reading.settled["edge-features"] = _attributes.join_names(kept, owners) or "none"
    labels = sorted(name for name in kept if owners[name][0][1][name].dtype == object)
    if not labels:
        return set(kept), "none"
    named = [name for name in labels if _attributes.words(name) in _RELATIONS]
    readings = {name: f"the values of {shown(name)}" for name in labels} | {"none": "no relations"}
    default = named[0] if named else labels[0] if len(labels) == 1 else "none"
    relation = reading.choose("relation", "What are the edges' relations?", readings, default)
    if not asked and not named and relation != "none":
        reading.warn(
            f"The edges' relations are guessed to be {shown(relation)}. Set the option relation "
            "to confirm it, or to none."
        )
    return set(kept), relation


def _signed(draft: Draft, weights: Floats, reading: Reading) -> tuple[Floats, Any]:
    """Return non-negative weights, and each record's sign if the signs become relations."""
    if not (weights < 0).any() and reading.answer("negative") != "relations":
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
    """Return where each run of equal sorted keys starts."""
    changed = np.ones(len(keys[0]), dtype=bool)
    changed[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(changed)


def _sorted(
    draft: Draft, records: Ints, one_way: NDArray[np.bool_], kinds: Ints
) -> tuple[Ints, Ints]:
    """Return the records' sorted places, as `row * n + column`, and the records in that order.

    An undirected graph is kept above the diagonal. In a mixed one, undirected edges come twice.
    """
    n = draft.n_nodes
    sources = draft.sources
    targets = draft.targets
    if len(records) < len(sources):
        sources = sources[records]
        targets = targets[records]
    if one_way.any():
        twice = ~one_way[records] & (sources != targets)
        keys = np.concatenate([sources * n + targets, targets[twice] * n + sources[twice]])
        records = np.concatenate([records, records[twice]])
    else:
        keys = np.minimum(sources, targets) * n + np.maximum(sources, targets)
    # Repeats go by relation and then by record, so that both directions add up alike.
    if not kinds.any():
        return _sort_records(keys, records)
    order = np.lexsort((records, kinds[records], keys))
    return keys[order], records[order]


def _compressed(keys: Ints, n: int, *, mirror: bool) -> Any:
    """Return the matrix whose entry at each of `keys` is that key's number, from 1."""
    small = np.int32 if max(n, 2 * len(keys)) < 2**31 else np.int64
    pointers = np.searchsorted(keys, np.arange(n + 1) * n).astype(small)
    numbers = np.arange(1, len(keys) + 1, dtype=small)
    matrix = sparse.csr_array((numbers, (keys % n).astype(small), pointers), shape=(n, n))
    return matrix.maximum(matrix.T) if mirror else matrix


def _features(
    table: Typed, records: Ints, starts: Ints, reading: Reading
) -> tuple[Floats, list[str]]:
    """Return one row for each run of records."""
    features, names = encode(table, list(table))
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
    shown_names = dict.fromkeys(name.split("[")[0] for name in table)
    reading.note(f"Edge features, which distances use only on request: {listed(shown_names)}.")
    return features, [name.removeprefix(_attributes.FEATURE) for name in names]


class _Records:
    """The edges of one draft, sorted into runs that repeat one pair of nodes in one relation."""

    def __init__(
        self,
        draft: Draft,
        table: Typed,
        given: Floats,
        one_way: Any,
        relation: str,
        reading: Reading,
    ) -> None:
        """`table` holds the edge features."""
        joins = reading.answer("direction") == "undirected" and one_way.any() and table
        if joins and _reverses_differ(draft, list(table.values())):
            one_way = np.zeros(len(given), dtype=bool)
            draft.multigraph = bool(draft.multigraph)
        weights, labels = _signed(draft, given, reading)
        if labels is not None:
            table["sign"] = labels.astype(object)
        elif relation in table:
            labels = np.array([text or "unlabelled" for text in table[relation]], dtype=object)
            reading.note(f"The edge label {shown(relation)} gives the relations.")
        self.relations = [] if labels is None else sorted(set(labels.tolist()))
        _attributes.warn_of_slips(self.relations, "relations", reading)
        self.kinds: Ints = np.broadcast_to(np.int64(0), weights.shape)
        if labels is not None:
            self.kinds = positions(self.relations, labels.tolist())
        self.draft = draft
        self.table = table
        self.one_way = one_way
        self.keys, self.records = _sorted(draft, np.flatnonzero(weights > 0), one_way, self.kinds)
        self.weights = weights[self.records]
        self.starts = self.runs = _starts(self.keys)
        if self.relations:
            self.runs = _starts(self.keys, self.kinds[self.records])
        self.has_repeats = len(self.runs) < len(self.keys)

    def suggests_sum(self, reading: Reading) -> bool:
        """Return whether the repeats differ in weight, or are a multigraph's parallel edges."""
        weights = self.weights
        runs = self.runs
        multigraph = self.draft.multigraph
        if multigraph is None:
            doubled = np.array_equal(runs, np.arange(0, len(weights), 2)) and len(weights) % 2 == 0
            multigraph = len(runs) < 20 or not doubled
            if not multigraph and not reading.answer("duplicates"):
                reading.warn("Every edge is listed exactly twice, which was taken for an artefact.")
        if multigraph or np.ptp(weights) == 0:
            return multigraph
        return bool(
            (np.maximum.reduceat(weights, runs) != np.minimum.reduceat(weights, runs)).any()
        )

    def _count(self, rows: Any) -> int:
        """Return how many edges these rows are. In a mixed graph an undirected edge has two."""
        keys = self.keys[rows]
        n = self.draft.n_nodes
        if self.one_way.all() or not self.one_way.any():
            return len(keys)
        return int(np.count_nonzero(self.one_way[self.records[rows]] | (keys // n <= keys % n)))

    def entries(self, add_up: bool, reading: Reading) -> Entries:
        """Return the matrix, with one entry for each pair of nodes."""
        starts = self.starts
        runs = self.runs
        total = self.weights
        if self.has_repeats:
            total = (np.add if add_up else np.maximum).reduceat(total, runs)
            how = "whose weights were added up" if add_up else "that were counted once"
            reading.count(f"Repeated edges {how}", self._count(slice(None)) - self._count(runs))
        shares = features = names = None
        if self.table and len(runs):
            features, names = _features(self.table, self.records, starts, reading)
        if self.relations:
            entry = np.searchsorted(starts, runs, side="right") - 1
            shares = np.zeros((len(starts), len(self.relations)))
            shares[entry, self.kinds[self.records[runs]]] = total
            total = np.bincount(entry, weights=total).astype(np.float64)
            reading.count(
                "Edges that repeat in another relation, whose weights were added up",
                self._count(runs) - self._count(starts),
            )
        keys = self.keys[starts]
        # With millions of edges, each of these is tens of MB.
        del self.keys, self.records, self.weights, self.starts, self.runs, starts, runs
        matrix = _compressed(keys, self.draft.n_nodes, mirror=not self.one_way.any())
        reading.count("Self-loops, which were kept", np.count_nonzero(matrix.diagonal()))
        order = matrix.data - 1
        features, shares = (None if each is None else each[order] for each in (features, shares))
        alike = len(total) and np.ptp(total) == 0
        total = np.full(len(order), total[0]) if alike else total[order]
        return Entries(
            matrix.indptr, matrix.indices, total, features, names, shares, self.relations
        )


def _settled(drafts: Sequence[Draft], reading: Reading) -> list[Entries]:
    tables = _attributes.typed([draft.edges for draft in drafts], reading)
    weights = [_weights(d, table, reading) for d, table in zip(drafts, tables, strict=True)]
    zeros = sum(np.count_nonzero(each == 0) for each in weights)
    reading.count("Edges of weight 0, which is the same as no edge", zeros)
    one_way = _one_way(drafts, weights, reading)
    kept, relation = _edge_attributes(drafts, tables, reading)
    found = []
    for k, draft in enumerate(drafts):
        table = {name: column for name, column in tables[k].items() if name in kept}
        found.append(_Records(draft, table, weights[k], one_way[k], relation, reading))
    add_up = False
    if sums := [each.suggests_sum(reading) for each in found if each.has_repeats]:
        readings = {"once": "count it once, with its largest weight", "sum": "add up its weights"}
        question = "What does a repeated edge mean?"
        default = "sum" if any(sums) else "once"
        add_up = reading.choose("duplicates", question, readings, default) == "sum"
    return [each.entries(add_up, reading) for each in found]


def settle_edges(drafts: Sequence[Draft], reading: Reading) -> list[Entries]:
    """Return each draft's adjacency matrix, with its edges' features and relations."""
    linked = [draft for draft in drafts if len(draft.sources)]
    found = iter(_settled(linked, reading) if linked else ())
    none = np.zeros(0, dtype=np.int64)
    return [
        next(found) if len(d.sources) else Entries(np.zeros(d.n_nodes + 1, int), none, np.zeros(0))
        for d in drafts
    ]
