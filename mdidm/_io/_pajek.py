"""Pajek networks, with any number of edge sections."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from mdidm._drafts import Draft, Reading, as_number, columns
from mdidm._errors import InputError
from mdidm._io._files import File
from mdidm._io._line_formats import whole_number
from mdidm._io._table import parse_table
from mdidm._limits import require_memory
from mdidm._text import shown

Rows = list[tuple[int, list[str]]]
_STYLES = "ic bc bw lc la lr lphi fos font x_fact y_fact s_size phi r q sh url c w p s a ap l lp"
_STYLES += " h1 h2 a1 a2 k1 k2"
_EDGES = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


def _attributes(row: list[str]) -> dict[str, Any]:
    """Return what follows a vertex's label: coordinates, a shape, and pairs such as `ic Red`."""
    coordinates = list(takewhile(lambda text: as_number(text) is not None, row[:3]))
    record: dict[str, Any] = {"position": list(map(float, coordinates))}
    row = row[len(coordinates) :]
    if len(row) % 2:
        record["shape"] = row[0]
        row = row[1:]
    return record | _pairs(row)


def _pairs(row: list[str]) -> dict[str, Any]:
    """Return alternating keys and values as a record. Pajek's own keys say how to draw."""
    pairs = zip(row[::2], row[1::2], strict=False)
    return {
        f"style {key}" if key.lower() in _STYLES.split() else key: (
            text if (number := as_number(text)) is None else number
        )
        for key, text in pairs
    }


def _sections(text: str) -> list[Rows]:
    sections: list[Rows] = []
    for line, row in parse_table(text, Reading({"comments": "skip"}), " ").numbered_rows():
        if row[0].startswith("*"):
            sections.append([(line, [row[0].lower(), *row[1:]])])
        elif sections:
            sections[-1].append((line, row))
    return sections


class _Network:
    def __init__(self, section: Rows, reading: Reading) -> None:
        line, head = section[0]
        self.size = whole_number(head[1] if len(head) > 1 else "", line)
        reading.admit(self.size)
        self.first_mode = whole_number(head[2], line) if len(head) > 2 and head[2].isdigit() else 0
        self.base = 0 if len(section) > 1 and section[1][1][0] == "0" else 1
        self.ids = [str(index + self.base) for index in range(self.size)]
        records: list[dict[str, Any]] = [{}] * self.size
        for line, row in section[1:]:
            index = self.node(row[0], line)
            records[index] = _attributes(row[2:])
            self.ids[index] = row[1] if len(row) > 1 else self.ids[index]
        self.nodes = columns(records)
        drawn = [k for k in self.nodes if k.startswith(("position[", "style ")) or k == "shape"]
        reading.unused("Drawing details that were ignored", drawn)
        self.nodes = {name: column for name, column in self.nodes.items() if name not in drawn}
        self.ends: list[tuple[int, int, bool, int]] = []
        self.records: list[dict[str, Any]] = []

    def node(self, text: str, line: int) -> int:
        index = whole_number(text, line) - self.base
        if not 0 <= index < self.size:
            raise InputError(f"Line {line} names the unknown node {text}; there are {self.size:,}.")
        return index

    def add(self, ends: tuple[int, int], one_way: bool, line: int, weight: Any, kind: Any) -> None:
        self.ends.append((*ends, one_way, line))
        self.records.append({"weight": weight} | ({"relation": kind} if kind else {}))

    def add_matrix(self, section: Rows, kind: str | None) -> None:
        height = self.first_mode or self.size
        offset = self.first_mode
        cells = [(line, cell) for line, row in section[1:] for cell in row]
        width = self.size - offset
        if len(cells) != height * width:
            raise InputError(f"The matrix in line {section[0][0]} is not {height} by {width}.")
        for index, (line, cell) in enumerate(cells):
            if as_number(cell) != 0:
                self.add((index // width, index % width + offset), not offset, line, cell, kind)

    def add_edges(self, section: Rows, relations: dict[str, str]) -> None:
        head = section[0][1]
        kind = None
        if len(head) > 1 and head[1].startswith(":"):
            kind = relations.setdefault(head[1][1:], head[2] if len(head) > 2 else head[1][1:])
        if head[0] == "*matrix":
            self.add_matrix(section, kind)
            return
        for line, row in section[1:]:
            own = kind
            if row[0].endswith(":"):
                own = relations.get(row[0][:-1], row[0][:-1])
                row = row[1:]
            listing = head[0].endswith("list")
            if len(row) < 2 - listing:
                raise InputError(f"Line {line} lacks a source or a target.")
            # What follows the weight is a drawing instruction, such as "c Blue".
            given = not listing and len(row) > 2 and (len(row) % 2 or as_number(row[2]) is not None)
            for target in row[1:] if listing else row[1:2]:
                ends = self.node(row[0], line), self.node(target, line)
                self.add(ends, "arcs" in head[0], line, row[2] if given else None, own)
                self.records[-1] |= {} if listing else _pairs(row[3 if given else 2 :])

    def draft(self) -> Draft:
        table = np.array(self.ends, dtype=np.int64).reshape(-1, 4)
        draft = Draft([self.size], table[:, 0], table[:, 1], table[:, 2] == 1, self.ids, self.nodes)
        edges = columns(self.records)
        return replace(draft, edges=edges, lines=table[:, 3], multigraph=None, format="Pajek")


def read_pajek(file: File, reading: Reading) -> list[Draft]:
    """Return the networks in a Pajek file."""
    networks: list[_Network] = []
    relations: dict[str, str] = {}
    column = None
    if declared := re.search(r"(?i)\*vertices\s+(\d{1,18})", file.head):
        reading.limit(int(declared[1]))
    require_memory(100 * len(file.text), "Reading this network", "Use a part of the data.")
    for section in _sections(file.text):
        line, head = section[0]
        if head[0] in ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy"):
            column = head[0][1:]
        elif head[0] == "*network":
            column = None
        elif head[0] == "*vertices" and column is None:
            networks.append(_Network(section, reading))
        elif head[0] == "*vertices":
            if networks and column in ("partition", "vector"):
                network = networks[-1]
                name = f"{column} {len(network.nodes) + 1}" if column in network.nodes else column
                if len(section) - 1 != network.size:
                    raise InputError(f"The {column} in line {line} needs {network.size} values.")
                network.nodes[str(name)] = [as_number(row[0]) for _, row in section[1:]]
            else:
                reading.unused("Pajek sections that were ignored", [column])
        elif head[0] in _EDGES and networks:
            networks[-1].add_edges(section, relations)
        elif head[0] != "*description":
            raise InputError(
                f"Line {line} starts a section that is not expected: {shown(head[0])}."
            )
    if not networks:
        raise InputError("The Pajek file has no *Vertices line.")
    return [network.draft() for network in networks]
