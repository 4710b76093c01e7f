"""Read graphs from the content of files. Nothing here opens a path or an address."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from mdidm._drafts import (
    Choice,
    Draft,
    Parts,
    Reading,
    assemble_all,
    split_column,
    split_in,
    without_split,
)
from mdidm._errors import InputError
from mdidm._graphs import (
    Collection,
    Graph,
    Tensors,
    one_hot_codes,
    with_tensors,
    with_unused_labels,
)
from mdidm._io._files import Source, base_name, blame, stem, unpack
from mdidm._io._formats import find_graphs
from mdidm._io._layouts import LAYOUTS
from mdidm._params import Param
from mdidm._text import shown
from mdidm._types import Progress

#: In these formats each row is a graph, which is named by its number.
_ROWS = ("JSON arrays", "Parquet", "MATLAB")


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
        _option("tables", "whether two tables are one graph or two", "together", "separate"),
        _option("endpoints", "how JSON links name their nodes", "id", "position"),
        _option(
            "hydrogens", "what to do with a molecule's listed hydrogens", "fold", "keep", "remove"
        ),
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
class Report:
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
    def report(self) -> Report:
        """The counts and the notes."""
        return describe(self.collection, self.format, self.notes, self.warnings)


def _feature_names(graph: Graph) -> Sequence[str]:
    return graph.feature_names or [f"column {i}" for i in range(graph.features.shape[1])]


def describe(
    collection: Collection, format: str, notes: Iterable[str], warnings: Iterable[str] = ()
) -> Report:
    """Return the report on a collection that was read as `format`."""
    distinct = dict.fromkeys(tuple(_feature_names(graph)) for graph in collection)
    told = dict.fromkeys(notes)
    if len({frozenset(name.split("=")[0] for name in names) for names in distinct}) > 1:
        told[
            "The graphs do not all have the same attributes as features; a missing one counts "
            "as 0. Choose the features to make them agree."
        ] = None
    return Report(
        format,
        len(collection),
        sum(graph.n_nodes for graph in collection),
        sum(graph.n_edges for graph in collection),
        any(graph.directed for graph in collection),
        tuple(dict.fromkeys(name for names in distinct for name in names)),
        tuple(told),
        tuple(warnings),
    )


def _has_codes(draft: Draft) -> bool:
    """Return whether the features are integers that a model takes as such, as in OGB."""
    return draft.keep_types and draft.array.dtype.kind in "iu"


def _codes_are_categories(drafts: Sequence[Draft], reading: Reading) -> bool:
    """Return whether a file's integer features become one-hot columns, as OGB's molecules' do."""
    coded = [draft for draft in drafts if _has_codes(draft)]
    if not coded:
        return False
    are_flags = all(np.isin(draft.array, (0, 1)).all() for draft in coded)
    of_molecules = any(draft.whole_edges or draft.array.shape[1:] == (9,) for draft in coded)
    if not (are_flags or of_molecules or reading.answer("codes")):
        reading.warn(
            "The integers in node_feat are read as amounts. If they stand for categories, set the "
            "option codes to 'categories'."
        )
    readings = {"categories": "codes, such as an element's number", "numbers": "amounts or flags"}
    default = "categories" if of_molecules and not are_flags else "numbers"
    question = "What are the integers in node_feat?"
    return reading.choose("codes", question, readings, default) == "categories"


def _with_codes(graph: Graph, codes: Any, whole_edges: bool, as_categories: bool) -> Graph:
    """Return the graph with the integer tensors that a model gets, whatever its features are."""
    codes = codes.astype(np.int64)
    if as_categories:
        table, names = one_hot_codes("x", codes)
        graph = graph.replace(features=table, feature_names=names)
    edges = {}
    if (bonds := graph.edge_features) is not None:
        edges["edge_attr"] = bonds.astype(np.int64 if whole_edges else np.float32)
        if as_categories and whole_edges and len(bonds):
            table, names = one_hot_codes("edge_attr", edges["edge_attr"])
            graph = graph.replace(edge_features=table, edge_feature_names=names)
    if graph.weighted:
        edges["edge_weight"] = graph.weights.astype(np.float32)
    return with_tensors(graph, Tensors(graph.n_nodes, np.array(graph.edges), {"x": codes}, edges))


def _graphs(draft: Draft, assembled: Sequence[Parts], as_categories: bool) -> list[Graph]:
    graphs = []
    draft.sources = draft.targets = draft.sources[:0].copy()  # makes room for the graphs
    draft.edges = {}
    for parts in assembled:
        graph = Graph(**parts)
        if draft.keep_types and parts["features"].dtype.kind in "iu":
            graph = _with_codes(graph, parts["features"], draft.whole_edges, as_categories)
        graphs.append(graph)
    return with_unused_labels(graphs) if draft.numbered else graphs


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
        if draft.names is not None:
            continue
        if totals[draft.file] > 1 and draft.format in _ROWS:
            draft.names = [f"{own} {number}"]
        elif len(draft.sizes) == 1:
            draft.names = [own]
        else:
            keys = draft.graph_ids or map(str, range(len(draft.sizes)))
            draft.names = [f"{own} {key}" if key.isdecimal() else key for key in keys]


def build_collection(drafts: Sequence[Draft], name: str, reading: Reading) -> Import:
    """Settle one decision for all the drafts, and build their graphs by it."""
    graphs: list[Graph] = []
    labels: list[Any] = []
    rows: list[int] = []
    first_row = 0
    attributes: dict[str, list[Any]] = {key: [] for d in drafts for key in d.attributes}
    _name_graphs(drafts)
    as_categories = _codes_are_categories(drafts, reading)
    with blame(" + ".join([drafts[0].file, *drafts[0].side_files]) if len(drafts) == 1 else ""):
        assembled = iter(assemble_all([draft for draft in drafts if not draft.built], reading))
    for draft in drafts:
        count = len(draft.sizes)
        with blame(draft.file):
            graphs += draft.built or _graphs(draft, next(assembled), as_categories)
        rows += [first_row + row for row in draft.rows or range(count)]
        first_row += count + draft.skipped
        labels.extend([None] * count if draft.labels is None else draft.labels)
        for key, column in attributes.items():
            column.extend(draft.attributes.get(key, [None] * count))
    if drafts[0].roles is None and (split := split_column(attributes)):
        attributes["split"] = split[1]
        reading.note("The graphs' split is kept as the attribute 'split'.")
    gaps = sum(label is None or label != label for label in labels)
    labelled = any(label is not None for label in labels)
    reading.count("Graphs without a label", gaps if labelled else 0)
    collection = Collection(
        graphs,
        labels if labelled else None,
        attributes=attributes,
        name=name,
        rows=rows,
        decision=reading.decision,
    )
    if reading.wanted is not None and not drafts[0].partial:
        collection = part_of_collection(collection, reading.wanted.start, reading.wanted.stop)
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
    folders = [base_name(draft.file.rpartition("/")[0]) for draft in drafts]
    unlabelled = all(draft.labels is None for draft in drafts)
    if 1 < len(set(folders)) < len(drafts) and unlabelled and folders != marks:
        reading.warn("Each graph's label is the name of its folder.")
        for draft, folder in zip(drafts, folders, strict=True):
            draft.labels = [folder] * len(draft.sizes)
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
        if len(common := set(map(without_split, names))) == 1 and "" not in common:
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
    files = unpack(given, reading)
    if len(files) == 1:  # among several files, a reader cannot know the numbers of its graphs
        reading.wanted = wanted
        reading.progress = progress or reading.progress
    drafts = find_graphs(files, reading)
    pa.default_memory_pool().release_unused()  # or Arrow keeps the room that the tables took
    reading.wanted = wanted
    return build_collection(drafts, _use_file_names(drafts, given, reading), reading)
