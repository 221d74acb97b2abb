"""The softmax of a short row of values. On a processor, the whole row is one vector.

A call to the C library for each exponential would take most of a softmax learner's step.
"""

import math
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from orexis.core.arrays import Doubles
from orexis.core.compiling import OPTIONS, inlined
from orexis.core.peak import is_short_row, peak

_LN2 = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # in two parts, the first with bits to spare
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in the lowest bits
_MOST = 64  # in a row; more would be slow to compile
_DEGREE = 13  # of the series for exp(r), whose next term is under 2⁻⁵⁷
_LEAST = -708.0  # below this, exp(x) is no longer a normal number


@inlined
def softmax(logits: Doubles, out: Doubles) -> None:
    """`out` may be `logits` itself."""
    top, total = peak(logits)[0], 0.0
    for a in range(len(logits)):
        out[a] = math.exp(logits[a] - top)
        total += out[a]
    for a in range(len(logits)):
        out[a] /= total


@overload(softmax, jit_options={"forceinline": True, **OPTIONS}, strict=False, target="cpu")  # type: ignore[untyped-decorator]
def _compile_softmax(logits: Any, out: Any) -> Any:
    if not (is_short_row(logits, _MOST) and out == logits):
        return softmax
    return lambda logits, out: _vector_softmax(logits, out)


@intrinsic  # type: ignore[untyped-decorator]
def _vector_softmax(typing_context: Any, logits: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places, i32 = range(logits.nitems), ir.IntType(32)
        source, target = (context.make_array(logits)(context, builder, each).data for each in arguments)

        def joined(numbers: list[Any]) -> Any:
            vector = ir.VectorType(ir.DoubleType(), len(places))(None)
            for a in places:
                vector = builder.insert_element(vector, numbers[a], i32(a))
            return vector

        # Read singly, as they were just written: a wider load would wait for those stores to land.
        given = [builder.load(builder.gep(source, [i32(a)])) for a in places]
        top = reduce(lambda x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), given)
        powers = _exp(builder, builder.fsub(joined(given), joined([top] * len(places))))
        total = reduce(builder.fadd, [builder.extract_element(powers, i32(a)) for a in places])
        chances = builder.fdiv(powers, joined([total] * len(places)))
        for a in places:
            builder.store(builder.extract_element(chances, i32(a)), builder.gep(target, [i32(a)]))

    return types.none(logits, out), generate


def _exp(builder: Any, x: Any) -> Any:
    """exp(x) = 2ᵏ exp(r), for x of at most 0, with k whole and r within ln 2 / 2 of 0 (Cody and Waite 1980)."""
    words = ir.VectorType(ir.IntType(64), x.type.count)

    def times_plus(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    rounded = times_plus(x, x.type(1 / math.log(2)), x.type(_ROUNDER))
    k = builder.fsub(rounded, x.type(_ROUNDER))
    r = reduce(lambda rest, part: times_plus(k, x.type(-part), rest), _LN2, x)

    # Estrin's scheme: pairs of terms, then pairs of pairs, which the processor can work on at once.
    terms, power = [x.type(1 / math.factorial(n)) for n in range(1, _DEGREE + 1)], r
    while len(terms) > 1:
        pairs = [times_plus(high, power, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, power = pairs + terms[2 * len(pairs) :], builder.fmul(power, power)
    series = times_plus(terms[0], r, x.type(1.0))

    exponent = builder.shl(builder.add(builder.bitcast(rounded, words), words(1023)), words(52))
    whole = builder.fmul(series, builder.bitcast(exponent, x.type))
    return builder.select(builder.fcmp_ordered("<", x, x.type(_LEAST)), x.type(0.0), whole)
