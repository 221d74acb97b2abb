import ast
import inspect

import pytest

import orexis
from orexis.studies import lirpg, pgrd, shaping
from orexis.studies.catalogue import NAMES, module_of

VERDICTS = {
    "bandit-exploration": ["Yes", "from 0.684 to 0.000"],
    "bandit-optimism": ["0.084 at +1, which agrees", "0.172 at +1, which contradicts"],
    "dilemma": ["reach 3 of", "none has both in full"],
    "klyubin": ["3 of the 3 box worlds match"],
    "boxes": ["eats more than the baseline in both conditions: yes", "It plays more"],
    "foraging": ["worse than acting at random: yes", "is mostly recency", "paper's: yes"],
    "hungry-thirsty": ["more than fitness itself: yes"],
    "lirpg": ["In some world, the learned reward"],
    "pgrd": ["visible, adapting helps at every depth below 6"],
    "shaping": ["In boxes-constant, the best reward found"],
}
SIZES = {"boxes": 0.1, "foraging": 0.04, "hungry-thirsty": 0.01, "lirpg": 0.01, "pgrd": 0.01, "shaping": 0.01}


@pytest.mark.parametrize("name", VERDICTS)
def test_a_study_reports_its_verdict(name, tmp_path, monkeypatch):
    # Each other world or set of features would compile for many seconds.
    monkeypatch.setattr(pgrd, "CASES", dict.fromkeys(pgrd.CASES, pgrd.CASES["visible, recency"]))
    monkeypatch.setattr(lirpg, "BUDGETS", {"boxes-constant": 120})
    monkeypatch.setattr(shaping, "WORLDS", {"boxes-constant": ("table", 40_000)})
    found = orexis.study(name, size=SIZES.get(name, 1))
    assert all(words in found.verdict for words in VERDICTS[name])
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
    assert len((tmp_path / "study.csv").read_text(encoding="utf-8").splitlines()) == len(found.rows) + 1


@pytest.mark.parametrize("name", NAMES)
def test_a_study_uses_only_what_users_can(name):
    for node in ast.walk(ast.parse(inspect.getsource(module_of(name)))):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("orexis")
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "orexis":
            assert node.attr in orexis.__all__


@pytest.mark.parametrize(("name", "words"), [(None, "Name the study"), ("dilemma", "takes no spec")])
def test_an_option_is_never_ignored(name, words):
    with pytest.raises(orexis.InputError, match=words):
        orexis.study(name, spec="logs.toml")
