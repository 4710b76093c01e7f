"""NumPy's files, opened without trusting their headers and without unpickling anything."""

import io
import math
import zipfile
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Reading
from mdidm._errors import InputError
from mdidm._io._format import Arrays
from mdidm._limits import require_memory


def load_npy(data: bytes) -> Any:
    """The array, or None if it is pickled. NumPy would allocate whatever the header declares."""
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
    """The sparse matrix whose parts have this prefix. They leave `arrays`."""
    names = ("format", "shape", "data", "indices", "indptr", "coords", "row", "col", "offsets")
    parts = {name: arrays.pop(prefix + name, None) for name in (*names, "_is_array")}
    try:
        kind = "csr" if parts["format"] is None else parts["format"].astype(str).item()
        shape, data = tuple(int(size) for size in parts["shape"]), parts["data"]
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
    """The arrays, with sparse ones put together. A file of SciPy's holds one, which gets `name`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {m.filename: archive.open(m).read(m.file_size) for m in archive.infolist()}
    except Exception as error:  # zipfile and zlib each have their own errors
        raise InputError(f"The archive is truncated or damaged ({error}).") from None
    arrays = {key.removesuffix(".npy").lower(): load_npy(file) for key, file in files.items()}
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
