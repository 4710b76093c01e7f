"""Recognise each file's format by its content, and join the files that belong together."""

import re
from collections.abc import Sequence

from mdidm._drafts import Draft, Reading, TooManyNodes
from mdidm._errors import InputError
from mdidm._io import _arrays, _cells, _molecules, _node_table
from mdidm._io._cells import Cells
from mdidm._io._edge_list import find_header, read_edges
from mdidm._io._files import File, base_name, blame, decode, stem
from mdidm._io._format import Found
from mdidm._io._gml import read_gml
from mdidm._io._json import read_json
from mdidm._io._matrix import read_matrix
from mdidm._io._pajek import read_pajek
from mdidm._io._saved_tables import read_saved
from mdidm._io._tu import TU
from mdidm._io._xml import read_xml
from mdidm._text import shown

Table = tuple[str, Cells]
_GLANCE = 300_000


def _structured(name: str, text: str, reading: Reading) -> tuple[str, list[Draft]] | None:
    """The format and the graphs of any text that is not a table."""
    head = text[:20_000].lstrip()
    if re.match(r"<(\?xml|!--|!DOCTYPE|(\w+:)?(graphml|gexf|html)\b)", head, re.IGNORECASE):
        return read_xml(text, reading)
    if re.match(r'((//|```|/\*).*\n\s*)?(\{\s*(["}]|$)|\[\s*[\[\]{])', head):
        return read_json(text, reading)
    if re.match(r"%+ ?matrixmarket", head, re.IGNORECASE):
        return "Matrix Market", [_arrays.read_market(text, reading)]
    if re.search(r"(?im)^[ \t]*\*vertices\b", head):
        return "Pajek", read_pajek(text, reading)
    is_dot = re.match(r"(strict )?(di)?graph[^\n,;\[]*\{", head)
    if re.search(r'(?im)(^[ \t]*|" )graph\s*\[', head) and not is_dot:
        return "GML", read_gml(text, reading)
    if re.search(r"(?m)^[ \d]{6}.{0,40}V[23]000 *$|^M  END", head):
        return "SDF", [_molecules.read_sdf(text, reading)]
    if is_dot or re.match(r"(?i)dl[ ,\n]+n ?=|nodedef>|(c\b.*\n)*p \w+ \d+ \d+\s", head):
        raise InputError(
            "DOT, DIMACS, UCINET DL and GDF files are not read. Save the graph as GraphML."
        )
    if _arrays.is_graph6(head) and not name.lower().endswith((".smi", ".smiles", ".csv")):
        return "graph6", [_arrays.read_graph6(text, reading)]
    return None


def _table_graph(name: str, cells: Cells, reading: Reading) -> Found:
    with blame(name):
        kind, draft = read_matrix(cells, reading) or ("edge list", read_edges(cells, reading))
    return Found(name, kind, draft)


def _split_tables(
    tables: list[Table], alone: bool, reading: Reading
) -> tuple[list[Table], list[Table]]:
    """The tables that are graphs, and those that describe nodes."""
    about_nodes = [_node_table.is_node_table(*table) for table in tables]
    if alone and len(tables) == 1:
        name, cells = tables[0]
        if (
            about_nodes[0]
            and _node_table.is_node_table("", cells)
            and not reading.options.get("layout")
        ):
            raise InputError(
                f"{name}: This looks like a node table. Give its edge table with it, or name "
                "the columns Source and Target if it lists edges."
            )
        return tables, []
    if alone and len(tables) == 2 and sum(about_nodes) != 1:
        (_, first), (_, second) = tables
        about_nodes = [_node_table.covers(first, second), _node_table.covers(second, first)]
        readings = {"together": "one graph's edges and nodes", "separate": "two graphs"}
        default = "together" if sum(about_nodes) == 1 else "separate"
        if any(about_nodes):
            default = reading.choose("tables", "What are the two tables?", readings, default)
            reading.note(f"The two tables were read as {readings[default]}.")
        if default == "separate":
            return tables, []
        about_nodes[0] = not about_nodes[1]
    pairs = list(zip(tables, about_nodes, strict=True))
    return [t for t, nodes in pairs if not nodes], [t for t, nodes in pairs if nodes]


def _take_labels(found: list[Found], tables: list[Table], reading: Reading) -> list[Table]:
    """Label a collection from a table that lists its files. Return the other tables."""
    names = [*(each.file for each in found), *(name for name, _ in tables)]
    wanted = {form(name) for name in names for form in (stem, base_name)}
    for table in tables:
        name, cells = table
        if len(names) < 3 or not len(names) - 1 <= len(cells.rows) <= len(names):
            continue
        if len({base_name(key) for key in cells.column(0)} & wanted) != len(names) - 1:
            continue
        with blame(name):
            keys, columns = _node_table.keyed_columns(cells, wanted, reading)
        if not columns:
            continue
        label = next((key for key in columns if key.lower() in ("label", "class", "y")), None)
        label = label or next(iter(columns))
        row = {base_name(key): index for index, key in enumerate(keys)}
        others = [other for other in tables if other is not table]
        found += [_table_graph(*other, reading) for other in others]
        for each in found:
            index = row.get(base_name(each.file), row.get(stem(each.file)))
            if index is not None and len(each.draft.sizes) == 1:
                value = columns[label][index]
                whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
                each.draft.labels = [int(value) if whole else value]
                each.draft.attributes = {k: [v[index]] for k, v in columns.items() if k != label}
        reading.note(f"The graphs' labels come from {base_name(name)}.")
        return []
    return tables


def _attach(found: Sequence[Found], node_tables: Sequence[Table], reading: Reading) -> None:
    by_key: dict[tuple[str, ...], list[Found]] = {}
    for each in found:
        by_key.setdefault(_node_table.pairing_key(each.file), []).append(each)
    for name, cells in node_tables:
        owners = found if len(found) == 1 else by_key.get(_node_table.pairing_key(name), [])
        with blame(name):
            if len(owners) != 1:
                raise InputError(
                    "This node table has no edge table of its own. Name the two alike, such as "
                    "a-nodes.csv and a-edges.csv."
                )
            _node_table.attach(owners[0].draft, cells, reading)


def _useful(sheets: list[Table], reading: Reading) -> list[Table]:
    """A workbook's sheets without those of notes."""
    has_edges = [find_header(cells) is not None for _, cells in sheets]
    kept = []
    for (title, cells), edges in zip(sheets, has_edges, strict=True):
        tabular = len(cells.rows) > 1 and sum(map(bool, cells.rows[-1])) > 1 and not any(has_edges)
        if edges or tabular or len(sheets) == 1 or _node_table.is_node_table(title, cells):
            kept.append((title, cells))
        else:
            reading.note(f"The sheet {shown(title)} was ignored.")
    if not kept:
        raise InputError("No sheet of the workbook holds a table.")
    return kept


def _refuse_early(name: str, text: str, reading: Reading) -> None:
    """Find that a large file has too many nodes without parsing all of it."""
    if reading.max_nodes is None or len(text) < 4 * _GLANCE:
        return
    if len(re.findall(r"<(?:\w+:)?graph[\s>]", text)) == 1:
        reading.limit(len(re.findall(r"<(?:\w+:)?node\s", text)))
    elif len(re.findall(r"graph\s*\[", text)) == 1:
        reading.limit(len(re.findall(r"node\s*\[", text)))
    elif not re.match(r"\s*[<\[{]", text):
        trial = Reading(reading.options, reading.max_nodes)
        try:
            cells = _cells.split_text(text[: text.rfind("\n", 0, _GLANCE) + 1], trial)
            listing = cells.rows and not _molecules.find_smiles(name, cells)
            if listing and (find_header(cells) is not None or max(map(len, cells.rows)) <= 3):
                read_edges(cells, trial)
        except TooManyNodes:
            raise
        except InputError:
            return  # the full reading finds the fault, if it is one


def _open(file: File, reading: Reading) -> tuple[list[Found], list[Table]]:
    if _arrays.is_numpy(file.data):
        return [Found(file.name, "NumPy", d) for d in _arrays.read_numpy(file.data, reading)], []
    if file.data.startswith(b"PK\x03\x04"):
        sheets = _useful(_cells.sheets(file.data), reading)
        if len(sheets) == 1:
            return [], [(file.name, sheets[0][1])]
        return [], [(f"{file.name}/{title}", cells) for title, cells in sheets]
    text = decode(file.data)
    _refuse_early(file.name, text, reading)
    result = _structured(file.name, text, reading)
    if result is not None:
        return [Found(file.name, result[0], draft) for draft in result[1]], []
    cells = _cells.split_text(text, reading)
    if not cells.rows:
        raise InputError("The file has no rows apart from comments.")
    return [], [(file.name, cells)]


def _exports(files: Sequence[File]) -> list[tuple[File, File, File]]:
    """The node table, edge table and record of each CSV export among `files`."""
    by_name = {file.name: file for file in files}
    found = []
    for record in files:
        folder = record.name.removesuffix("mdidm.json")
        nodes, edges = by_name.get(folder + "nodes.csv"), by_name.get(folder + "edges.csv")
        if base_name(record.name) == "mdidm.json" and nodes and edges:
            found.append((nodes, edges, record))
    return found


def _is_feature_array(file: File) -> bool:
    named = re.search(r"(?i)(^|[\W_])(x|feat\w*|attr\w*)$", stem(file.name))
    return bool(named) and file.data.startswith(b"\x93NUMPY")


def find_graphs(files: Sequence[File], reading: Reading) -> list[Found]:
    """The graphs in `files`, in the files' order."""
    if sets := TU.find(files):
        used = {file.name for parts in sets for file in parts.values()}
        others = [base_name(file.name) for file in files if file.name not in used]
        reading.unused("Files beside the data set that were not read", others)
        return [Found(p["a"].name, TU.name, d) for p in sets for d in TU.read(p, reading)]
    found: list[Found] = []
    tables: list[Table] = []
    for files_of_one in _exports(files):
        found.append(Found(files_of_one[0].name, "CSV export", read_saved(*files_of_one, reading)))
    order = {file.name: index for index, file in enumerate(files)}
    saved = {file.name for files_of_one in _exports(files) for file in files_of_one}
    files = [file for file in files if file.name not in saved]
    features = [file for file in files if len(files) == 2 and _is_feature_array(file)][:1]
    for file in [file for file in files if file not in features]:
        with blame(file.name):
            graphs, more = _open(file, reading)
            found += graphs
            for name, cells in more:
                if smiles := _molecules.find_smiles(name, cells):
                    found.append(Found(name, "SMILES", _molecules.read_smiles(*smiles, reading)))
                else:
                    tables.append((name, cells))
        order |= {name: order[file.name] for name, _ in more}
    tables = _take_labels(found, tables, reading)
    graph_tables, node_tables = _split_tables(tables, not found, reading)
    found += [_table_graph(name, cells, reading) for name, cells in graph_tables]
    _attach(found, node_tables, reading)
    for file in features:
        with blame(file.name):
            if len(found) != 1:
                raise InputError("An array of features can go with one graph only.")
            _arrays.read_features(file.data, found[0].draft)
    found.sort(key=lambda each: order[each.file])
    return found
