# mypy: allow-untyped-defs, allow-untyped-decorators, allow-untyped-calls
"""Sixteen floats that Numba code treats as one, so that a node tries sixteen columns at once.

LLVM fits them to the vector registers of any processor. Loops this short it would leave scalar.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

# Its stubs count the typing context among an intrinsic's arguments.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, _VECTOR)


def _address(context, builder, signature, arguments):
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_, array, row):
    """A row of a contiguous float32 array whose rows have WIDTH cells."""

    def build(context, builder, signature, arguments):
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp), build


@intrinsic
def store(_, array, row, lanes):
    def build(context, builder, signature, arguments):
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), build


@intrinsic
def spread(_, number):
    """The number in every lane."""

    def build(context, builder, signature, arguments):
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float32), build


@intrinsic
def where_greater(_, left, right, then, otherwise):
    """Lane by lane, `then if left > right else otherwise`. NaN is greater than nothing."""

    def build(context, builder, signature, arguments):
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _LANES(_LANES, _LANES, _LANES, _LANES), build


@intrinsic
def lowest_bit(_, bits):
    def build(context, builder, signature, arguments):
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.intp(types.uint64), build


def _define(operation, instruction):
    @type_callable(operation)
    def result_type(_):
        return lambda left, right: _LANES if left == right == _LANES else None

    @lower_builtin(operation, _LANES, _LANES)
    def build(context, builder, signature, arguments):
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
