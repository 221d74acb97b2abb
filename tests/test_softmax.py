import numba
import numpy as np
import pytest
from scipy import special

from orexis import rows
from orexis.core.softmax import softmax


@numba.njit
def compiled_softmax(memory):
    for row in memory:
        softmax(row["q"], row["chances"])


@pytest.mark.parametrize("actions", [1, 2, 7, 65])
def test_the_compiled_softmax_agrees_with_scipy_to_rounding(actions):
    luck, memory = np.random.default_rng(0), rows(20_000, q=(float, actions), chances=(float, actions), after=float)
    memory["q"] = luck.normal(size=memory["q"].shape) * 10 ** luck.uniform(-12, 4, (len(memory), 1))
    memory["q"][0], memory["q"][1, 1:], memory["q"][2, 0] = 1e300, -np.inf, np.nan
    compiled_softmax(memory)
    np.testing.assert_allclose(memory["chances"], special.softmax(memory["q"], axis=1), rtol=4e-15, atol=1e-307)
    assert (memory["chances"][0] == 1 / actions).all()
    assert not memory["after"].any()
