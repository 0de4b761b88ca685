"""Vectors that numba kernels can keep in registers.

Numba vectorises loops over arrays, but never keeps a row of bits in a register from one
iteration to the next, which is what makes counting fast. These are plain LLVM vectors: LLVM
maps them to AVX-512, AVX2 or NEON, whichever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WORDS = 8
BITS = 64 * WORDS
FLOATS = 16
_ODD, _MAJORITY = 0b10010110, 0b11101000


class _Vector(types.Type):
    def __init__(self, lanes: int, element: ir.Type) -> None:
        self.llvm = ir.VectorType(element, lanes)
        super().__init__(f"Vector({lanes} x {element})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


_ROW = _Vector(WORDS, ir.IntType(64))
_COUNTERS = _Vector(64, ir.IntType(32))
_FLOATS = _Vector(FLOATS, ir.FloatType())


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: _Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.llvm.as_pointer())


def _in_every_lane(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
    return builder.shuffle_vector(first, empty, zeros)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The row of 512 bits at element `start` of a contiguous uint64 array, taken as flat."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _ROW), align=8)

    return _ROW(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector at element `start` of a contiguous array, taken as flat."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def zero_counters(_: Any) -> Any:
    """64 counters of 32 bits."""
    return _COUNTERS(), lambda *_: ir.Constant(_COUNTERS.llvm, None)


@intrinsic
def add_where(_: Any, counters: Any, word: Any, amount: Any) -> Any:
    """Add `amount` to each counter whose bit of `word` is set."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        added = builder.add(args[0], _in_every_lane(builder, args[2], 64))
        bits = builder.bitcast(args[1], ir.VectorType(ir.IntType(1), 64))
        return builder.select(bits, added, args[0])

    return _COUNTERS(_COUNTERS, types.uint64, types.int32), build


@intrinsic
def zero_floats(_: Any) -> Any:
    """16 sums in float32."""
    return _FLOATS(), lambda *_: ir.Constant(_FLOATS.llvm, None)


@intrinsic
def add_scaled(_: Any, array: Any, start: Any, factor: Any, sums: Any) -> Any:
    """`sums`, plus `factor` times the 16 elements from `start` of a flat float32 array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = builder.load(_address(context, builder, signature, args, _FLOATS), align=4)
        scaled = builder.fmul(row, _in_every_lane(builder, args[2], FLOATS), flags=["contract"])
        return builder.fadd(args[3], scaled, flags=["contract"])

    return _FLOATS(array, types.intp, types.float32, _FLOATS), build


@intrinsic
def add_bits(_: Any, a: Any, b: Any, c: Any) -> Any:
    """A full adder on each of 512 bits: the sum and the carry of three rows."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, c = args
        if "+avx512f" in context.codegen().magic_tuple()[2]:
            # One instruction applies any truth table, but LLVM finds four for the lines below.
            kind = ir.FunctionType(a.type, [a.type] * 3 + [ir.IntType(32)])
            name = "llvm.x86.avx512.pternlog.q.512"
            apply = cgutils.get_or_insert_function(builder.module, kind, name)
            rows = [builder.call(apply, [a, b, c, ir.IntType(32)(t)]) for t in (_ODD, _MAJORITY)]
        else:
            odd = builder.xor(a, b)
            rows = [builder.xor(odd, c), builder.or_(builder.and_(a, b), builder.and_(odd, c))]
        return context.make_tuple(builder, signature.return_type, rows)

    return types.UniTuple(_ROW, 2)(a, b, c), build


@intrinsic
def widest_vectors(_: Any) -> Any:
    """Let the calling function's loops use 512 bits. On Intel processors, LLVM stops at 256."""

    def build(_context: Any, builder: Any, _signature: Any, _args: Any) -> None:
        # llvmlite's own `add` knows no attribute with a value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')

    return types.void(), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _ROW(a, b), lambda _c, builder, _s, args: getattr(builder, instruction)(*args)

    def implement(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if a == b == _ROW else None

    overload(operation, strict=False)(implement)


_define(operator.xor, "xor")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
