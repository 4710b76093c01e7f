"""Small text formats that are read line by line: DIMACS, gSpan, GIN, METIS, graph6 and MTX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading, as_number, columns, positions
from mdidm._errors import InputError
from mdidm._io._cells import sorted_ids
from mdidm._io._files import File, base_name
from mdidm._io._layouts import from_matrix
from mdidm._io._table import number_table, parse_table
from mdidm._limits import require_memory
from mdidm._text import shown
from mdidm._types import Floats


def _word_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that is neither empty nor a comment."""
    require_memory(400 * text.count("\n"), "Reading this file", "Use a part of it.")
    for number, line in enumerate(text.split("\n"), 1):
        if (row := line.split()) and not row[0].startswith("#"):
            yield number, row


def whole_number(text: str, line: int) -> int:
    """Return a count or a node's number, which stands in this line."""
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InputError(f"Line {line} has {shown(text)} where a whole number is expected.")
    return int(text)


def _transposed(records: Sequence[Sequence[Any]], width: int) -> list[list[Any]]:
    return [[record[index] for record in records] for index in range(width)]


def _from_one(size: int) -> list[str]:
    return [str(index + 1) for index in range(size)]


def read_dimacs(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a line `p kind nodes edges`, and then arcs `a` or edges `e`.

    Without the `p` line, the nodes are those of the edges.
    """
    rows = [(line, row) for line, row in _word_rows(file.text) if row[0] != "c"]
    first, problem = rows.pop(0) if rows[0][1][0] == "p" else (0, [])
    if not problem and (
        "layout" in reading.options or any(row[0] not in ("a", "e") for _, row in rows)
    ):
        return []
    edges = []
    for line, row in rows:
        row = ["e", *row] if row[0].isdecimal() else row  # as in the PACE challenges
        if row[0] in ("n", "v"):
            reading.warn("The DIMACS lines that describe nodes were ignored.")
            continue
        if row[0] not in ("a", "e") or len(row) not in (3, 4) or "cnf" in problem:
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no DIMACS arc or edge.")
        ends = [str(whole_number(text, line)) for text in row[1:3]]
        edges.append((line, row[0] == "a", *ends, row[3] if len(row) > 3 else None))
    lines, arcs, sources, targets, weights = _transposed(edges, 5)
    if problem:
        size, declared = (whole_number(text, first) for text in problem[2:4])
        if declared not in (len(lines), 2 * len(lines), len(lines) / 2):  # some count both ways
            raise InputError(f"Line {first} declares {declared:,} edges, not {len(lines):,}.")
        reading.admit(size)
        ids = _from_one(size)
    else:
        reading.warn("These DIMACS edges have no line p, so nodes without edges are unknown.")
        ids = sorted_ids(sources + targets)
        reading.admit(len(ids))
    draft = Draft([len(ids)], positions(ids, sources, lines), positions(ids, targets, lines), arcs)
    return [replace(draft, ids=ids, edges={"weight": weights}, lines=lines, format="DIMACS")]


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
            reading.unused("Words after a graph's number, which were ignored", row[3:4])
        elif row[0] == "v" and len(row) > 2:
            sizes[-1] += 1
            nodes.append((keys[0], *row[1:3]))
            reading.unused("Words after a node's label, which were ignored", row[3:4])
        elif row[0] == "e" and len(row) in (3, 4):
            edges.append((line, *keys, row[3] if len(row) > 3 else None))
        else:
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no t, v or e line.")
    sizes = sizes if sizes[-1] else sizes[:-1]  # `t # -1` ends the file
    for size in sizes:
        reading.admit(size)
    keys, ids, labels = _transposed(nodes, 3)
    lines, sources, targets, kinds = _transposed(edges, 4)
    draft = Draft(sizes, positions(keys, sources, lines), positions(keys, targets, lines), ids=ids)
    draft.nodes = {"label": labels}
    draft.edges = {"label": kinds} if any(kinds) else {}
    return [replace(draft, lines=lines, features=["label"], format="gSpan")]


def read_gin(file: File, reading: Reading) -> list[Draft]:
    """Return the graphs in the text format of GIN and DGCNN.

    After their number, each has a line `nodes label`, and for each of its nodes a line
    `tag degree neighbours... attributes...`.
    """
    _, (first_size, _), *top = (row for _, row in islice(_word_rows(file.head), 12))
    top = top[: int(first_size)]
    fits = [len(r) > 1 and r[1].isdecimal() and len(r) - 2 >= int(r[1][:9]) for r in top]
    if not fits or not fits[0] or 2 * sum(fits) <= len(fits):
        return []
    rows = _word_rows(file.text)
    line, (text,) = next(rows)
    declared = whole_number(text, line)
    nodes: list[dict[str, object]] = []
    sizes = []
    labels = []
    ends = []
    for line, head in rows:
        if len(head) != 2:
            raise InputError(f"Line {line} should hold a graph's number of nodes and its label.")
        size = whole_number(head[0], line)
        start = len(nodes)
        reading.admit(size)
        for line, row in islice(rows, size):
            stop = 2 + whole_number(row[1] if len(row) > 1 else "", line)
            neighbours = [whole_number(text, line) for text in row[2:stop]]
            numbers = list(map(as_number, row[stop:]))
            if len(row) < stop or max(neighbours, default=0) >= size or None in numbers:
                raise InputError(f"Line {line} is not a tag, a degree and that many neighbours.")
            ends += [(len(nodes), start + neighbour) for neighbour in neighbours]
            nodes.append({"label": row[0], "attribute": numbers})
        sizes.append(size)
        labels.append(int(head[1]) if re.fullmatch(r"-?\d{1,15}", head[1]) else as_number(head[1]))
    if len(sizes) != declared or len(nodes) != sum(sizes):
        raise InputError(f"Line 1 declares {declared:,} graphs. Is the file truncated?")
    sources, targets = np.array(ends, dtype=np.int64).reshape(-1, 2).T
    draft = Draft(sizes, sources, targets, None, nodes=columns(nodes), labels=labels)
    return [replace(draft, features=list(draft.nodes), format="GIN text")]


def read_metis(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a line `nodes edges [code]`, and then each node's neighbours."""
    header = re.findall(r"(?m)^ *\d.*", file.head)[0].split()
    size, n_edges, code, n_weights = map(int, header + ["0", "1"][len(header) - 2 :])
    is_named = base_name(file.name).lower().endswith(".metis")
    if not is_named and not size <= file.text.count("\n") <= 2 * size + 1000:
        return []  # an edge list, which need not be split here
    lines = [line for line in file.text.lstrip().split("\n") if not line.startswith("%")][1:]
    filled = [line for line in lines if line.strip()]
    if len(filled) == size:
        lines = filled  # so no blank line is a node
    elif not is_named and (len(lines) < size or any(map(str.strip, lines[size:]))):
        return []
    rows = [line.split() for line in lines[:size]]
    has_sizes, has_weights, step = map(int, f"{code:03}")
    own = has_sizes + has_weights * n_weights
    ends = [(str(i + 1), x) for i, row in enumerate(rows) for x in row[own :: step + 1]]
    pairs = set(ends)
    fits = len(rows) == size and all(len(row) >= own for row in rows)
    fits = fits and sum(map(len, rows)) == own * size + 2 * n_edges * (step + 1)
    if not fits or not all(u != v and (v, u) in pairs for u, v in ends):
        if is_named or len(set(map(len, rows))) > 2:
            raise InputError(f"This looks like METIS, but does not list {n_edges} edges both ways.")
        return []
    reading.admit(size)
    sources, targets = np.array(ends, dtype=np.int64).reshape(-1, 2).T - 1
    draft = Draft([size], sources, targets, True, _from_one(size), format="METIS")
    draft.nodes = {f"weight[{i}]": [float(row[i]) for row in rows] for i in range(own)}
    if step:
        draft.edges = {"weight": [x for row in rows for x in row[own + 1 :: 2]]}
    return [draft]


def _declared_nodes(code: str) -> int:
    digits = code[2:8] if code.startswith("~~") else code[1:4] if code[0] == "~" else code[0]
    return sum((ord(char) - 63) << (6 * place) for place, char in enumerate(digits[::-1]))


def read_graph6(file: File, reading: Reading) -> list[Draft]:
    """Return the graph on each line of a graph6 or sparse6 file."""
    import networkx as nx

    if base_name(file.name).lower().endswith((".smi", ".smiles", ".csv")):
        return []
    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    start = 0
    for number, line in enumerate(file.text.split("\n"), 1):
        code = re.sub(r"^>>(graph|sparse)6<<", "", line.strip())
        if not code:
            continue
        try:
            if not re.fullmatch(r":?[?-~]+", code):
                raise ValueError("it has other characters")
            reading.admit(_declared_nodes(code.removeprefix(":")))
            parse = nx.from_sparse6_bytes if code[0] == ":" else nx.from_graph6_bytes
            graph = parse(code.encode())
        except InputError:
            raise
        except (nx.NetworkXError, IndexError, ValueError) as error:
            raise InputError(f"Line {number} is truncated or is not graph6: {error}.") from None
        edges += [(start + u, start + v) for u, v in graph.edges()]
        sizes.append(len(graph))
        start += len(graph)
    if not sizes:
        raise InputError("The file holds no graph.")
    sources, targets = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    ids = [str(index) for size in sizes for index in range(size)]
    return [Draft(sizes, sources, targets, ids=ids, multigraph=True, format="graph6")]


def _market_entries(
    text: str, dense: bool, symmetric: bool, reading: Reading
) -> tuple[list[int], Floats]:
    """Return a matrix's size and its rows of entries. Network Repository leaves the size out."""
    table = parse_table(text, Reading(), " ")
    size = table.row(0) if len(table) else []
    if len(size) == 3 - dense and all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in size):
        entries = number_table(table[1:])
        height, width, *declared = map(int, size)
        expected = height * (height + 1) // 2 if symmetric else height * width
        expected = declared[0] if declared else expected
        if len(entries) == expected:
            return [height, width], entries
        if entries.shape[1] != 3 or (entries[:, :2] <= [height, width]).all():
            raise InputError(
                f"The size line declares {expected:,} entries, but there are {len(entries):,}. "
                "Is the file truncated?"
            )
    entries = number_table(table)
    if dense or not entries.size or not np.isfinite(entries).all():
        raise InputError("The line with the matrix's size is missing or damaged.")
    reading.warn("The size line is missing, so the largest index gives the number of nodes.")
    return [int(entries[:, :2].max())] * 2, entries


def read_matrix_market(file: File, reading: Reading) -> list[Draft]:
    """Return the graph of a Matrix Market file. SciPy takes `0,5` for 0, and `3x` for 3."""
    banner = file.head.partition("\n")[0].lower().split()
    if {"complex", "skew-symmetric"} & set(banner):
        raise InputError("A complex or skew-symmetric matrix is not a graph's adjacency.")
    dense = "array" in banner
    symmetric = bool({"symmetric", "hermitian"} & set(banner))
    (height, width), table = _market_entries(file.text, dense, symmetric, reading)
    if symmetric and height != width:
        raise InputError(f"A symmetric matrix cannot be {height:,} by {width:,}.")
    Reading(max_nodes=reading.max_nodes).admit(height if height == width else height + width)
    numbers = 1 if dense else 2 if "pattern" in banner else 3
    if table.size and (table.shape[1] != numbers or not np.isfinite(table).all()):
        raise InputError(f"Each entry of this matrix must be {numbers} finite number(s).")
    if dense:  # column by column
        cells = np.triu_indices(height)[::-1] if symmetric else np.indices((width, height))[::-1]
        ends: Any = np.reshape(cells, (2, -1))[:, table[:, 0] != 0]
        weights = table[table != 0]
    else:
        ends = table[:, :2].T - 1
        weights = table[:, 2] if table.shape[1] == 3 else np.ones(len(table))
        bad = ((ends < 0) | (ends >= [[height], [width]]) | (ends % 1 != 0)).any(axis=0)
        if bad.any():
            entry = int(np.argmax(bad)) + 1
            raise InputError(f"Entry {entry} names an unknown node; they are 1 to {height:,}.")
    sources, targets = ends.astype(np.int64)
    layout = reading.options.get("layout", "adjacency" if height == width else "incidence")
    if layout == "incidence" or height != width:
        reading.note("The matrix was read as bipartite: its rows and columns are different nodes.")
        matrix = sparse.coo_array((weights, (sources, targets)), shape=(height, width))
        return [replace(from_matrix(matrix, layout, reading), format="Matrix Market")]
    reading.admit(height)
    draft = Draft([height], sources, targets, not symmetric, edges={"weight": weights})
    return [replace(draft, ids=_from_one(height), format="Matrix Market")]
