import pytest

import orexis


def test_the_rates_have_their_closed_forms(tmp_path):
    found = orexis.study("causal-direction", size=0.01)
    rows = {row["players"]: row for row in found.rows}
    assert rows["B copies A"]["true A to B"] == pytest.approx(0.531004)
    assert rows["no link"]["A to B"].high < 0.01
    for row in found.rows:
        for way in ("A to B", "B to A"):
            if row[f"true {way}"] != "":
                assert row[way].value == pytest.approx(row[f"true {way}"], abs=0.04)
    assert "names the leader: yes" in found.verdict
    assert "a third at once: no" in found.verdict
    assert "false leader: yes" in found.verdict
    assert "is given: no" in found.verdict
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
