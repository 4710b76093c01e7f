"""Read graphs from the content of files. Nothing here opens a path or an address."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mdidm._drafts import Ambiguous, Choice, Reading, assemble, looks_like_categories
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._io import _tu
from mdidm._io._files import Source, blame, stem, unpack
from mdidm._io._formats import Found, find_graphs
from mdidm._io._options import checked

__all__ = ["Ambiguous", "Choice", "Import", "Report", "Source", "describe", "finish", "read"]


@dataclass(frozen=True)
class Report:
    """What was read. The counts are totals, and `edges` counts pairs of distinct nodes."""

    format: str
    graphs: int
    nodes: int
    edges: int
    directed: bool
    features: tuple[str, ...]
    notes: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"features": list(self.features), "notes": list(self.notes)}


@dataclass(frozen=True)
class Import:
    """The graphs, what was understood, and the readings that can be switched."""

    collection: Collection
    report: Report
    choices: tuple[Choice, ...]
    doubts: tuple[str, ...] = ()  # the notes that suggest a mistake in the file


def _feature_names(graph: Graph) -> Sequence[str]:
    return graph.feature_names or [f"column {i}" for i in range(graph.features.shape[1])]


def describe(collection: Collection, format: str, notes: Iterable[str]) -> Report:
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
    )


def _share_label_reading(found: Sequence[Found], reading: Reading) -> None:
    """A small graph's labels may all differ by chance, so one reading serves all the files."""
    drafts = [each.draft for each in found if each.draft.roles is None]
    votes = [looks_like_categories(d.nodes["label"]) for d in drafts if "label" in d.nodes]
    if len(votes) > 1 and 2 * sum(votes) >= len(votes):
        reading.options.setdefault("label", "category")


def finish(found: Sequence[Found], name: str, reading: Reading) -> Import:
    """Assemble what the readers found into one collection."""
    _share_label_reading(found, reading)
    graphs: list[Graph] = []
    labels: list[Any] = []
    attributes: dict[str, list[Any]] = {key: [] for f in found for key in f.draft.attributes}
    for each in found:
        draft, count = each.draft, len(each.draft.sizes)
        if draft.names is None:
            own = stem(each.file)
            draft.names = [own] if count == 1 else [f"{own} {index}" for index in range(count)]
        with blame(each.file):
            graphs += draft.built or [Graph(**parts) for parts in assemble(draft, reading)]
        labels.extend([None] * count if draft.labels is None else draft.labels)
        for key, column in attributes.items():
            column.extend(draft.attributes.get(key, [None] * count))
    labelled = all(label is not None for label in labels)
    if not labelled and any(label is not None for label in labels):
        reading.note("Some graphs have no label, so the labels are kept only as an attribute.")
        attributes["label"] = labels
    collection = Collection(graphs, labels if labelled else None, attributes=attributes, name=name)
    formats = ", ".join(dict.fromkeys(each.format for each in found))
    report = describe(collection, formats, reading.notes)
    return Import(collection, report, tuple(reading.choices.values()), tuple(reading.doubts))


def read(
    sources: Source | Iterable[Source],
    options: Mapping[str, str | int | float | bool | None] | None = None,
    *,
    max_nodes: int | None = None,
) -> Import:
    """Read a graph or a collection from one or more files, whose content decides the format.

    `options` answers the choices of an earlier import, or of an `Ambiguous` error. A graph of more
    than `max_nodes` nodes is refused. Whatever is wrong with the files raises an `InputError`.
    """
    given = [sources] if isinstance(sources, Source) else list(sources)
    if not given:
        raise InputError("There is no file to read.")
    reading = Reading(checked(options), max_nodes)
    files = unpack(given)
    if data_set := _tu.find_parts(files):
        name, parts = data_set
        drafts = _tu.read_tu(name, parts, reading)
        reading.count("Files beside the TU data set that were ignored", len(files) - len(parts))
        file = given[0].name if len(given) == 1 else name
        saved = _tu.saved_name(parts)
        found = [Found(file, "TU", draft) for draft in drafts]
        return finish(found, name if saved is None else saved, reading)
    found = find_graphs(files, reading)
    name = given[0].name if len(given) == 1 else found[0].file
    if len(given) > 1 and len(found) > 1 and "/" in name:
        name = re.sub(r"/[^/]*$", "", name)
    return finish(found, stem(name), reading)
