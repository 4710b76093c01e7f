"""MATLAB's `.mat`, up to version 7: named matrices, or a struct that holds them."""

import pickle
import re
import subprocess
import sys
from typing import Any

import numpy as np
from scipy import sparse

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._arrays import graph_of, holds_graph
from mdidm._io._files import File
from mdidm._io._format import Arrays, Format
from mdidm._limits import MB, unpacked_bytes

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


def _load(data: bytes) -> Arrays:
    """In a process of its own, because one damaged byte can crash SciPy's reader."""
    command = [sys.executable, "-P", "-c", _CHILD, str(unpacked_bytes())]
    child = subprocess.run(command, input=data, capture_output=True)
    if child.returncode == _TOO_LARGE or len(child.stdout) > unpacked_bytes():
        raise InputError(f"It unpacks to more than the limit of {unpacked_bytes() // MB:,} MB.")
    if child.returncode:
        raise InputError("The MATLAB file is truncated or damaged.")
    content = pickle.loads(child.stdout)  # which that process made, of SciPy's arrays
    return {name.lower(): value for name, value in content.items() if not name.startswith("__")}


def _opened(content: Arrays) -> Arrays:
    """With the fields of each single struct, such as SuiteSparse's `Problem`, in its place."""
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
    """A struct for each graph, with its matrix `am` and labels `nl`, as graph kernels use."""
    drafts = []
    for graph in graphs.ravel():
        drafts.append(graph_of(_opened({"adjacency": graph["am"]}), reading))
        tags = _opened({"nl": graph["nl"]}).get("values") if "nl" in graphs.dtype.names else None
        if tags is not None and tags.size == drafts[-1].n_nodes:
            drafts[-1].nodes["label"], drafts[-1].features = tags.ravel().astype(float), ["label"]
    unused = [key for key in graphs.dtype.names if key not in ("am", "al", "nl")]
    for name, values in others.items():
        if name.startswith("l") and values.size == len(drafts) and values.dtype.kind in "iuf":
            reading.warn(f"The graphs' labels come from {name!r}.")
            for draft, label in zip(drafts, values.ravel().tolist(), strict=True):
                draft.labels = [label]
        else:
            unused.append(name)
    reading.unused("Arrays that were ignored", unused)
    return drafts


def _read(file: File, reading: Reading) -> list[Draft] | list[Arrays]:
    content = _load(file.data)
    for name, value in content.items():
        if "am" in (value.dtype.names or ()):
            return _kernel_graphs(value, {k: v for k, v in content.items() if k != name}, reading)
    arrays = _opened(_opened(content))
    return [graph_of(arrays, reading)] if holds_graph(arrays) else [arrays]


MATLAB = Format[File]("MATLAB", lambda file: re.match(rb"MATLAB 5\.0 MAT", file.data), _read)
