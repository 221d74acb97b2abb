"""`to_frame` on results other than a measurement."""

import pytest

import orexis


def test_a_results_single_values_are_one_row_and_its_lists_are_tables():
    found = orexis.evaluate("bandit", lifetimes=10, workers=1)
    assert found.to_frame()[["fitness_value", "fitness_low", "lifetimes"]].to_numpy().tolist() == [
        [found.fitness.value, found.fitness.low, 10]
    ]
    assert found.to_frame("curve").step.tolist() == list(found.curve)
    with pytest.raises(orexis.InputError, match="Did you mean 'curve'"):
        found.to_frame("curves")


def test_a_result_that_is_a_table_gives_its_rows():
    study = orexis.Study("?", "", [{"n": n, "score": orexis.Estimate(n, 0, 9)} for n in (1, 2)], "", print)
    assert study.to_frame().score_value.tolist() == [1, 2]
    assert "boxes" in orexis.study().to_frame().name.tolist()
    assert orexis.inspect({"choice": [0, 1] * 5, "reward": [1, 0] * 5}).to_frame().role.tolist() == [
        "action",
        "observation",
    ]
