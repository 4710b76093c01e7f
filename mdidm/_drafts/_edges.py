"""From records of edges to a matrix: settle direction, weights, repeats and edge labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import _columns
from mdidm._drafts._columns import Typed, split_names, words
from mdidm._drafts._draft import Draft, positions
from mdidm._drafts._reading import Reading
from mdidm._errors import InputError
from mdidm._limits import LARGEST, require_memory
from mdidm._text import listed, shown
from mdidm._types import Floats, Ints

_SURE_WEIGHTS = ("weight", "weights", "edge weight", "value")
#: The others may as well be plain attributes, so the user is asked.
WEIGHTS = (*_SURE_WEIGHTS, "w", "wt", "count", "strength", "gewicht", "poids", "peso")
_RELATIONS = ("relation", "type", "edge type", "interaction", "bond", "kind", "label")
#: Each value of an edge label costs two dense columns, so one with more is used only on request.
_MOST_RELATIONS = 64


@dataclass(frozen=True)
class Adjacency:
    """A draft's matrix in CSR form, with each entry's features and its weight in each relation."""

    matrix: Any
    features: Floats | None = None
    feature_names: list[str] | None = None
    shares: Floats | None = None
    relations: Sequence[str] = ()


def _take_weights(draft: Draft, table: Typed, reading: Reading) -> Floats:
    """Remove the column of weights from `table`, and return each record's weight."""
    by_words = {words(name.split("(")[0]): name for name in table}
    if "value" in by_words and np.isnan(_columns.as_numbers(draft.edges[by_words["value"]])).all():
        del by_words["value"]  # it is a label
    usual = [by_words[name] for name in WEIGHTS if name in by_words][:1]
    numeric = [name for name in table if table[name].dtype != object]
    sure = [name for name in usual if words(name.split("(")[0]) in _SURE_WEIGHTS]
    question = "What are the edge weights?"
    name = reading.choose_column("weight", question, usual, numeric, table, is_sure=sure == usual)
    if name == "none":
        for ignored in sure:
            del table[ignored]
            reading.note(f"The weights in {shown(ignored)} were ignored, as asked.")
        return np.broadcast_to(1.0, draft.sources.shape)
    del table[name]
    raw = draft.edges[name]
    weights = _columns.as_numbers(raw)
    if not isinstance(raw, np.ndarray):
        gaps = [value is None or value == "" for value in raw]
        weights[gaps] = 1
        reading.count("Edges without a weight, which were given 1", 0 if all(gaps) else sum(gaps))
    for row in np.flatnonzero(~(np.abs(weights) <= LARGEST)):
        place = draft.edge(row)
        raise InputError(f"The weight of {place} is {shown(raw[row])}, not a finite number.")
    if (weights != 1).any():
        reading.note(f"The edge weights come from {shown(name)}.")
    reading.count("Edges of weight 0, which is the same as no edge", (weights == 0).sum())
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


def _run_starts(keys: Ints) -> Ints:
    """Return where each run of equal sorted keys starts."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])


def _pair_keys(draft: Draft) -> Ints:
    """Return a number for each record that is the same for an edge and its reverse."""
    keys: Ints = np.minimum(draft.sources, draft.targets, dtype=np.int64)
    keys *= draft.n_nodes
    keys += np.maximum(draft.sources, draft.targets)
    return keys


def _count_mutual(draft: Draft, weights: Floats) -> tuple[int, int, bool]:
    """Return the numbers of edges and of mutual ones, and whether reverses differ in weight."""
    keys = _pair_keys(draft)
    keys <<= 1
    keys |= draft.sources > draft.targets  # an edge and its reverse are neighbours once sorted
    is_proper = draft.sources != draft.targets
    keys = keys[is_proper]
    if is_weighted := bool(np.ptp(weights)):
        keys, records = _sort_records(keys, np.flatnonzero(is_proper))
    else:
        keys.sort()
    starts = _run_starts(keys)
    twins = np.flatnonzero(np.diff(keys[starts] >> 1) == 0)
    differ = is_weighted and weights[records[starts[twins]]] != weights[records[starts[twins + 1]]]
    return len(starts), 2 * len(twins), bool(np.any(differ))


def _settle_direction(drafts: Sequence[Draft], weights: Sequence[Floats], reading: Reading) -> None:
    """Set each draft's `directed`.

    An undirected file lists each edge once, or each in both orders. Where neither holds and
    nothing is declared, the edges are directed if most come in both orders or two directions
    differ in weight. Fewer may be slips, so the user is asked.
    """
    asymmetric = []  # the drafts to which the direction matters
    n_edges = n_mutual = 0
    is_directed = False
    for draft, own in zip(drafts, weights, strict=True):
        edges, mutual, unequal = _count_mutual(draft, own)
        if draft.multigraph is None and not np.all(draft.directed) and mutual == edges > 0:
            draft.multigraph = False  # it lists every edge from both ends
        if mutual == edges and not unequal:
            draft.directed = True if draft.directed is None else draft.directed
            continue
        asymmetric.append(draft)
        is_directed |= unequal if draft.directed is None else bool(np.any(draft.directed))
        if draft.directed is None:
            n_edges += edges
            n_mutual += mutual
    if not asymmetric:
        return
    default: str | None = "undirected"
    question = "Are the edges directed?"
    if is_directed or 2 * n_mutual > n_edges:
        default = "directed"
    elif n_mutual:
        default = None
        question = f"Of {n_edges:,} edges, {n_mutual:,} have their reverse. {question}"
    readings = {"undirected": "each edge goes both ways", "directed": "from source to target"}
    chosen = reading.choose("direction", question, readings, default)
    if chosen == "directed" and not is_directed and not reading.answer("direction"):
        reading.warn(
            f"Of {n_edges:,} edges, only {n_mutual:,} have their reverse, so all were read as "
            "directed. If all go both ways, set the option direction to 'undirected'."
        )
    for draft in asymmetric:
        if "direction" in reading.options:
            draft.directed = chosen == "directed"
        elif draft.directed is None:
            draft.directed = chosen == "directed"
            reading.note(f"No direction is declared; the edges were read as {chosen}.")
        elif np.any(draft.directed) and chosen == "undirected":
            draft.directed = False
            reading.warn("The edges are directed, but were read as undirected like the others.")
        elif np.any(draft.directed):
            reading.note("The edges are directed: a node receives only along incoming edges.")


def _reverses_differ(draft: Draft, table: Typed) -> bool:
    """Return whether some edge has other values in `table` than its reverse."""
    columns = [column.tolist() for column in table.values()]
    sources = draft.sources.tolist()
    targets = draft.targets.tolist()
    forth = set(zip(sources, targets, *columns, strict=True))
    return forth != set(zip(targets, sources, *columns, strict=True))


def _is_feature(name: str, owners: Sequence[tuple[Draft, Typed]]) -> bool:
    """Return whether an attribute of the drafts `owners` is an edge feature by default."""
    if any(_columns.is_incidental(name, table) for _, table in owners):
        return False
    values = np.concatenate([table[name] for _, table in owners])
    if values.dtype == object:
        kinds = len(set(values.tolist()) - {None})
        return kinds > 0 and (kinds <= _MOST_RELATIONS or owners[0][0].format == "TU")
    for draft, table in owners:
        if fault := _columns.first_fault(draft.edges[name], table[name]):
            raise InputError(f"The value {shown(name)} of {draft.edge(fault[0])} is {fault[1]}.")
    return not np.isnan(values).any()


def _choose_features(drafts: Sequence[Draft], tables: Sequence[Typed], reading: Reading) -> str:
    """Leave only the edge features in `tables`. Return the one that is the relation, or "none"."""
    pairs = zip(drafts, tables, strict=True)
    owners = _columns.pooled(dict.fromkeys(pair[1], pair) for pair in pairs)
    asked = reading.options.get("relation", reading.like.get("relation", "none"))
    for draft, table in owners.get(asked, ()):
        table[asked] = _columns.as_texts(draft.edges[asked])
    if wanted := split_names(reading.answer("edge-features")):
        kept = [k for k in owners if k in (asked, *wanted) or k.partition("[")[0] in wanted]
    else:
        kept = [name for name in owners if name == asked or _is_feature(name, owners[name])]
        reading.unused(
            "Edge attributes that were ignored, being ids, drawing details, incomplete or of more "
            f"than {_MOST_RELATIONS} categories",
            [name for name in owners if name not in kept],
        )
    known = {"none", *owners, *(name.partition("[")[0] for name in owners)}
    if unknown := set(split_names(reading.options.get("edge-features", ""))) - known:
        raise InputError(f"There is no edge attribute {shown(min(unknown))} to use as a feature.")
    if owners:
        reading.settled["edge-features"] = _columns.join_names(kept, owners) or "none"
    for table in tables:
        for name in table.keys() - kept:
            del table[name]
    labels = sorted(name for name in kept if owners[name][0][1][name].dtype == object)
    for name in labels:
        texts = (text for _, table in owners[name] for text in table[name].tolist())
        _columns.warn_of_slips(texts, f"values of {shown(name)}", reading)
    named = [name for name in labels if words(name) in _RELATIONS]
    likely = labels if len(labels) == 1 else named
    question = "What are the edges' relations?"
    relation = reading.choose_column("relation", question, likely, labels, owners)
    if relation != asked and likely and not named:
        reading.warn(
            f"The edges' relations are guessed to be {shown(relation)}. Set the option relation "
            "to confirm it, or to none."
        )
    return relation


def _signed(draft: Draft, weights: Floats, reading: Reading) -> tuple[Floats, Any]:
    """Return non-negative weights, and each record's sign if the signs become relations."""
    negative = weights < 0
    if not negative.any() and reading.answer("negative") != "relations":
        return weights, None
    readings = {
        "relations": "two relations, 'positive' and 'negative', with the absolute weights",
        "drop": "leave the negative edges out",
    }
    question = "How should negative weights be read?"
    for row in np.flatnonzero(negative)[:1]:
        question = f"The weight of {draft.edge(row)} is negative ({weights[row]:g}). {question}"
    if reading.choose("negative", question, readings, None) == "drop":
        reading.count("Negative edges that were left out", negative.sum())
        return np.maximum(weights, 0), None
    reading.note("The signs of the weights became the relations 'positive' and 'negative'.")
    return np.abs(weights), np.where(negative, "negative", "positive").astype(object)


class _SortedEdges:
    """The edges of one draft, sorted into runs that repeat one pair of nodes in one relation.

    A key is `(row * n + column) * relations + relation`. An undirected graph is kept above the
    diagonal. In a mixed one, undirected edges come twice.
    """

    def __init__(self, draft: Draft, table: Typed, given: Floats, relation: str, reading: Reading):
        self.draft = draft
        self.table = table
        one_way = np.broadcast_to(np.asarray(draft.directed, bool), given.shape)
        must_join = reading.answer("direction") == "undirected" and one_way.any() and table
        self.mirror = not one_way.any() or bool(must_join and _reverses_differ(draft, table))
        if self.mirror and one_way.any():
            draft.multigraph = bool(draft.multigraph)
        weights, labels = _signed(draft, given, reading)
        if labels is not None:
            table["sign"] = labels
        elif relation in table:
            labels = [text or "unlabelled" for text in table[relation]]
            reading.note(f"The edge label {shown(relation)} gives the relations.")
        self.relations = [] if labels is None else sorted(set(labels))
        records = np.flatnonzero(weights > 0)
        if self.mirror:
            keys = _pair_keys(draft)
            keys = keys[records] if len(records) < len(keys) else keys
        else:
            twice = np.flatnonzero((weights > 0) & ~one_way & (draft.sources != draft.targets))
            keys = np.append(draft.sources[records], draft.targets[twice]) * draft.n_nodes
            keys += np.append(draft.targets[records], draft.sources[twice])
            records = np.append(records, twice)
        if self.relations:
            keys = keys * len(self.relations) + positions(self.relations, labels)[records]
        self.keys, self.records = _sort_records(keys, records)
        self.weights = weights[self.records]
        self.runs = _run_starts(self.keys)
        self.has_repeats = len(self.runs) < len(self.keys)

    def suggests_sum(self) -> bool:
        """Return whether the repeats differ in weight, or are a multigraph's parallel edges."""
        multigraph = self.draft.multigraph
        if multigraph is None:
            multigraph = (np.diff(self.runs, append=len(self.keys)) != 2).any()
        differ = (self.keys[1:] == self.keys[:-1]) & (self.weights[1:] != self.weights[:-1])
        return bool(multigraph or differ.any())

    def _features(self, starts: Ints, reading: Reading) -> tuple[Floats, list[str]]:
        """Return the edge features of each run of records, and their names."""
        features, names = _columns.encode(self.table, list(self.table))
        size = 80 * len(self.records) * len(names)
        require_memory(size, "Keeping the edges' attributes", "Leave some out of the file.")
        features = features[self.records]
        if len(starts) < len(features):
            largest = np.maximum.reduceat(features, starts)
            repeats = np.diff(starts, append=len(features))[:, None]
            numeric = np.array([name in self.table for name in names])
            differ = numeric & (largest != np.minimum.reduceat(features, starts))
            if differ.any():
                reading.note("The numeric attributes of repeated edges were averaged.")
            features = np.where(differ, np.add.reduceat(features, starts) / repeats, largest)
        titles = dict.fromkeys(name.split("[")[0] for name in self.table)
        reading.note(f"Edge features, which distances use only on request: {listed(titles)}.")
        return features, [name.removeprefix(_columns.FEATURE) for name in names]

    def adjacency(self, add_up: bool, reading: Reading) -> Adjacency:
        """Return the matrix, with one entry for each pair of nodes. The records are used up."""
        keys = self.keys[self.runs]
        weights = self.weights
        starts = self.runs
        if self.has_repeats:
            weights = (np.add if add_up else np.maximum).reduceat(weights, starts)
            how = "whose weights were added up" if add_up else "that were counted once"
            repeats = np.bincount(self.records[1:][self.keys[1:] == self.keys[:-1]])
            reading.count(f"Repeated edges {how}", np.count_nonzero(repeats))
        shares = features = names = None
        if self.relations:
            pairs, kinds = np.divmod(keys, len(self.relations))
            keys, first, entry = np.unique(pairs, return_index=True, return_inverse=True)
            shares = np.zeros((len(keys), len(self.relations)))
            shares[entry, kinds] = weights
            weights = np.bincount(entry, weights).astype(np.float64)
            what = "Edges that repeat in another relation, whose weights were added up"
            reading.count(what, len(set(np.delete(self.records[starts], first).tolist())))
            starts = starts[first]
        if self.table and len(keys):
            features, names = self._features(starts, reading)
        del self.keys, self.records, self.weights, self.runs, starts  # each may be tens of MB
        n = self.draft.n_nodes
        small = np.int32 if max(n, 2 * len(keys)) < 2**31 else np.int64
        pointers = np.searchsorted(keys, np.arange(n + 1) * n).astype(small)
        numbers = np.arange(1, len(keys) + 1, dtype=small)
        matrix = sparse.csr_array((numbers, (keys % n).astype(small), pointers), shape=(n, n))
        matrix = matrix.maximum(matrix.T) if self.mirror else matrix
        reading.count("Self-loops, which were kept", np.count_nonzero(matrix.diagonal()))
        order = matrix.data - 1
        are_alike = len(weights) and np.ptp(weights) == 0
        matrix.data = np.full(len(order), weights[0]) if are_alike else weights[order]
        features, shares = (None if each is None else each[order] for each in (features, shares))
        return Adjacency(matrix, features, names, shares, self.relations)


def settle_edges(drafts: Sequence[Draft], reading: Reading) -> list[Adjacency]:
    """Return each draft's adjacency matrix, with its edges' features and relations."""
    linked = [draft for draft in drafts if len(draft.sources)]
    tables = _columns.typed([draft.edges for draft in linked], reading)
    weights = [_take_weights(d, table, reading) for d, table in zip(linked, tables, strict=True)]
    _settle_direction(linked, weights, reading)
    relation = _choose_features(linked, tables, reading) if linked else "none"
    parts = zip(linked, tables, weights, strict=True)
    edges = [_SortedEdges(draft, table, own, relation, reading) for draft, table, own in parts]
    add_up = False
    if repeating := [each for each in edges if each.has_repeats]:
        readings = {"once": "count it once, with its largest weight", "sum": "add up its weights"}
        question = "What does a repeated edge mean?"
        default = "sum" if any(each.suggests_sum() for each in repeating) else "once"
        is_doubled = default == "once" and any(each.draft.multigraph is None for each in repeating)
        if is_doubled and not reading.answer("duplicates"):
            reading.warn(
                "Every edge is listed exactly twice, and was counted once. For parallel edges, set "
                "the option duplicates to 'sum'."
            )
        add_up = reading.choose("duplicates", question, readings, default) == "sum"
    found = (each.adjacency(add_up, reading) for each in edges)
    return [
        next(found) if len(d.sources) else Adjacency(sparse.csr_array((d.n_nodes, d.n_nodes)))
        for d in drafts
    ]
