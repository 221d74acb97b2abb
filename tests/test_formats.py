"""Each format is written by another library from one known table, and must give that table back."""

import csv
import gzip
import json
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy.io import savemat
from test_reading import CLEAN, HEADER, ROLES, ROWS, SAVED_AS, contents, lines

from orexis import InputError, read_log
from orexis.logs.formats import long_text, text
from orexis.logs.formats.files import open_file, open_files
from orexis.logs.formats.frames import Frame
from orexis.logs.source import find_columns

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(",")).astype(
    {"day": int, "trial": int, "reward": int}
)
STEPS = {"action": "choice", "observation": "reward"}


def steps(log):
    """All but the sessions' labels, which only some formats have."""
    columns, dropped = contents(log)
    borders = np.flatnonzero(np.diff(log.subject.codes) | np.diff(log.session.codes))
    return columns | {"session": borders.tolist()}, dropped


EXPECTED = read_log(TABLE, **ROLES)


def written(path, content):
    path.write_bytes(content.encode())
    return path


# Text


@pytest.mark.parametrize("way", [way for way in SAVED_AS if "lists in cells" not in way])
def test_the_table_is_found_with_no_column_named(tmp_path, way):
    source = open_file(written(tmp_path / "log.csv", SAVED_AS[way]), [], [])
    assert [name.lower() for name in source.names[:5]] == HEADER.split(",")
    assert sorted(source.numbers(2)) == sorted(TABLE.trial)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a,o\n0,x,1\n1,y,0\n", ["", "a", "o"]),
        ("a;o;p\n1,5;2,5;0,5\n1,5;2,5;0,5\n", ["a", "o", "p"]),
        ("a\to\n[1,2,3]\t1\n[1,2,3]\t1\n", ["a", "o"]),
        ("Rats, spring, 2024\na;o\nx;1\ny;0\n", ["a", "o"]),
        ("a\n1\n2\n", ["a"]),
    ],
)
def test_the_separator_and_header_are_found_with_no_column_named(tmp_path, content, names):
    source = open_file(written(tmp_path / "log.csv", content), [], [])
    assert (source.names, source.rows) == (names, 2)


@pytest.mark.parametrize(
    ("separator", "cells", "numbers"),
    [
        (";", ["0,5", "NA", "-1,25e1", "3"], [0.5, np.nan, -12.5, 3]),
        (";", ["1,234", "2,345"], [1.234, 2.345]),
        ("\t", ["1,234", "0,5"], [1.234, 0.5]),
        (",", ["#N/A", "−0.5", " 2 "], [np.nan, -0.5, 2]),
        ("\t", ["1,234.5", "(2.5)", "3-", "1'000"], [1234.5, -2.5, -3, 1000]),
        (";", ["1.234,5", "-2 000", "1.500"], [1234.5, -2000, 1500]),
        ("\t", ["1,234", "0.5"], [1234, 0.5]),
        ("\t", ["12", *(f"{i},500" for i in range(1, 10))], [12, *range(1500, 10_000, 1000)]),
        (",", ["\uff11", "2"], [1, 2]),
        ("\t", ["1,234", "12"], None),
        (",", ["1 2", "3"], None),
        ("\t", ["(1,2)", "(3,4)"], None),
        (";", ["1,5", "1.5"], None),
        (",", ["1_2", "3"], None),
        (",", ["miss", "3"], None),
    ],
)
@pytest.mark.parametrize("long", [False, True])
def test_numbers_as_people_write_them(tmp_path, monkeypatch, long, separator, cells, numbers):
    if long:
        monkeypatch.setattr(text, "_LONG_FILE", 0)
        monkeypatch.setattr("orexis.logs.formats.long_text._MOST_LABELS", 1)
    path = written(tmp_path / "log.csv", lines(f"a{separator}o", *(f"x{separator}{cell}" for cell in cells)))
    np.testing.assert_array_equal(open_file(path, ["a", "o"], []).numbers(1), numbers)


def test_places_on_a_grid_are_not_decimals(tmp_path):
    log = read_log(written(tmp_path / "log.csv", 'a,o\nx,"1,1"\nx,"1,10"\n'), action="a", observation="o")
    assert log.observation.symbols.labels == ("1,1", "1,10")


IRREGULAR = {"mixed line ends", "notes with line breaks", "a title with a quoted line break"}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_long_file_is_read_in_bulk_just_as_row_by_row(tmp_path, monkeypatch, way):
    path, wanted = written(tmp_path / "log.csv", SAVED_AS[way]), HEADER.split(",")
    by_row = open_file(path, wanted[3:], wanted[:3])
    monkeypatch.setattr(text, "_LONG_FILE", 0)
    monkeypatch.setattr("orexis.logs.formats.long_text._MOST_LABELS", 6)  # so the trials are kept as numbers
    if way not in IRREGULAR:
        monkeypatch.delattr("orexis.logs.formats.grid.Grid.load")
    in_bulk = open_file(path, wanted[3:], wanted[:3])
    assert in_bulk.numbers(2).tolist() == by_row.numbers(2).tolist()
    for i in (0, 2, 3):
        assert list(map(str.strip, in_bulk.symbols(i).values())) == list(map(str.strip, by_row.symbols(i).values()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines(HEADER, *ROWS * 5, ROWS[0] + ",7"), "row 241 has more cells"),
        (lines(HEADER, *ROWS * 5, 'r2,1,1,"left,0', *ROWS), "isn't closed"),
    ],
)
def test_a_long_file_that_is_wrong_gets_its_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(text, "_LONG_FILE", 0)
    with pytest.raises(InputError, match=cause):
        read_log(written(tmp_path / "log.csv", content), **ROLES)


def test_a_long_file_is_ordered_by_its_times(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_LONG_FILE", 0)
    monkeypatch.setattr(long_text, "_MOST_LABELS", 3)
    days = [10, 9, 28, 1, 2]
    path = written(tmp_path / "log.csv", "t,a,o\n" + "".join(f"{day}/1/2024 8:00,{day},0\n" for day in days))
    log = read_log(path, action="a", observation="o", order="t")
    assert log.action.symbols.values().tolist() == list(map(str, sorted(days)))


def test_a_long_file_keeps_its_floats_exactly_and_its_missed_steps(tmp_path, monkeypatch):
    monkeypatch.delattr("orexis.logs.formats.grid.Grid.load")
    payoffs = RANDOM.normal(size=60_000)
    payoffs[[5, 50_000]] = np.nan
    rows = (";" if np.isnan(payoff) else f"x;{payoff!r}".replace(".", ",") for payoff in payoffs.tolist())
    (tmp_path / "it's [1].csv.gz").write_bytes(gzip.compress(lines("a;o", *rows, "").encode(), 1))
    np.testing.assert_array_equal(open_file(tmp_path / "it's [1].csv.gz", ["a", "o"], []).numbers(1), payoffs)


# Frames, Parquet and JSON


def save_json(path, records):
    return written(path, json.dumps(records) if path.suffix == ".json" else lines(*map(json.dumps, records)))


@pytest.mark.parametrize("name", ["log.json", "log.jsonl"])
def test_json_records(tmp_path, name):
    assert contents(read_log(save_json(tmp_path / name, TABLE.to_dict("records")), **ROLES)) == contents(EXPECTED)


def test_json_keeps_nested_late_and_mixed_values(tmp_path):
    records = [{"a": 1, "it's": {'"o"': "x"}, "day": "01-02-24"}] * 30_000 + [{"a": "miss", "late": 0.5, "it's": None}]
    source = open_file(save_json(tmp_path / "log.jsonl", records), [], [])
    ends = {name: source.symbols(i).values()[[0, -1]].tolist() for i, name in enumerate(source.names)}
    assert ends == {"a": ["1", "miss"], 'it\'s."o"': ["x", ""], "day": ["01-02-24", ""], "late": [None, "0.5"]}


def test_one_json_object_is_no_table(tmp_path):
    with pytest.raises(InputError, match="an object for each step"):
        read_log(save_json(tmp_path / "log.json", TABLE.to_dict("list")), **ROLES)


def test_a_column_of_lists_becomes_its_parts(tmp_path):
    table = {"a": [0, 1, 0], "o": [[0.5, 1.0], None, [2.0, None]], "ragged": [[1], [1, 2], []]}
    pl.DataFrame(table).write_parquet(tmp_path / "log.parquet")
    records = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    matrix = table | {"o": np.array([[0.5, 1], [np.nan] * 2, [2, np.nan]])}
    files = [tmp_path / "log.parquet", save_json(tmp_path / "log.jsonl", records)]
    for given in [table, matrix, pd.DataFrame(table), pl.DataFrame(table), *files]:

        def opened(*wanted, given=given):
            return open_file(given, wanted, []) if any(given is file for file in files) else Frame(given, wanted)

        assert opened().names == ["a", "o[0]", "o[1]"]
        source = opened("O", "absent")
        parts = [source.numbers(i) for i in find_columns(source.names, "O")]
        np.testing.assert_array_equal(parts, matrix["o"].T)
        with pytest.raises(InputError, match="lists of one length"):
            opened("ragged")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("log.pkl", "pickle can run any code"),
        ("log.sav", "Save its table as CSV"),
        ("log.mat", "isn't a MATLAB file"),
        ("log.jsonl", "Can't read"),
        ("log.nwb", "Can't read"),
        ("log.h5", "Can't read"),
    ],
)
def test_a_file_that_is_not_read_gets_its_cause(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_log(written(tmp_path / name, CLEAN), **ROLES)


# Workbooks


def save_workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None, *row])
    book.save(path)
    return path


SHEET = [["Rats, spring run"], [], list(TABLE), *TABLE.values.tolist(), [], ["Total", 72, 312, None, 24]]


def test_the_sheet_with_the_columns_is_read(tmp_path):
    path = save_workbook(tmp_path / "log.xlsx", notes=[["rat", "weight"], ["r2", 300]], empty=[], trials=SHEET)
    assert contents(read_log(path, **ROLES)) == contents(EXPECTED)


def test_sheets_that_are_alike_must_be_named(tmp_path):
    path = save_workbook(tmp_path / "log#1.xlsx", pilot=SHEET[:9], main=SHEET)
    with pytest.raises(InputError, match=r"'pilot', 'main'. Name one, as in 'log#1.xlsx#pilot'"):
        read_log(path, **ROLES)
    assert contents(read_log(f"{path}#Main", **ROLES)) == contents(EXPECTED)
    with pytest.raises(InputError, match="Unknown sheet 'mian'"):
        read_log(f"{path}#mian", **ROLES)


def test_a_sheet_keeps_its_times_truths_and_errors(tmp_path):
    days = [datetime(2024, 1, 31) + timedelta(hours=hours) for hours in (30, 0, 24, 1)]
    rows = zip(days, "dacb", [True, False, "#N/A", 0.25], strict=True)
    path = save_workbook(tmp_path / "log.xlsx", one=[["t", "choice", "reward"], *rows], note=[["Exported"]])
    log = read_log(path, order="t", **STEPS)
    assert (list(log.action.symbols.values()), list(log.observation.symbols.values())) == (
        list("abd"),
        ["0", "0.25", "1"],
    )
    assert open_file(path, [], []).names[-3:] == ["t", "choice", "reward"]


# MATLAB


def save_hdf5(group, name, value):
    """As MATLAB writes version 7.3. A tuple is a struct array, and a list is a cell array."""

    def references(values):
        heap = group.file.require_group("#refs#")
        return np.array([[save_hdf5(heap, str(len(heap)), each).ref] for each in values], h5py.ref_dtype)

    if isinstance(value, dict | tuple):
        node, kind = group.create_group(name), "struct"
        for field in value if isinstance(value, dict) else value[0]:
            if isinstance(value, dict):
                save_hdf5(node, field, value[field])
            else:
                node[field] = references([each[field] for each in value])
    elif isinstance(value, list):
        node, kind = group.create_dataset(name, (len(value), 1), h5py.ref_dtype), "cell"
        node[...] = references(value)
    else:
        kind = "char" if isinstance(value, str) else "double"
        data = np.atleast_2d(np.array([*map(ord, value)], np.uint16) if kind == "char" else np.array(value, float))
        node = group.create_dataset(name, data=data.T if data.size else np.zeros(2, np.uint64))
        node.attrs.update({} if data.size else {"MATLAB_empty": 1})
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def for_scipy(value):
    if isinstance(value, dict):
        return {name: for_scipy(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return np.array([tuple(for_scipy(each).values()) for each in value], [(name, object) for name in value[0]])
    return np.fromiter(map(for_scipy, value), object) if isinstance(value, list) else value


@pytest.fixture(params=["5", "7.3"])
def save_matlab(request, tmp_path):
    def save(**variables):
        if request.param == "5":
            savemat(tmp_path / "log.mat", for_scipy(variables))
        else:
            with h5py.File(tmp_path / "log.mat", "w", userblock_size=512) as file:
                for name, value in variables.items():
                    save_hdf5(file, name, value)
        return tmp_path / "log.mat"

    return save


SESSIONS = [
    {"rat": rat, "choice": list(rows.choice), "reward": rows.reward.to_numpy(), "blocks": np.arange(3)}
    for (rat, _), rows in TABLE.groupby(["rat", "day"], sort=False)
]
TRIALS = [tuple(rows[["choice", "reward"]].to_dict("records")) for _, rows in TABLE.groupby(["rat", "day"], sort=False)]
LAYOUTS = {
    "a cell of structs": {"data": SESSIONS, "settings": {"rate": 3}},
    "a struct array": {"data": tuple(SESSIONS)},
    "an empty session": {"data": [SESSIONS[0] | {"choice": np.zeros(0), "reward": np.zeros(0)}, *SESSIONS]},
    "sessions within rats": {
        "data": tuple(
            {"rat": pair[0]["rat"], "days": [{name: each[name] for name in STEPS.values()} for each in pair]}
            for pair in (SESSIONS[:2], SESSIONS[2:])
        )
    },
    "trials within sessions": {
        "data": [{"rat": each["rat"], "trials": trials} for each, trials in zip(SESSIONS, TRIALS, strict=True)]
    },
    "a field for each session": {"data": {f"s{i}": each for i, each in enumerate(SESSIONS)}},
    "a cell for each session": {name: [each[name] for each in SESSIONS] for name in ("rat", "choice", "reward")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_matlab_struct_is_a_session(save_matlab, layout):
    path = save_matlab(**LAYOUTS[layout])
    assert steps(read_log(path, subject="rat", **STEPS)) == steps(EXPECTED)
    whole = open_file(path, [], [])
    assert (set(whole.names) - {"field"}, whole.rows) == ({"rat", "choice", "reward", "struct"}, len(TABLE))


def test_matlab_vectors_and_a_struct_a_trial(save_matlab):
    vectors = {name: list(column) if column.dtype == "str" else column.to_numpy() for name, column in TABLE.items()}
    for variables in (vectors, {"data": vectors}, {"data": tuple(TABLE.to_dict("records"))}):
        assert contents(read_log(save_matlab(**variables), **ROLES)) == contents(EXPECTED)


def test_matlab_characters_are_labels_and_blanks_are_gaps(save_matlab):
    rats = [
        {"rat": "M055", "choice": "lr l", "reward": np.arange(4)},
        {"rat": "M056", "choice": "rrl", "reward": np.ones(3)},
    ]
    log = read_log(save_matlab(rats=rats), subject="rat", **STEPS)
    assert (log.subject.labels, "".join(log.action.symbols.values())) == (("M055", "M056"), "lrlrrl")
    assert log.dropped == {"no action": 1}


def test_matlab_matrices(save_matlab):
    choice, reward = RANDOM.integers(2, size=(2, 3, 20)).astype(float)
    choice[1, 15:] = reward[1, 15:] = np.nan
    log = read_log(save_matlab(choice=choice, reward=reward, kind=["a", "b", "a"]), group="kind", **STEPS)
    assert (list(map(float, log.action.symbols.values())), log.dropped) == (choice[choice >= 0].tolist(), {})
    assert (len(log.subjects()), list(log.group.values())) == (3, list("aba"))

    path = save_matlab(choice=choice.T, reward=reward.T, kind=["a", "b", "a"])
    with pytest.raises(InputError, match=r"20 × 3. If each row is a subject"):
        read_log(path, **STEPS)
    assert contents(read_log(f"{path}#columns", group="kind", **STEPS)) == contents(log)

    log = read_log(save_matlab(data=choice.T), action="data[0]", observation="data[2]")
    assert list(map(float, log.observation.symbols.values())) == choice[2].tolist()


def test_matlab_variables_that_are_alike_must_be_named(save_matlab):
    path = save_matlab(pilot=SESSIONS[:2], main=SESSIONS)
    with pytest.raises(InputError, match=r"Name one, as in 'log.mat#"):
        read_log(path, **STEPS)
    assert steps(read_log(f"{path}#main", subject="rat", **STEPS)) == steps(EXPECTED)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"reward": np.ones(11)}, "'reward' has length 11 in struct 2, where there are 12"),
        ({"reward": 1}, "'reward' has length 1 "),
    ],
)
def test_matlab_vectors_of_unequal_length_are_refused(save_matlab, change, cause):
    with pytest.raises(InputError, match=cause):
        read_log(save_matlab(data=[SESSIONS[0], SESSIONS[1] | change]), **STEPS)


# NWB


def test_each_nwb_file_is_a_session_of_its_subject(tmp_path):
    for (rat, day), rows in TABLE.groupby(["rat", "day"]):
        with h5py.File(tmp_path / f"{rat}-{day}.nwb", "w") as file:  # as pynwb lays it out
            file["general/subject/subject_id"] = rat
            trials = file.create_group("intervals/trials")
            trials.attrs["colnames"] = ["start_time", "choice", "reward", "licks"]
            trials.update(id=np.arange(12), start_time=np.arange(12) * 2.5, reward=rows.reward.to_numpy(bool))
            trials.update(choice=list(rows.choice), licks=np.ones(78), licks_index=np.arange(1, 13).cumsum())
    paths = sorted(tmp_path.glob("*.nwb"))
    assert steps(read_log(paths, **STEPS)) == steps(EXPECTED)
    assert open_file(paths[0], [], []).names == ["id", "start_time", "choice", "reward", "subject_id"]


# Wide matrices

CHOICES, REWARDS = RANDOM.integers(2, size=(2, 4, 12)).astype(str).tolist()
IDS = ["p1", "p2", "p3", "p4"]
LONG = {"id": np.repeat(IDS, 12), "choice": np.ravel(CHOICES), "reward": np.ravel(REWARDS)}


@pytest.fixture
def save_wide(tmp_path):
    def save(choice, reward, separator=","):
        for name, rows in {"choice": choice, "reward": reward}.items():
            with (tmp_path / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file, delimiter=separator).writerows(rows)
        return [tmp_path / "choice.csv", tmp_path / "reward.csv"]

    return save


def with_ids(rows, header=None):
    return ([["subject", *header]] if header else []) + [[name, *row] for name, row in zip(IDS, rows, strict=True)]


def backwards(rows):
    return [rows[0], *rows[:0:-1]]


NAMES = [f"trial_{i}" for i in range(1, 13)]
WIDE = {
    "numbers": (with_ids(CHOICES, range(12)), with_ids(REWARDS, range(12))),
    "names, and rows in another order": (with_ids(CHOICES, NAMES), backwards(with_ids(REWARDS, NAMES))),
    "columns in another order": (with_ids(CHOICES, NAMES), [row[::-1] for row in with_ids(REWARDS, NAMES)]),
    "titles and blank rows": ([["Choices"], [], *with_ids(CHOICES, NAMES), [""] * 13], with_ids(REWARDS, NAMES)),
    "totals": [[*with_ids(rows, NAMES), ["Total", *[4] * 12]] for rows in (CHOICES, REWARDS)],
    "ids in one file": (CHOICES, with_ids(REWARDS, NAMES)),
    "ids with no header": (with_ids(CHOICES), with_ids(REWARDS)[::-1]),
    "a title with no header": ([["Choices"], *with_ids(CHOICES)], [[*row, ""] for row in with_ids(REWARDS)]),
}


@pytest.mark.parametrize("way", WIDE)
def test_wide_matrices_read_like_the_long_table(save_wide, way):
    paths = save_wide(*WIDE[way], separator=";")
    assert steps(read_log(paths, **STEPS)) == steps(read_log(LONG, subject="id", **STEPS))
    [whole] = open_files(paths, [], [])
    assert (whole.names[-2:], whole.rows) == (["choice", "reward"], 48)


def test_padding_is_not_a_dropped_trial_but_a_miss_is(save_wide):
    paths = save_wide([[0, 1, "NaN", "NaN"], [1, "", 0, 1], [1]], [[1, 1, "NaN", "NaN"], [0, 0, 1, 0], [0, 1]])
    log = read_log(paths, action=str(paths[0]), observation="Reward.csv")
    assert (log.step.tolist(), log.dropped) == ([0, 1, 0, 2, 3, 0], {"no action": 2})


def test_a_subject_may_have_several_rows_and_traits(save_wide):
    choice = [["rat", "t1", "t2", "dose"], ["a", 0, 1, "low"], ["b", 1, 1, "high"], ["a", 0, 0, "low"]]
    reward = [["rat", "t1", "t2"], ["b", 3, 4], ["a", 1, 2], ["a", 5, 6]]
    log = read_log(save_wide(choice, reward), group="dose", **STEPS)
    assert ("".join(log.observation.symbols.values()), log.step.tolist()) == ("125634", [0, 1] * 3)
    assert list(log.group.values()) == ["low", "high"]


def test_sheets_serve_as_wide_matrices(tmp_path):
    path = save_workbook(tmp_path / "log.xlsx", choice=with_ids(CHOICES, range(12)), reward=with_ids(REWARDS, NAMES))
    log = read_log([f"{path}#choice", f"{path}#reward"], **STEPS)
    assert steps(log) == steps(read_log(LONG, subject="id", **STEPS))


@pytest.mark.parametrize(
    ("choice", "reward", "cause"),
    [
        (CHOICES, REWARDS[:3], "'choice' has 4 rows of 12 trials and 'reward' has 3 rows of 12"),
        (
            with_ids(CHOICES, NAMES),
            [*with_ids(REWARDS, NAMES)[:4], ["p9", *REWARDS[3]]],
            "subject 'p4' that 'reward' lacks",
        ),
        ([["s1", "s2"], [0, 1]], [["s1", "s2"], [0, 1]], "Transpose it"),
        ([["first", "second"], [0, 1]], [[0, 1]], "doesn't number the trials"),
        ([["t1", "t2", "t4"], [0, 1, 0]], [["t1", "t2", "t3"], [0, 1, 0]], "number different trials"),
        ([[*row, "control"] for row in CHOICES], [[*row, "control"] for row in REWARDS], "column 13 holds 'control'"),
    ],
)
def test_wide_matrices_that_do_not_match_get_their_cause(save_wide, choice, reward, cause):
    with pytest.raises(InputError, match=cause):
        read_log(save_wide(choice, reward), **STEPS)


def test_long_files_are_not_taken_for_matrices(tmp_path):
    paths = [written(tmp_path / name, CLEAN) for name in ("choice.csv", "other.csv")]
    assert len(open_files(paths, [], [])) == len(open_files(paths, ["choice", "reward"], [])) == 2


# Real logs

MICE = {"subject": "mouse", "session": "session", "order": "trial", **STEPS}


def test_the_mice_are_the_same_in_matlab(real_logs):
    log = read_log(real_logs / "mice.mat", subject="animal_ids", action="c", observation="r")
    assert steps(log) == steps(read_log(real_logs / "mice.csv", **MICE))


def test_the_mice_are_the_same_however_they_are_saved(real_logs, tmp_path):
    header, *rows = (real_logs / "mice.csv").read_text().splitlines()
    rows, path = rows[:1500] + rows[-1500:], tmp_path / "mice.csv"
    expected = contents(read_log(written(path, clean := lines(header, *rows)), **MICE))
    for content in (
        clean.replace(",", ";"),
        "\ufeff" + clean,
        lines("Baited foraging", header, *rows),
        clean.replace("\n", "\n\n,,,,\n", 40),
        lines(header, *RANDOM.permutation(rows)),
    ):
        assert contents(read_log(written(path, content), **MICE)) == expected
    pd.read_csv(path).to_excel(tmp_path / "mice.xlsx")
    assert contents(read_log(tmp_path / "mice.xlsx", **MICE)) == expected
    path.write_text(clean, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        read_log(path, **MICE)


def test_the_rats_choose_by_letters(real_logs):
    roles = {
        "subject": "ratname",
        "session_start": "new_sess",
        "action": "sides1",
        "observation": ["sides2", "rewards"],
    }
    log = read_log(real_logs / "rats.mat", **roles)
    assert (len(log.subjects()), sum(map(log.sessions, log.subjects()))) == (6, 52)
    assert (len(log) + sum(log.dropped.values()), log.action.symbols.labels) == (36_413, ("l", "r"))


def test_the_real_wide_matrices(real_logs):
    people = sorted((real_logs / "people-reversal").glob("*.csv"))
    log = read_log(people, action="responses", observation="outcomes", group="condition")
    responses = pd.read_csv(people[1], index_col=0)
    assert list(log.group.values()) == list(responses.pop("condition"))
    assert list(map(float, log.action.symbols.values())) == responses.stack().dropna().tolist()
    assert log.dropped == {"no action": 21}

    flies = sorted((real_logs / "flies").glob("*.csv"))
    log = read_log(flies, action="training_choice_set", observation="training_reward_set")
    assert list(map(float, log.observation.symbols.values())) == np.loadtxt(flies[1], delimiter=",").ravel().tolist()
