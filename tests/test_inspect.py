import json
import shlex

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import orexis
from orexis.app.cli.inspecting import inspect as command

ROW = np.arange(240)
WHO, DAY, TRIAL = ROW // 60, ROW // 20 % 3, ROW % 20 + 1
DID, SAW, SHOWN, NOISE = np.random.default_rng(0).integers(2, size=(4, 240))
TIMES = np.random.default_rng(1).random(240)


def saved(folder, name, table):
    pd.DataFrame(table).to_csv(folder / name, index=False)
    return folder / name


def options(found):
    """The command as a shell would pass it: its files, and each option's values."""
    words, given, key = shlex.split(found.command), {}, "files"
    assert words[:2] == ["orexis", "measure"]
    for word in words[2:]:
        if word.startswith("--"):
            given.setdefault(key := word[2:], [])
        else:
            given.setdefault(key, []).append(word)
    return given


PLACES = {"subject": "subject", "session": "session", "order": "trial"}
STEPS = {"action": "choice", "observation": "reward"}
PLAIN = {"subject": WHO, "session": DAY, "trial": TRIAL, "choice": DID, "reward": SAW}
TABLES = {
    "other spellings": (
        {"SubjID": WHO, "blockNum": DAY, "TrialNumber": TRIAL, "Resp": DID, "RT": TIMES, "Feedback": SAW},
        {
            "subject": "SubjID",
            "session": "blockNum",
            "order": "TrialNumber",
            "action": "Resp",
            "observation": "Feedback",
        },
    ),
    "decoys": (
        {"correct_response": NOISE, "choice_rt": TIMES, "reward_prob": NOISE / 2, "trial_type": SHOWN, "id": ROW}
        | {"n_trials": 20 + WHO, "prev_choice": np.roll(DID, 1), "total_reward": SAW.cumsum()}
        | PLAIN,
        PLACES | STEPS,
    ),
    "shuffled rows": (pd.DataFrame(PLAIN).sample(frac=1, random_state=0), PLACES | STEPS),
    "no telling names": (
        {"v1": WHO, "v2": DAY, "v3": TRIAL, "v4": TIMES, "v5": DID, "v6": SAW},
        {"subject": "v1", "session": "v2", "order": "v3", "action": "v5", "observation": "v6"},
    ),
    "a count that restarts with an odd column": (
        PLAIN | {"phase": ROW // 10 % 2, "trial": ROW % 10},
        PLACES | {"session": ["session", "phase"]} | STEPS,
    ),
    "a count that restarts with no column": (
        {"rat": WHO, "trial no": TRIAL, "lever": DID, "won": SAW},
        {"subject": "rat", "order": "trial no", "action": "lever", "observation": "won"}
        | {"session_start": "`trial no` == 1"},
    ),
    "flags and traits": (
        PLAIN | {"is_forced": NOISE, "aborted": ROW % 50 == 0, "Age": 20.5 + WHO, "genotype": WHO % 2, "odor": SHOWN},
        PLACES
        | STEPS
        | {"cue": "odor", "forced": "is_forced", "group": "genotype", "covariate": "Age"}
        | {"where": "not aborted"},
    ),
    "a condition within subjects": (PLAIN | {"condition": DAY % 2}, PLACES | STEPS),
    "an opponent": (
        {"game": ROW // 20, "round": TRIAL, "opponent_move": SAW, "move": DID, "payoff": 2 * DID + SAW},
        {"session": "game", "order": "round", "action": "move", "observation": "opponent_move", "simultaneous": True},
    ),
    "a learner's transitions": (
        {"episode": ROW // 20, "t": TRIAL - 1, "state": SHOWN, "action": DID, "reward": TIMES, "next_state": NOISE},
        {"session": "episode", "order": "t", "cue": "state", "action": "action", "observation": "reward"},
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_roles_are_proposed_from_names_and_structure(kind):
    table, roles = TABLES[kind]
    found = orexis.inspect(table)
    assert (found.roles, len(found.trials)) == (roles, 3)


def test_a_guess_is_called_one_and_a_plain_table_raises_no_doubt():
    assert not orexis.inspect(PLAIN).doubts
    doubts = " ".join(orexis.inspect(TABLES["no telling names"][0]).doubts)
    assert all(name in doubts for name in ("v1", "v2", "v3", "v5", "v6"))
    assert options(orexis.inspect({"subject": WHO, "trial": ROW}))["action"] == ["COL"]


def test_rare_codes_and_gaps_are_listed_but_no_code_is_applied():
    table = PLAIN | {"stimulus": SHOWN, "choice": np.where(ROW % 60 == 9, 0, DID + 1)}
    table["reward"] = np.where(ROW == 30, np.nan, np.where(ROW == 7, -999, TIMES))
    found = orexis.inspect(table)
    assert found.rare_codes == {"choice": {"0": 4}, "reward": {"-999": 1}}
    assert ("missing" in found.roles, [column["gaps"] for column in found.columns]) == (False, [0, 0, 0, 0, 1, 0])
    assert f"cue → action → observation:\n  {SHOWN[0]} → {DID[0] + 1} → {TIMES[0]:.4g}\n" in repr(found)
    assert "1 step missing" in repr(found)


def test_a_command_that_would_stop_says_why():
    found = orexis.inspect(PLAIN | {"reward": np.where(ROW == 7, "timeout", TIMES.astype(str))})
    assert found.rare_codes == {"reward": {"timeout": 1}}
    assert "stops with" in found.notes[0]


def test_a_side_file_is_joined_and_the_command_is_quoted(tmp_path):
    log = saved(tmp_path, "it's a $log.csv", {"the subject": WHO, "choice": DID, "reward": SAW})
    side = saved(tmp_path, "people.csv", {"The Subject": range(4), "name": list("pqrs"), "site": list("xxyy")})
    assert options(orexis.inspect([side, log])) == {
        "files": [str(log)],
        "subject": ["the subject"],
        "action": ["choice"],
        "observation": ["reward"],
        "join": [str(side)],
        "group": ["site"],
    }


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("m{who}_day{day}", (2, 6)),
        ("ses-{day}_sub-0{who}_beh", (2, 6)),
        ("p{who}{day}", (6, 6)),
        ("day{who}{day}", (1, 6)),
    ],
)
def test_files_names_give_subjects_and_sessions(tmp_path, name, sizes):
    table = {"trial": TRIAL[:20], "choice": DID[:20], "reward": SAW[:20]}
    paths = [saved(tmp_path, name.format(who=who, day=day) + ".csv", table) for who in (1, 2) for day in (1, 2, 3)]
    log = orexis.read_log(paths, **orexis.inspect(paths).roles)
    assert (len(log.subject.labels), sum(map(log.sessions, log.subjects()))) == sizes


def test_the_command_prints_json_writes_a_report_and_names_a_fault(tmp_path):
    app = typer.Typer()
    app.command()(command)
    path = saved(tmp_path, "log.csv", PLAIN)
    run = CliRunner().invoke(app, [str(path), "--json", "-o", str(tmp_path / "out")])
    printed = json.loads(run.stdout)
    assert (printed["roles"], [column["name"] for column in printed["columns"]]) == (PLACES | STEPS, list(PLAIN))
    assert "--observation reward" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    wide = saved(tmp_path, "wide.csv", DID.reshape(4, 60))
    run = CliRunner().invoke(app, [str(wide)])
    assert (run.exit_code, "matrix" in run.stderr) == (2, True)


REAL = {
    "mice.csv": ({"subject": "mouse", "session": "session", "order": "trial"} | STEPS, (16, 469, 189_199)),
    "mice.mat": ({"subject": "animal_ids", "action": "c", "observation": "r"}, (16, 469, 189_199)),
    "rats.mat": (
        {"subject": "ratname", "session_start": "new_sess", "action": "sides1", "observation": ["sides2", "rewards"]}
        | {"where": "not viols"},
        (6, 52, 36_403),
    ),
    "people-cued*": (
        {"subject": "person", "session": "block", "order": "trial", "cue": "stimulus", "group": "group"} | STEPS,
        (300, 3000, 140_124),
    ),
    "people-reversal/*": ({"action": "responses", "observation": "outcomes", "group": "condition"}, (50, 50, 49_979)),
    "flies/*": ({"action": "training_choice_set", "observation": "training_reward_set"}, (18, 18, 3600)),
    "language-models.csv": (
        {"session": ["player1", "player2"], "order": "round", "action": "answer1", "observation": "answer2"}
        | {"simultaneous": True},
        (1, 64, 640),
    ),
}


@pytest.mark.parametrize("files", REAL)
def test_every_public_data_set_gets_its_documented_roles(real_logs, files):
    found, (roles, sizes) = orexis.inspect(sorted(real_logs.glob(files))), REAL[files]
    assert {role: found.roles.get(role) for role in roles} == roles
    assert set(found.roles) - set(roles) <= {"subject", "session", "order", "join"}
    log = orexis.read_log(found.files, **{role: each for role, each in found.roles.items() if role != "simultaneous"})
    assert (len(log.subject.labels), sum(map(log.sessions, log.subjects())), len(log)) == sizes
