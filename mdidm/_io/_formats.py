"""The formats, and which of them takes each file. What none recognises is refused."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._adjacency_list import ADJACENCY_LIST
from mdidm._io._arrays import add_arrays, graph_of
from mdidm._io._cells import Cells, glance
from mdidm._io._dimacs import DIMACS
from mdidm._io._edge_index import EDGE_INDEX
from mdidm._io._edge_list import EDGE_LIST
from mdidm._io._files import File, base_name, blame
from mdidm._io._format import Arrays, Format, Found
from mdidm._io._gin import GIN
from mdidm._io._gml import GML
from mdidm._io._graph6 import GRAPH6
from mdidm._io._graph_table import add_graph_table, lift_graph_columns, lists_graphs
from mdidm._io._gspan import GSPAN
from mdidm._io._json import JSON
from mdidm._io._layouts import LAYOUTS, choose_layout
from mdidm._io._market import MATRIX_MARKET
from mdidm._io._matlab import MATLAB
from mdidm._io._matrix import MATRIX
from mdidm._io._metis import METIS
from mdidm._io._molecule_files import SDF, SPACED_SMILES, MoleculeFile, take_molecules
from mdidm._io._molecules import read_molecules
from mdidm._io._names import compose_names
from mdidm._io._node_table import add_node_tables, part_tables
from mdidm._io._numpy import NUMPY
from mdidm._io._ogb import OGB
from mdidm._io._pajek import PAJEK
from mdidm._io._parquet import PARQUET
from mdidm._io._refused import REFUSED_BINARY, REFUSED_TEXT
from mdidm._io._saved_tables import CSV_EXPORT
from mdidm._io._tu import TU
from mdidm._io._workbook import WORKBOOK
from mdidm._io._xml import XML
from mdidm._text import shown

#: Beside one of these, other files are its documentation.
DATA_SETS = (TU, OGB)
#: Binary formats come first, because the others need the file's text.
OF_FILES: tuple[Format[File], ...] = (
    *(NUMPY, MATLAB, PARQUET, WORKBOOK, REFUSED_BINARY),
    *(XML, JSON, MATRIX_MARKET, PAJEK, REFUSED_TEXT, GML, SDF, SPACED_SMILES),
    *(DIMACS, GSPAN, GIN, METIS, GRAPH6),
)
#: The more particular evidence comes first.
OF_TABLES = (EDGE_INDEX, ADJACENCY_LIST, MATRIX, EDGE_LIST)


def _open(
    file: File, reading: Reading
) -> tuple[str, Sequence[Draft | Cells | Arrays | MoleculeFile]]:
    for format in OF_FILES:
        if format.recognises(file) and (content := format.read(file, reading)):
            return format.name, content
    cells = glance(file.text, reading)
    if not cells.rows:
        raise InputError("The file has no rows apart from comments.")
    del file.text  # it may be large, and is not held twice
    if cells.rest == file.data:
        cells.rest = file.data
    return "table", [cells]


def _read_table(cells: Cells, reading: Reading) -> list[Found]:
    formats = [format for format in OF_TABLES if format.recognises(cells)]
    if asked := reading.options.get("layout"):
        formats = [format for format in OF_TABLES if asked in format.layouts]
        choose_layout(list(LAYOUTS), asked, reading)
    with blame(cells.name):
        for format in formats:
            drafts: Any = format.read(cells if format.streams else cells.whole(reading), reading)
            if drafts:
                return [Found(cells.name, d.format or format.name, d) for d in drafts]
        raise InputError(
            "This is in none of the formats that mdidm reads. It begins with "
            f"{shown(' '.join(cells.rows[0]))}, and an edge needs a source and a target."
        )


def _join(
    found: list[Found], tables: list[Cells], arrays: list[tuple[str, str, Arrays]], reading: Reading
) -> list[Found]:
    """Read the tables and arrays that are graphs, and add the others to the graphs."""
    others = [each.file for each in found] + [cells.name for cells in tables]
    ids = [key for each in found for key in each.draft.graph_ids or ()]
    listings = [cells for cells in tables if lists_graphs(cells, others, ids, reading)]
    tables = [cells for cells in tables if not any(cells is other for other in listings)]
    graph_tables, node_tables = part_tables(tables, not found and not arrays, reading)
    found += [each for cells in graph_tables for each in _read_table(cells, reading)]
    if len(found) != 1 or found[0].draft.built:  # no one graph that the arrays could be about
        for name, format, content in arrays:
            with blame(name):
                found.append(Found(name, format, graph_of(content, reading)))
        arrays = []
    add_node_tables(found, node_tables, reading)
    for name, _, content in arrays:
        with blame(name):
            add_arrays(found[0].draft, content, reading)
    for cells in listings:
        with blame(cells.name):
            add_graph_table(found, cells.whole(reading), reading)
    for each in found:
        lift_graph_columns(each.draft, reading)
    return found


def find_graphs(files: Sequence[File], reading: Reading) -> list[Found]:
    """The graphs in `files`, in the files' order."""
    order = {file.name: index for index, file in enumerate(files)}
    found: list[Found] = []
    for bundle in (*DATA_SETS, CSV_EXPORT):
        sets = bundle.find(files)
        used = {file.name for parts in sets for file in parts.values()}
        files = [file for file in files if file.name not in used]
        for parts in sets:
            name = next(iter(parts.values())).name
            place = name if bundle in DATA_SETS else name.rpartition("/")[0] or name
            order[place] = order[name]
            found += [Found(place, bundle.name, draft) for draft in bundle.read(parts, reading)]
        if found and bundle in DATA_SETS:
            others = [base_name(file.name) for file in files]
            reading.unused("Files beside the data set that were not read", others)
            return found
    tables: list[Cells] = []
    arrays: list[tuple[str, str, Arrays]] = []
    records: list[MoleculeFile] = []
    for file in files:
        with blame(file.name):
            format, content = _open(file, reading)
            for item in content:
                if isinstance(item, Cells):
                    item = replace(item, name=f"{file.name}/{item.name}".removesuffix("/"))
                    order[item.name] = order[file.name]
                    tables.append(item)
                elif isinstance(item, MoleculeFile):
                    records.append(item)
                elif isinstance(item, Draft):
                    compose_names(item)
                    found.append(Found(file.name, item.format or format, item))
                else:
                    arrays.append((file.name, format, item))
    molecules, tables = take_molecules(records, tables, reading)
    if molecules:
        found += read_molecules(sorted(molecules, key=lambda each: order[each.name]), reading)
    return sorted(_join(found, tables, arrays, reading), key=lambda each: order[each.file])
