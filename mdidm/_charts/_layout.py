"""Where to draw the nodes. Positions lie in the square from -1 to 1, drawn `STRETCH` as wide."""

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist, squareform

from mdidm._graphs import Graph, molecule_picture
from mdidm._types import Floats, Ints, Sparse

#: Panels are wider than tall.
STRETCH = 1.5
#: A larger piece is placed by its hops to a few pivots, without stress majorisation.
_MOST_REFINED = 300
_PIVOTS = 40


def _centred(points: Floats) -> Floats:
    return np.asarray(points - (points.max(axis=0) + points.min(axis=0)) / 2)


def _fitted(points: Floats) -> Floats:
    """Turn and scale the points to fill the square, with their long direction across."""
    points = points - points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    points = points @ axes
    points = _centred(points * np.where(points[0] > 0, -1, 1))
    return np.asarray(points / max(np.abs(points).max(), 1e-9))


def _pushed_apart(points: Floats, hops: Floats) -> Floats:
    """Push apart the nodes that would cover each other, such as hubs with the same neighbours."""
    edge = np.median(squareform(pdist(points))[hops == 1])
    room = min(0.85 / np.sqrt(len(points)), edge / 2)  # a node's width, unless a path would buckle
    for _ in range(10):
        gaps = np.maximum(squareform(pdist(points)), 1e-9)
        push = np.maximum(room / gaps - 1, 0) / 2
        np.fill_diagonal(push, 0)
        if not push.any():
            break
        points = (points + push.sum(axis=1)[:, None] * points - push @ points).clip(-1, 1)
    return points


def _connected(matrix: Sparse) -> Floats:
    """Lay out a connected graph by classical scaling and, if it is small, stress majorisation."""
    n = matrix.shape[0]
    rng = np.random.RandomState(0)
    if n <= 2:
        return np.array([[-0.6, 0.0], [0.6, 0.0]] if n == 2 else [[0.0, 0.0]])
    pivots = np.arange(n) if n <= _MOST_REFINED else rng.choice(n, _PIVOTS, replace=False)
    hops = csgraph.shortest_path(matrix, directed=False, unweighted=True, indices=pivots)
    squares = hops**2 - (hops**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = squares.T @ np.linalg.eigh(squares @ squares.T)[1][:, -2:]
    points = points / max(points.std(), 1e-9) + rng.normal(0, 0.03, (n, 2))  # parts twins
    if n > _MOST_REFINED:
        return _fitted(points)
    weight = 1 / np.maximum(hops, 1) ** 2 - np.eye(n)
    inverse = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + 1 / n)
    for _ in range(60):
        pull = weight * hops / np.maximum(squareform(pdist(points)), 1e-6)
        points = inverse @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    return _pushed_apart(_fitted(points), hops)


def layout(graph: Graph) -> Floats:
    """Return positions of shape (n, 2): RDKit's for a molecule, and otherwise by path lengths.

    Each connected piece gets a square of its own, so that strays do not squeeze the main one.
    """
    if (molecule := molecule_picture(graph)) is not None:
        points = _centred(molecule.coordinates) / [STRETCH, 1]
        return np.asarray(points / max(np.abs(points).max(), 2.6))  # a bond is 1.5 long
    matrix = graph.adjacency
    pieces, piece = csgraph.connected_components(matrix, directed=False)
    if pieces == 1:
        return _connected(matrix)
    points = np.zeros((graph.n_nodes, 2))
    sizes = np.bincount(piece)
    sides = np.sqrt(sizes)
    tallest = max(sides.max(), 0.85 * np.sqrt(graph.n_nodes))
    left = top = width = 0.0
    for each in np.argsort(-sizes, kind="stable"):  # down each column, then to the right
        nodes = np.flatnonzero(piece == each)
        side = sides[each]
        if top + side > tallest:
            left += width
            top = width = 0.0
        own = _connected(matrix[nodes][:, nodes]) if len(nodes) > 1 else np.zeros((1, 2))
        points[nodes] = [left + side / 2, -top - side / 2] + own * (side - 0.5) / 2
        top += side
        width = max(width, side)
    points = _centred(points)
    return np.asarray(points / np.maximum(np.abs(points).max(axis=0), 0.7 * np.abs(points).max()))


def free_place(taken: Floats, near: Floats) -> Floats:
    """Return a position for a new node: close to `near`, clear of the others, in their frame."""
    reach = max(0.6, float(np.abs(taken[:, 1]).max()))
    across, down = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-reach, reach, 27))
    places = np.column_stack([across.ravel(), down.ravel()])
    room = cdist(places, taken[:: 1 + len(taken) // 500]).min(axis=1)
    way = np.linalg.norm(places - near, axis=1)
    return np.asarray(places[np.argmax(np.minimum(room, 0.3) - 0.25 * way)])


def _bonded_place(points: Floats, parent: int, bonded: Ints, taken: Floats, bond: float) -> Floats:
    """Return a position for a new atom, at a bond's length from its parent and clear of `taken`."""
    centre = points[parent] * [STRETCH, 1]
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    if len(bonded) == 1:  # a chain bends, or its carbon could not be seen
        x, y = points[bonded[0]] * [STRETCH, 1] - centre
        angles = np.arctan2(y, x) + np.array([2, -2]) * np.pi / 3
    places = centre + bond * np.column_stack([np.cos(angles), np.sin(angles)])
    crowding = (1 / (cdist(places, taken * [STRETCH, 1]) + 1e-9) ** 4).sum(axis=1)
    return np.asarray(places[crowding.argmin()] / [STRETCH, 1])


def paired_layouts(before: Graph, after: Graph, origin: Ints) -> list[Floats]:
    """Return the layouts of a graph and of an edited one, in which a node keeps its place."""
    first = layout(before)
    second = inherited_layout(first, origin, after)
    both = np.vstack([first, second])
    middle = (both.max(axis=0) + both.min(axis=0)) / 2
    return [(points - middle) / max(np.abs(both - middle).max(), 1) for points in (first, second)]


def copy_numbers(origin: Ints) -> Ints:
    """Return for each node how many earlier ones have the same origin."""
    order = np.argsort(origin, kind="stable")
    numbers = np.empty_like(origin)
    numbers[order] = np.arange(len(origin)) - np.searchsorted(origin[order], origin[order])
    return numbers


def inherited_layout(before: Floats, origin: Ints, graph: Graph) -> Floats:
    """Return the layout of a changed graph, in which node i comes from `origin[i]`, or is new."""
    points = before[origin]
    copy = copy_numbers(origin)
    copies = np.bincount(origin + 1)[origin + 1]
    repeated = (origin >= 0) & (copies > 1)
    source, target = graph.edges
    if repeated.any() and len(source) and (copy[source] == copy[target]).all():
        columns = int(np.ceil(np.sqrt(copy[repeated].max() + 1)))  # copies stand side by side
        shift = np.column_stack([copy % columns, -(copy // columns)]) * 2.3
        points = _centred(points + shift * repeated[:, None]) / (1.15 * columns)
    elif repeated.any():  # twins stand close around their node's old place
        angle = 2 * np.pi * (copy / copies)[repeated]
        radius = 0.27 / np.sqrt(len(origin)) / np.sin(np.pi / copies[repeated])
        points[repeated] += radius[:, None] * np.column_stack([np.cos(angle), 2 * np.sin(angle)])
    if (origin >= 0).all():
        return np.asarray(points)
    settled = origin >= 0
    is_formula = molecule_picture(graph) is not None
    old = settled[source] & settled[target]
    lengths = np.linalg.norm((points[source[old]] - points[target[old]]) * [STRETCH, 1], axis=1)
    bond = float(np.median(lengths)) if len(lengths) else 0.58
    for node in np.flatnonzero(~settled):
        parents = target[(source == node) & settled[target]]
        if is_formula and len(parents) == 1:
            bonded = target[(source == parents[0]) & settled[target]]
            points[node] = _bonded_place(points, parents[0], bonded, points[settled], bond)
        else:
            near = points[parents].mean(axis=0) if len(parents) else np.ones(2)
            points[node] = free_place(np.vstack([points[settled], before]), near)
        settled[node] = True
    return np.asarray(points)
