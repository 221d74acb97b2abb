import orexis
from orexis.studies.caregiver import Room


def test_an_idle_helper_leaves_a_cut_off_child_nothing(tmp_path):
    found = orexis.study("caregiver", size=0.01)
    fitness = {(row["goal"], row["helper"]): row["fitness"] for row in found.rows}
    assert fitness["first goal, cut off", "idle"] == orexis.Estimate(0, 0, 0)
    assert fitness["first goal, cut off", "knows the goal"].value > 0.3
    # A child at its goal stays with probability 0.92 or more.
    assert fitness["first goal, in reach", "idle"].value > 0.9
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")


def test_a_helper_looks_past_a_slide_that_gains_nothing():
    room, goal = Room([(0, 0), (0, 1), (0, 2), (0, 3), (1, 2), (1, 0)]), (0, 3)
    helper, state = room.helper(lambda state: -room.cost(goal, *state)), ((0, 0), ((0, 1), (1, 0)))
    for _ in range(2):
        state = room.slide(*state, helper(state))
    assert (state[1], helper(state)) == (((1, 0), (1, 2)), "wait")
