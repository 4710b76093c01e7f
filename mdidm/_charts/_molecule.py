"""A molecule's skeletal formula: bare corners for carbon, symbols, and a line for each bond."""

import re
from dataclasses import dataclass

import numpy as np

from mdidm._charts._theme import GREY
from mdidm._graphs import Graph, molecule_picture
from mdidm._types import Floats, Ints

#: The customary hues, at a lightness that reads on a light and on a dark page.
_ELEMENTS = {"N": "#3F74F6", "O": "#E5383B", "S": "#BF9B00", "P": "#E67E00", "B": "#D9799A"}
_ELEMENTS |= {"F": "#17A5A5", "Cl": "#22A34A", "Br": "#B85C38", "I": "#A855D8"}


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A label and a colour for each atom, and the strokes that draw the bonds."""

    labels: list[str]  # empty for a carbon with a bond
    colours: list[str]
    numbers: list[str]  # the 4 of the atom "Cl4", by which a sentence names it
    number_points: Floats
    orders: list[float]  # of each bond, with 1.5 for an aromatic one
    strokes: Floats  # strokes × 2 ends × 2 coordinates
    bond: Ints  # for each stroke, its row in the pairs that were given
    dashed: list[bool]  # the inner line of an aromatic bond outside any sound ring


def _label(symbol: str, hydrogens: int, charge: int, bonds: int, pull: float) -> str:
    """Return a label such as "NH₃⁺". The hydrogens stand on the side away from the bonds."""
    if symbol == "C" and bonds and not charge:
        return ""
    attached = ["", "H", "H₂", "H₃", "H₄", "H₅", "H₆", "H₇", "H₈", "H₉"][hydrogens]
    sign = ["", "", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"][abs(charge)]
    if charge:
        sign += "⁺" if charge > 0 else "⁻"
    return (attached + symbol if pull > 1e-6 and bonds == 1 else symbol + attached) + sign


def _free_directions(bonds: Floats) -> Floats:
    """Return the angles at which a number may stand, given those of the atom's bonds."""
    if not len(bonds):
        return np.array([np.pi / 2, -np.pi / 2])
    if len(bonds) == 1:  # beyond an end atom, the picture may end too
        return np.array([bonds[0] + np.pi / 2, bonds[0] - np.pi / 2])
    bonds = np.sort(bonds)
    gaps = np.diff(bonds, append=bonds[0] + 2 * np.pi)
    return np.asarray((bonds + gaps / 2)[gaps > gaps.max() - 1e-3])


def _number_places(points: Floats, pairs: Ints, labels: list[str], unit: float) -> Floats:
    """Return a place beside each atom, clear of its bonds and as far as possible in the picture."""
    ends = np.vstack([pairs, pairs[:, ::-1]])
    along = points[ends[:, 1]] - points[ends[:, 0]]
    angles = np.arctan2(along[:, 1], along[:, 0])
    low = points.min(axis=0)
    high = points.max(axis=0)
    # A small molecule is drawn with long bonds, but with letters of the usual size.
    unit = min(unit, float(np.max((high - low) * [1, 2])) / 7) or unit
    places = np.zeros_like(points)
    for atom, label in enumerate(labels):
        free = _free_directions(angles[ends[:, 0] == atom])
        room = [0.26 + 0.13 * len(label), 0.44] if label else [0.35, 0.35]
        options = points[atom] + unit * np.column_stack([np.cos(free), np.sin(free)]) * room
        outside = np.linalg.norm(options - options.clip(low, high), axis=1) / unit
        # Of equal places take the steepest, since a label is wider than it is tall.
        places[atom] = options[np.argmin(outside - 1e-3 * np.abs(np.sin(free)))]
    return places


def _ring_centre(pairs: Ints, bond: int, points: Floats) -> Floats | None:
    """Return the middle of the smallest ring through this bond, if there is one."""
    import networkx as nx

    rest = nx.Graph(np.delete(pairs, bond, axis=0).tolist())
    try:
        return np.asarray(points[nx.shortest_path(rest, *pairs[bond].tolist())].mean(axis=0))
    except nx.NetworkXException:
        return None


def skeleton(graph: Graph, pairs: Ints, points: Floats) -> Skeleton | None:
    """Return a molecule's formula, with its atoms at `points` and the bonds `pairs`, or None."""
    molecule = molecule_picture(graph)
    if molecule is None:
        return None
    source, target = graph.edges
    pull = np.bincount(source, points[target, 0] - points[source, 0], graph.n_nodes)
    atoms = molecule.symbols, molecule.hydrogens, molecule.charges, graph.degrees.tolist(), pull
    labels = list(map(_label, *atoms))
    entries = np.searchsorted(source * graph.n_nodes + target, pairs @ [graph.n_nodes, 1])
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    unit = float(np.median(lengths)) if len(pairs) else 1.0
    strokes = []
    bonds = []
    dashed = []
    for bond, (i, j) in enumerate(pairs.tolist()):
        along = (points[j] - points[i]) / (lengths[bond] or 1)
        order = molecule.kekule[entries[bond]]
        across = 0.17 * unit * along[::-1] * [-1, 1]
        clear = [bool(labels[k]) * (0.2 + 0.09 * len(labels[k]) * abs(along[0])) for k in (i, j)]
        centre = _ring_centre(pairs, bond, points) if 1 < order < 3 else None
        if centre is not None:  # the second line lies inside the ring, and is shorter
            lines = [(0.0, 0.0), (np.sign(across @ (centre - points[i])), 0.14)]
        else:
            count = int(np.ceil(order))
            lines = [(k - (count - 1) / 2, 0.0) for k in range(count)]
        for k, (shift, inset) in enumerate(lines):
            first, last = (unit * max(inset, room) * along for room in clear)
            strokes.append([points[i] + first + shift * across, points[j] - last + shift * across])
            bonds.append(bond)
            dashed.append(bool(k and order % 1))
    return Skeleton(
        labels=labels,
        colours=[_ELEMENTS.get(symbol, GREY) for symbol in molecule.symbols],
        numbers=[re.sub(r"^([A-Z][a-z]?|\*)(?=\d+$)", "", name)[:8] for name in graph.node_names],
        number_points=_number_places(points, pairs, labels, unit),
        orders=molecule.orders[entries].tolist(),
        strokes=np.reshape(strokes, (-1, 2, 2)),
        bond=np.array(bonds, dtype=np.int64),
        dashed=dashed,
    )
