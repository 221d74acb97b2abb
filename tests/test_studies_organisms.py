from pathlib import Path

import numpy as np
import pytest

import orexis
from orexis.logs.reading import Roles
from orexis.tasks.specs.log_lists import LogSection

LABEL = "_<b>$x^$</b>"
ENTRY = f'[[logs]]\nlabel = "{LABEL}"\nfiles = "data/log.csv"\naction = "choice"\nobservation = "reward"\n'


@pytest.fixture
def spec(tmp_path):
    """Beside the log of one who copies the last reward, which is a coin's flip."""
    reward = np.random.default_rng(0).integers(2, size=500)
    (tmp_path / "data").mkdir()
    rows = "".join(f"{a},{o}\n" for a, o in zip(np.roll(reward, 1), reward, strict=True))
    (tmp_path / "data/log.csv").write_text(f"choice,reward\n{rows}")
    return tmp_path / "logs.toml"


def test_known_rates_are_recovered_beside_a_listed_log(spec, tmp_path):
    spec.write_text(ENTRY)
    found = orexis.study("organisms", size=0.01, spec=spec)
    copier, coin, shifter, _, lucky = found.rows
    assert copier["plasticity"].value > 0.95
    assert copier["bound"] == 1
    assert coin["plasticity"].value + coin["empowerment"].value < 0.003
    assert shifter["plasticity"].value == pytest.approx(0.456, abs=0.04)
    assert lucky["empowerment"].value == pytest.approx(1 + 0.1 * np.log2(0.1) + 0.9 * np.log2(0.9), abs=0.04)
    assert f"For {LABEL}: yes" in found.verdict
    assert "tasks differ" in found.verdict
    assert "<b>$" not in orexis.write_report(found, tmp_path / "out").read_text(encoding="utf-8")
    assert "_&lt;b&gt;$x^$" in (tmp_path / "out/study.svg").read_text(encoding="utf-8")

    alone = orexis.study("organisms", size=0.01)
    assert alone.rows == found.rows[1:]
    assert "--spec" in alone.verdict


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "The key 'logs' is missing"),
        (ENTRY.replace("[[logs]]", "[logs]"), "double brackets"),
        (ENTRY.replace("[[logs]]", ""), "belongs under"),
        (ENTRY + 'subjet = "id"', r"line 6, logs\.1\.subjet: .* Did you mean 'subject'"),
        (ENTRY + "simultaneous = 1", r"logs\.1\.simultaneous"),
        (ENTRY + 'subject = "id"', r"line 6, logs\.1\.subject: Can't read '_<b>.*'id'"),
        (ENTRY + 'where = "choice == 7"', r"line 6, logs\.1\.where: .*No row meets"),
        (ENTRY + 'join = "groups.csv"', r"logs\.1\.join: There is no file"),
        (ENTRY.replace("data/", ""), r"line 3, logs\.1\.files: There is no file"),
        (ENTRY.replace('action = "choice"', ""), r"logs\.1: .* at least one action column"),
        (ENTRY * 2, r"line 7, logs\.2\.label: Each log needs a label of its own"),
    ],
)
def test_a_mistake_is_named_by_entry_and_key(text, words, spec):
    spec.write_text(text)
    with pytest.raises(orexis.InputError, match=words):
        orexis.read_logs(spec)


def test_an_entry_takes_every_role():
    assert set(Roles.__annotations__) < set(LogSection.model_fields)


def test_the_example_lists_the_public_data(real_logs):
    listed = orexis.read_logs(Path(__file__).parents[1] / "examples/organisms.toml")
    assert [len(each.log.subject.labels) for each in listed] == [16, 6, 18, 50, 300, 5]
    assert all(each.credit for each in listed)
