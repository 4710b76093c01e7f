"""The Open Graph Benchmark's folders: `raw/` with CSV files or `data.npz`, and `split/`."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._arrays import graph_of
from mdidm._io._files import File, base_name, blame, stem
from mdidm._io._format import Arrays, Bundle, FileSet
from mdidm._io._npy import load_npz
from mdidm._limits import require_memory

_COUNTS = {"num_node_list": "num_nodes_list", "num_edge_list": "num_edges_list"}
_RAW = re.compile(
    r"(edge|num-(node|edge)-list|(node|edge|graph)[-_]\w+)\.csv|(data|\w+-label)\.npz"
)


def _folder(file: File) -> str:
    return file.name.rpartition("/")[0]


def _find(files: Sequence[File]) -> list[FileSet]:
    sets = []
    for main in files:
        name, raw = base_name(main.name), _folder(main)
        if name == "num-node-dict.csv":
            raise InputError(f"{main.name}: This OGB graph is heterogeneous, which is not read.")
        if name != "num-node-list.csv" and (name, base_name(raw)) != ("data.npz", "raw"):
            continue
        inside = [f for f in files if _folder(f) == raw and _RAW.fullmatch(base_name(f.name))]
        parts = {stem(file.name).replace("-", "_"): file for file in [main, *inside]}
        splits = [f for f in files if re.fullmatch(r"(train|valid|test)\.csv", base_name(f.name))]
        splits = [f for f in splits if f.name.startswith(raw.removesuffix("raw"))]
        sets.append(parts | {stem(f.name): f for f in splits if _folder(f) == _folder(splits[0])})
    return sets


def _table(file: File) -> Any:
    """Whole numbers stay whole, and an empty cell or line is a gap."""
    import pandas as pd

    if not file.data.strip():
        return np.zeros((0, 2), dtype=np.int64)
    require_memory(20 * len(file.data), "Reading this file", "Use a part of the data.")
    try:
        stream = io.BytesIO(file.text.encode())
        labels = "label" in base_name(file.name)
        frame = pd.read_csv(stream, header=None, skip_blank_lines=not labels)
    except ValueError as error:
        raise InputError(f"This is not a table of numbers: {str(error).strip()}") from None
    return frame.to_numpy()


def _read(parts: FileSet, reading: Reading) -> list[Draft]:
    main, arrays = next(iter(parts.values())), Arrays()
    for role, file in parts.items():
        with blame(file.name):
            if base_name(file.name).endswith(".npz"):
                arrays |= load_npz(file.data, role, reading)
            else:
                arrays[_COUNTS.get(role, role)] = _table(file)
    with blame(_folder(main) or main.name):
        if "data" not in parts:
            if lacking := [role for role in ("edge", "num_edge_list") if role not in parts]:
                raise InputError(f"The OGB data set lacks {lacking[0].replace('_', '-')}.csv.gz.")
            arrays["edge_index"] = arrays.pop("edge").T
        draft = graph_of(arrays, reading)
    if "data" not in parts:  # the files do not say whether OGB adds each edge's reverse
        draft.directed = None
    draft.title = stem(_folder(main).removesuffix("raw").rstrip("/")) or "OGB"
    draft.names = [f"{draft.title} {index}" for index in range(len(draft.sizes))]
    return [draft]


OGB = Bundle("OGB", _find, _read)
