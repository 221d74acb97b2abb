import json
import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from orexis.agents.tabular.kinds import KINDS
from orexis.app.cli.main import app
from orexis.measures.capacities.capacity import WITHOUT_FITNESS
from orexis.tasks.builtin import BUILT_IN

ROOT = Path(__file__).parents[1]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
STARTS = ["README.md", "docs/compare-groups.md", "docs/design-a-reward.md", "docs/gymnasium.md", "docs/rewards.md"]
# Added to a documented command, so that it is quick.
SMALL = {
    "search": "--budget 12 --lifetimes 2 --no-explain --workers 1 --set world.steps=200",
    "evaluate": "--lifetimes 20",
    "profile": "--set world.steps=10 --window 2",
}


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(block):
    """The words after `orexis`, up to any pipe."""
    lines = re.findall(r"^orexis (.*)", block.replace("\\\n", ""), re.MULTILINE)
    return [list(takewhile(lambda word: word not in ("|", ">"), shlex.split(line, comments=True))) for line in lines]


def commands_of(page):
    # The benchmarks' rows name a command without its files.
    in_tables = [] if page.name == "benchmarks.md" else re.findall(r"\| `(orexis \w+ .*?)`", PAGES[page])
    return commands("\n".join([*blocks("sh", PAGES[page]), *in_tables]))


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.name) for page, text in PAGES.items() for code in blocks("python", text)]
)
def test_a_python_example_runs_and_prints(code, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert re.search(r"\d", capsys.readouterr().out)


def test_every_documented_command_parses():
    known, documented = get_command(app).commands, [words for page in PAGES for words in commands_of(page)]
    assert {name for name, *_ in documented} == set(known)
    for name, *words in documented:
        known[name].make_context(shlex.join([name, *words]), words)


@pytest.mark.parametrize("words", [each for page in STARTS for each in commands_of(ROOT / page)], ids=" ".join)
def test_a_command_that_a_new_user_starts_with_runs_in_a_clone(words, monkeypatch):
    monkeypatch.chdir(ROOT)
    words = words[: words.index("-o")] if "-o" in words else words
    run = CliRunner().invoke(app, [*words, *SMALL.get(words[0], "").split()])
    assert run.exit_code == 0, run.output
    assert re.search(r"\d", run.stdout)


def test_every_link_leads_somewhere():
    def anchors(page):
        return [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in re.findall(r"(?m)^#+ (.*)", PAGES[page])]

    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", re.sub(r"(?s)```.*?```", "", text)):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_every_setting_is_documented():
    pages = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("worlds.md", "learners.md"))
    documented = set(re.findall(r"`((?:agent|world)\.\w+)`", pages))
    worlds = [*(world for world, _, _ in BUILT_IN.values()), *WITHOUT_FITNESS.values()]
    sections = [*(("world", world) for world in worlds), *(("agent", kind()) for kind in KINDS.values())]
    assert documented == {f"{section}.{name}" for section, settings in sections for name, _ in settings}


def public_data_commands():
    return commands(blocks("sh", PAGES[ROOT / "docs/logs.md"])[-1])


# Subjects, and limits on the mean plasticity. The cued task is cut to save time; without its cue it gives under 0.02.
PUBLIC = [(16, 0.08, 0.12)] * 2 + [(6, 0.05, 0.2), (12, 0.4, 1), (50, 0.1, 0.4), (18, 0, 0.1), (8, 0, 0.1)]


@pytest.mark.parametrize(("command", "expected"), list(zip(public_data_commands(), PUBLIC, strict=True)))
def test_a_public_data_set_is_measured_as_documented(command, expected, real_logs, monkeypatch):
    monkeypatch.chdir(real_logs)
    cut = ["--where", "person <= 12"] if "--cue" in command else []
    found, (subjects, low, high) = json.loads(CliRunner().invoke(app, [*command, *cut, "--json"]).stdout), expected
    assert len(found["subjects"]) == subjects
    assert low < found["plasticity"]["value"] < high
    control = found["control"]["plasticity"]
    if "language-models.csv" in command:  # only 640 steps, so chance alone gives a few hundredths
        assert control["low"] == 0
    else:
        assert control["value"] < 0.03
