"""A user's own agents and features."""

import math
import random
from types import ModuleType

import numba
import numpy as np
import pytest

import orexis
from orexis.core.compiling import compiled
from orexis.core.freezing import Frozen


def best_arm(row, width):
    best, top = 0, -math.inf
    for a in range(len(row["pulls"])):
        bound = row["paid"][a] / row["pulls"][a] + width / math.sqrt(row["pulls"][a]) if row["pulls"][a] else math.inf
        if bound > top:
            best, top = a, bound
    return best


class Optimist(orexis.Agent):
    width: float = 1.0
    stray_at: int = 0

    def memory(self, sizes):
        return orexis.rows(1, paid=(float, sizes.actions), pulls=(float, sizes.actions))

    def act(self, memory, o_t, luck):
        return 7 if memory[0]["pulls"][1] == self.stray_at > 0 else best_arm(memory[0], self.width)

    def learn(self, memory, o_tm1, a_tm1, r_t, discount_t, o_t):
        memory[0]["paid"][a_tm1] += r_t
        memory[0]["pulls"][a_tm1] += 1


class Clock(orexis.Tracker):
    name = "age"

    @staticmethod
    def value(state, t, o_tm1, a_tm1, o_t):
        return state[0, 0] + (state[1, 9] if t > 900 else 0)

    @staticmethod
    def update(state, t, o_tm1, a_tm1, o_t):
        state[0, 0] += 1


def bandit(steps=800, **agent):
    settings = {"world.arms": [0, 1], "world.steps": steps}
    return orexis.load_task("bandit", settings, agent=Optimist(**agent), features=["fitness", Clock()])


def test_a_users_agent_and_tracker_run_compiled():
    # The dead arm is pulled until 3/√n falls under 1 + 3/√(800 − n), which is at n = 8.
    assert orexis.evaluate(bandit(width=3), [1, 0], lifetimes=9).fitness.value == 792
    assert orexis.record(bandit(), [0, 2]).extras["reward"].tolist() == list(range(0, 1600, 2))


@pytest.mark.parametrize(("task", "words"), [(bandit(1000), "out of bounds"), (bandit(stray_at=700), "doesn't have")])
def test_a_mistake_late_in_a_life_is_an_error_and_not_a_crash(task, words):
    with pytest.raises(orexis.InputError, match=words):
        orexis.evaluate(task, [1, 0], lifetimes=2)


def test_a_tracker_is_checked_without_planning_in_python(monkeypatch):
    monkeypatch.setattr("orexis.agents.tabular.planning.plan", lambda *anything: pytest.fail("It planned."))
    assert orexis.check(orexis.load_task("foraging", features=["own", Clock()])).can_be_paid == (True,) * 3


def test_a_profile_needs_probabilities():
    with pytest.raises(orexis.InputError, match="needs a probabilities method"):
        orexis.plasticity(bandit(), (1, 2), (2, 3))

    class Stubborn(orexis.QLearning):
        def act(self, memory, o_t, luck):
            return 0

    with pytest.raises(orexis.InputError, match="Stubborn needs a probabilities method"):
        orexis.plasticity(orexis.load_task("bandit", agent=Stubborn()), (1, 2), (2, 3))


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"act": lambda self, memory, o, luck: 2}, "gave 2, but actions are whole numbers from 0 to 1"),
        ({"act": lambda self, memory, o, luck: self.view([])}, r"line \d+, raised AttributeError.*methods of self"),
        ({"act": lambda self, memory, o, luck: int(np.zeros(2).sum())}, "can't be compiled.*make arrays"),
        ({"act": lambda self, memory, o, luck: int(memory[0]["paid"].max() > 1)}, r"test_own_rules.py\", line \d+: "),
        ({"learn": lambda self, memory, *step: memory[3]}, r"line \d+, raised IndexError"),
        ({"act": lambda self, memory, o, luck: int(random.random() < 0.1)}, "can't draw random numbers"),
        ({"memory": lambda self, sizes: np.zeros(3)}, "must give orexis.rows"),
        ({"probabilities": lambda self, memory, o, out: out.fill(0.5)}, r"but states \[0.5, 0.5\]"),
        ({"probabilities": lambda self, memory, o, out: out.put(0, 1)}, "must set every chance"),
    ],
)
def test_a_faulty_agent_is_told_what_is_wrong(rules, words):
    faulty = type("Faulty", (Optimist,), {"__module__": __name__, **rules})
    with pytest.raises(orexis.InputError, match=words):
        orexis.evaluate(orexis.load_task("bandit", agent=faulty()))


def chosen_arm():
    return package.config.ARM


package = ModuleType("package")
package.__file__, package.config = __file__, ModuleType("package.config")
package.config.__file__, package.config.ARM = __file__, 0


def stubborn():
    return type("Stubborn", (Optimist,), {"__module__": __name__, "act": lambda self, memory, o, luck: chosen_arm()})


def test_rules_are_never_run_with_a_value_that_has_since_changed(monkeypatch):
    def compiled_act(kind):
        act = compiled(kind.act)
        return numba.njit(lambda: act(0, 0, 0, 0))()

    first = stubborn()
    orexis.check(orexis.load_task("bandit", agent=first()))
    digest = Frozen(first.act).digest
    assert compiled_act(first) == 0
    monkeypatch.setitem(globals(), "ARM", 1)  # only an attribute has this name
    assert Frozen(first.act).digest == digest
    monkeypatch.setattr(package.config, "ARM", 1)
    with pytest.raises(orexis.InputError, match=r"Stubborn\.act.* has changed"):
        orexis.evaluate(orexis.load_task("bandit", agent=first()))
    assert compiled_act(stubborn()) == 1


class Tuned(Optimist):
    width: float = 1
    slots: int = 2

    def memory(self, sizes):
        return super().memory(sizes).repeat(self.slots)


def test_a_float_setting_with_a_whole_default_stays_a_float():
    assert Tuned().records(1)["width"].dtype == float


@pytest.mark.parametrize(
    ("tunable", "words"),
    [
        ({"wdith": orexis.Range(0, 1)}, "isn't a numeric setting"),
        ({"width": (0, 1)}, "needs an orexis.Range"),
        ({"width": orexis.Range(0, 1, log=True)}, "above 0"),
        ({"slots": orexis.Range(1, 5)}, "the memory"),
    ],
)
def test_what_a_search_cannot_tune_is_refused(tunable, words):
    faulty = type("Faulty", (Tuned,), {"__module__": __name__, "tunable": tunable})
    with pytest.raises(orexis.InputError, match=words):
        orexis.check(orexis.load_task("bandit", agent=faulty()))


class Climb(orexis.Tracker):
    @staticmethod
    def value(state, t, o, a, next_o):
        return float(next_o - o)

    @staticmethod
    def update(state, t, o, a, next_o):
        pass


class Pacer(orexis.Agent):
    def memory(self, sizes):
        return orexis.rows(1, has_fallen=bool)

    def act(self, memory, o, luck):
        return int(memory[0]["has_fallen"])

    def learn(self, memory, o, a, reward, discount, next_o):
        memory[0]["has_fallen"] |= next_o - o < 0


def test_a_users_rules_can_subtract_observations():
    ring = orexis.make_world(lambda place, action: [(1, (place + 1) % 3, 0)], ["before", "after"], 0)
    task = orexis.make_task(ring, steps=4, agent=Pacer(), features=[Climb()])
    lived = orexis.record(task, [1]).to_columns()
    assert list(lived["reward"]) == [1, 1, -2, 1]
    assert list(lived["action"]) == ["before", "before", "before", "after"]
