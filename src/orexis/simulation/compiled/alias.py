"""Walker's alias method: any discrete distribution sampled in constant time, from 32 random bits."""

import numpy as np

from orexis.core.arrays import Doubles, Integers, Records
from orexis.core.compiling import inlined, kernel

_LOW_BITS, _SHIFT = np.uint64(2**32 - 1), np.uint64(32)


@inlined
def sample(offsets: Integers, outcomes: Records, row: np.uint64, bits: np.uint64) -> np.uint64:
    """The index of one of `row`'s outcomes, from the lower half of `bits`."""
    first = np.uint64(offsets[row])
    scaled = (bits & _LOW_BITS) * (offsets[row + np.uint64(1)] - first)
    slot = first + (scaled >> _SHIFT)
    alias = np.uint64(outcomes[slot].alias)
    return slot if np.uint32(scaled) < outcomes[slot].threshold else alias


def fill_aliases(offsets: Integers, outcomes: Records, probability: Doubles) -> None:
    """Sets the `threshold` and `alias` of `outcomes`, a row at a time."""
    widths = np.diff(offsets)
    _pair_slots(
        offsets.astype(np.int64), probability * np.repeat(widths, widths), outcomes["threshold"], outcomes["alias"]
    )


@kernel
def _pair_slots(offsets: Integers, mass: Doubles, threshold: Integers, alias: Integers) -> None:
    """Tops up each slot whose mass is under 1 from one that has more to give."""
    for row in range(len(offsets) - 1):
        donor, end = int(offsets[row]), int(offsets[row + 1])
        for slot in range(donor, end):
            alias[slot] = slot
        for slot in range(donor, end):
            short = slot
            while short <= slot and mass[short] < 1:
                while donor < end and mass[donor] < 1:
                    donor += 1
                if donor == end:  # short by rounding alone
                    break
                threshold[short], alias[short] = mass[short] * 2.0**32, donor
                mass[donor] -= 1 - mass[short]
                short = donor  # if it is now short and the sweep has passed it, it must be topped up here
