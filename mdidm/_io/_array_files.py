"""NumPy's and MATLAB's files, opened without trusting their headers or unpickling them."""

import io
import math
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._arrays import Arrays, graph_of, holds_graph
from mdidm._io._files import File, stem
from mdidm._io._layouts import from_array
from mdidm._io._side_tables import take_graph_labels
from mdidm._limits import MB, require_memory, unpacked_bytes

_TOO_LARGE = 3
_CHILD = f"""
import io, math, pickle, sys
from scipy.io import loadmat, whosmat
data = sys.stdin.buffer.read()
shapes = [(shape, kind == "sparse") for _, shape, kind in whosmat(io.BytesIO(data))]
size = sum(max(shape) if sparse else math.prod(shape) for shape, sparse in shapes)
if 8 * size > int(sys.argv[1]):
    sys.exit({_TOO_LARGE})
pickle.dump(loadmat(io.BytesIO(data), spmatrix=False), sys.stdout.buffer)
"""


def _load_npy(data: bytes) -> Any:
    """Return the array, or None if it is pickled. NumPy alone would trust the declared size."""
    stream = io.BytesIO(data)
    try:
        first = np.lib.format.read_magic(stream) == (1, 0)
        parse = (
            np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = parse(stream)
        if dtype.hasobject:
            return None
        size = math.prod(shape)
        if size * max(dtype.itemsize, 1) > len(data) - stream.tell():
            raise InputError(f"The array of shape {shape} is truncated.")
        require_memory(40 * size, f"An array of shape {shape}", "Save it as a sparse matrix.")
        return np.load(io.BytesIO(data), allow_pickle=False)
    except InputError:
        raise
    except Exception:  # NumPy's header parser fails on damage in many ways
        raise InputError("The array's header is damaged.") from None


def _take_sparse(arrays: Arrays, prefix: str) -> Any:
    """Remove the parts that have this prefix from `arrays`, and return their sparse matrix."""
    names = ("format", "shape", "data", "indices", "indptr", "coords", "row", "col", "offsets")
    parts = {name: arrays.pop(prefix + name, None) for name in (*names, "_is_array")}
    try:
        kind = "csr" if parts["format"] is None else parts["format"].astype(str).item()
        shape = tuple(int(size) for size in parts["shape"])
        data = parts["data"]
        require_memory(100 * max(shape), f"A matrix of {max(shape):,} rows", "Use a part.")
        if kind == "coo":
            ends = (parts["row"], parts["col"]) if parts["coords"] is None else parts["coords"]
            return sparse.coo_array((data, tuple(ends)), shape=shape)
        if kind == "dia":
            return sparse.dia_array((data, parts["offsets"]), shape=shape).tocoo()
        build = {"csr": sparse.csr_array, "csc": sparse.csc_array, "bsr": sparse.bsr_array}[kind]
        matrix = build((data, parts["indices"], parts["indptr"]), shape=shape)
        matrix.check_format(full_check=True)  # bad indices would crash SciPy's compiled code
        return matrix
    except InputError:
        raise
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from None


def load_npz(data: bytes, name: str, reading: Reading) -> Arrays:
    """Return the arrays, with sparse ones put together. SciPy's one matrix is called `name`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {m.filename: archive.open(m).read(m.file_size) for m in archive.infolist()}
    except Exception as error:  # zipfile and zlib each have their own errors
        raise InputError(f"The archive is truncated or damaged ({error}).") from None
    arrays = {key.removesuffix(".npy").lower(): _load_npy(file) for key, file in files.items()}
    pickled = [key for key, array in arrays.items() if array is None]
    arrays = {key: array for key, array in arrays.items() if array is not None}
    if not arrays:
        raise InputError("The arrays hold pickled objects, which are never opened.")
    reading.unused("Arrays of pickled objects, which are never opened", pickled)
    if "format" in arrays and "shape" in arrays:
        arrays[name] = _take_sparse(arrays, "")
    for prefix in [key.removesuffix("indptr") for key in arrays if key.endswith("indptr")]:
        arrays[prefix[:-1] or name] = _take_sparse(arrays, prefix)
    return arrays


def read_numpy(file: File, reading: Reading) -> Sequence[Draft | Arrays]:
    """Return the graphs in an `.npy` or `.npz` file, or its arrays if none of them has edges."""
    name = stem(file.name).lower()
    if file.data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:  # unpacking has opened it before
            if not all(member.endswith(".npy") for member in archive.namelist()):
                return []
        arrays = load_npz(file.data, name, reading)
    elif (array := _load_npy(file.data)) is None:
        raise InputError("The array holds pickled objects, which are never opened.")
    elif array.ndim == 3 and len(array) and array.shape[1] == array.shape[2]:
        return [replace(from_array(matrix, reading), format="NumPy") for matrix in array]
    else:
        arrays = {name: array}
    return [graph_of(arrays, reading, "NumPy") if holds_graph(arrays) else arrays]


def _load_matlab(data: bytes) -> Arrays:
    """Return the variables. A child process reads them, as one damaged byte can crash SciPy."""
    command = [sys.executable, "-P", "-c", _CHILD, str(unpacked_bytes())]
    child = subprocess.run(command, input=data, capture_output=True)
    if child.returncode == _TOO_LARGE or len(child.stdout) > unpacked_bytes():
        raise InputError(f"It unpacks to more than the limit of {unpacked_bytes() // MB:,} MB.")
    if child.returncode:
        raise InputError("The MATLAB file is truncated or damaged.")
    content = pickle.loads(child.stdout)  # which that process made, of SciPy's arrays
    return {name.lower(): value for name, value in content.items() if not name.startswith("__")}


def _flattened(content: Arrays) -> Arrays:
    """Return the arrays with each single struct, such as `Problem`, replaced by its fields."""
    arrays: Arrays = {}
    for name, value in content.items():
        if sparse.issparse(value):
            try:
                value.check_format(full_check=True)  # bad indices would crash compiled code
            except ValueError as error:
                raise InputError(f"The matrix {name} is damaged: {error}.") from None
        if value.dtype.names and value.size == 1:
            arrays |= {key.lower(): value.flat[0][key] for key in value.dtype.names}
        else:
            arrays[name] = value
    is_vector = {k for k, v in arrays.items() if isinstance(v, np.ndarray) and v.shape[:1] == (1,)}
    return {k: v[0] if k in is_vector and v.size > 1 else v for k, v in arrays.items()}


def _kernel_graphs(graphs: Any, others: Arrays, reading: Reading) -> list[Draft]:
    """Return the graph in each struct, with its matrix `am` and labels `nl`, as kernels use."""
    drafts = []
    for graph in graphs.ravel():
        drafts.append(graph_of(_flattened({"adjacency": graph["am"]}), reading, "MATLAB"))
        tags = _flattened({"nl": graph["nl"]}).get("values") if "nl" in graphs.dtype.names else None
        if tags is not None and tags.size == drafts[-1].n_nodes:
            drafts[-1].nodes["label"] = tags.ravel().astype(float)
            drafts[-1].features = ["label"]
    fitting = {k: v for k, v in others.items() if math.prod(v.shape) == len(drafts) == v.size}
    labels = {k: v.ravel().tolist() for k, v in fitting.items() if v.dtype.kind in "iuf"}
    for index, draft in enumerate(drafts if labels else ()):
        draft.attributes = {name: [column[index]] for name, column in labels.items()}
        take_graph_labels(draft, list(labels), reading)
    unused = {*graphs.dtype.names, *others} - {"am", "al", "nl", *labels}
    reading.unused("Arrays that were ignored", sorted(unused))
    return drafts


def read_matlab(file: File, reading: Reading) -> Sequence[Draft | Arrays]:
    """Return the graphs in a `.mat` file up to version 7, or its arrays if none has edges."""
    content = _load_matlab(file.data)
    for name, value in content.items():
        if "am" in (value.dtype.names or ()):
            return _kernel_graphs(value, {k: v for k, v in content.items() if k != name}, reading)
    arrays = _flattened(_flattened(content))
    return [graph_of(arrays, reading, "MATLAB") if holds_graph(arrays) else arrays]
