"""SIMD vectors: eight numbers that compiled code treats as one, in any vector registers.

Left to itself, the compiler vectorises only long innermost loops. A neighbourhood's runs of pairs
are short, and a sum over inputs should stay in a register.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_LANE = ir.IntType(32)
# Each is called without its first parameter, which is Numba's own.
_inline: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector_of(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(_VECTOR, None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _LANE(lane))
    return vector


@_inline
def repeat(_: Any, value: Any) -> Any:
    """A number in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _vector_of(builder, [args[0]] * LANES)

    return _lanes(types.float64), build


@_inline
def load(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Consecutive entries of a contiguous array, from a flat position. Reads at most `count`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        count, result = args[2], cgutils.alloca_once(builder, _VECTOR)
        is_whole = builder.icmp_signed(">=", count, count.type(LANES))
        with builder.if_else(is_whole, likely=True) as (whole, partial):
            with whole:
                pointer = builder.bitcast(first, _VECTOR.as_pointer())
                builder.store(builder.load(pointer, align=8), result)
            with partial:
                lanes = [count.type(lane) for lane in range(LANES)]
                safe = [
                    builder.select(builder.icmp_signed("<", i, count), i, lanes[0]) for i in lanes
                ]
                values = [builder.load(builder.gep(first, [lane])) for lane in safe]
                builder.store(_vector_of(builder, values), result)
        return builder.load(result)

    return (_lanes(array, types.intp, types.intp), build) if array.is_c_contig else None


@_inline
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """Write all the lanes, for which the array must have room."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        builder.store(args[2], builder.bitcast(first, _VECTOR.as_pointer()), align=8)

    return (types.void(array, types.intp, _lanes), build) if array.is_c_contig else None


@_inline
def leading(_: Any, values: Any, count: Any) -> Any:
    """The first `count` lanes, and zeros after them."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = ir.Constant(_VECTOR, [float(lane) for lane in range(LANES)])
        is_kept = builder.fcmp_ordered("<", order, _vector_of(builder, [args[1]] * LANES))
        return builder.select(is_kept, args[0], ir.Constant(_VECTOR, None))

    return _lanes(_lanes, types.float64), build


@_inline
def absolute(_: Any, values: Any) -> Any:

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        fabs = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f64")
        return builder.call(fabs, args)

    return _lanes(_lanes), build


@_inline
def lesser(_: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return _lanes(_lanes, _lanes), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @_inline
    def apply(_: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _lanes(_lanes, _lanes), build

    @overload(operation)
    def _(first, second):  # type: ignore[no-untyped-def]
        return (lambda first, second: apply(first, second)) if first == second == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
