"""Lanes: a Numba type that holds 16 integers or 16 floats, and works on all at once.

Operators act lane by lane, and a plain number stands for itself in every lane. A comparison gives
-1 where it holds and 0 elsewhere. LLVM picks the widest instructions that the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mdidm._transport._jit import Pointer, inlined
from mdidm._types import Floats

LANES = 16
Lanes: TypeAlias = Any


def aligned(entries: int) -> Floats:
    """Allocate room for this many entries of LANES numbers, which `as_lanes` may read."""
    room = np.empty((entries + 1) * LANES)
    return room[-(room.ctypes.data // 8) % LANES :][: entries * LANES]


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"{LANES} lanes of {dtype}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


_INTEGERS, _FLOATS, _HALVES = map(_LanesType, (types.int64, types.float64, types.int32))


def _common(*kinds: Any) -> _LanesType:
    if _HALVES in kinds:
        return _HALVES
    return _FLOATS if any(kind in (_FLOATS, types.float64) for kind in kinds) else _INTEGERS


def _converted(context: Any, builder: Any, value: Any, kind: Any, target: _LanesType) -> Any:
    vector = context.get_value_type(target)
    if kind == target:
        return value
    if (kind, target) == (_INTEGERS, _HALVES):
        return builder.trunc(value, vector)
    if isinstance(kind, _LanesType):
        return (builder.sitofp if target == _FLOATS else builder.fptosi)(value, vector)
    scalar = context.cast(builder, value, kind, target.dtype)
    index = ir.IntType(32)
    first = builder.insert_element(vector(None), scalar, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _define(function: Any, on_integers: Any, on_floats: Any = None, compares: bool = False) -> None:
    def typed(x: Any, y: Any) -> _LanesType | None:
        if not {x, y} & {_INTEGERS, _FLOATS, _HALVES}:
            return None
        return _INTEGERS if compares else _common(x, y)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = _common(*signature.args)
        pairs = zip(arguments, signature.args, strict=True)
        x, y = (_converted(context, builder, *pair, target) for pair in pairs)
        result = (on_floats if target == _FLOATS else on_integers)(builder, x, y)
        return builder.sext(result, context.get_value_type(_INTEGERS)) if compares else result

    type_callable(function)(lambda _: typed)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(emit)


def _comparison(function: Any, sign: str) -> None:
    _define(
        function,
        lambda builder, x, y: builder.icmp_signed(sign, x, y),
        lambda builder, x, y: builder.fcmp_ordered(sign, x, y),
        compares=True,
    )


_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(operator.truediv, None, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.ashr)
_comparison(operator.lt, "<")
_comparison(operator.eq, "==")


def _conversion(target_of: Callable[[Any], _LanesType]) -> Any:
    def convert(_context: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _converted(context, builder, arguments[0], value, signature.return_type)

        return target_of(value)(value), emit

    return intrinsic(convert)


def _holds(builder: Any, condition: Any) -> Any:
    return builder.icmp_signed("!=", condition, condition.type(None))


def _where(_context: Any, condition: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments[1:], (yes, no), strict=True)
        choices = (_converted(context, builder, *pair, signature.return_type) for pair in pairs)
        return builder.select(_holds(builder, arguments[0]), *choices)

    return _common(yes, no)(condition, yes, no), emit


def _bits_of(_context: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(_holds(builder, arguments[0]), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(condition), emit


def _numbered(_context: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = _converted(context, builder, arguments[0], first, _INTEGERS)
        return builder.add(start, start.type(list(range(LANES))))

    return _INTEGERS(first), emit


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def reduce(_context: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = arguments[0]
            index = ir.IntType(32)
            while half := value.type.count // 2:
                picks = (ir.VectorType(index, half)(list(range(at, at + half))) for at in (0, half))
                value = combine(builder, *(builder.shuffle_vector(value, value, p) for p in picks))
            return builder.extract_element(value, index(0))

        return lanes.dtype(lanes), emit

    return intrinsic(reduce)


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    whole = isinstance(x.type.element, ir.IntType)
    return builder.select((builder.icmp_signed if whole else builder.fcmp_ordered)("<", x, y), x, y)


def _as_lanes(_context: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(_LanesType(pointer.dtype))(pointer), emit


def _look_up(_context: Any, pointer: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        found = context.get_value_type(signature.return_type)(None)
        for lane in map(ir.IntType(32), range(LANES)):
            entry = builder.gep(arguments[0], [builder.extract_element(arguments[1], lane)])
            value = builder.extract_element(builder.load(entry), lane)
            found = builder.insert_element(found, value, lane)
        return found

    return pointer.dtype(pointer, index), emit


#: spread(number): that number in every lane.
spread: Callable[[float], Lanes] = _conversion(_common)
#: truncated(lanes): floats as integers.
truncated: Callable[[Lanes], Lanes] = _conversion(lambda _: _INTEGERS)
#: narrowed(integers): their low 32 bits, of which twice as many fit an instruction.
narrowed: Callable[[Lanes], Lanes] = _conversion(lambda _: _HALVES)
#: where(condition, yes, no): `yes` in the lanes where the condition is not 0, `no` in the others.
where: Callable[[Lanes, Lanes, Lanes], Lanes] = intrinsic(_where)
#: bits_of(condition): an integer with a bit for each lane that is not 0.
bits_of: Callable[[Lanes], int] = intrinsic(_bits_of)
#: numbered(first): first, first + 1, and so on.
numbered: Callable[[int], Lanes] = intrinsic(_numbered)
#: least(lanes), total(floats): the smallest lane, and the sum of the lanes.
least: Callable[[Lanes], Any] = _reduction(_smaller)
total: Callable[[Lanes], float] = _reduction(ir.IRBuilder.fadd)
#: as_lanes(pointer): the same memory, from `aligned`, as entries of LANES numbers.
as_lanes: Callable[[Pointer], Pointer] = intrinsic(_as_lanes)
#: look_up(pointer to lanes, index): each lane's own part of the entry that its index names.
look_up: Callable[[Pointer, Lanes], Lanes] = intrinsic(_look_up)


@inlined
def lesser(x: Lanes, y: Lanes) -> Lanes:
    return where(x < y, x, y)


@inlined
def groups(count: int) -> int:
    """Return how many groups of LANES hold this many numbers."""
    return (count + LANES - 1) >> 4
