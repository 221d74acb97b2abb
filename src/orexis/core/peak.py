"""The maximum of a short row of values, without branches.

A learner looks for its best action twice a step, and LLVM doesn't vectorise that search by itself.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from orexis.core.arrays import Doubles
from orexis.core.compiling import OPTIONS

_MOST = 256  # in a row; more would be slow to compile


def peak(values: Doubles) -> tuple[float, int, int]:
    """The largest value, the first index that holds it, and how many do."""
    top, first, count = values[0], 0, 1
    for i in range(1, len(values)):
        if values[i] > top:
            top, first, count = values[i], i, 1
        elif values[i] == top:
            count += 1
    return top, first, count


def is_short_row(kind: Any, most: int) -> bool:
    """Whether a Numba type is a row of floats whose length is known, and from 2 to `most`."""
    return isinstance(kind, types.NestedArray) and kind.dtype == types.float64 and 2 <= kind.nitems <= most


@overload(peak, jit_options={"forceinline": True, **OPTIONS}, strict=False)  # type: ignore[untyped-decorator]
def _compile_peak(values: Any) -> Any:
    if is_short_row(values, _MOST):
        return lambda values: _vector_peak(values)
    return peak


@intrinsic  # type: ignore[untyped-decorator]
def _vector_peak(typing_context: Any, values: Any) -> Any:
    # Works on pairs, which every processor has and which beat wider vectors on short rows. The last pair of an odd
    # row overlaps the one before it.
    starts = [min(start, values.nitems - 2) for start in range(0, values.nitems, 2)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        i64, mask, vector = ir.IntType(64), ir.IntType(max(values.nitems, 64)), ir.VectorType(ir.DoubleType(), 2)
        data = context.make_array(values)(context, builder, arguments[0]).data
        parts = [
            builder.load(builder.bitcast(builder.gep(data, [i64(start)]), vector.as_pointer()), align=8)
            for start in starts
        ]

        def larger(x: Any, y: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", x, y), x, y)

        def largest(some: list[Any]) -> Any:
            half = (len(some) + 1) // 2
            return larger(largest(some[:half]), largest(some[half:])) if some[1:] else some[0]

        top = largest(parts)
        top = larger(top, builder.shuffle_vector(top, top, ir.VectorType(ir.IntType(32), 2)([1, 0])))

        # An unordered comparison leaves a bit set even among NaNs, so the index is always inside the row.
        holders = mask(0)
        for start, part in zip(starts, parts, strict=True):
            bits = builder.bitcast(builder.fcmp_unordered("==", part, top), ir.IntType(2))
            holders = builder.or_(holders, builder.shl(builder.zext(bits, mask), mask(start)))
        found = [
            builder.extract_element(top, i64(0)),
            builder.trunc(builder.cttz(holders, ir.IntType(1)(1)), i64),
            builder.trunc(builder.ctpop(holders), i64),
        ]
        return context.make_tuple(builder, signature.return_type, found)

    return types.Tuple([types.float64, types.int64, types.int64])(values), generate
