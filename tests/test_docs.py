import re
from pathlib import Path

import pytest

from orexis.agents.kinds import KINDS
from orexis.capacities.capacity import WITHOUT_FITNESS
from orexis.tasks.builtin import BUILT_IN

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs_and_prints(code, capsys):
    exec(code, {})
    assert re.search(r"\d", capsys.readouterr().out)


def test_every_setting_is_documented():
    documented = set(re.findall(r"`((?:agent|world)\.\w+)`", (ROOT / "docs/worlds.md").read_text(encoding="utf-8")))
    worlds = [*(world for world, _, _ in BUILT_IN.values()), *WITHOUT_FITNESS.values()]
    sections = [*(("world", world) for world in worlds), *(("agent", kind()) for kind in KINDS.values())]
    assert documented == {f"{section}.{name}" for section, settings in sections for name, _ in settings}
