"""What a store takes for another search, and what for the same one."""

import argparse
import operator
import sys
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest

from orexis.core.fingerprint import fingerprint
from orexis.worlds.environments.source import EnvironmentSource


class Private:
    def __init__(self, rate):
        self._rate = rate


@dataclass(slots=True)
class Slotted:
    rate: int


class Scaled(gymnasium.Wrapper):
    def __init__(self, env, times):
        super().__init__(env)
        self._times = times


def decorated(rate):
    return np.errstate(all="ignore")(lambda: rate)


@pytest.mark.parametrize(
    "holding",
    [
        Private,
        Slotted,
        decorated,
        operator.itemgetter,
        lambda x: argparse.Namespace(rate=x),
        lambda x: SimpleNamespace(rate=x),
        lambda x: type("Learner", (), {"_RATE": x}),
        lambda x: deque([x]),
        lambda x: pd.DataFrame({"rate": [x]}),
        lambda x: {"rate": x}.get,
        lambda x: (np.sin, np.cos)[x],
        lambda x: (min, max)[x],
        lambda x: [Private, Slotted, (Private, Slotted)[x]],
        lambda x: EnvironmentSource.of(Scaled(gymnasium.make("CartPole-v1"), x), {}, None).identity,
    ],
)
def test_a_change_counts_wherever_a_learner_keeps_it(holding):
    def learner_with(held):
        return lambda env, seed: held

    first, again, other = (fingerprint(learner_with(holding(x))) for x in (0, 0, 1))
    assert first == again != other


def test_a_module_counts_though_it_is_imported_only_in_training(tmp_path, monkeypatch):
    def learner(env, seed):
        from own_package.rates import RATE

        return RATE

    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    (tmp_path / "own_package").mkdir()
    found = []
    for text in ("RATE = 1", "\nRATE = 1  # as before", "RATE = 2"):
        (tmp_path / "own_package/rates.py").write_text(text)
        found.append(fingerprint(learner))
    assert found[0] == found[1] != found[2]


def test_what_a_script_did_before_the_search_changes_nothing():
    def run():
        script = {"gymnasium": gymnasium, "np": np}
        text = """
env, rng = gymnasium.make("CartPole-v1"), np.random.default_rng()
observation, _ = env.reset()
term = lambda t: t.observation[0] + rng.random()"""
        exec(text, script)
        return fingerprint(script["term"], EnvironmentSource.of(script["env"], {}, None).identity)

    assert run() == run()
