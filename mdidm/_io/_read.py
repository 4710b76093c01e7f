"""Read graphs from the content of files. Nothing here opens a path or an address."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from mdidm._drafts import Choice, Draft, Parts, Reading, assemble_all, split_columns, split_in
from mdidm._errors import InputError
from mdidm._graphs import (
    Collection,
    Graph,
    Tensors,
    one_hot_codes,
    with_tensors,
    with_unused_labels,
)
from mdidm._io._files import Source, base_name, blame, folder, stem, unpack
from mdidm._io._formats import find_graphs
from mdidm._io._graph_tables import choose_labels, take_labels
from mdidm._io._layouts import LAYOUTS
from mdidm._io._molecules import parse_molecules
from mdidm._params import Param
from mdidm._text import listed, shown
from mdidm._types import Progress

#: In these formats each row is a graph, which is named by its number.
_ROWS = ("JSON arrays", "Parquet")


def _option(name: str, meaning: str, *choices: str) -> Param:
    return Param(name, name.capitalize(), "", choices=choices, help=meaning)


#: The readers' options. The command line derives its flags from them.
OPTIONS = {
    option.name: option
    for option in (
        _option("features", "node attributes to use as features, or degree or constant"),
        _option("categories", "attributes whose numbers are categories"),
        _option("numbers", "attributes that are numbers although they look like categories"),
        _option("codes", "what the integers in OGB's node_feat are", "categories", "numbers"),
        _option("label", "what a node's label is", "name", "category"),
        _option("direction", "how to read the edges", "directed", "undirected"),
        _option("weight", "the edge attribute that holds the weights, or none"),
        _option("relation", "the edge attribute that holds the relations, or none"),
        _option("edge-features", "the edge attributes to use as edge features, or none"),
        _option("negative", "what to do with negative weights", "relations", "drop"),
        _option("duplicates", "what a repeated edge means", "once", "sum"),
        _option("layout", "the kind of a table", *LAYOUTS),
        _option("ends", "the columns of the sources and the targets, by name or from 1, as in 2,3"),
        _option("sides", "whether one id in both columns of ends is one node", "same", "different"),
        _option("graph-column", "the column that says to which graph a row belongs, or none"),
        _option("node-label", "the node attribute that a node classifier should predict, or none"),
        _option("unknown-nodes", "what to do with nodes that a node table lacks", "drop"),
        _option("encoding", "the text's encoding, such as cp1251 or gbk"),
        _option("header", "whether an edge list's first row names its columns", "yes", "no"),
        _option("decimal", "the decimal mark", ".", ","),
        _option("comments", "what rows such as #tag,#other are", "skip", "data"),
        _option("totals", "what a last row or column that adds up the others is", "skip", "data"),
        _option("tables", "whether two tables are one graph or two", "together", "separate"),
        _option("endpoints", "how JSON links name their nodes", "id", "position"),
        _option("hydrogens", "what to do with listed hydrogens", "fold", "keep", "remove"),
        _option("smiles", "the column that holds the SMILES"),
        _option("target", "the column that holds the graphs' labels, or none"),
    )
}


def checked_options(options: Mapping[str, Any] | None) -> dict[str, str]:
    """Return the options that are set, as texts. None and "" leave an option to the reader."""
    found = {}
    for name, value in (options or {}).items():
        name = name.replace("_", "-") if isinstance(name, str) else name
        if name not in OPTIONS:
            raise InputError(f"There is no option {shown(name)}. Use {', '.join(OPTIONS)}.")
        if name == "header" and isinstance(value, bool):
            value = "yes" if value else "no"
        if value is not None and value != "":
            found[name] = OPTIONS[name].check(value)
    return found


@dataclass(frozen=True)
class ImportReport:
    """What was read. The counts are totals, and `edges` counts pairs of distinct nodes.

    `warnings` are those of the `notes` that tell of something unused, guessed or suspicious.
    """

    format: str
    graphs: int
    nodes: int
    edges: int
    directed: bool
    features: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        """Return the report as JSON."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}


@dataclass(frozen=True)
class Import:
    """The graphs, what was understood, and the readings that can be switched."""

    collection: Collection
    format: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    choices: tuple[Choice, ...]
    options: Mapping[str, str]  # with those taken from `like`, so that they alone give this again

    @cached_property
    def report(self) -> ImportReport:
        """The counts and the notes."""
        return describe(self.collection, self.format, self.notes, self.warnings)


def describe(
    graphs: Collection, format: str, notes: Iterable[str], warnings: Iterable[str] = ()
) -> ImportReport:
    """Return the report on a collection that was read as `format`."""
    distinct = dict.fromkeys(
        graph.feature_names or tuple(f"column {i}" for i in range(graph.n_features))
        for graph in graphs
    )
    told = list(notes)
    if len({frozenset(name.split("=")[0] for name in names) for names in distinct}) > 1:
        told.append(
            "The graphs do not all have the same attributes as features; a missing one counts "
            "as 0. Choose the features to make them agree."
        )
    return ImportReport(
        format,
        len(graphs),
        sum(graph.n_nodes for graph in graphs),
        sum(graph.n_edges for graph in graphs),
        any(graph.directed for graph in graphs),
        tuple(dict.fromkeys(name for names in distinct for name in names)),
        tuple(told),
        tuple(warnings),
    )


def _codes_are_categories(drafts: Sequence[Draft], reading: Reading) -> bool:
    """Return whether integers in OGB's `node_feat` become one-hot columns, as its molecules' do."""
    coded = [d for d in drafts if d.array is not None and d.array.dtype == np.int64]
    if not coded:
        return False
    are_flags = all(np.isin(draft.array, (0, 1)).all() for draft in coded)
    of_molecules = any(draft.edge_codes or draft.array.shape[1] == 9 for draft in coded)
    if not (are_flags or of_molecules or reading.answer("codes")):
        reading.warn(
            "The integers in node_feat are read as amounts. If they stand for categories, set the "
            "option codes to 'categories'."
        )
    readings = {"categories": "codes, such as an element's number", "numbers": "amounts or flags"}
    default = "categories" if of_molecules and not are_flags else "numbers"
    question = "What are the integers in node_feat?"
    return reading.choose("codes", question, readings, default) == "categories"


def _graph(parts: Parts, edge_codes: bool, as_categories: bool) -> Graph:
    """Return a graph. With OGB's codes, a model gets those integers whatever the features are."""
    graph = Graph(**parts)
    if (codes := parts["features"]).dtype != np.int64:
        return graph
    if as_categories:
        table, names = one_hot_codes("x", codes)
        graph = graph.replace(features=table, feature_names=names)
    edges = {}
    if (bonds := graph.edge_features) is not None:
        edges["edge_attr"] = bonds.astype(np.int64 if edge_codes else np.float32)
        if as_categories and edge_codes and len(bonds):
            table, names = one_hot_codes("edge_attr", edges["edge_attr"])
            graph = graph.replace(edge_features=table, edge_feature_names=names)
    if graph.weighted:
        edges["edge_weight"] = graph.weights.astype(np.float32)
    tensors = Tensors(graph.n_nodes, np.array(graph.edges), {"x": codes.copy()}, edges)
    return with_tensors(graph, tensors)


def _name_graphs(drafts: Sequence[Draft]) -> None:
    """Name the graphs that have no name after their file, and tell messages where each is from."""
    totals = Counter(draft.file for draft in drafts)
    seen = Counter[str]()
    for draft in drafts:
        own = stem(draft.file)
        number = seen[draft.file]
        seen[draft.file] += 1
        if len(drafts) > 1:
            in_file = f"graph {number} of {draft.file}".removesuffix(" of ")
            draft.origin = in_file if totals[draft.file] > 1 else draft.file
        if draft.names is None and len(draft.sizes) == 1:
            is_row = totals[draft.file] > 1 and draft.format in _ROWS
            draft.names = [f"{own} {number}" if is_row else own]
        elif draft.names is None:
            keys = draft.graph_ids or map(str, range(len(draft.sizes)))
            draft.names = [f"{own} {key}" if key.isdecimal() else key for key in keys]


def _collection(
    drafts: Sequence[Draft], graphs: list[Graph], name: str, reading: Reading
) -> Collection:
    """Return the graphs with the labels, attributes and rows that their drafts give them."""
    labels: list[Any] = []
    rows: list[int] = []
    first_row = 0
    attributes: dict[str, list[Any]] = {key: [] for d in drafts for key in d.attributes}
    for draft in drafts:
        gaps = [None] * len(draft.sizes)
        rows += [first_row + row for row in draft.rows or range(len(gaps))]
        first_row += len(gaps) + draft.skipped
        labels.extend(gaps if draft.labels is None else draft.labels)
        for key, column in attributes.items():
            column.extend(draft.attributes.get(key, gaps))
    splits = split_columns(attributes) if drafts[0].roles is None else {}
    if len(splits) == 1:
        (attributes["split"],) = splits.values()
        reading.note("The graphs' split is kept as the attribute 'split'.")
    elif splits:
        reading.warn(f"The columns {listed(splits)} are all splits. Call one 'split' to use it.")
    labelled = any(label is not None for label in labels)
    reading.count("Graphs without a label", labelled and sum(x is None or x != x for x in labels))
    about: dict[str, Any] = {"attributes": attributes, "name": name, "rows": rows}
    return Collection(graphs, labels if labelled else None, decision=reading.decision, **about)


def build_collection(
    drafts: Sequence[Draft],
    name: str,
    reading: Reading,
    wanted: range | None = None,
    progress: Progress | None = None,
) -> Import:
    """Settle one decision for all the drafts, and build their `wanted` graphs by it."""
    _name_graphs(drafts)
    of_molecules = [draft for draft in drafts if draft.molecules]
    unlabelled = [draft for draft in drafts if draft.label_columns is not None]
    part = wanted if [draft.format for draft in drafts] == ["SMILES"] else None
    graphs: list[Graph] = []
    with blame(" + ".join([drafts[0].file, *drafts[0].node_files]) if len(drafts) == 1 else ""):
        # The labels are chosen first, as parsing molecules takes long.
        label = choose_labels(unlabelled, reading) if unlabelled else "none"
        as_categories = _codes_are_categories(drafts, reading)
        molecules = parse_molecules(of_molecules, part, reading, progress)
        assembled = iter(assemble_all([draft for draft in drafts if not draft.molecules], reading))
        if label != "none":
            take_labels(unlabelled, label, reading)
        for draft in drafts:
            draft.sources = draft.targets = draft.sources[:0].copy()  # makes room for the graphs
            draft.edges = {}
            if draft.molecules:
                graphs += islice(molecules, len(draft.sizes))
                continue
            with blame(draft.origin):
                own = [_graph(parts, draft.edge_codes, as_categories) for parts in next(assembled)]
            graphs += with_unused_labels(own) if draft.format == "TU" and not draft.roles else own
    collection = _collection(drafts, graphs, name, reading)
    if wanted is not None and part is None:
        collection = part_of_collection(collection, wanted.start, wanted.stop)
    formats = ", ".join(dict.fromkeys(draft.format for draft in drafts))
    options = {k: v for k, v in reading.decision.items() if k in reading.like} | reading.options
    choices = tuple(reading.choices.values())
    return Import(collection, formats, reading.notes, reading.warnings, choices, options)


def part_of_collection(graphs: Collection, start: int, stop: int | None) -> Collection:
    """Return the graphs from `start` to before `stop`, of which there must be one."""
    if indices := range(len(graphs))[start:stop]:
        return graphs[indices]
    if stop == start + 1 or start == -1:
        raise InputError(f"There is no graph {start}: the graphs are 0 to {len(graphs) - 1}.")
    raise InputError(f"The range holds none of the {len(graphs):,} graphs.")


def _without_split(name: str) -> str:
    """Return a name without its word for a split, such as `mutag` for `mutag_train`."""
    parts = re.split(r"([\W_]+)", name)
    return "".join(part for part in parts if not split_in(part)).strip("_-.+ ")


def _use_file_names(drafts: Sequence[Draft], given: Sequence[Source], reading: Reading) -> str:
    """Take splits and labels from the names of files and folders. Return the collection's name."""
    paths = [draft.file.split("/") for draft in drafts]
    shared = 0
    while all(len(path) > shared + 1 and path[shared] == paths[0][shared] for path in paths):
        shared += 1
    marks = [next(filter(split_in, path[shared:]), "") for path in paths]
    is_split = all(marks) and len(set(map(split_in, marks))) > 1
    titles = {draft.title for draft in drafts}
    if len(titles) > 1 and not is_split and None not in titles:
        raise InputError("There are several data sets. Read one at a time.")
    folders = [base_name(folder(draft.file)) for draft in drafts]
    has_labels = any(draft.labels is not None or draft.label_columns for draft in drafts)
    if 1 < len(set(folders)) < len(drafts) and folders != marks and not has_labels:
        reading.warn("Each graph's label is the name of its folder.")
        for draft, label in zip(drafts, folders, strict=True):
            draft.labels = [label] * len(draft.sizes)
    name = given[0].name if len(given) == 1 else drafts[0].file
    if len(given) > 1 and len(drafts) > 1 and shared:
        name = paths[0][shared - 1]
    if not is_split:
        title = titles.pop() if len(titles) == 1 else None
        return stem(name) if title is None else title
    for draft, mark in zip(drafts, marks, strict=True):
        draft.attributes.setdefault("split", [split_in(mark)] * len(draft.sizes))
    stems = list(dict.fromkeys(map(stem, marks)))
    for names in (stems, [title or "" for title in titles]):
        if len(common := set(map(_without_split, names))) == 1 and "" not in common:
            return common.pop()
    in_one = len(given) == 1 or (shared and stem(marks[0]) == marks[0])
    return stem(name) if in_one else " + ".join(stems[:3])


def read(
    sources: Source | Iterable[Source],
    options: Mapping[str, str | int | float | bool | None] | None = None,
    *,
    like: Mapping[str, str] | None = None,
    max_nodes: int | None = None,
    wanted: range | None = None,
    progress: Progress | None = None,
) -> Import:
    """Read a graph or a collection from one or more files, whose content decides the format.

    `options` answers the choices of an earlier import, or of an `Ambiguous` error. `like` is the
    decision of another collection. With `max_nodes`, a larger graph is refused, and the app's other
    limits hold too. Only the `wanted` graphs are returned. Any fault raises an `InputError`.
    """
    given = [sources] if isinstance(sources, Source) else list(sources)
    if not given:
        raise InputError("There is no file to read.")
    reading = Reading(checked_options(options), max_nodes, checked_options(like))
    drafts = find_graphs(unpack(given, reading), reading)
    pa.default_memory_pool().release_unused()  # or Arrow keeps the room that the tables took
    name = _use_file_names(drafts, given, reading)
    return build_collection(drafts, name, reading, wanted, progress)
