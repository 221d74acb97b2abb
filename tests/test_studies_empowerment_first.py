import orexis
from orexis.studies import empowerment_first


def test_a_feature_that_is_never_paid_adds_exactly_nothing(tmp_path, monkeypatch):
    # Each set of features with state would compile for some seconds.
    features = {"fitness": "fitness", "constant": "each-step", "nothing": orexis.Feature("nothing", lambda *step: 0)}
    monkeypatch.setattr(empowerment_first, "FEATURES", features)
    monkeypatch.setattr(empowerment_first, "REPEATS", 4)
    monkeypatch.setattr(empowerment_first, "WORLDS", 8)
    found = orexis.study("empowerment-first", size=0.5)
    constant, nothing = found.rows
    assert [nothing[column] for column in empowerment_first.COLUMNS] == [orexis.Estimate(0, 0, 0)] * 3
    assert constant["weight"].high < 0 < constant["alone"].low
    assert found.verdict.endswith("Nothing earns its place: no.")
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
