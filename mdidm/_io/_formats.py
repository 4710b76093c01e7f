"""Which reader takes each file, and how files that were given together are joined."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._array_files import read_matlab, read_numpy
from mdidm._io._arrays import Arrays, add_arrays, graph_of
from mdidm._io._cells import compose_accents
from mdidm._io._data_sets import read_data_sets
from mdidm._io._files import File, Source, blame, unpack
from mdidm._io._json import read_json
from mdidm._io._layouts import read_graph_table
from mdidm._io._line_formats import (
    read_dimacs,
    read_gin,
    read_graph6,
    read_gspan,
    read_matrix_market,
    read_metis,
)
from mdidm._io._markup import read_gml, read_xml
from mdidm._io._molecule_files import MoleculeFile, read_sdf, read_spaced_smiles, take_molecules
from mdidm._io._molecules import read_molecules
from mdidm._io._pajek import read_pajek
from mdidm._io._side_tables import (
    add_graph_table,
    add_node_tables,
    lift_graph_columns,
    lists_graphs,
    separate_node_tables,
)
from mdidm._io._table import Table, parse_table
from mdidm._io._table_files import limit_nodes, read_parquet, read_workbook

#: A reader returns the drafts, tables, named arrays or molecules in a file, or none if the file
#: is not in its format after all. A text in a reader's place says why the file is refused.
Reader = Callable[[File, Reading], Sequence[Any]] | str

_CONVERT = "which is not read. Save the graph as GraphML."
#: How binary files begin.
_BINARY: dict[bytes, Reader] = {
    rb"\x93NUMPY|PK\x03\x04": read_numpy,
    rb"PK\x03\x04": read_workbook,
    rb"MATLAB 5\.0 MAT": read_matlab,
    rb"PAR1\x15": read_parquet,
    rb"mdidm workspace \d": "an mdidm workspace, not a graph. Open it in the app, as a workspace.",
    rb"\x80[\x02-\x05]": "a pickle, which is never opened. Load it in Python, and pass the object.",
    rb"\xd0\xcf\x11\xe0": "an old Office file. Save it as .xlsx or CSV.",
    rb"MATLAB 7\.3": "a MATLAB 7.3 file, which is not read. Save it with the option -v7.",
    rb"\x89HDF": "an HDF5 file, which is not read. Save its arrays as .npz.",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file, which is not read. Save it as Parquet.",
    rb"SQLite format 3": "an SQLite database. Export its edges as CSV.",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive. Unpack it first.",
    rb"%PDF|\x89PNG|\xff\xd8\xff": "a picture or a PDF, not a graph.",
}
_COMMENTS = r"(?:\s|//.*\n|#.*\n|/\*(?s:.*?)\*/)*+"
#: How texts begin. Any other text is a table.
_TEXT: dict[str, Reader] = {
    r"(?i)<(\?xml|!--|!DOCTYPE|(\w+:)?(graphml|gexf|html)\b)": read_xml,
    r'(?!\[\[[\d ]+\]\n \[)((//|```|/\*).*\n\s*)?(\{\s*(["}]|$)|\[\s*[\[\]{])': read_json,
    r"(?i)%+ ?matrixmarket": read_matrix_market,
    r"(?i)(.*\n)*?[ \t]*\*vertices\b": read_pajek,
    rf"(?i){_COMMENTS}(strict\s+)?(di)?graph\b\s*(\"[^\"]*\"|[\w.]+)?\s*\{{": f"DOT, {_CONVERT}",
    r"(?i)dl[ ,\n]+nr? ?=": f"UCINET DL, {_CONVERT}",
    r"nodedef>": f"GDF, {_CONVERT}",
    r"(#.*\n)*+LEDA\.GRAPH": f"a LEDA graph, {_CONVERT}",
    r"(\d+( [^\d\n].*)?\n)++#\n\d+ \d+": f"Trivial Graph Format, {_CONVERT}",
    r"(# \S+\n(\S+( [\d.]+)?\n)*+){2}": f"an LGL file, {_CONVERT}",
    r"(#.*\n)*+(\S+ 0\n)*+\S+ \d+\n\S+ \{.*\}\n": f"a multiline adjacency list, {_CONVERT}",
    r"(#.*\n)*+(@prefix |<\w+:\S+>\s+<\w+:\S+>\s.*\.\s)": "RDF. Save its triples as a table.",
    r"(NODE|(UN)?DIRECTED)\t\w+\n(cat=|NO_FEATURES)": "a LINQS .tab file. Use the set's .npz.",
    r"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull.",
    r"(?m)(.*\n){0,40}?(@<TRIPOS>|HETATM|ATOM {2,}\d)": "a MOL2 or PDB file. Save it as SDF.",
    r'(?i)(.*\n)*?([ \t]*|.*" )graph\s*\[': read_gml,
    r"(?m)(.*\n)*?([ \d]{6}.{0,40}V[23]000 *$|M  END)": read_sdf,
    r"": read_spaced_smiles,
    r"(c([ \t].*)?\n|[ \t]*\n|#.*\n)*+(p[ \t]+[a-z]+|[ae])[ \t]+\d+[ \t]+\d+\b": read_dimacs,
    r"(#.*\n)*(t\s[^\n]*\n\s*)?v\s+\d+\s+\S": read_gspan,
    r"\d+ *\n\d{1,9}[ \t]+\S+ *\n": read_gin,
    r"(%.*\n)*+ *\d{1,9} +\d{1,12}( +[01]{1,3}( +\d{1,3})?)? *\n([\d \t\n]|%.*)*+$": read_metis,
    r">>(graph|sparse)6<<|:[?-~]+(\s|$)|~[?-~]{20}|([?-~]+[ \t]*(\n\s*|$))++$": read_graph6,
}


def _first_reading(readers: dict[Any, Reader], start: Any, file: File, reading: Reading) -> Any:
    for mark, reader in readers.items():
        if re.match(mark, start):
            if isinstance(reader, str):
                raise InputError(f"This is {reader}")
            if content := reader(file, reading):
                return content
    return []


def _text_table(file: File, reading: Reading) -> Table:
    text = file.text
    del file.text  # it may be large, and is not held twice
    if reading.max_nodes is not None and len(text) > 1_000_000:
        top = None
        with suppress(InputError):  # the whole table shows the fault, if it is one
            top = parse_table(text[: text.rfind("\n", 0, 200_000)], Reading(reading.options))
        if top:
            limit_nodes(replace(top, name=file.name), reading)
    table = parse_table(text, reading)
    if not len(table):
        raise InputError("The file has no rows apart from comments.")
    return table


def open_table(data: bytes) -> Table:
    """Return the one table in a text, Excel or Parquet file, which may be compressed."""
    reading = Reading()
    file, *others = unpack([Source("", data)], reading)
    tables = _first_reading(_BINARY, file.data, file, reading) or [_text_table(file, reading)]
    if others or len(tables) > 1 or not isinstance(tables[0], Table):
        raise InputError("The file must hold one table, as text, Excel or Parquet.")
    return tables[0]


def _compose_accents(draft: Draft) -> None:
    """Spell accents as a table does, so that names and categories match across formats."""

    def composed(column: Any) -> Any:
        return list(map(compose_accents, column)) if type(column) is list else column

    draft.ids = composed(draft.ids)
    draft.labels = composed(draft.labels)
    draft.nodes = {compose_accents(name): composed(v) for name, v in draft.nodes.items()}
    draft.edges = {compose_accents(name): composed(v) for name, v in draft.edges.items()}


def _join(
    drafts: list[Draft], tables: list[Table], arrays: list[tuple[str, Arrays]], reading: Reading
) -> list[Draft]:
    """Read the tables and arrays that are graphs, and add the others to the graphs."""
    files = [draft.file for draft in drafts] + [table.name for table in tables]
    ids = [key for draft in drafts for key in draft.graph_ids or ()]
    about_graphs = [table for table in tables if lists_graphs(table, files, ids, reading)]
    tables = [table for table in tables if table not in about_graphs]
    tables, about_nodes = separate_node_tables(tables, not drafts and not arrays, reading)
    for table in tables:
        with blame(table.name):
            drafts.append(replace(read_graph_table(table, reading), file=table.name))
    is_one_graph = len(drafts) == 1 and not drafts[0].built
    for name, content in arrays:
        if not is_one_graph:
            with blame(name):
                drafts.append(replace(graph_of(content, reading, "arrays"), file=name))
    add_node_tables(drafts, about_nodes, reading)
    for name, content in arrays:
        if is_one_graph:
            with blame(name):
                add_arrays(drafts[0], content, reading)
    for table in about_graphs:
        with blame(table.name):
            add_graph_table(drafts, table, reading)
    for draft in drafts:
        lift_graph_columns(draft, reading)
    return drafts


def find_graphs(files: Sequence[File], reading: Reading) -> list[Draft]:
    """Return the drafts of the graphs in `files`, in the files' order."""
    order = {file.name: index for index, file in enumerate(files)}
    drafts: list[Draft] = []
    if len(files) > 1 or re.search(r"data\.npz|_indicator|num-node", files[0].name):
        drafts, files = read_data_sets(files, order, reading)
    tables: list[Table] = []
    arrays: list[tuple[str, Arrays]] = []
    records: list[MoleculeFile] = []
    for file in files:
        with blame(file.name):
            content = _first_reading(_BINARY, file.data, file, reading)
            content = content or _first_reading(_TEXT, file.head, file, reading)
            content = content or [_text_table(file, reading)]
        for item in content:
            if isinstance(item, Table):
                tables.append(replace(item, name=f"{file.name}/{item.name}".removesuffix("/")))
                order[tables[-1].name] = order[file.name]
            elif isinstance(item, MoleculeFile):
                records.append(item)
            elif isinstance(item, Draft):
                if item.roles is None:  # an export reads back to the letter
                    _compose_accents(item)
                drafts.append(replace(item, file=file.name))
            else:
                arrays.append((file.name, item))
    molecules, tables = take_molecules(records, tables, reading)
    if molecules:
        drafts += read_molecules(sorted(molecules, key=lambda each: order[each.name]), reading)
    return sorted(_join(drafts, tables, arrays, reading), key=lambda draft: order[draft.file])
