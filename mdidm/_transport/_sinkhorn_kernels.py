"""Compiled Sinkhorn iterations, and the certificate that turns them into bounds.

The iterations run in single precision on costs scaled to [0, 1], and only produce guesses: a plan
and a potential. The certificate makes any guess feasible in double precision, on the original
costs, so the bounds depend neither on convergence nor on the accuracy of the iterations.

Each matrix is kept in both orientations. Every pass then adds whole lines to a vector, which the
compiler vectorises without reordering a sum.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdidm._transport._jit import Pointer, address, called, kernel, pasted
from mdidm._transport._kernels import tag_gap
from mdidm._types import Floats

#: The regularisation starts at this share of the costs' range, and cools by this factor a stage.
_START = 0.05
_COOLING = 0.3
#: The regularisations that single precision can resolve, as shares of the range of the costs.
_FINEST = 1e-6
_COARSEST = 100.0
#: Iterations after which the scalings move into the potentials, long before they could overflow.
_ABSORB = 20

_f32 = np.float32


class _Marginal(NamedTuple):
    """The rows or the columns of a problem. Plan[i, j] = weight[i] · gibbs[i, j] · weight'[j]."""

    atoms: int
    size: int  # `atoms` rounded up to whole vectors; the padding has no mass
    mass: Pointer  # double, like the next two
    kept: Pointer  # `weight`, shrunk until the plan fits within the masses
    spare: Pointer  # the mass that is then left to ship; scratch before that
    potential: Pointer  # single, like the rest
    scaling: Pointer
    weight: Pointer  # mass · scaling
    sums: Pointer
    cost: Pointer  # one line of `size` for each atom of the other side
    gibbs: Pointer  # likewise


@called
def _least(x: Any, y: Any) -> Any:
    """Return the minimum. Adding zero keeps it from becoming a masked store, slow on AMD."""
    return (x if x < y else y) + _f32(0)


@called
def _marginal(
    measures: Any, p: int, double: Floats, single: Any, matrices: Any, which: int
) -> _Marginal:
    """Return measure `p` in the scratch arrays of side `which`, padded to eight atoms."""
    first = measures.start[p]
    atoms = measures.start[p + 1] - measures.start[p]
    width = double.shape[1]
    side = _Marginal(
        atoms,
        (atoms + 7) & ~7,
        address(double, (3 * which) * width),
        address(double, (3 * which + 1) * width),
        address(double, (3 * which + 2) * width),
        address(single, (4 * which) * width),
        address(single, (4 * which + 1) * width),
        address(single, (4 * which + 2) * width),
        address(single, (4 * which + 3) * width),
        address(matrices, (2 * which) * matrices.shape[1]),
        address(matrices, (2 * which + 1) * matrices.shape[1]),
    )
    for k in range(side.size):
        side.mass[k] = measures.mass[first + k] if k < atoms else 0.0
        side.potential[k] = 0
    return side


@called
def _write_out(costs: Floats, rule: Any, rows: Any, p: int, columns: Any, q: int, out: Any) -> None:
    """Write the costs of one problem, row after row."""
    first_row = rows.start[p]
    first_column = columns.start[q]
    n = rows.start[p + 1] - first_row
    m = columns.start[q + 1] - first_column
    column_atom = address(columns.atom, first_column)
    for i in range(n):
        line = address(costs, rows.atom[first_row + i] * costs.shape[1])
        for j in range(m):
            out[i * m + j] = rule.scale * line[column_atom[j]]
        for j in range(m if rule.tag_cost else 0):
            gap = tag_gap(rows.tags, first_row + i, columns.tags, first_column + j)
            out[i * m + j] += rule.tag_cost * gap


@called
def _normalise(cost: Pointer, a: _Marginal, b: _Marginal) -> float:
    """Give both sides the costs scaled to [0, 1], and return their range."""
    n = a.atoms
    m = b.atoms
    for j in range(m):
        b.kept[j] = b.spare[j] = np.inf
    for i in range(n):
        for j in range(m):
            b.kept[j] = _least(b.kept[j], cost[i * m + j])
            b.spare[j] = _least(b.spare[j], -cost[i * m + j])
    least = most = cost[0]
    for j in range(m):
        least = min(least, b.kept[j])
        most = max(most, -b.spare[j])
    unit = max(most - least, 1e-280)
    per_unit = 1 / unit
    for cell in range(a.size * b.size):
        b.cost[cell] = 1
    for i in range(n):
        for j in range(m):
            b.cost[i * b.size + j] = (cost[i * m + j] - least) * per_unit
    for j in range(b.size):
        for first in range(0, a.size, 8):
            for i in range(8):
                a.cost[j * a.size + first + i] = b.cost[(first + i) * b.size + j]
    return float(unit)


@called
def _fill_gibbs(side: _Marginal, other: _Marginal, reg: float) -> None:
    """Compute exp((f + g − cost) / reg) as a cubic's 64th power, clipped against underflow."""
    rate = _f32(1 / (64 * reg))
    for i in range(other.size):
        theirs = other.potential[i]
        line = i * side.size
        for j in range(side.size):
            x = (theirs + side.potential[j] - side.cost[line + j]) * rate
            side.gibbs[line + j] = min(max(x, _f32(-0.7)), _f32(0.3))
    for cell in range(side.size * other.size):
        x = side.gibbs[cell]
        x = _f32(1) + x * (_f32(1) + x * (_f32(1 / 2) + x * _f32(1 / 6)))
        for _ in range(6):
            x *= x
        side.gibbs[cell] = x
    for j in range(side.size):
        side.scaling[j] = 1
        side.weight[j] = side.mass[j]


@called
def _multiply(side: _Marginal, other: _Marginal, weight: Pointer, out: Pointer) -> None:
    """Compute out = gibbs · weight, in the precision of the vectors, four lines at a time."""
    size = side.size
    k = side.gibbs
    for j in range(size):
        out[j] = 0
    for i in range(0, other.atoms, 4):
        w = weight[i]
        x = weight[i + 1]
        y = weight[i + 2]
        z = weight[i + 3]
        at = i * size
        for j in range(size):
            first = w * k[at + j] + x * k[at + size + j]
            out[j] += first + (y * k[at + 2 * size + j] + z * k[at + 3 * size + j])


@called
def _rescale(side: _Marginal, other: _Marginal, overshoot: bool) -> None:
    """Do half an iteration. Overshooting a small step by half speeds up convergence."""
    _multiply(side, other, other.weight, side.sums)
    limit = _f32(2 if overshoot else 1)
    for j in range(side.size):
        side.sums[j] *= side.scaling[j]  # the marginal, as a multiple of the mass
        step = _f32(1) / side.sums[j]
        scaling = side.scaling[j] * step * np.sqrt(min(max(step, _f32(1) / limit), limit))
        side.scaling[j] = min(max(scaling, _f32(1e-9)), _f32(1e9))
        side.weight[j] = side.scaling[j] * _f32(side.mass[j])


@pasted
def _iterate(
    a: _Marginal, b: _Marginal, reg: float, limit: int, tolerance: float
) -> tuple[int, bool]:
    """Improve the potentials. Returns the iterations used, and whether the marginals are met."""
    for side, other in ((a, b), (b, a)):
        _fill_gibbs(side, other, reg)
    used = 0
    met = False
    while used < limit and not met:
        used += 1
        for side, other in ((a, b), (b, a)):
            _rescale(side, other, used > 1)
        error = 0.0
        for j in range(b.atoms):
            error += b.mass[j] * abs(b.sums[j] - 1)
        met = used > 1 and error <= tolerance
    for side in (a, b):
        for j in range(side.size):
            side.kept[j] = side.weight[j]
            side.potential[j] += reg * math.log(side.scaling[j]) if j < side.atoms else 0.0
    return used, met


@called
def _dual_value(cost: Pointer, unit: float, a: _Marginal, b: _Marginal) -> float:
    """Return a lower bound from two c-transforms. The second makes the potentials feasible."""
    n = a.atoms
    m = b.atoms
    for i in range(a.size):
        a.sums[i] = np.inf
    for j in range(m):
        theirs = b.potential[j]
        for i in range(a.size):
            a.sums[i] = _least(a.sums[i], a.cost[j * a.size + i] - theirs)
    value = 0.0
    for j in range(m):
        b.spare[j] = np.inf
    for i in range(n):
        mine = unit * (a.sums[i] - a.sums[0])  # no larger than the costs, so nothing cancels
        value += a.mass[i] * mine
        for j in range(m):
            b.spare[j] = _least(b.spare[j], cost[i * m + j] - mine)
    for j in range(m):
        value += b.mass[j] * b.spare[j]
    return value


@called
def _round_plan(a: _Marginal, b: _Marginal) -> None:
    """Shrink the plan until it fits within both masses."""
    for side, other in ((a, b), (b, a), (a, b)):
        _multiply(side, other, other.kept, side.spare)
        for j in range(side.atoms):
            side.kept[j] = min(side.kept[j], side.mass[j] / max(side.spare[j], 1e-280))
            side.spare[j] = max(side.mass[j] - side.kept[j] * side.spare[j], 0.0)


@called
def _kept_cost(cost: Pointer, a: _Marginal, b: _Marginal, totals: Pointer) -> float:
    n = a.atoms
    m = b.atoms
    for j in range(m):
        totals[j] = 0.0
    for i in range(n):
        kept = a.kept[i]
        for j in range(m):
            totals[j] += kept * b.gibbs[i * b.size + j] * cost[i * m + j]
    value = 0.0
    for j in range(m):
        value += totals[j] * b.kept[j]
    return value


@called
def _ship_spare(
    low: Pointer, high: Pointer, a: _Marginal, b: _Marginal, short: Pointer
) -> tuple[float, float]:
    """Ship each row's spare mass greedily, and return its cost under `low` and under `high`."""
    count = 0
    for j in range(b.atoms):
        short[count] = j
        count += b.spare[j] > 1e-15
    at_low = at_high = 0.0
    for i in range(a.atoms):
        supply = a.spare[i]
        while count and supply > 1e-15:
            best = 0
            least = _f32(np.inf)
            for k in range(count):
                price = b.cost[i * b.size + short[k]] - b.potential[short[k]]
                best = k if price < least else best
                least = min(price, least)
            j = short[best]
            amount = min(supply, b.spare[j])
            at_low += amount * low[i * b.atoms + j]
            at_high += amount * high[i * b.atoms + j]
            supply -= amount
            b.spare[j] -= amount
            if not b.spare[j]:
                count -= 1
                short[best] = short[count]
    return at_low, at_high


@pasted
def _one_problem(
    low: Pointer,
    high: Pointer,
    a: _Marginal,
    b: _Marginal,
    totals: Pointer,
    short: Pointer,
    settings: Any,
) -> tuple[float, float]:
    """Return both bounds. It cools to the wanted regularisation, and on while they are apart."""
    reg, max_iter, close, certify = settings
    unit = _normalise(low, a, b)
    wanted = min(max(reg / unit, _FINEST), _COARSEST)
    now = max(wanted, _START)
    left = max_iter
    patience = max(4, max_iter // 6)
    lower = 0.0
    upper = np.inf
    began = max_iter
    while left:
        limit = min(patience, _ABSORB)
        used, met = _iterate(a, b, now, left if left < limit + 2 else limit, 1 / max_iter)
        left -= used
        # A stage may end unconverged, but Sinkhorn's own estimate gets all the iterations.
        waiting = began - left < patience or (now == wanted and not certify)
        if left and not met and waiting:
            continue
        began = left
        if now > wanted and left:
            now = wanted if now * _COOLING < 1.2 * wanted else now * _COOLING
        elif not certify:
            shipped = 1e-280
            _multiply(a, b, b.kept, a.spare)
            for i in range(a.atoms):
                shipped += a.kept[i] * a.spare[i]
            lower = upper = _kept_cost(low, a, b, totals) / shipped
            break
        else:
            lower = max(lower, _dual_value(low, unit, a, b))
            _round_plan(a, b)
            at_low, at_high = _ship_spare(low, high, a, b, short)
            upper = min(upper, at_high + _kept_cost(high, a, b, totals))
            if not left or now == _FINEST:
                break
            # The gap between the two cost tables is beyond the help of more iterations.
            if at_low + _kept_cost(low, a, b, totals) - lower <= close:
                break
            now = wanted = max(now / 2, _FINEST)
    return lower, upper


@kernel
def bound_block(
    tables: Floats,
    rule: Any,
    rows: Any,
    columns: Any,
    block: tuple[int, int, int, int],
    settings: tuple[float, int, float, bool],
    out: Floats,
    scratch: Any,
) -> None:
    """Fill a block of both planes of `out`, from a lower and an upper table or from one table.

    `settings` are reg, max_iter, the gap between the bounds that is close enough, and whether to
    certify. If not, both planes get the cost of Sinkhorn's own plan.
    """
    costs, double, single, matrices, short = scratch
    low = address(costs, 0)
    high = address(costs, (len(tables) - 1) * costs.shape[1])
    totals = address(double, 6 * double.shape[1])
    for p in range(block[0], block[1]):
        for q in range(block[2], block[3]):
            a = _marginal(rows, p, double, single, matrices, 0)
            b = _marginal(columns, q, double, single, matrices, 1)
            for plane in range(len(tables)):
                _write_out(tables[plane], rule, rows, p, columns, q, high if plane else low)
            found = _one_problem(low, high, a, b, totals, address(short, 0), settings)
            out[0, p, q], out[1, p, q] = found


def scratch_for(n: int, m: int) -> tuple[NDArray[Any], ...]:
    """Allocate room for problems of up to n × m atoms."""
    width = max(n, m) + 7
    cells = (n + 7) * (m + 7)
    singles = np.empty((8, width), _f32), np.empty((4, cells), _f32)
    return np.empty((2, cells)), np.empty((7, width)), *singles, np.empty(width, np.int64)
