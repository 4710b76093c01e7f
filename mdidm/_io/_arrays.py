"""Formats that hold only numbers: Matrix Market, graph6, .npy and .npz."""

import io
import math
import re
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading, as_number
from mdidm._errors import InputError
from mdidm._io._matrix import from_array, from_matrix
from mdidm._limits import require_memory
from mdidm._text import listed, shown


def _market_entries(rows: list[tuple[int, list[str]]], width: int) -> Any:
    table = [[as_number(cell) for cell in row] for _, row in rows]
    for (line, row), numbers in zip(rows, table, strict=True):
        if len(row) != width or not all(x is not None and math.isfinite(x) for x in numbers):
            raise InputError(
                f"Line {line} is {shown(' '.join(row))}, not {width} finite number(s)."
            )
    return np.array(table, dtype=np.float64).reshape(len(rows), width)


def read_market(text: str, reading: Reading) -> Draft:
    """SciPy's reader allocates what the header declares, and refuses the common `%MatrixMarket`."""
    banner = text.lstrip().partition("\n")[0].lower().split()
    if {"complex", "skew-symmetric"} & set(banner):
        raise InputError("A complex or skew-symmetric matrix is not a graph's adjacency.")
    rows = [(number, line.split()) for number, line in enumerate(text.split("\n"), 1)]
    rows = [(number, row) for number, row in rows if row and not row[0].startswith("%")]
    dense, symmetric = "array" in banner, bool({"symmetric", "hermitian"} & set(banner))
    if not rows or not re.fullmatch(r"(\d{1,18} )" * (3 - dense), " ".join(rows[0][1]) + " "):
        raise InputError("The line with the matrix's size is missing or damaged.")
    height, width, *count = map(int, rows[0][1])
    if symmetric and height != width:
        raise InputError(f"A symmetric matrix cannot be {height:,} by {width:,}.")
    Reading(max_nodes=reading.max_nodes).admit(height if height == width else height + width)
    expected = count[0] if count else height * (height + 1) // 2 if symmetric else height * width
    if len(rows) - 1 != expected:
        raise InputError(
            f"Line {rows[0][0]} declares {expected:,} entries, but there are {len(rows) - 1:,}. "
            "Is the file truncated?"
        )
    table = _market_entries(rows[1:], 1 if dense else 2 if "pattern" in banner else 3)
    if dense:  # column by column
        ends = np.triu_indices(height)[::-1] if symmetric else np.indices((width, height))[::-1]
        ends, weights = np.reshape(ends, (2, -1))[:, table[:, 0] != 0], table[table != 0]
    else:
        ends = table[:, :2].T - 1
        weights = table[:, 2] if table.shape[1] == 3 else np.ones(len(table))
        bad = ((ends < 0) | (ends >= [[height], [width]]) | (ends % 1 != 0)).any(axis=0)
        if bad.any():
            line = rows[1 + int(np.argmax(bad))][0]
            raise InputError(f"Line {line} names an unknown node; they run from 1 to {height:,}.")
    sources, targets = ends.astype(np.int64)
    layout = reading.options.get("layout", "adjacency" if height == width else "incidence")
    if layout == "incidence" or height != width:
        reading.note("The matrix was read as bipartite: its rows and columns are different nodes.")
        matrix = sparse.coo_array((weights, (sources, targets)), shape=(height, width))
        return from_matrix(matrix, layout, reading)
    reading.admit(height)
    draft = Draft([height], sources, targets, not symmetric, edges={"weight": weights})
    draft.ids = [str(index + 1) for index in range(height)]
    draft.lines = None if dense else [line for line, _ in rows[1:]]
    return draft


def _declared_nodes(code: str) -> int:
    digits = code[2:8] if code.startswith("~~") else code[1:4] if code[0] == "~" else code[0]
    return sum((ord(char) - 63) << (6 * place) for place, char in enumerate(digits[::-1]))


def is_graph6(head: str) -> bool:
    """Whether the first line is graph6 or sparse6, and not merely a word."""
    line = head.partition("\n")[0].strip()
    if line.startswith((">>graph6<<", ">>sparse6<<")) or re.fullmatch(r":[?-~]+|~[?-~]{20,}", line):
        return True
    if not re.fullmatch(r"[?-~]+", line) or not re.fullmatch(r"[?-~\s]+", head):
        return False
    return all(len(each.split()) < 2 for each in head.split("\n"))


def read_graph6(text: str, reading: Reading) -> Draft:
    import networkx as nx

    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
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
    return Draft(sizes, sources, targets, ids=[str(i) for size in sizes for i in range(size)])


def _array(data: bytes) -> Any:
    """The header is checked against the length first, because NumPy allocates what it declares."""
    stream = io.BytesIO(data)
    try:
        first = np.lib.format.read_magic(stream) == (1, 0)
        parse = (
            np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = parse(stream)
        if dtype.hasobject:
            raise InputError("The array holds pickled objects, which are never opened.")
        size = math.prod(shape)
        if size * max(dtype.itemsize, 1) > len(data) - stream.tell():
            raise InputError(f"The array of shape {shape} is truncated.")
        require_memory(40 * size, f"An array of shape {shape}", "Save it as a sparse matrix.")
        return np.load(io.BytesIO(data), allow_pickle=False)
    except InputError:
        raise
    except Exception:  # NumPy's header parser fails on damage in many ways
        raise InputError("The array's header is damaged.") from None


def _sparse(arrays: Mapping[str, Any], prefix: str, reading: Reading) -> Any:
    try:
        kind = arrays.get(prefix + "format", np.array("csr")).astype(str).item()
        shape = tuple(int(size) for size in arrays[prefix + "shape"])
        Reading(max_nodes=reading.max_nodes).admit(max(shape))
        data = arrays[prefix + "data"]
        if kind == "coo":
            ends = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
            return sparse.coo_array((data, tuple(ends)), shape=shape)
        if kind == "dia":
            return sparse.dia_array((data, arrays["offsets"]), shape=shape).tocoo()
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[kind]
        matrix = build((data, arrays[prefix + "indices"], arrays[prefix + "indptr"]), shape=shape)
        matrix.check_format(full_check=True)  # bad indices would crash SciPy's compiled code
        return matrix
    except InputError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from None


def add_features(draft: Draft, table: Any) -> None:
    """Give a graph an array with a row for each node as its features."""
    if (
        table.ndim not in (1, 2)
        or table.shape[0] != draft.n_nodes
        or table.dtype.kind not in "biuf"
    ):
        raise InputError(
            f"The features must be numbers with a row for each of the {draft.n_nodes:,} nodes, "
            f"but their shape is {table.shape}."
        )
    require_memory(40 * math.prod(table.shape), "The table of features", "Use fewer columns.")
    table = table.toarray() if sparse.issparse(table) else table
    draft.array = table.reshape(draft.n_nodes, -1).astype(np.float64)


def _read_npz(data: bytes, reading: Reading) -> Draft:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {m.filename: archive.open(m).read(m.file_size) for m in archive.infolist()}
    except Exception as error:  # zipfile and zlib each have their own errors
        raise InputError(f"The archive is truncated or damaged ({error}).") from None
    arrays = {name.removesuffix(".npy").lower(): _array(file) for name, file in files.items()}
    if "format" in arrays and "shape" in arrays:
        return from_array(_sparse(arrays, "", reading), reading)
    for name in ("adj", "attr"):
        if f"{name}_indptr" in arrays:
            arrays[name] = _sparse(arrays, name + "_", reading)
    structures = ("adjacency", "adj", "a", "w", "edge_index", "edges")
    key = next((k for k in structures if k in arrays), next(iter(arrays)))
    if key not in structures and len(arrays) > 1:
        raise InputError(f"Name the graph's array adjacency or edge_index, not {listed(arrays)}.")
    features = next((k for k in ("features", "x", "attr", "node_features") if k in arrays), None)
    if key.startswith("edge"):
        nodes = arrays[features].shape[0] if features and arrays[features].ndim else 0
        ends = arrays[key].T if key == "edge_index" else arrays[key]
        draft = from_array(ends, reading, edges=True, nodes=nodes)
        if key == "edge_index":
            draft.directed = True
        if "edge_weight" in arrays:
            weights = arrays.pop("edge_weight")
            if weights.shape != draft.sources.shape or weights.dtype.kind not in "biuf":
                raise InputError("edge_weight must have one number for each edge.")
            draft.edges["weight"] = weights
    else:
        draft = from_array(arrays[key], reading)
    if features not in (None, key):
        add_features(draft, arrays[str(features)])
    used = (key, features, "adj_", "attr_")
    if unused := [k for k in arrays if k not in used and not k.startswith(used[2:])]:
        reading.note(f"Arrays that were ignored: {listed(unused)}.")
    return draft


def is_numpy(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return data.startswith(b"\x93NUMPY")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:  # unpacking has opened it before
        return all(name.endswith(".npy") for name in archive.namelist())


def read_features(data: bytes, draft: Draft) -> None:
    add_features(draft, _array(data))


def read_numpy(data: bytes, reading: Reading) -> list[Draft]:
    if data.startswith(b"PK"):
        return [_read_npz(data, reading)]
    array = _array(data)
    if array.ndim == 3 and len(array) and array.shape[1] == array.shape[2]:
        return [from_array(matrix, reading) for matrix in array]
    return [from_array(array, reading)]
