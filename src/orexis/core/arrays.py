"""The kinds of array that Orexis passes around, in Python and in kernels alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Unsigned = NDArray[np.uint64]
Flags = NDArray[np.bool_]
# Its fields are read as attributes in a kernel, and by name in Python.
Records = NDArray[Any]
# Kernels count in unsigned integers, which index faster.
Index = int | np.integer[Any]
