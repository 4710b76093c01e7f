"""Tables with a graph in each row, and the choice of the column that holds the graphs' labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from mdidm import _drafts
from mdidm._drafts import Draft, Reading, as_number, words
from mdidm._errors import InputError
from mdidm._io import _headings
from mdidm._io._cells import MISSING, clean_ids, is_number
from mdidm._io._files import base_name, stem
from mdidm._io._node_tables import replace_nodes
from mdidm._io._table import Table
from mdidm._limits import LARGEST
from mdidm._text import count, listed, shown

#: What a heading or a type says of a column, the strongest evidence for labels first.
_NAMED, _MEASURED, _PLAIN, _COMPUTED = range(4)
LABEL_HEADING = re.compile(r"(graph )?(label|class|y|target)s?|activity|active")
_ID_HEADING = re.compile(
    r"^(num|nr|n|row|idx|serial|unnamed \d+|fold)$|\b(cid|sid|cas|molregno|chemblid|number|no)$"
    r"|smiles"
)
_MEASURED_HEADING = re.compile(r"\b(measured|experiment\w*|expt?l?|observed|obs)\b")
_COMPUTED_HEADING = re.compile(
    r"\b(pred|predict\w*|calc\w*|computed|estimated|simulated|uncertainty|error|std|sd|stdev"
    r"|mass|weight|mw|mol ?wt)\b"
)


def lists_graphs(
    table: Table, tables: Sequence[Table], drafts: Sequence[Draft], reading: Reading
) -> bool:
    """Return whether one of the `tables` has a row for each graph in the others and in `drafts`."""
    if len(tables) + len(drafts) < 2 or not len(table) or _headings.endpoints(table.header):
        return False
    table = table.without_titles(Reading())
    header = table.header or table.row(0)
    if (key := _headings.graph_column(header, reading)) is not None:
        has_nodes = any(words(cell) in _headings.ID_HEADINGS[1:] for cell in header)
        return len(table.distinct(key)) == len(table) and not has_nodes
    ids = {key for draft in drafts for key in draft.graph_ids or ()}
    if any(draft.format == "SDF" for draft in drafts):
        is_keyed = ids & table.distinct(*range(min(len(header), 20)))
        return bool(is_keyed) or len(header) == 1 or not all(map(is_number, header))
    for other in tables:
        if (column := _headings.graph_column(other.header, reading)) is not None:
            ids |= other.distinct(column)
    if len(ids) > 1 and table[-len(ids) :].distinct(0) == ids and len(table) <= len(ids) + 1:
        return True
    files = [draft.file for draft in drafts] + [other.name for other in tables]
    if len(files) < 3 or len(table) not in (len(files) - 1, len(files)) or len(header) < 2:
        return False
    wanted = {form(name) for name in files for form in (stem, base_name)}
    return len(set(map(base_name, table.column(0))) & wanted) == len(files) - 1


def _resize(draft: Draft, keys: Sequence[str], sizes: Sequence[Any], reading: Reading) -> None:
    """Add the nodes without edges that a column `num_nodes` implies. They count from 0 or 1."""
    if not all(isinstance(size, float) and size.is_integer() for size in sizes):
        raise InputError("num_nodes must be a whole number in every row.")
    declared = dict(zip(keys, map(int, sizes), strict=True))
    if declared != dict(zip(draft.graph_ids or (), draft.sizes, strict=True)):
        reading.admit(*declared.values())
        first = int("0" not in draft.node_ids)
        nodes = [(key, str(first + k)) for key, size in declared.items() for k in range(size)]
        replace_nodes(draft, nodes, reading)


def _number_records(draft: Draft, table: Table, reading: Reading) -> list[str]:
    """Return the ids by which row i of a table is record i of an SDF file."""
    if len(table) != len(draft.molecules):
        raise InputError(
            f"It has {count(len(table), 'row')} for the {count(len(draft.molecules), 'record')} "
            f"of {base_name(draft.file)}, and no column holds their titles."
        )
    name = base_name(table.name)
    reading.warn(f"No column of {name} holds the titles, so its rows were taken in order.")
    draft.graph_ids = list(map(str, range(len(table))))
    return list(draft.graph_ids)


def add_graph_table(drafts: Sequence[Draft], table: Table, reading: Reading) -> None:
    """Give the graphs the attributes in their rows, which name them by id, title or file."""
    drafts = [draft for draft in drafts if table.name.startswith(f"{draft.file}.")] or drafts
    known = {form(draft.file) for draft in drafts for form in (stem, base_name)}
    known |= {key for draft in drafts for key in draft.graph_ids or () if key}
    table = _headings.with_key_header(table, known, reading)
    if not drafts or not len(table):
        raise InputError("A table of graphs needs a row for each, and their edges beside it.")
    records = len(drafts[0].molecules)
    is_collection = len(drafts) == 1 and drafts[0].graph_ids
    key = _headings.graph_column(table.header, reading)
    key = _headings.key_column(table, known) if key is None else key
    keys = clean_ids(table.column(key))
    if not table.header:
        names = [f"column {index + 1}" for index in range(table.widths.max())]
        is_pair = len(names) == 2 and key == 0 and not records
        table = replace(table, header=["id", "label"] if is_pair else names)
    columns = _headings.named_columns(table, [] if records else [key], reading)
    sizes = next((name for name in columns if words(name) in ("num nodes", "n nodes")), None)
    candidates = [name for name in columns if name not in (sizes, table.header[key])]
    if is_collection and records and 2 * len(known & {*keys}) <= min(len(keys), records):
        keys = _number_records(drafts[0], table, reading)
        candidates = list(columns)
    _headings.check_keys(keys, table.lines)
    _drafts.warn_of_slips(keys, "graphs' ids", reading)
    if is_collection and sizes and not records:
        _resize(drafts[0], keys, columns.pop(sizes), reading)
    row_of = {form(key): row for form in (base_name, str) for row, key in enumerate(keys)}
    used = set()
    for draft in drafts:
        own = row_of.get(base_name(draft.file), row_of.get(stem(draft.file)))
        rows = [row_of.get(key, own) for key in draft.graph_ids or [""] * len(draft.sizes)]
        used |= set(rows)
        for heading, column in columns.items():
            draft.attributes[heading] = [None if row is None else column[row] for row in rows]
        draft.label_columns = (draft.label_columns or []) + candidates
    unknown = [key for row, key in enumerate(keys) if row not in used]
    reading.unused(f"Rows of {base_name(table.name)} that match no graph", unknown)
    reading.note(f"The graphs' attributes come from {base_name(table.name)}.")


def lift_graph_columns(draft: Draft, reading: Reading) -> None:
    """Make a label or a split that is repeated on each row of a graph an attribute of the graph."""
    target = reading.answer("target")
    owners = draft.graph_of_node
    has_labels = bool(draft.label_columns)
    for columns, rows in ((draft.edges, owners[draft.sources]), (draft.nodes, owners)):
        for name, column in list(columns.items()):
            is_asked = name == target or words(name) == "split"
            if not is_asked and (has_labels or not LABEL_HEADING.fullmatch(words(name))):
                continue
            found = dict(zip(rows.tolist(), column, strict=True))
            varies = is_asked or len(set(found.values())) > 1
            if varies and list(map(found.get, rows.tolist())) == list(column):
                del columns[name]
                draft.attributes[name] = list(map(found.get, range(len(draft.sizes))))
                draft.label_columns = [*(draft.label_columns or ()), name]
                reading.warn(f"{shown(name)} never varies within a graph, so it is the graph's.")


def _is_numeric(column: Sequence[Any]) -> bool:
    """Return whether most of the values that are given are numbers."""
    given = [value for value in column if value is not None]
    return 2 * sum(as_number(value) is not None for value in given) > len(given)


def _evidence(name: str, column: Sequence[Any], of_molecules: bool) -> int | None:
    """Return what speaks for a column as the labels, or None if it cannot be them."""
    heading = words(name)
    distinct = set(column) - {None}
    # In a table of drugs and proteins, "target" is the protein's name or sequence.
    is_protein = of_molecules and heading == "target" and not _is_numeric(column)
    if distinct and LABEL_HEADING.fullmatch(heading) and not is_protein:
        return _NAMED
    if _drafts.is_incidental(name) or _drafts.split_columns({name: column}):
        return None
    if not of_molecules:
        return _PLAIN
    counts_rows = all(isinstance(a, float) and b == a + 1 for a, b in pairwise(column))
    if _ID_HEADING.search(heading) or (counts_rows and len(column) > 3):
        return None
    if not _is_numeric(column):
        return _PLAIN if len(distinct) == 2 < len(column) else None
    if len(distinct) == 1 or _COMPUTED_HEADING.search(heading):
        return _COMPUTED
    return _MEASURED if _MEASURED_HEADING.search(heading) else _PLAIN


def choose_labels(drafts: Sequence[Draft], reading: Reading) -> str:
    """Return the column with the best evidence for the graphs' labels, or "none". Ask on a tie."""
    columns = _drafts.pooled(draft.attributes for draft in drafts)
    candidates = dict.fromkeys(name for draft in drafts for name in draft.label_columns or ())
    ranks = {}
    for name in candidates:
        cells = [cell for column in columns[name] for cell in column]
        if (rank := _evidence(name, cells, bool(drafts[0].molecules))) is not None:
            ranks[name] = rank
    ranked = sorted(ranks, key=ranks.__getitem__)
    best = [name for name in ranked if ranks[name] == ranks[ranked[0]]]
    wanted = reading.answer("target")
    if wanted and wanted not in columns:  # a test set may well lack its training set's labels
        best = []
    offered = best if len(best) > 1 and not wanted else dict.fromkeys([*ranked, *columns])
    chosen = reading.choose_column("target", "What are the graphs' labels?", best, offered, columns)
    rivals = [name for name in ranked if name != chosen]
    if chosen == "none":
        # Such a column is text where its numbers are written as "(5.0)" or "5 mM".
        measured = [name for name in candidates if _MEASURED_HEADING.search(words(name))]
        if measured and not wanted:
            reading.warn(f"There are no labels. The option target can name {listed(measured)}.")
    elif wanted or (ranks[chosen] == _NAMED and not (rivals and "activ" in words(chosen))):
        reading.note(f"The graphs' labels come from {shown(chosen)}.")
    else:
        example = f", such as {listed(rivals, 3)}" if rivals else ""
        reading.warn(
            f"The graphs' labels are guessed to be the column {chosen[:80]!r}. "
            f"If they are in another column{example}, name it in the option 'target'."
        )
    return chosen


def _as_labels(name: str, column: list[Any], graphs: list[str], reading: Reading) -> list[Any]:
    """Return a column as labels, with None for a gap. `graphs` are the names of its rows."""
    gaps = MISSING - {"none", "-"} | {"nan"}  # those two may well be classes
    given = [None if value is None or str(value).lower() in gaps else value for value in column]
    as_classes = name in _drafts.split_names(reading.answer("categories"))
    if not _is_numeric(given) or (as_classes and any(isinstance(value, str) for value in given)):
        _drafts.warn_of_slips(_drafts.as_texts(given), "labels", reading)
        return given
    labels = list(map(as_number, given))
    if strays := [k for k, value in enumerate(given) if value is not None and labels[k] is None]:
        reading.warn(
            f"{count(len(strays), 'value')} of {shown(name)} cannot be read as a number, first "
            f"{shown(given[strays[0]])} for {shown(graphs[strays[0]])}. Those graphs have no "
            "label. If the labels are classes, name their column in the option categories."
        )
    for label, graph in zip(labels, graphs, strict=True):
        if label is not None and abs(label) > LARGEST:
            raise InputError(f"The label of {shown(graph)} is {label:g}, which is too large.")
    if all(label is not None and label.is_integer() and abs(label) < 2**53 for label in labels):
        return [int(label or 0) for label in labels]
    return labels


def take_labels(drafts: Sequence[Draft], name: str, reading: Reading) -> None:
    """Make the attribute `name` the labels of the drafts that have it. Molecules also keep it."""
    drafts = [draft for draft in drafts if name in draft.attributes]
    column = [cell for draft in drafts for cell in draft.attributes[name]]
    graphs = [graph for draft in drafts for graph in draft.names or ()]
    labels = iter(_as_labels(name, column, graphs, reading))
    for draft in drafts:
        draft.labels = list(islice(labels, len(draft.sizes)))
        if not draft.molecules:
            del draft.attributes[name]
