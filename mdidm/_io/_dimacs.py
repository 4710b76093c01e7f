"""DIMACS: comments `c`, a line `p kind nodes edges`, then arcs `a` or edges `e` with weights."""

import re

import numpy as np

from mdidm._drafts import Draft, Reading
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._format import Format
from mdidm._io._numbers import whole_number, word_rows
from mdidm._text import shown


def _read(file: File, reading: Reading) -> list[Draft]:
    rows = [(line, row) for line, row in word_rows(file.text) if row[0] != "c"]
    (first, problem), edges = rows[0], []
    size, declared = (whole_number(text, first) for text in problem[2:4])
    reading.admit(size)
    for line, row in rows[1:]:
        row = ["e", *row] if row[0].isdecimal() else row  # as in the PACE challenges
        if row[0] in ("n", "v"):
            reading.warn("The DIMACS lines that describe nodes were ignored.")
            continue
        ends = [whole_number(text, line) - 1 for text in row[1:3]]
        if row[0] not in ("a", "e") or len(row) not in (3, 4) or problem[1] == "cnf":
            raise InputError(f"Line {line}, {shown(' '.join(row))}, is no DIMACS arc or edge.")
        if not 0 <= min(ends) <= max(ends) < size:
            raise InputError(f"Line {line} names an unknown node; they are 1 to {size:,}.")
        edges.append(((*ends, row[0] == "a", line), row[3] if len(row) > 3 else None))
    if declared not in (len(edges), 2 * len(edges), len(edges) / 2):  # some count both directions
        raise InputError(f"Line {first} declares {declared:,} edges, but there are {len(edges):,}.")
    table = np.array([edge for edge, _ in edges], dtype=np.int64).reshape(-1, 4)
    ids = [str(index + 1) for index in range(size)]
    draft = Draft([size], table[:, 0], table[:, 1], table[:, 2] == 1, ids)
    draft.edges, draft.lines = {"weight": [weight for _, weight in edges]}, table[:, 3].tolist()
    return [draft]


def _recognises(file: File) -> object:
    return re.match(r"(c([ \t].*)?\n|[ \t]*\n)*+p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+\s", file.head)


DIMACS = Format[File]("DIMACS", _recognises, _read)
