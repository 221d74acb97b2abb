import json
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app
from orexis.studies.catalogue import NAMES

ESTIMATE = {"value", "low", "high"}
MEASURE = "measure log.csv --action choice --observation reward"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{i // 50},{i % 3},{i % 7 // 4}" for i in range(100)]
    (tmp_path / "log.csv").write_text("\n".join(["id,choice,reward", *rows]))
    return lambda command: CliRunner().invoke(app, command.split())


def test_evaluate_prints_what_python_returns(cli):
    run = cli("evaluate bandit --reward -0.5,1 --lifetimes 40 --seed 3 --set world.arms=[0.3,0.8] --json")
    printed = json.loads(run.stdout)
    expected = orexis.evaluate("bandit", [-0.5, 1], lifetimes=40, seed=3, settings={"world.arms": [0.3, 0.8]})
    assert printed.pop("seconds") > 0
    assert printed == {key: value for key, value in expected.to_dict().items() if key != "seconds"}
    assert (set(printed["fitness"]), printed["lifetimes"], printed["steps"]) == (ESTIMATE, 40, 40_000)


def test_search_keeps_progress_off_standard_output(cli, tmp_path):
    run = cli("search bandit --method race --budget 500 --set agent.alpha=0.5 --json -o out")
    printed = json.loads(run.stdout)
    assert "Searching" in run.stderr
    assert "report.html" in run.stderr
    assert printed == json.loads((tmp_path / "out/result.json").read_text())
    assert printed["lifetimes"] <= 500
    for side in (printed["best"], printed["baseline"]):
        assert (len(side["reward"]), side["agent"]["alpha"], set(side["fitness"])) == (2, 0.5, ESTIMATE)


def test_measure_lists_its_subjects(cli):
    printed = json.loads(
        cli("measure log.csv --action choice --observation reward --subject id --missing 2 --json").stdout
    )
    assert (printed["steps"], printed["dropped"], set(printed["plasticity"])) == (67, 33, ESTIMATE)
    assert [(each["subject"], each["steps"]) for each in printed["subjects"]] == [("0", 34), ("1", 33)]


def test_measure_takes_intervals_of_many_lives(cli, tmp_path):
    seen = np.random.default_rng(0).integers(2, size=3_000)
    pd.DataFrame({"life": np.arange(3_000) // 3, "a": np.roll(seen, 1), "o": seen}).to_csv(tmp_path / "lives.csv")
    run = cli(
        "measure lives.csv --action a --observation o --session life --observations 1:3 --actions 1:3 --json -o out"
    )
    printed = json.loads(run.stdout)
    assert (printed["plasticity"]["value"], printed["empowerment"]["value"]) == pytest.approx((2, 0), abs=0.02)
    assert (tmp_path / "out/terms.png").is_file()


def test_profile_gives_two_values_or_a_curve(cli, tmp_path):
    printed = json.loads(
        cli("profile bandit --observations 1:3 --actions 2:5 --set agent.epsilon=0.2 --json -o a").stdout
    )
    assert printed["plasticity"] == pytest.approx(dict.fromkeys(ESTIMATE, 0.3986), abs=5e-5)
    assert (printed["bound"], printed["mirror"]["plasticity"]) == (3, printed["empowerment"])
    curve = json.loads(cli("profile bandit --window 5 --set world.steps=20 --json -o b").stdout)["curve"]
    assert [(each["first"], each["last"]) for each in curve] == [(1, 5), (6, 10), (11, 15), (16, 20)]
    assert all((tmp_path / name).is_file() for name in ("a/terms.svg", "b/triangle.png", "b/profile-over-life.csv"))


def test_capacity_maps_a_users_maze(cli, tmp_path):
    (tmp_path / "maze.txt").write_text("...\n.##\n")
    printed = json.loads(cli("capacity maze.txt --steps 2 --json -o out").stdout)
    assert [[x and round(2**x, 9) for x in row] for row in printed["worlds"][0]["map"]] == [[4, 4, 3], [3, None, None]]
    assert (tmp_path / "out/map.png").is_file()


def test_study_lists_the_studies(cli):
    listed = json.loads(cli("study --json").stdout)
    assert [each["name"] for each in listed] == list(NAMES)
    assert {"boxes", "dilemma", "foraging", "hungry-thirsty", "pgrd", "shaping"} < set(NAMES)
    assert all(each["question"].endswith("?") for each in listed)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{MEASURE} --window 1", "window must be"),
        (f"{MEASURE} --within-sessions", "need a window's length"),
        (f"{MEASURE} --history 3", "finds its own history"),
        (f"{MEASURE} --observations 1:2 --actions 1:2", "20 of its lives"),
        (f"{MEASURE} --observations 1:2", "Give both"),
        ("measure log.csv", "orexis inspect"),
        ("profile bandit --observations 3:1 --actions 1:3", "Put the earlier step first: 1:3"),
        ("profile bandit --observations 0:3 --actions 1:3", "Steps count from 1"),
        ("profile bandit --observations 1:3 --actions 1:1001", "lengthen it with world.steps"),
        ("profile bandit --observations 1:3", "Give both"),
        ("profile bandit --observations 1:50 --actions 1:50 --method exact", "use the method 'particles'"),
        ("profile bandit --kind cognitiv", "Did you mean 'cognitive'?"),
        ("capacity maze --steps 0", "steps must be"),
        ("capacity mase --steps 1", "Did you mean 'maze'?"),
        ("study dilema", "Did you mean 'dilemma'?"),
        ("measure gone.csv --action a --observation o", "gone.csv: there is no such file"),
        ("measure . --action a --observation o", "Can't read ."),
        ("measure log.csv --action choise --observation reward", "Did you mean 'choice'?"),
        ("evaluate boxes --reward 1,2,3", "needs 12 weights, but got 3"),
        ("evaluate bandit --reward 1,x", "numbers separated by commas"),
        ("evaluate bandit --reward 1,nan", "finite"),
        ("evaluate boxes --reward papr", "Did you mean 'paper'?"),
        ("evaluate boxs", "Did you mean 'boxes'?"),
        ("evaluate boxes --set agent.epsilon=2", "agent.epsilon can't be 2"),
        ("search boxes --set agent.epsilon=2", "agent.epsilon can't be 2"),
        ("evaluate bandit --set agent.alpha=nan", "agent.alpha can't be nan"),
        ("evaluate bandit --set agent.alpha=true", "agent.alpha can't be True"),
        ("evaluate bandit --set agent.epsilom=0.1", "Did you mean 'agent.epsilon'?"),
        ("evaluate bandit --set epsilon=0.1", "begin with 'agent.' or 'world.'"),
        ("evaluate bandit --set agent.alpha", "KEY=VALUE"),
        ("evaluate bandit --set world.arms=[0.3,1.8]", "world.arms can't be [0.3, 1.8]"),
        ("evaluate bandit --set world.steps=0", "world.steps can't be 0"),
        ('evaluate boxes --set agent.sees=["lid"]', "Did you mean 'lids'?"),
        ("evaluate bandit --set world.steps=true", "world.steps can't be True"),
        ("measure ~$log.csv --action a --observation o", "no such file"),
        (f"measure {'x' * 300}.csv --action a --observation o", "xxx.csv"),
        ("evaluate bandit --lifetimes 0", "lifetimes must be"),
        ("evaluate bandit --workers 0", "workers must be"),
        ("evaluate bandit --seed -1", "seed must be"),
        ("search bandit --method annealing", "Choose from: auto"),
        ("search bandit --candidates 100 --budget 50", "budget of 50"),
        ("search bandit --candidates 100000000000", "candidates must be"),
        ("search boxes -o log.csv/out", "isn't a folder"),
    ],
)
def test_bad_input_gives_one_message_and_exits_with_2(cli, command, cause):
    run = cli(command)
    assert (run.exit_code, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)
    assert cause in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "command",
    [
        "evaluate bandit --lifetimes 64 --set world.steps=10000000000",
        "search boxes --candidates 2000000",
        "profile bandit --observations 1:1000 --actions 1:1000 --precision 0.001",
    ],
)
def test_ctrl_c_stops_a_job_that_would_take_many_minutes(command, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "orexis", *command.split(), "-o", tmp_path / "out"],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while "Compiling" in process.stderr.readline():
                pass
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=20) == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert [each.name for each in tmp_path.glob("out/*")] == ["search.sqlite"] * ("search" in command)
