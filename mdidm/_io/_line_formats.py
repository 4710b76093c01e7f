"""Text formats that are read line by line: DIMACS, gSpan, GIN, METIS, graph6, Pajek and MTX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product, takewhile
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading, as_number, columns
from mdidm._errors import InputError
from mdidm._io._cells import sorted_ids
from mdidm._io._files import File, damage, suffix
from mdidm._io._layouts import from_matrix
from mdidm._io._molecules import SMI_SUFFIXES
from mdidm._io._table import parse_table
from mdidm._limits import require_memory
from mdidm._text import shown

#: The number and the words of some lines.
Rows = list[tuple[int, list[str]]]
#: Pajek's own keys, which say how to draw.
_STYLE = re.compile(
    r"(?i)[ib]c|bw|l?(c|a|r|p|phi)|fos|font|[xy]_fact|s_size|sh|url|ap|[qwsl]|[hak][12]"
)


def _word_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that is neither empty nor a comment."""
    require_memory(400 * text.count("\n"), "Reading this file", "Use a part of it.")
    for number, line in enumerate(text.split("\n"), 1):
        if (row := line.split()) and not row[0].startswith("#"):
            yield number, row


def _whole(text: str, line: int) -> int:
    """Return a count or a node's number, which stands in this line."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InputError(f"Line {line} has {shown(text)} where a whole number is expected.")
    return int(text)


def _draft(ids: Sequence[Any], edges: Sequence[tuple[Any, ...]], **fields: Any) -> Draft:
    """Return the draft of edges that are each a line, a source, a target and their attributes."""
    lines, sources, targets, records = ([edge[k] for edge in edges] for k in range(4))
    return Draft.from_ids(ids, sources, targets, lines=lines, edges=columns(records), **fields)


def read_dimacs(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a line `p kind nodes edges`, and then arcs `a` or edges `e`.

    Without the `p` line, the nodes are those of the edges.
    """
    rows = [(line, row) for line, row in _word_rows(file.text) if row[0] != "c"]
    first, problem = rows.pop(0) if rows[0][1][0] == "p" else (0, [])
    is_marked = all(row[0] in ("a", "e") for _, row in rows)
    if not problem and ("layout" in reading.options or not is_marked):
        return []
    edges = []
    arcs = []
    for line, row in rows:
        if row[0] in ("n", "v"):
            reading.warn("The DIMACS lines that describe nodes were ignored.")
        elif row[0] in ("a", "e") and len(row) in (3, 4):
            ends = [str(_whole(text, line)) for text in row[1:3]]
            edges.append((line, *ends, {"weight": row[3] if row[3:] else None}))
            arcs.append(row[0] == "a")
        else:
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no DIMACS arc or edge.")
    if problem:
        size, declared = (_whole(text, first) for text in problem[2:4])
        if declared not in (len(edges), 2 * len(edges), len(edges) / 2):  # some count both ways
            raise InputError(f"Line {first} declares {declared:,} edges, not {len(edges):,}.")
        reading.admit(size)
        ids = list(map(str, range(1, size + 1)))
    else:
        reading.warn("These DIMACS edges have no line p, so nodes without edges are unknown.")
        ids = sorted_ids(end for edge in edges for end in edge[1:3])
        reading.admit(len(ids))
    return [_draft(ids, edges, directed=arcs, format="DIMACS")]


def read_gspan(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs of lines `t # graph`, `v node label` and `e source target label`."""
    rows = list(_word_rows(file.text))
    sizes = [] if rows[0][1][0] == "t" else [0]
    if sizes and not any(row[0] == "e" for _, row in rows):
        return []
    nodes = []
    edges = []
    for line, row in rows:
        keys = [f"{node} of graph {len(sizes)}" for node in row[1:3]]
        if row[0] == "t":
            sizes.append(0)
        elif row[0] == "v" and len(row) > 2:
            sizes[-1] += 1
            nodes.append((keys[0], *row[1:3]))
        elif row[0] == "e" and len(row) in (3, 4):
            edges.append((line, *keys, {"label": row[3]} if row[3:] else {}))
        else:
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no t, v or e line.")
        reading.unused("Words at the end of a line, which were ignored", row[3 + (row[0] == "e") :])
    sizes = sizes if sizes[-1] else sizes[:-1]  # `t # -1` ends the file
    reading.admit(*sizes or [0])
    keys, ids, labels = map(list, zip(*nodes, strict=True))
    draft = _draft(keys, edges, nodes={"label": labels}, features=["label"], format="gSpan")
    return [replace(draft, sizes=sizes, ids=ids)]


def read_gin(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs in the text format of GIN and DGCNN.

    After their number, each has a line `nodes label`, and for each of its nodes a line
    `tag degree neighbours... attributes...`.
    """
    _, (first_size, _), *top = (row for _, row in islice(_word_rows(file.head), 12))
    fits = [len(r) > 1 and r[1].isdecimal() and len(r) - 2 >= int(r[1][:9]) for r in top]
    fits = fits[: int(first_size)]
    if not fits or not fits[0] or 2 * sum(fits) <= len(fits):
        return []
    rows = _word_rows(file.text)
    declared = int(next(rows)[1][0])
    nodes: list[dict[str, object]] = []
    sizes = []
    labels = []
    edges = []
    for line, head in rows:
        if len(head) != 2:
            raise InputError(f"Line {line} should hold a graph's number of nodes and its label.")
        sizes.append(_whole(head[0], line))
        labels.append(int(head[1]) if re.fullmatch(r"-?\d{1,15}", head[1]) else as_number(head[1]))
        reading.admit(sizes[-1])
        start = len(nodes)
        for line, row in islice(rows, sizes[-1]):
            stop = 2 + _whole("".join(row[1:2]), line)
            neighbours = [_whole(text, line) for text in row[2:stop]]
            numbers = list(map(as_number, row[stop:]))
            if len(row) < stop or max(neighbours, default=0) >= sizes[-1] or None in numbers:
                raise InputError(f"Line {line} is not a tag, a degree and that many neighbours.")
            edges += [(len(nodes), start + neighbour) for neighbour in neighbours]
            nodes.append({"label": row[0], "attribute": numbers})
    if len(sizes) != declared or len(nodes) != sum(sizes):
        raise InputError(f"Line 1 declares {declared:,} graphs. Is the file truncated?")
    sources, targets = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    draft = Draft(sizes, sources, targets, None, nodes=columns(nodes), labels=labels)
    return [replace(draft, features=list(draft.nodes), format="GIN text")]


def read_metis(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a line `nodes edges [code]`, and then each node's neighbours."""
    header = re.findall(r"(?m)^ *\d.*", file.head)[0].split()
    size, n_edges, code, n_weights = map(int, header + ["0", "1"][len(header) - 2 :])
    is_named = suffix(file.name) == "metis"
    if not is_named and not size <= file.text.count("\n") <= 2 * size + 1000:
        return []  # an edge list, which need not be split here
    rows = [line.split() for line in file.text.lstrip().split("\n") if not line.startswith("%")][1:]
    if sum(map(bool, rows)) == size:
        rows = list(filter(None, rows))  # so no blank line is a node
    elif not is_named and (len(rows) < size or any(rows[size:])):
        return []
    rows = rows[:size]
    has_sizes, has_weights, step = map(int, f"{code:03}")
    own = has_sizes + has_weights * n_weights
    ends = [(str(i + 1), x) for i, row in enumerate(rows) for x in row[own :: step + 1]]
    fits = len(rows) == size and all(len(row) >= own for row in rows)
    fits = fits and sum(map(len, rows)) == own * size + 2 * n_edges * (step + 1)
    if not fits or set(ends) != {(v, u) for u, v in ends if u != v}:
        if is_named or len(set(map(len, rows))) > 2:
            raise InputError(f"This looks like METIS, but does not list {n_edges} edges both ways.")
        return []
    reading.admit(size)
    sources, targets = np.array(ends, dtype=np.int64).reshape(-1, 2).T - 1
    draft = Draft([size], sources, targets, True, list(map(str, range(1, size + 1))))
    draft.nodes = {f"weight[{i}]": [as_number(row[i]) for row in rows] for i in range(own)}
    draft.edges = {"weight": [x for row in rows for x in row[own + 1 :: 2]]} if step else {}
    return [replace(draft, format="METIS")]


def read_graph6(file: File, reading: Reading) -> list[Draft]:
    """Return the graph on each line of a graph6 or sparse6 file."""
    import networkx as nx
    from networkx.readwrite.graph6 import data_to_n

    if suffix(file.name) in (*SMI_SUFFIXES, "csv"):
        return []
    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    ids: list[str] = []
    for number, line in enumerate(re.sub(">>(graph|sparse)6<<", "", file.text).split("\n"), 1):
        if not (code := line.strip().encode()):
            continue
        with damage(f"The graph6 in line {number}", nx.NetworkXError, IndexError, ValueError):
            if not re.fullmatch(rb":?[?-~]+", code):
                raise ValueError("it has other characters")
            reading.admit(data_to_n([byte - 63 for byte in code.lstrip(b":")[:8]])[0])
            graph = (nx.from_sparse6_bytes if code[:1] == b":" else nx.from_graph6_bytes)(code)
        edges += [(len(ids) + u, len(ids) + v) for u, v in graph.edges()]
        sizes.append(len(graph))
        ids += map(str, graph)
    sources, targets = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    if not sizes:
        raise InputError("The file holds no graph.")
    return [Draft(sizes, sources, targets, ids=ids, multigraph=True, format="graph6")]


def _pajek_pairs(row: list[str], reading: Reading) -> dict[str, Any]:
    """Return alternating keys and values as a record, without those that say how to draw."""
    pairs = dict(zip(row[::2], row[1::2], strict=False))
    reading.unused("Drawing details that were ignored", filter(_STYLE.fullmatch, pairs))
    return {
        key: text if (number := as_number(text)) is None else number
        for key, text in pairs.items()
        if not _STYLE.fullmatch(key)
    }


def _pajek_nodes(size: int, rows: Rows, reading: Reading) -> dict[int, dict[str, Any]]:
    """Return each vertex's record by its number. A row is that, a name, a place, a shape, pairs."""
    reading.admit(size)
    base = 0 if rows and rows[0][1][0] == "0" else 1
    nodes = {number: {"": str(number)} for number in range(base, base + size)}
    for line, (number, *row) in rows:
        if _whole(number, line) not in nodes:
            raise InputError(f"Line {line} names the unknown node {number}; there are {size:,}.")
        drawn = len(list(takewhile(lambda text: as_number(text) is not None, row[1:4])))
        drawn += len(row[1 + drawn :]) % 2
        reading.unused("Drawing details that were ignored", ["position"] if drawn else [])
        pairs = _pajek_pairs(row[1 + drawn :], reading)
        nodes[int(number)] = pairs | {"": row[0] if row else number}
    return nodes


def _pajek_edges(kind: str, rows: Rows, reading: Reading) -> Iterator[tuple[int, int, int, Any]]:
    """Yield the line, the ends and the attributes of each edge in a section."""
    for line, (source, *row) in rows:
        record: dict[str, Any] = {"weight": None}
        if not kind.endswith("list"):
            if len(row) > 1 and (len(row) % 2 == 0 or as_number(row[1]) is not None):
                record["weight"] = row.pop(1)
            record |= _pajek_pairs(row[1:], reading)
            row = row[:1] or [""]
        yield from ((line, _whole(source, line), _whole(target, line), record) for target in row)


def _pajek_network(lines: Rows, reading: Reading) -> Draft:
    """Return one network, which may have any number of sections of edges."""
    starts = [index for index, (_, row) in enumerate(lines) if row[0].startswith("*")]
    nodes: dict[int, dict[str, Any]] = {}
    edges = []
    column = ""
    for start, stop in pairwise([*starts, len(lines)]):
        (first, (mark, *head)), *rows = lines[start:stop]
        kind = mark[1:].lower()
        found: Iterable[tuple[int, int, int, Any]] = ()
        if kind == "vertices" and not nodes:
            nodes = _pajek_nodes(_whole("".join(head[:1]), first), rows, reading)
        elif kind in ("partition", "vector") and nodes:
            column = f"{kind} {first}" if kind in nodes[max(nodes)] else kind
        elif kind == "vertices" and column and len(rows) == len(nodes):
            for record, (_, row) in zip(nodes.values(), rows, strict=True):
                record[column] = as_number(row[0])
        elif kind == "matrix" and sum(len(row) for _, row in rows) == len(nodes) ** 2:
            cells = zip(product(nodes, nodes), (x for _, row in rows for x in row), strict=True)
            found = [(first, u, v, {"weight": x}) for (u, v), x in cells if as_number(x) != 0]
        elif kind in ("edges", "arcs", "edgeslist", "arcslist"):
            found = _pajek_edges(kind, rows, reading)
        elif kind not in ("network", "description") or nodes:
            raise InputError(f"The section in line {first} is not expected, or has the wrong size.")
        relation = {"relation": head[:2][-1].lstrip(":")} if head and head[0][:1] == ":" else {}
        edges += [(*edge[:3], edge[3] | relation, "edges" not in kind) for edge in found]
    if not nodes:
        raise InputError("The Pajek file has no *Vertices line.")
    draft = _draft(list(nodes), edges, directed=[edge[4] for edge in edges], multigraph=None)
    draft.nodes = columns(list(nodes.values()))
    return replace(draft, ids=draft.nodes.pop(""), format="Pajek")


def read_pajek(file: File, reading: Reading) -> list[Draft]:
    """Return the network in a Pajek file, or each `*Network` of a project."""
    if declared := re.search(r"(?i)\*vertices\s+(\d{1,18})", file.text):
        reading.limit(int(declared[1]))
    require_memory(100 * len(file.text), "Reading this network", "Use a part of the data.")
    table = parse_table(file.text, Reading({"comments": "skip"}), " ")
    lines = list(zip(table.lines.tolist(), table.rows, strict=True))
    starts = [index for index, (_, row) in enumerate(lines) if row[0].lower() == "*network"]
    spans = pairwise([0, *starts[1:], len(lines)])
    return [_pajek_network(lines[start:stop], reading) for start, stop in spans]


def read_matrix_market(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a Matrix Market file. SciPy takes `0,5` for 0, and `3x` for 3."""
    banner = set(file.head.partition("\n")[0].lower().split())
    if {"complex", "skew-symmetric"} & banner:
        raise InputError("A complex or skew-symmetric matrix is not a graph's adjacency.")
    is_dense = "array" in banner
    is_symmetric = bool({"symmetric", "hermitian"} & banner)
    numbers = 1 if is_dense else 2 if "pattern" in banner else 3
    table = parse_table(file.text, Reading(), " ")
    size = table.row(0) if len(table) else []
    has_size = len(size) == 3 - is_dense and all(re.fullmatch("[0-9]{1,18}", x) for x in size)
    entries = table[int(has_size) :].matrix(numbers)
    if not np.isfinite(entries).all() or not (has_size or (len(entries) and not is_dense)):
        raise InputError("The matrix needs a line with its size, and entries that are finite.")
    height, width, *declared = map(int, size) if has_size else (0, 0, len(entries))
    expected = declared or [height * (height + 1) // 2 if is_symmetric else height * width]
    is_inside = not has_size or (entries[:, :2] <= [height, width][:numbers]).all()
    if len(entries) != expected[0] and (is_inside or numbers != 3):
        raise InputError(
            f"The size line declares {expected[0]:,} entries, but there are {len(entries):,}. "
            "Is the file truncated?"
        )
    if not has_size or len(entries) != expected[0]:  # as in Network Repository
        reading.warn("The size line is missing, so the largest index gives the number of nodes.")
        entries = table.matrix()
        height = width = int(entries[:, :2].max())
    reading.admit(height if height == width else height + width)
    if is_dense:  # column by column
        cells = np.triu_indices(height) if is_symmetric else np.indices((width, height))
        entries = np.c_[np.reshape(cells, (2, -1))[::-1].T + 1, entries][entries[:, 0] != 0]
    ends = entries[:, :2] - 1
    for row, _ in np.argwhere((ends < 0) | (ends >= [height, width]) | (ends % 1 != 0)):
        raise InputError(f"Entry {row + 1} names an unknown node; they are 1 to {height:,}.")
    sources, targets = ends.astype(np.int64).T
    weights = np.ones(len(ends)) if numbers == 2 else entries[:, 2]
    layout = reading.options.get("layout", "adjacency" if height == width else "incidence")
    if layout == "incidence" or height != width:
        reading.note("The matrix was read as bipartite: its rows and columns are different nodes.")
        matrix = sparse.coo_array((weights, (sources, targets)), shape=(height, width))
        return [replace(from_matrix(matrix, layout, reading), format="Matrix Market")]
    draft = Draft([height], sources, targets, not is_symmetric, edges={"weight": weights})
    return [replace(draft, ids=list(map(str, range(1, height + 1))), format="Matrix Market")]
