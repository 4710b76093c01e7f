"""Read graphs from the content of files. Nothing here opens a path or an address."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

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
from mdidm._io._format import Found
from mdidm._io._formats import find_graphs
from mdidm._io._options import checked
from mdidm._types import Progress

#: In these formats each row is a graph, which is named by its number.
_ROWS = ("JSON arrays", "Parquet", "MATLAB")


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
        """The report as JSON."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}


@dataclass(frozen=True)
class Import:
    """The graphs, what was understood, and the readings that can be switched."""

    collection: Collection
    format: str
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    choices: tuple[Choice, ...]
    options: Mapping[str, str]  # with those taken from `like`, so that they alone give this again

    @cached_property
    def report(self) -> Report:
        """The counts and the notes."""
        return describe(self.collection, self.format, self.notes, self.doubts)


def _feature_names(graph: Graph) -> Sequence[str]:
    return graph.feature_names or [f"column {i}" for i in range(graph.features.shape[1])]


def describe(
    collection: Collection, format: str, notes: Iterable[str], warnings: Iterable[str] = ()
) -> Report:
    """The report on a collection that was read as `format`."""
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


def _typed(graph: Graph, features: Any, whole_edges: bool) -> Graph:
    """Return the graph with integer codes as categories. A model still gets them as integers."""
    codes = features.astype(np.int64)
    table, names = one_hot_codes("x", codes)
    graph = graph.replace(features=table, feature_names=names)
    edges = {}
    if (bonds := graph.edge_features) is not None:
        edges["edge_attr"] = bonds.astype(np.int64 if whole_edges else np.float32)
        if whole_edges and len(bonds):
            table, names = one_hot_codes("edge_attr", edges["edge_attr"])
            graph = graph.replace(edge_features=table, edge_feature_names=names)
    if graph.weighted:
        edges["edge_weight"] = graph.weights.astype(np.float32)
    return with_tensors(graph, Tensors(graph.n_nodes, np.array(graph.edges), {"x": codes}, edges))


def _graphs(draft: Draft, assembled: Sequence[Parts]) -> list[Graph]:
    graphs = []
    draft.sources = draft.targets = draft.sources[:0].copy()  # makes room for the graphs
    draft.edges = {}
    for parts in assembled:
        graph = Graph(**parts)
        if draft.keep_types and parts["features"].dtype.kind in "iu":
            graph = _typed(graph, parts["features"], draft.whole_edges)
        graphs.append(graph)
    return with_unused_labels(graphs) if draft.numbered else graphs


def _name_graphs(found: Sequence[Found]) -> None:
    """Name the graphs that have no name after their file, and tell messages where each is from."""
    totals, seen = Counter(each.file for each in found), Counter[str]()
    for each in found:
        draft, own, number = each.draft, stem(each.file), seen[each.file]
        seen[each.file] += 1
        if len(found) > 1:
            in_file = f"graph {number} of {each.file}".removesuffix(" of ")
            draft.origin = in_file if totals[each.file] > 1 else each.file
        if draft.names is not None:
            continue
        if totals[each.file] > 1 and each.format in _ROWS:
            draft.names = [f"{own} {number}"]
        elif len(draft.sizes) == 1:
            draft.names = [own]
        else:
            keys = draft.graph_ids or map(str, range(len(draft.sizes)))
            draft.names = [f"{own} {key}" if key.isdecimal() else key for key in keys]


def finish(found: Sequence[Found], name: str, reading: Reading) -> Import:
    """Assemble what the readers found into one collection."""
    graphs: list[Graph] = []
    labels: list[Any] = []
    rows: list[int] = []
    first_row = 0
    attributes: dict[str, list[Any]] = {key: [] for f in found for key in f.draft.attributes}
    _name_graphs(found)
    with blame(found[0].file if len(found) == 1 else ""):
        drafts = [each.draft for each in found if not each.draft.built]
        assembled = iter(assemble_all(drafts, reading))
    for each in found:
        draft, count = each.draft, len(each.draft.sizes)
        with blame(each.file):
            graphs += draft.built or _graphs(draft, next(assembled))
        rows += [first_row + row for row in draft.rows or range(count)]
        first_row += count + draft.skipped
        labels.extend([None] * count if draft.labels is None else draft.labels)
        for key, column in attributes.items():
            column.extend(draft.attributes.get(key, [None] * count))
    if found[0].draft.roles is None and (split := split_column(attributes)):
        attributes["split"] = split[1]
        reading.note("The graphs' split is kept as the attribute 'split'.")
    gaps = sum(label is None or label != label for label in labels)
    labelled = any(label is not None for label in labels)
    reading.count("Graphs without a label", gaps * labelled)
    collection = Collection(
        graphs,
        labels if labelled else None,
        attributes=attributes,
        name=name,
        rows=rows,
        decision=reading.decision,
    )
    if reading.wanted is not None and not found[0].draft.partial:
        collection = part_of_collection(collection, reading.wanted.start, reading.wanted.stop)
    formats = ", ".join(dict.fromkeys(each.format for each in found))
    options = {k: v for k, v in reading.decision.items() if k in reading.like} | reading.options
    choices = tuple(reading.choices.values())
    return Import(collection, formats, reading.notes, reading.doubts, choices, options)


def part_of_collection(graphs: Collection, start: int, stop: int | None) -> Collection:
    """The graphs from `start` to before `stop`, of which there must be one."""
    if indices := range(len(graphs))[start:stop]:
        return graphs[indices]
    if stop == start + 1 or start == -1:
        raise InputError(f"There is no graph {start}: the graphs are 0 to {len(graphs) - 1}.")
    raise InputError(f"The range holds none of the {len(graphs):,} graphs.")


def _arrange(found: Sequence[Found], given: Sequence[Source], reading: Reading) -> str:
    """Take splits and labels from the names of files and folders. Return the collection's name."""
    paths = [each.file.split("/") for each in found]
    shared = 0
    while all(len(path) > shared + 1 and path[shared] == paths[0][shared] for path in paths):
        shared += 1
    marks = [next(filter(split_in, path[shared:]), "") for path in paths]
    is_split = all(marks) and len(set(map(split_in, marks))) > 1
    titles = {each.draft.title for each in found}
    if len(titles) > 1 and not is_split and None not in titles:
        raise InputError("There are several data sets. Read one at a time.")
    folders = [base_name(each.file.rpartition("/")[0]) for each in found]
    unlabelled = all(each.draft.labels is None for each in found)
    if 1 < len(set(folders)) < len(found) and unlabelled and folders != marks:
        reading.warn("Each graph's label is the name of its folder.")
        for each, folder in zip(found, folders, strict=True):
            each.draft.labels = [folder] * len(each.draft.sizes)
    name = given[0].name if len(given) == 1 else found[0].file
    if len(given) > 1 and len(found) > 1 and shared:
        name = paths[0][shared - 1]
    if not is_split:
        title = titles.pop() if len(titles) == 1 else None
        return stem(name) if title is None else title
    for each, mark in zip(found, marks, strict=True):
        each.draft.attributes.setdefault("split", [split_in(mark)] * len(each.draft.sizes))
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
    reading = Reading(checked(options), max_nodes, checked(like))
    files = unpack(given, reading)
    if len(files) == 1:  # among several files, a reader cannot know the numbers of its graphs
        reading.wanted, reading.progress = wanted, progress or reading.progress
    found = find_graphs(files, reading)
    reading.wanted = wanted
    return finish(found, _arrange(found, given, reading), reading)
