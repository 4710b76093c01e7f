"""Tables with a graph in each row: its label, its split, its size."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import (
    Draft,
    Reading,
    as_texts,
    is_incidental,
    split_column,
    warn_of_strays,
    words,
)
from mdidm._errors import InputError
from mdidm._io._cells import Cells
from mdidm._io._files import base_name, stem
from mdidm._io._format import Found
from mdidm._io._header import KEYS, find_header, graph_column
from mdidm._io._names import clean_ids
from mdidm._io._node_table import keyed_columns, relist
from mdidm._text import listed, shown

_LABEL = re.compile(r"(graph )?(label|class|y|target)s?")


def take_graph_label(draft: Draft, candidates: Sequence[str], reading: Reading) -> None:
    """Make one of the draft's attributes its labels: the only one that is called so, or can be."""
    named = [key for key in candidates if _LABEL.fullmatch(words(key))]
    likely = named or candidates
    readings = {key: f"the column {shown(key)}" for key in [*named, *candidates][:30]}
    readings["none"] = "the graphs have no labels"
    default = likely[0] if len(likely) == 1 else None
    name = reading.choose("target", "What are the graphs' labels?", readings, default)
    if name == "none":
        return
    if not named and not reading.answer("target"):
        reading.warn(f"The graphs' labels were guessed to be {shown(name)}.")
    if name not in draft.attributes:
        raise InputError(f"There is no column {shown(name)}. Use one of {listed(candidates)}.")
    labels = list(draft.attributes.pop(name))
    warn_of_strays(as_texts(labels).tolist(), "labels", reading)
    whole = [isinstance(v, float) and v.is_integer() and abs(v) < 2**53 for v in labels]
    draft.labels = list(map(int, labels)) if all(whole) else labels


def lift_graph_columns(draft: Draft, reading: Reading) -> None:
    """A label or a split that is repeated on each row of a graph is about that graph."""
    if draft.graph_ids is None or len(draft.sizes) < 2:
        return
    owners = np.repeat(np.arange(len(draft.sizes)), draft.sizes)
    for table, rows in ((draft.edges, owners[draft.sources]), (draft.nodes, owners)):
        for name, column in list(table.items()):
            is_label = _LABEL.fullmatch(words(name)) and draft.labels is None
            if not (is_label or words(name) == "split" or name == reading.options.get("target")):
                continue
            found = dict(zip(rows.tolist(), column, strict=True))
            if len(set(found.values())) > 1 and list(map(found.get, rows.tolist())) == list(column):
                del table[name]
                draft.attributes[name] = list(map(found.get, range(len(draft.sizes))))
                reading.warn(f"{shown(name)} never varies within a graph, so it is the graph's.")
                if words(name) != "split":
                    take_graph_label(draft, [name], reading)


def lists_graphs(cells: Cells, files: Sequence[str], ids: Sequence[str], reading: Reading) -> bool:
    """Whether a table has a row for each of the other `files`, or for each graph of a table."""
    if len(files) < 2 or cells.rest or find_header(cells) is not None:
        return False
    if (key := graph_column(cells.rows[0], reading)) is not None:
        keys = cells.column(key)
        return len(set(keys)) == len(keys) and not any(words(x) in KEYS[1:6] for x in cells.rows[0])
    if len(ids) > 1 and set(clean_ids(cells.column(0))[1:]) == set(ids):
        return True
    wanted = {form(name) for name in files for form in (stem, base_name)}
    fits = (
        len(files) > 2
        and len(files) - 1 <= len(cells.rows) <= len(files)
        and len(cells.rows[0]) > 1
    )
    return fits and len({base_name(key) for key in cells.column(0)} & wanted) == len(files) - 1


def _resize(draft: Draft, keys: Sequence[str], sizes: Sequence[Any], reading: Reading) -> None:
    """Add the nodes without edges that a column `num_nodes` implies. They count from 0 or 1."""
    if not all(isinstance(size, float) and size.is_integer() for size in sizes):
        raise InputError("num_nodes must be a whole number in every row.")
    if dict(zip(keys, sizes, strict=True)) == dict(
        zip(draft.graph_ids or (), draft.sizes, strict=True)
    ):
        return
    for size in sizes:
        reading.admit(int(size))
    first = int("0" not in (draft.ids or ()))
    nodes = [
        (key, str(first + i)) for key, n in zip(keys, sizes, strict=True) for i in range(int(n))
    ]
    relist(draft, [name for _, name in nodes], [key for key, _ in nodes], reading)


def add_graph_table(found: Sequence[Found], cells: Cells, reading: Reading) -> None:
    """Give the graphs the labels and attributes in their rows."""
    if not found or len(cells.rows) < 2:
        raise InputError("A table of graphs needs a row for each, and their edges beside it.")
    known = {form(each.file) for each in found for form in (stem, base_name)}
    known |= {key for each in found for key in each.draft.graph_ids or ()}
    key = graph_column(cells.rows[0], reading)
    keys, table = keyed_columns(cells, known, reading, key)
    warn_of_strays(keys, "graphs' ids", reading)
    sizes = next((table.pop(k) for k in list(table) if words(k) in ("num nodes", "n nodes")), None)
    if sizes and len(found) == 1 and found[0].draft.graph_ids:
        _resize(found[0].draft, keys, sizes, reading)
    elif sizes:
        table["num_nodes"] = sizes
    split = split_column(table) or ("", [])
    candidates = [k for k in table if k not in (split[0], "num_nodes") and not is_incidental(k, ())]
    place, used = {base_name(key): index for index, key in enumerate(keys)}, set()
    for each in found:
        draft, own = each.draft, place.get(base_name(each.file), place.get(stem(each.file)))
        rows = [own] * len(draft.sizes)
        if draft.graph_ids:
            rows = [place.get(base_name(key)) for key in draft.graph_ids]
        used |= set(rows)
        draft.attributes |= {
            k: [None if i is None else v[i] for i in rows] for k, v in table.items()
        }
        if candidates:
            take_graph_label(draft, candidates, reading)
    reading.unused(
        "Graphs that a table lists, but that have no nodes and were left out",
        [key for index, key in enumerate(keys) if index not in used],
    )
    reading.note(f"The graphs' labels and attributes come from {base_name(cells.name)}.")
