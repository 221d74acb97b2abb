"""Boxes as a batched, table-driven JAX scan, in single precision and with 16-bit probabilities."""

import jax
import jax.numpy as jnp
import numpy as np

from orexis.simulation.compiled.tables import pack
from orexis.tasks.builtin import load_task


def _hashed(x):
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return x ^ (x >> 16)


def build(weights, alpha, epsilon, *, batch, own_generator, unroll):
    """A function that lives out `batch` lifetimes. `own_generator` swaps JAX's `rbg` keys for a cheap hash."""
    tables = pack(load_task("boxes"))
    offsets, seen = jnp.asarray(tables.offsets), jnp.asarray(tables.seen, jnp.int32)
    threshold, alias, arrival = (jnp.asarray(tables.outcomes[name]) for name in ("threshold", "alias", "state"))
    event = tables.outcomes["event"]
    reward = jnp.asarray((tables.features @ np.asarray(weights))[event], jnp.float32)
    fitness = jnp.asarray(tables.events["fitness"][event], jnp.float32)
    lane = jnp.arange(batch)
    before_food, with_food = jnp.asarray(tables.blocks, jnp.uint32)[lane % 6].T

    def sample(row, bits):
        scaled = (bits & 0xFFFF) * (offsets[row + 1] - offsets[row])
        slot = offsets[row] + (scaled >> 16)
        return jnp.where(scaled << 16 < threshold[slot], slot, alias[slot])

    def step(carried, key):
        q, state, earned = carried
        bits = _hashed(key * batch + lane.astype(jnp.uint32)) if own_generator else jax.random.bits(key, (batch,))
        luck, row = bits >> 16, q.at[lane, seen[state]].get(mode="promise_in_bounds")
        action = jnp.where(luck < round(epsilon * 2**16), luck % 6, row.argmax(1).astype(jnp.uint32))
        outcome = sample(state * 6 + action, bits)
        ahead = q.at[lane, seen[arrival[outcome]]].get(mode="promise_in_bounds").max(1)
        error = reward[outcome] + 0.99 * ahead - (row * (jnp.arange(6) == action[:, None])).sum(1)
        q = q.at[lane, seen[state], action].add(alpha * error, mode="promise_in_bounds", unique_indices=True)
        return (q, arrival[outcome], earned + fitness[outcome]), None

    @jax.jit
    def live(key):
        birth, start, steps = jax.random.split(key, 3)
        keys = jnp.arange(20_000, dtype=jnp.uint32) if own_generator else jax.random.split(steps, 20_000)
        q = jax.random.uniform(birth, (batch, int(tables.seen.max()) + 1, 6), minval=-1e-3, maxval=1e-3)
        state = arrival[sample(before_food * 6, jax.random.bits(start, (batch,)))]
        q, state, earned = jax.lax.scan(step, (q, state, jnp.zeros(batch)), keys[:9_999], unroll=unroll)[0]
        return jax.lax.scan(step, (q, state - before_food + with_food, earned), keys[9_999:], unroll=unroll)[0][2]

    return lambda: np.asarray(live(jax.random.key(0, impl="rbg")))
