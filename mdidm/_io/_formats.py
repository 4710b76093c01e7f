"""Which reader takes each file, and how files that were given together are joined."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from mdidm._drafts import Draft, OverLimit, Reading
from mdidm._errors import InputError
from mdidm._io import _binary_files
from mdidm._io._arrays import Arrays, add_arrays, graph_of
from mdidm._io._cells import compose_accents
from mdidm._io._data_sets import read_data_sets
from mdidm._io._files import File, Source, blame, folder, unpack
from mdidm._io._graph_tables import add_graph_table, lift_graph_columns, lists_graphs
from mdidm._io._headings import find_header
from mdidm._io._json import read_json
from mdidm._io._layouts import read_graph_table
from mdidm._io._line_formats import (
    read_dimacs,
    read_gin,
    read_graph6,
    read_gspan,
    read_matrix_market,
    read_metis,
    read_pajek,
)
from mdidm._io._markup import read_gml, read_xml
from mdidm._io._molecules import read_sdf, read_smiles, read_spaced_smiles
from mdidm._io._node_tables import add_node_tables, find_node_tables, is_node_table
from mdidm._io._table import Table, parse_table

#: A reader returns the drafts, tables or named arrays in a file, or none if the file is not in its
#: format after all. A text in a reader's place says why the file is refused.
Reader = Callable[[File, Reading], Sequence[Any]] | str

#: How many bytes of a long sheet are tried for too many nodes, before all of it is read.
_BEGINNINGS = (750_000, 5_000_000)
_CONVERT = "which is not read. Save the graph as GraphML."
#: How binary files begin.
_BINARY: dict[bytes, Reader] = {
    rb"(?s)\x93NUMPY|PK\x03\x04.{26}[^\0]*?\.npy": _binary_files.read_numpy,
    rb"PK\x03\x04": _binary_files.read_workbook,
    rb"MATLAB 5\.0 MAT": _binary_files.read_matlab,
    rb"PAR1\x15": _binary_files.read_parquet,
    rb"mdidm workspace \d": "a saved workspace. Open it under Share, at the app's top right.",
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
    r"(c([ \t].*)?\n|[ \t]*\n|#.*\n)*+(p[ \t]+[a-z]+|[ae])([ \t]+\d+){2}\b": read_dimacs,
    r"(#.*\n)*(t\s[^\n]*\n\s*)?v\s+\d+\s+\S": read_gspan,
    r"\d+ *\n\d{1,9}[ \t]+\S+ *\n": read_gin,
    r"(%.*\n)*+ *\d{1,9} +\d{1,9}( +[01]{1,3}( +\d{1,3})?)? *\n([\d \t\n]|%.*)*+$": read_metis,
    r">>(graph|sparse)6<<|:[?-~]+(\s|$)|~[?-~]{20}|([?-~]+[ \t]*(\n\s*|$))++$": read_graph6,
}


def _by_mark(readers: dict[Any, Reader], start: Any, file: File, reading: Reading) -> Sequence[Any]:
    """Return what the first reader finds whose mark the file starts with."""
    for mark, reader in readers.items():
        if re.match(mark, start):
            if isinstance(reader, str):
                raise InputError(f"This is {reader}")
            if content := reader(file, reading):
                return content
    return []


def _text_table(text: str, reading: Reading) -> Table:
    if not len(table := parse_table(text, reading)):
        raise InputError("The file has no rows apart from comments.")
    return table


def _refuse_by_beginning(file: File, start: str | bytes, reading: Reading) -> None:
    """Refuse a long text or workbook whose `start` already gives a graph of too many nodes."""
    trial = Reading(reading.options, reading.max_nodes)
    try:
        if isinstance(start, bytes):
            tables = _binary_files.read_workbook(replace(file, data=start), trial)
        else:
            tables = [_text_table(start, trial)]
        for table in tables:
            table = find_header(replace(table, name=table.name or file.name), trial)
            if not is_node_table(table) and not read_smiles(table, trial):
                read_graph_table(table, trial)
    except OverLimit:
        raise
    except InputError:
        pass  # the whole file shows the fault, if it is one


def _content(file: File, reading: Reading) -> Sequence[Any]:
    """Return the drafts, tables or named arrays in a file."""
    is_in_app = reading.max_nodes is not None
    if is_in_app and file.data.startswith(b"PK") and b"xl/workbook.xml" in file.data:
        for start in _binary_files.workbook_beginnings(file.data, _BEGINNINGS):
            _refuse_by_beginning(file, start, reading)
    found = _by_mark(_BINARY, file.data, file, reading) or _by_mark(_TEXT, file.head, file, reading)
    if found:
        return found
    text = file.text
    del file.text  # a long text is not held twice
    if is_in_app and len(text) > 1_000_000:
        _refuse_by_beginning(file, text[: text.rfind("\n", 0, 200_000)], reading)
    return [_text_table(text, reading)]


def open_table(data: bytes) -> Table:
    """Return the one table in a text, Excel or Parquet file, which may be compressed."""
    reading = Reading({"header": "no"})
    file, *others = unpack([Source("", data)], reading)
    tables = _by_mark(_BINARY, file.data, file, reading) or [_text_table(file.text, reading)]
    if others or len(tables) > 1 or not isinstance(tables[0], Table):
        raise InputError("The file must hold one table, as text, Excel or Parquet.")
    return tables[0]


def _with_composed_accents(draft: Draft) -> Draft:
    """Spell accents as a table does, so that names and categories match across formats."""
    draft.nodes = {compose_accents(k): compose_accents(v) for k, v in draft.nodes.items()}
    draft.edges = {compose_accents(k): compose_accents(v) for k, v in draft.edges.items()}
    return replace(draft, ids=compose_accents(draft.ids), labels=compose_accents(draft.labels))


def _join(
    drafts: list[Draft], tables: list[Table], arrays: list[tuple[str, Arrays]], reading: Reading
) -> list[Draft]:
    """Read the tables and arrays that are graphs, and add the others to the graphs."""
    others: list[Table] = []
    for table in tables:
        is_beside = any(table.name.startswith(f"{draft.file}.") for draft in drafts)  # set.sdf.csv
        with blame(table.name):
            molecules = None if is_beside else read_smiles(table, reading)
        if molecules:
            drafts.append(molecules)
        else:
            others.append(table)
    about_graphs = [table for table in others if lists_graphs(table, others, drafts, reading)]
    tables = [table for table in others if table not in about_graphs]
    about_nodes = find_node_tables(tables, not drafts and not arrays, reading)
    for table in tables:
        if table not in about_nodes:
            with blame(table.name):
                drafts.append(replace(read_graph_table(table, reading), file=table.name))
    is_one_graph = len(drafts) == 1 and not drafts[0].molecules
    add_node_tables(drafts, about_nodes, reading)
    for name, content in arrays:
        with blame(name):
            if is_one_graph:
                add_arrays(drafts[0], content, reading)
            else:
                drafts.append(replace(graph_of(content, reading, "arrays"), file=name))
    for table in about_graphs:
        with blame(table.name):
            add_graph_table(drafts, table, reading)
    for draft in drafts:
        if draft.graph_ids and not draft.molecules:
            lift_graph_columns(draft, reading)
    return drafts


def find_graphs(files: Sequence[File], reading: Reading) -> list[Draft]:
    """Return the drafts of the graphs in `files`, in the files' order."""
    order = {name: k for k, file in enumerate(files) for name in (folder(file.name), file.name)}
    drafts: list[Draft] = []
    if len(files) > 1 or re.search(r"data\.npz|_indicator|num-node", files[0].name):
        drafts, files = read_data_sets(files, reading)
    tables = []
    arrays = []
    for file in files:
        with blame(file.name):
            for item in _content(file, reading):
                if isinstance(item, Table):
                    name = f"{file.name}/{item.name}".removesuffix("/")
                    tables.append(find_header(replace(item, name=name), reading))
                    order[name] = order[file.name]
                elif isinstance(item, Draft):  # an export reads back to the letter
                    draft = _with_composed_accents(item) if item.roles is None else item
                    drafts.append(replace(draft, file=file.name))
                else:
                    arrays.append((file.name, item))
    return sorted(_join(drafts, tables, arrays, reading), key=lambda draft: order[draft.file])
