import ast
import inspect

import pytest

import orexis
from orexis.studies.catalogue import STUDIES

VERDICTS = {
    "bandit-exploration": ["Yes", "from 0.684 to 0.000"],
    "bandit-optimism": ["0.084 at +1, which agrees", "0.172 at +1, which contradicts"],
    "dilemma": ["reach 3 of", "none has both in full"],
    "klyubin": ["3 of the 3 box worlds match"],
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_reports_its_verdict(name, tmp_path):
    found = orexis.study(name)
    assert all(words in found.verdict for words in VERDICTS[name])
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
    assert len((tmp_path / "study.csv").read_text(encoding="utf-8").splitlines()) == len(found.rows) + 1


@pytest.mark.parametrize("module", STUDIES.values())
def test_a_study_uses_only_what_users_can(module):
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("orexis")
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "orexis":
            assert node.attr in orexis.__all__
