import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

from orexis import InputError, read_log

ROLES = {"subject": "rat", "session": "day", "order": "trial", "action": "choice", "observation": "reward"}
HEADER = "rat,day,trial,choice,reward"
ROWS = [
    f"r{rat},{day},{trial},{('left', 'right')[(trial * rat + day) % 3 % 2]},{trial // 2 % 2}"
    for rat in (2, 10)
    for day in (1, 2)
    for trial in range(1, 13)
]


def lines(*rows):
    return "\n".join(rows) + "\n"


CLEAN = lines(HEADER, *ROWS)


def contents(log):
    return {name: column.tolist() for name, column in log.to_columns().items()}, log.dropped


@pytest.fixture
def read(tmp_path):
    def read(text, name="log.csv", encoding="utf-8", **roles):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_log(tmp_path / name, **ROLES | roles)

    return read


def test_a_clean_file_is_read_as_written(read):
    columns, dropped = contents(read(CLEAN))
    assert [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)] == ROWS
    assert not dropped


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 9),
    "a row of totals": lines(HEADER, *ROWS, "Total,72,312,20,24"),
    "other Unicode forms": CLEAN.replace("left", "\uff4ceft\u200b", 2).replace(",1\n", ",\uff11\n", 2),
    "tabs, and lists in cells": lines(*(row.replace(",", "\t") + "\t[1,2,3,4,5,6,7,8]" for row in [HEADER, *ROWS])),
    "a title with a quoted line break": lines("", '"Rats\n\nspring"', "", HEADER, *ROWS),
    "a very long cell": lines(HEADER + ",note", ROWS[0] + "," + "x" * 200_000, *ROWS[1:]),
    "a title": lines("Rats, spring run", "", HEADER, *ROWS),
    "a padded title": lines("Rats,,,,", ",,,,", HEADER, *ROWS),
    "a comment": lines("# exported", HEADER, *ROWS),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": lines(HEADER, "", *ROWS[:5], ",,,,", "  ", *ROWS[5:], ""),
    "a repeated header": lines(HEADER, *ROWS[:24], HEADER, *ROWS[24:]),
    "shuffled rows": lines(HEADER, *np.random.default_rng(0).permutation(ROWS)),
    "another case in the header": lines(HEADER.upper(), *ROWS),
    "padded cells": CLEAN.replace(",", " , "),
    "a word in another case": CLEAN.replace("left", "Left", 3),
    "quotes": lines(*('"' + row.replace(",", '","') + '"' for row in [HEADER, *ROWS])),
    "whole numbers with a point": CLEAN.replace(",1\n", ",1.0\n", 5).replace("r2,1,", "r2,1.0,", 5),
    "a trailing separator": lines(HEADER, *(row + "," for row in ROWS)),
    "notes with line breaks": lines(HEADER + ",note", *(row + ',"it\'s,\nfine"' for row in ROWS)),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, way):
    assert contents(read(SAVED_AS[way])) == contents(read(CLEAN))


def test_frames_and_parquet_read_like_the_file(read, tmp_path):
    expected, frame = contents(read(CLEAN)), pd.read_csv(tmp_path / "log.csv")
    polars = pl.read_csv(tmp_path / "log.csv")
    polars.write_parquet(tmp_path / "log.parquet")
    typed = frame.astype({"choice": "category", "reward": float, "trial": "Int64", "day": str})
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert contents(read_log(tmp_path / "log.csv.gz", **ROLES)) == expected
    for table in (frame, typed, polars, frame.to_dict("list"), frame[::-1], tmp_path / "log.parquet"):
        assert contents(read_log(table, **ROLES)) == expected


def test_parquet_keeps_its_gaps_and_times(tmp_path):
    times = pl.datetime_range(pl.datetime(2024, 1, 1), pl.datetime(2024, 1, 5), "1d", time_zone="UTC", eager=True)
    frame = pl.DataFrame({"t": times[::-1], "a": [1, None, 0, 2, 1], "o": ["x", "y", None, "x", "X"]})
    frame.write_parquet(tmp_path / "log[1].parquet")
    log = read_log(tmp_path / "log[1].parquet", action="a", observation="o", order="t")
    assert (list(log.observation.symbols.values()), log.step.tolist(), sum(log.dropped.values())) == (
        list("Xxx"),
        [0, 1, 4],
        2,
    )
    with pytest.raises(InputError, match="Choose from: t, a, o"):
        read_log(tmp_path / "log[1].parquet", action="b", observation="c")


def test_a_file_name_is_not_a_pattern(read):
    read(lines(HEADER, ROWS[0]), name="log1.csv")
    assert len(read(CLEAN, name="log[1].csv")) == len(read(CLEAN, name="it's *.csv")) == len(ROWS)


@pytest.mark.parametrize(
    ("text", "roles", "cause"),
    [
        (CLEAN, {"action": "choise"}, "Unknown column 'choise'. Did you mean 'choice'"),
        ("", {}, "is empty"),
        (lines(HEADER), {}, "no usable rows"),
        (CLEAN, {"session": None}, "same place in the order"),
        (lines(HEADER + ",Choice", *ROWS), {"action": "CHOICE"}, "2 columns are called"),
        (lines(HEADER, *(f"{i},{row}" for i, row in enumerate(ROWS))), {}, "more cells than the header"),
        (CLEAN.replace("r2,1,3,", "r2,1,03/04/2024,"), {}, "holds '03/04/2024'"),
        (CLEAN.replace("left", "l").replace(",l,", ",L,", 1), {}, "both 'l' and 'L'"),
        (lines(HEADER, ROWS[0], *(row.removeprefix("r2") for row in ROWS[1:12])), {}, "fill it down"),
        (lines(HEADER + ",note", ROWS[0] + ',"oops', *(row + "," for row in ROWS[1:])), {}, "isn't closed"),
        (lines(HEADER, "r,1,999,left,0", "r,1,1.000,left,1"), {}, "thousands separator"),
        (CLEAN.replace("r2", "R2", 1), {}, "both 'r2' and 'R2'"),
        (CLEAN.replace("r2,1,3,", "r2,1,2024-04-03,"), {}, "mixes numbers with times"),
        (lines(HEADER, "r,1,31/01/24 10:00:00,left,0", "r,1,01/02/24 10:00:00,left,1"), {}, "holds '01/02/24"),
        (lines(HEADER, *ROWS[:24], "rat,day,trial,reward,choice", *ROWS[24:]), {}, "another order"),
        (lines(HEADER, *ROWS[:24], HEADER + ",time", *(row + ",3" for row in ROWS[24:])), {}, "more cells"),
        (CLEAN, {"missing": "rat=r2"}, "isn't an action or observation"),
        (CLEAN, {"encoding": "utf-16"}, "isn't UTF-8"),
        (CLEAN, {"name": "log.xlsx"}, "isn't a workbook"),
        (CLEAN, {"name": "log.parquet"}, "Can't read"),
    ],
)
def test_a_file_that_is_wrong_or_ambiguous_gets_its_cause(read, text, roles, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **roles)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"a": [0, 1, 0], "o": [0, 1]}, "'a' has 3 rows and 'o' has 2"),
        ({"a": [[0], [1, 2]], "o": [0, 1]}, "lists of one length"),
        ({"a": [], "o": []}, "no usable rows"),
        (pl.LazyFrame({"a": [0], "o": [0]}), "not LazyFrame"),
        (np.zeros((3, 2)), "not ndarray"),
    ],
)
def test_a_table_in_memory_that_is_wrong_gets_its_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        read_log(table, action="a", observation="o")


def test_gaps_are_counted_and_keep_their_place_in_time():
    table = {"a": ["x", None, "y", "x", "", "None"], "o": [0, 1, np.nan, 1, 0, 0]}
    for given in (table, pd.DataFrame(table), pd.DataFrame(table).convert_dtypes()):
        log = read_log(given, action="a", observation="o")
        assert (log.step.tolist(), log.dropped) == ([0, 3, 5], {"no action": 2, "no observation": 1})


def test_a_bare_miss_code_applies_to_actions_alone():
    def kept(missing):
        return read_log({"a": [0, 1, 2, 1], "o": [1, 0, 1, -9.0]}, action="a", observation="o", missing=missing).step

    assert kept(None).tolist() == [0, 1, 2, 3]
    assert kept(0).tolist() == [1, 2, 3]
    assert kept(["0", "o=-9"]).tolist() == kept({"a": 0, "O": [-9]}).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("order", "steps"),
    [
        ([5, 6, 7, 10], [0, 1, 2, 5]),
        ([10, 20, 30, 50], [0, 1, 2, 3]),
        ([0.5, 1.5, 2.5, 4.25], [0, 1, 2, 3]),
        ([1_700_000_000 + second for second in (0, 1, 2, 4)], [0, 1, 2, 3]),
        (pd.to_datetime([0, 1, 2, 4], unit="s"), [0, 1, 2, 3]),
        (["8", "9", "10", "11"], [0, 1, 2, 3]),
        (["2024-01-09", "2024-01-10", "2024-01-10 08:00:00", "2024-02-01"], [0, 1, 2, 3]),
    ],
)
def test_only_an_order_that_counts_trials_reveals_gaps(read, order, steps):
    table = {"trial": order[::-1], "choice": list("dcba"), "reward": [0] * 4}
    roles = {"subject": None, "session": None}
    for log in (read_log(table, **ROLES | roles), read(pd.DataFrame(table).to_csv(index=False), **roles)):
        assert (log.step.tolist(), list(log.action.symbols.values())) == (steps, list("abcd"))


def test_labels_that_only_look_alike_stay_apart():
    table = {"s": ["007", "7", "1.1", "1.10"], "a": ["01", "1", "a", "A"], "o": [2**53, 2**53 + 1, 0.2, 0.7]}
    log = read_log(table, subject="s", action="a", observation="o")
    assert [len(role.labels) for role in (log.subject, log.action.symbols, log.observation.symbols)] == [4, 4, 4]


def test_several_columns_make_one_role():
    log = read_log({"a": [0, 0, 1], "o": [1, 1, 1], "p": ["x", "y", "x"]}, action="a", observation=["o", "p"])
    assert list(log.observation.symbols.values()) == ["1 / x", "1 / y", "1 / x"]


def test_files_are_separate_sessions_and_can_name_subjects(tmp_path):
    paths = [tmp_path / "rat10.csv", tmp_path / "rat9.csv"]
    paths[0].write_text("a,o\nx,1\ny,0\n")
    paths[1].write_text("O;A\n1;y\n1;y\n0;z\n")
    assert read_log(paths, action="a", observation="o").step.tolist() == [0, 1, 2, 0, 1]
    log = read_log(paths, action="a", observation="o", subject="filename")
    assert (log.subject.labels, list(log.action.symbols.values())) == (("rat9", "rat10"), list("yyzxy"))
    with pytest.raises(InputError, match="twice"):
        read_log(paths * 2, action="a", observation="o")


@pytest.mark.parametrize("text", ["trial,a,o\n1,x,1\n2,,\n,,\n3,y,0\n", "a,o\nx,1\n,\n\ny,0\n"])
def test_a_missed_trial_is_not_a_blank_row(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    log = read_log(tmp_path / "log.csv", action="a", observation="o")
    assert (log.step.tolist(), log.dropped) == ([0, 2], {"no action": 1})


@pytest.mark.parametrize("names", [(0, 1), ("x", "y"), ("mean", "sum")])
def test_values_that_look_like_a_header_or_a_total_are_data(tmp_path, names):
    frame = pd.DataFrame(np.take(names, np.random.default_rng(0).integers(2, size=(50, 2))), columns=names)
    frame.to_csv(tmp_path / "log.csv")
    roles = {"action": names[0], "observation": names[1]}
    assert contents(read_log(tmp_path / "log.csv", **roles)) == contents(read_log(frame, **roles))


@pytest.mark.parametrize(
    ("sessions", "steps"), [("AABBAABB", [0, 1] * 4), ("ABABABAB", [0, 1, 2, 3] * 2), ("AAAABBBB", [0, 1, 2, 3] * 2)]
)
def test_a_block_that_comes_back_is_a_new_session_but_interleaved_sessions_are_whole(sessions, steps):
    table = {"id": [1, 2] * 8, "block": np.repeat(list(sessions), 2), "a": [0] * 16, "o": [0] * 16}
    assert read_log(table, subject="id", session="block", action="a", observation="o").step.tolist() == steps * 2


def test_unusual_arrays_keep_their_values_and_gaps():
    ids = [2**60 + 1, 2**60 + 2, None, 2**60 + 2, 2**60 + 2]
    for subject in (pd.array(ids, "Int64"), pl.Series(ids)):
        table = {
            "s": subject,
            "a": np.ma.masked_equal([0, 1, 1, -9, 1], -9),
            "o": np.array([b"L", b"R", b"L", b"L", b""]),
        }
        log = read_log(table | {"t": np.arange(5).astype("m8[s]")}, subject="s", order="t", action="a", observation="o")
        assert (len(log.subject.labels), log.observation.symbols.labels) == (2, ("L", "R"))
        assert log.dropped == {"no subject": 1, "no action": 1, "no observation": 1}
