"""METIS: a line `nodes edges [code]`, and then line i lists the neighbours of node i."""

import re

import numpy as np

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._files import File, base_name
from mdidm._io._format import Format

_HEADER = re.compile(r"(?:%.*\n)*+ *(\d{1,9}) +(\d{1,12})(?: +([01]{1,3})(?: +(\d{1,3}))?)? *\n")


def _recognises(file: File) -> bool:
    """The header counts the lines, which may end in blank ones for nodes without edges."""
    header = _HEADER.match(file.head)
    if not header or not re.fullmatch(r"([\d \t\n]|%.*)*+", file.head):
        return False
    lines = file.text.count("\n") - len(re.findall(r"(?m)^%", file.text))
    blank = len(file.text) - len(file.text.rstrip("\n"))
    filled = len(re.findall(r"(?m)^[ \t]*\d", file.text)) - 1
    return lines - blank <= int(header[1]) <= lines or filled == int(header[1]) or _is_named(file)


def _is_named(file: File) -> bool:
    return base_name(file.name).lower().endswith(".metis")


def _read(file: File, reading: Reading) -> list[Draft]:
    lines = [line for line in file.text.lstrip().split("\n") if not line.startswith("%")]
    header = lines[0].split()
    size, edges, code, weights = header + ["0", "1"][len(header) - 2 :]
    if len(filled := [line for line in lines if line.strip()]) == int(size) + 1:
        lines = filled  # so no blank line is a node
    sized, weighed, step = (int(digit) for digit in code.zfill(3))
    own, rows = sized + weighed * int(weights), [line.split() for line in lines[1 : int(size) + 1]]
    ends = [(str(i + 1), x) for i, row in enumerate(rows) for x in row[own :: step + 1]]
    pairs = set(ends)
    fits = len(rows) == int(size) and all(len(row) >= own for row in rows)
    fits = fits and sum(map(len, rows)) == own * len(rows) + 2 * int(edges) * (step + 1)
    if not fits or not all(u != v and (v, u) in pairs for u, v in ends):
        if _is_named(file) or len(set(map(len, rows))) > 2:
            raise InputError(f"This looks like METIS, but does not list {edges} edges both ways.")
        return []
    reading.admit(len(rows))
    sources, targets = np.array(ends, dtype=np.int64).reshape(-1, 2).T - 1
    draft = Draft([len(rows)], sources, targets, True, [str(i + 1) for i in range(len(rows))])
    draft.nodes = {f"weight[{i}]": [float(row[i]) for row in rows] for i in range(own)}
    if step:
        draft.edges = {"weight": [x for row in rows for x in row[own + 1 :: 2]]}
    return [draft]


METIS = Format[File]("METIS", _recognises, _read)
