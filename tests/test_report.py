import csv
import html
import json
import re
import shlex
import shutil
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app
from orexis.app.reports.fitness_pages import in_words
from orexis.app.reports.page import fitted

LABELS = ["<script>alert(1)</script>", "=1+1", 'a "quoted", $x^$ name', "鼠", "_bell\a --> &", f'"><b>{"long" * 60}']


@pytest.fixture(scope="module")
def measured():
    a, o = np.random.default_rng(0).integers(2, size=(2, 600))
    labels = np.repeat(LABELS, 100)
    table = {"a": a, "o": o, "s": labels, "g": labels, LABELS[2]: np.arange(600) // 100}
    return orexis.measure(table, "a", "o", subject="s", group="g", covariate=LABELS[2], window=50)


@pytest.fixture(scope="module")
def searched():
    return orexis.search("boxes-constant", candidates=40, budget=300, lifetimes=60, settings={"world.steps": 2_000})


def test_a_search_report_is_self_contained_with_its_files_beside_it(searched, tmp_path):
    page = orexis.write_report(searched, tmp_path / "new" / "out").read_text(encoding="utf-8")
    figures = ["fitness-over-life", "fitness-by-world", "search-progress", "triangle", "profile-over-life"]
    figures += ["ablation", "reward-and-fitness"]
    expected = {f"{stem}.{kind}" for stem in figures for kind in ("svg", "png")}
    expected |= {"ablation.csv", "reward-and-fitness.csv"}
    expected |= {"report.html", "result.json", "fitness-over-life.csv", "fitness-by-world.csv", "profile-over-life.csv"}
    assert {path.name for path in (tmp_path / "new/out").iterdir()} == expected
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 7
    assert json.loads((tmp_path / "new/out/result.json").read_text()) == searched.to_dict()
    assert str(searched.difference) in page


def test_the_reports_command_gives_the_winners_fitness(searched, tmp_path):
    page = orexis.write_report(searched, tmp_path).read_text(encoding="utf-8")
    command = html.unescape(re.search(r"<pre>(.*)</pre>", page, re.DOTALL)[1]).replace("\\\n", "")
    run = CliRunner().invoke(app, [*shlex.split(command)[1:], "--json"])
    assert json.loads(run.stdout)["fitness"] == searched.best.fitness.to_dict()


def test_a_reward_in_words():
    assert in_words({"resting": 0.2, "falling": -1, "eating": 0.9, "waiting": 0}) == [
        "The learner is rewarded for eating (+0.9); resting (+0.2).",
        "The learner is penalised for falling (-1).",
        "The learner gets nothing for waiting.",
    ]


def test_labels_stay_text(measured, tmp_path):
    for page in (orexis.write_report(measured, tmp_path).read_text(encoding="utf-8"), measured._repr_html_()):
        assert "<script>" not in page
        assert all(label in html.unescape(page) for label in LABELS)
    with (tmp_path / "subject-rates.csv").open(encoding="utf-8", newline="") as file:
        assert {row["subject"] for row in csv.DictReader(file)} == {*LABELS, "'=1+1"} - {"=1+1"}


@pytest.mark.parametrize(
    "result",
    [lambda: orexis.evaluate("boxes", lifetimes=1), lambda: orexis.measure({"a": [1], "o": [1]}, "a", "o")],
    ids=["one lifetime", "one row"],
)
def test_the_smallest_results_have_a_report(result, tmp_path):
    assert "<img" in orexis.write_report(result(), tmp_path).read_text(encoding="utf-8")


def test_only_a_result_has_a_report(tmp_path):
    with pytest.raises(orexis.InputError, match="not a Log"):
        orexis.write_report(orexis.record("bandit"), tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "gym:FrozenLake-v1 --set world.is_slippery=false --set world.steps=300",
        "gym:FrozenLake-v1 --set agent.kind=tiles --set world.steps=40 --workers 1",
    ],
)
def test_a_search_ends_with_a_command_and_code_that_work_as_printed(command, tmp_path):
    search = f"search {command} --budget 8 --lifetimes 2 --no-explain -o {tmp_path}"
    *_, again, code = CliRunner().invoke(app, search).stdout.rpartition("Report:")[0].strip().split("\n\n")
    printed = json.loads((tmp_path / "result.json").read_text())
    words = shlex.split(again.partition("\n")[2].replace("\\\n", ""))
    assert json.loads(CliRunner().invoke(app, [*words[1:], "--json"]).stdout)["fitness"] == printed["best"]["fitness"]
    names = {"orexis": orexis, "env": gymnasium.make("FrozenLake-v1", is_slippery=False)}
    exec(code.partition("\n")[2], names)
    names["env"].reset()
    _, each_step, _, *novelty = printed["best"]["reward"]
    assert names["env"].step(0)[1] == pytest.approx(each_step + sum(novelty))


def test_a_long_label_keeps_the_end_that_tells_it_from_another():
    first, second = (fitted(f"{'a very long name ' * 9}{end}", 20) for end in "12")
    assert (first, second[-6:]) == ("a very long name a\n… a very long name 1", "name 2")


@pytest.fixture(scope="module")
def reports(measured, searched, tmp_path_factory):
    """A folder for each kind of page. Every name that a user gives is one of the labels."""
    worlds = [orexis.make_world(lambda x, _: [(1, x, 1)], LABELS[:2], 0, name=name) for name in LABELS]
    features = ["fitness", *(orexis.Feature(name, lambda *_: 1) for name in LABELS)]
    task = orexis.make_task(worlds, steps=5, features=features, name=LABELS[0])
    lake = orexis.gym_task("FrozenLake-v1", dict.fromkeys(LABELS, "prob"), learner=lambda env, seed: seed % 7)
    rows = [{"=name": name, LABELS[0]: orexis.Estimate(1, 0, 2)} for name in LABELS]
    results = {
        "check": orexis.check(task),
        "evaluate": orexis.evaluate(task, lifetimes=40),
        "inspect": orexis.inspect({name: [0, 1, 1, 0] for name in LABELS}),
        "measure": measured,
        "outside": orexis.search(lake, budget=3, lifetimes=2, workers=1),
        "study": orexis.Study(LABELS[0], LABELS[1], rows * 9, LABELS[2], lambda x: x.subplots().set_title(LABELS[4])),
        "capacity": orexis.capacity("..\n.#", 1),
        "profile": orexis.profile(np.eye(2) / 2, observations=(1, 1), actions=(1, 1)),
        "search": searched,
    }
    return {kind: orexis.write_report(each, tmp_path_factory.mktemp(kind)).parent for kind, each in results.items()}


def test_no_cell_of_any_table_is_a_formula(reports):
    cells = set()
    for path in (path for folder in reports.values() for path in folder.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {"'=name", "'=1+1", LABELS[0], LABELS[2]} <= cells
    assert [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)] == []


@pytest.mark.parametrize(("kind", "stem"), [("measure", "groups"), ("evaluate", "fitness-by-world")])
def test_a_figure_shows_labels_as_they_are(reports, kind, stem):
    words = " ".join(each.text for each in ElementTree.parse(reports[kind] / f"{stem}.svg").findall(".//{*}text"))
    assert [label for label in LABELS[:4] if label.replace(" ", "") not in words.replace(" ", "")] == []


@pytest.fixture(scope="module")
def browser():
    library = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with library.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


def test_every_page_is_whole_and_inert_in_a_browser_wide_and_narrow(reports, browser):
    tab, requests, complaints = browser.new_page(), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    for kind, folder in reports.items():
        tab.goto((folder / "report.html").as_uri())
        drawn = tab.evaluate("[...document.images].map(each => each.naturalWidth > 0)")
        assert drawn == [True] * len(list(folder.glob("*.svg"))), kind
        assert tab.locator("script, b").count() == 0, kind
        if kind == "study":  # whose long table is folded
            assert tab.locator("tbody tr:visible").count() == 10
            tab.click("summary")
            assert tab.locator("tbody tr:visible").count() == 9 * len(LABELS)
        if kind not in ("capacity", "profile", "search"):
            assert [label for label in LABELS[:4] if label not in tab.inner_text("body")] == [], kind
        for width in (360, 1200):
            tab.set_viewport_size({"width": width, "height": 800})
            hidden = "[...document.querySelectorAll('html, .wide')].map(each => each.scrollWidth - each.clientWidth)"
            assert set(tab.evaluate(hidden)) == {0}, (kind, width)
    assert requests == [(folder / "report.html").as_uri() for folder in reports.values()]
    assert complaints == []
