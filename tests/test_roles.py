import sqlite3
import tracemalloc
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orexis import InputError, Log, read_log
from orexis.logs import columns
from orexis.logs.formats.frames import Frame
from orexis.logs.reading import Roles
from orexis.logs.stream import Stream
from orexis.logs.symbols import GAP, Symbols

STEPS = {"action": "a", "observation": "o"}


def steps(rows, **more):
    return {"a": np.arange(rows) % 2, "o": np.arange(rows) // 2 % 2} | more


def column(log, name):
    return log.to_columns()[name].tolist()


def saved(folder, table, name="log.csv", **options):
    pd.DataFrame(table).to_csv(folder / name, index=False, **options)
    return folder / name


def test_roles_lists_every_keyword():
    assert {*Roles.__annotations__, "table", "action", "observation"} == set(signature(read_log).parameters)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2, st.integers(0, 12), st.booleans()), unique_by=lambda r: r[:3]))
def test_rows_in_any_order_are_sorted_and_keep_their_place(rows):
    rows = [(3, 0, 0, True), *((s, d, t + 0.5 * (t % 2), usable) for s, d, t, usable in rows)]
    frame = pd.DataFrame(rows, columns=["s", "d", "t", "usable"]).assign(t=lambda f: 10 * f.t, a=1, o=1)
    log = read_log(frame, **STEPS, subject="s", session="d", order="t", where="usable")
    frame = frame.sort_values(["s", "d", "t"])
    expected = frame.assign(step=frame.groupby(["s", "d"]).cumcount() + 1)[frame.usable]
    assert column(log, "step") == expected.step.tolist()
    assert column(log, "subject") == expected.s.astype(str).tolist()


def test_a_cue_has_miss_codes_and_forced_rows_stay():
    table = steps(5, c=["x", "?", "y", "x", "y"], kind=["free", "free", "forced", None, "free"], F=list("nnyny"))
    log = read_log(table, **STEPS, cue="c", missing="c=?", forced="kind = 'forced'")
    assert (column(log, "cue"), column(log, "step"), log.dropped) == (list("xyxy"), [1, 3, 4, 5], {"no cue": 1})
    assert log.forced.tolist() == [False, True, False, False]
    assert read_log(table, **STEPS, forced="f").forced.tolist() == [False, False, True, False, True]


@pytest.mark.parametrize("order", [None, [1, 2, 3, 1, 2, 1, 2, 1], [1, 2, 3, 4, 5, 1, 2, 3]])
def test_a_flag_starts_sessions_even_on_a_missed_row(order):
    table = steps(
        8, s=list("pppppqqq"), new=[0, 0, 0, 1, 0, 1, None, 1], a=[0, 1, 0, None, 1, 0, 1, 0], t=order or [0] * 8
    )
    log = read_log(table, **STEPS, subject="s", session_start="new", order="t" if order else None)
    assert (column(log, "session"), column(log, "step")) == (list("1112112"), [1, 2, 3, 2, 1, 2, 1])


def test_a_flag_follows_the_order_and_divides_labelled_sessions():
    table = pd.DataFrame(steps(8, day=list("xxxxyyyy"), t=range(8), new=[1, 0, 1, 0, 0, 0, 0, 1]))
    log = read_log(table.sample(frac=1, random_state=0), **STEPS, session="day", session_start="new", order="t")
    assert column(log, "session") == ["x / 1"] * 2 + ["x / 2"] * 2 + ["y / 1"] * 3 + ["y / 2"]


PEOPLE = pd.DataFrame(
    steps(
        60,
        trial=np.arange(1, 61),
        block=np.arange(60) // 20,
        mouse=list("abc") * 20,
        group=["adults", "it's", "teens", "adults"] * 15,
        viols=np.arange(60) % 7 == 0,
        rt=np.linspace(0.2, 3.15, 60).round(2),
        day=[f"2024-01-{day:02}" for day in range(1, 31)] * 2,
    )
).rename(columns={"rt": "reaction time"})


def trials_where(expression, table=PEOPLE):
    return column(read_log(table, **STEPS, order="trial", where=expression), "step")


@pytest.mark.parametrize(
    "expression",
    [
        "\"group\" = 'adults' AND trial > 10",
        "\"group\" <> 'it''s' or not viols and BLOCK = 1",
        "mouse NOT IN ('a', 'b') OR trial BETWEEN 3 AND 5 AND trial != 4",
        '"reaction time" >= 1.5 and `reaction time` < 2e0',
        "trial % 2 = 0 and -trial + 2 * block > -30",
        "day >= '2024-01-15' and day != '2024-01-20'",
        "\"group\" like '%D_l%s' and mouse is not null and viols is false",
        "a = o and not (block = 1.0 or viols)",
    ],
)
def test_sql_chooses_the_rows_that_sqlite_does(expression, tmp_path):
    database = sqlite3.connect(":memory:")
    PEOPLE.to_sql("people", database)
    expected = [trial for (trial,) in database.execute(f"SELECT trial FROM people WHERE {expression}")]
    database.close()
    assert trials_where(expression) == trials_where(expression, saved(tmp_path, PEOPLE)) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "viols == 0",
        "not viols",
        "~viols & (block == 2) | (trial < 3)",
        "block != 1 and mouse in ('a','b')",
        'group == "adults" and mouse not in ["b"]',
        "10 < trial <= 20 and viols == False",
        "mouse.isin(['a', 'c']) & note.notna()",
        "note != 'bad' and `reaction time` != 0.25",
        "2 == block",
    ],
)
def test_pandas_style_chooses_the_rows_that_pandas_does(expression):
    table = PEOPLE.assign(note=["bad", None, "fine", "fine", None] * 12)
    assert trials_where(expression, table) == table.query(expression).trial.tolist()


@pytest.mark.parametrize("expression", ["group = adults", "Group = \u2018ADULTS\u2019", "group='adults'"])
def test_a_value_is_found_without_its_quotes_or_its_case(expression):
    assert trials_where(expression) == PEOPLE.trial[PEOPLE.group == "adults"].tolist()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("group = 'adult'", "No row meets.*never holds 'adult', only adults, it's, teens"),
        ("group != adult", "never holds 'adult'"),
        ("trail > 10", "Did you mean 'trial'"),
        ("trial >", "ends where a column or a value"),
        ("group = 'adults", "isn't closed"),
        ("(trial > 1", r"'\)' should follow"),
        ("reaction time > 1", "quotes around a name"),
        ("'reaction time' > 1", "write `reaction time`"),
        ("block", "no flag"),
        ("trial + 1", "must be compared"),
        ("1 < 2", "a column is needed"),
        ("mouse > 3", "no size"),
        ("trial > 'ten'", "neither a number"),
        ('mouse == "a"', "a value and a column too"),
        ("max(trial) > 1", "Functions aren't supported"),
        ("trial > 1; trial < 5", "not ';'"),
        ("(" * 500, "too deeply"),
    ],
)
def test_an_expression_that_is_wrong_gets_its_cause(expression, cause):
    with pytest.raises(InputError, match=cause):
        trials_where(expression)


def test_excluded_rows_are_gaps_with_their_own_reason():
    log = read_log(steps(5, a=[0, None, 1, None, 1], ok=[1, 0, 1, 1, 1]), **STEPS, where="ok and o != 7")
    assert (log.step.tolist(), log.dropped) == ([0, 2, 4], {"where unmet": 1, "no action": 1})
    assert "never holds '7'" in log.notes[0]


def test_excluded_rows_raise_no_error_of_their_own():
    table = steps(14, phase=["practice"] * 2 + ["test"] * 12, t=[1, 2, *range(1, 13)], s=[1] * 14)
    table["o"] = ["none", "none", *np.linspace(0, 1, 12)]
    log = read_log(table, **STEPS, subject="s", order="t", group="phase", where="phase = 'test'")
    assert (log.step.tolist(), log.group.labels, list(log.observation.numbers)) == ([*range(12)], ("test",), ["o"])


def test_a_join_gives_what_a_pandas_merge_does(tmp_path):
    table = pd.DataFrame(steps(10, id=[2.0, 2, 10, 10, 1, 1, 4, 4, 7, 7]))
    people = pd.DataFrame({" ID": [10, 1, 2, 2, 7, 9], "site": list("xyxxzx"), "age": [30.5, 9, 41, 41, None, 3]})
    sites = pd.DataFrame({"site": list("xyz"), "town": ["Ayr", "Rye", "Ely"]})
    roles = {"subject": "id", "group": "town", "covariate": "age", "where": "town != 'Rye'"}
    log = read_log(table, **STEPS, **roles, join=[saved(tmp_path, people), sites])
    merged = table.merge(people.drop_duplicates(), "left", left_on="id", right_on=" ID").merge(sites, "left")
    expected = merged[merged.town != "Rye"].groupby("id").first()
    assert log.subject.labels == ("2", "4", "7", "10")
    assert log.group.values().tolist() == [None if pd.isna(town) else town for town in expected.town]
    np.testing.assert_array_equal(log.covariates["age"], expected.age)
    assert log.notes == ("There is no ID 4 in log.csv, so 2 rows have gaps there.",)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"join": {"id": [1, 1], "g": list("xy")}}, "id '1' has several rows that differ in 'g'"),
        ({"join": {"who": [1], "g": ["x"]}}, "must share a column's name"),
        ({"join": {"id": ["p1"], "g": ["x"]}}, "The log has 1, 2, but it has p1"),
        ({"join": {"id": [1], "gender": ["x"]}, "group": "gendre"}, "Did you mean 'gender'"),
        ({"group": "a"}, "Subject '1' has more than one 'a'.*give 'a' as --condition"),
        ({"covariate": "a"}, "Subject '1' has more than one 'a'"),
        ({"covariate": "kind"}, "must hold numbers"),
        ({"group": "kind", "subject": None}, "name the subject"),
        ({"action": None}, "at least one action"),
        ({"forced": ["a", "o"]}, "as text"),
        ({"pattern": "{x}"}, "needs files"),
    ],
)
def test_a_role_that_is_wrong_gets_its_cause(roles, cause):
    with pytest.raises(InputError, match=cause):
        read_log(steps(4, id=[1, 1, 2, 2], kind=list("xxyy")), **STEPS | {"subject": "id"} | roles)


PAYOFFS = np.array([0.25, -1.5, 3, 4.75, 5, 6.5, 7, 8.125, 999, 1])


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"float_format": "%.3f"}])
@pytest.mark.parametrize("stray", [None, "timeout"])
def test_many_numbers_stay_numbers(tmp_path, options, stray):
    path = saved(tmp_path, steps(11, o=[*PAYOFFS, np.nan]), na_rep=stray or "", **options)
    log = read_log(path, **STEPS, missing={"o": "TimeOut"})
    assert (column(log, "observation"), log.dropped) == (PAYOFFS.tolist(), {"no observation": 1})
    if stray:
        with pytest.raises(InputError, match=r"also 'timeout'.*--missing 'o=timeout'"):
            read_log(path, **STEPS)


@pytest.mark.parametrize(
    ("values", "roles", "labels"),
    [
        (np.arange(9), {"missing": "o=8"}, 8),
        (np.arange(9, dtype=np.float32) / 10, {"missing": "o=0.1"}, 8),
        (np.arange(9), {"categorical": "O"}, 9),
        (2**53 + np.arange(20), {}, 20),
        ([f"{code:03}" for code in range(20)], {}, 20),
        ([*"0123456789abcdefghij"], {}, 20),
        (pd.Series(range(20), dtype="category"), {}, 20),
        (pl.Series(map(str, range(20)), dtype=pl.Categorical), {}, 20),
    ],
)
def test_few_numbers_and_codes_stay_labels(values, roles, labels):
    seen = read_log(steps(len(values), o=values), **STEPS, **roles).observation
    assert (len(seen.symbols.labels), dict(seen.numbers)) == (labels, {})


def test_a_late_ninth_value_makes_numbers_and_an_infinity_is_refused():
    values = np.append(np.arange(10_000) % 8, 8.0)
    assert column(read_log(steps(len(values), o=values), **STEPS), "observation") == values.tolist()
    with pytest.raises(InputError, match="also '-inf'"):
        read_log(steps(11, o=[*PAYOFFS, -np.inf]), **STEPS)


def test_numbers_that_may_have_a_thousands_separator_are_refused():
    with pytest.raises(InputError, match="thousands separator"):
        read_log(steps(12, o=[f"{1001 * i:,}" for i in range(1, 13)]), **STEPS)


def test_each_part_of_a_vector_is_labels_or_numbers():
    vectors = np.column_stack([PAYOFFS, np.arange(10) % 2, -PAYOFFS])
    seen = read_log(steps(10, o=vectors), **STEPS, missing="o=999").observation
    assert (seen.name, seen.symbols.labels, list(seen.numbers)) == ("o", ("0", "1"), ["o[0]", "o[2]"])
    assert seen.numbers["o[2]"].tolist() == (-PAYOFFS[PAYOFFS != 999]).tolist()


@pytest.fixture
def episodes(monkeypatch):
    """Files of a format that knows its roles. The second episode has no first observation, and the third no step."""
    table = {
        "episode": [0, 0, 0, 1, 1, 2],
        "reset": [0, 1, 0, 1, 0, 1],
        "t": [0, None, 1, None, 0, None],
        "a": [1, None, 0, None, 1, None],
        "o": ["y", "start", "x", None, "y", "start"],
        "half": list("pppqqq"),
    }
    implied = {"session": "episode", "reset": "reset", "order": "t"} | STEPS
    monkeypatch.setattr(columns, "open_files", lambda paths, *_: [Frame(table, (), implied) for _ in paths])


@pytest.mark.usefixtures("episodes")
def test_a_reset_opens_its_session_but_is_no_step():
    log = read_log("first.h5")
    assert (len(log), log.rows, log.dropped, log.missed()) == (3, 4, {}, 0)
    assert (log.resets.tolist(), log.step.tolist()) == ([True, False, False, False], [0, 1, 2, 0])
    assert (log.action.symbols.codes[0], log.observation.symbols.values()[0]) == (GAP, "start")
    assert (column(log, "step"), column(log, "observation")) == ([1, 2, 1], list("yxy"))
    assert read_log("first.h5", where="a >= 0").resets[0]


@pytest.mark.usefixtures("episodes")
def test_implied_sessions_combine_with_given_ones_and_with_files():
    assert read_log("first.h5", session="half").session.labels == ("0 / p", "1 / q")
    assert len(read_log(["first.h5", "second.h5"], order="t").session.labels) == 4


def test_two_resets_in_a_session_are_refused():
    same = Symbols.constant("x", 3)
    with pytest.raises(InputError, match="two reset rows"):
        Log.of(
            subject=same,
            session=same,
            action=Stream("a", same),
            observation=Stream("o", same),
            resets=np.arange(3) != 1,
        )


def test_part_of_a_log_keeps_its_steps_and_its_subjects_traits():
    table = steps(6, s=list("ppqqrr"), g=list("xxyyzz"), age=[5, 5, 6, None, 7, 7], c=list("uvuvuv"))
    log = read_log(table, **STEPS, subject="s", group="g", covariate="age", cue="c", forced="a")
    whole = pd.DataFrame(log.to_columns())
    for rows in (np.array([1, 4, 5]), np.isin(np.arange(6), [1, 4, 5])):
        assert pd.DataFrame(log[rows].to_columns()).equals(whole.iloc[[1, 4, 5]].reset_index(drop=True))
        assert (log[rows].group.labels, log[rows].covariates["age"].tolist()) == (("x", "z"), [5, 7])
    with pytest.raises(InputError, match="must rise"):
        log[np.array([2, 1])]


def test_a_pattern_takes_columns_from_names(tmp_path):
    paths = [saved(tmp_path, steps(2, t=[1, 2]), f"rat_{rat}_day{day}.csv") for rat in "BA" for day in (10, 2)]
    for pattern in ("{subject}_day{day}", "{subject}_day{day}.csv", "*/{Subject}_d*y{day}"):
        log = read_log(paths, **STEPS, pattern=pattern, session="day", order="t", where="day > 1")
        assert (log.subject.labels, log.session.labels, len(log)) == (("rat_A", "rat_B"), ("2", "10"), 8)
    for pattern, cause in {"{subject}_{day}": "splits", "{subject}-{day}": "doesn't fit", "rat": "in braces"}.items():
        with pytest.raises(InputError, match=cause):
            read_log(paths, **STEPS, pattern=pattern)


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y, %H:%M:%S.%f", "%Y/%m/%d %H:%M", "%m/%d/%y %H:%M"]
)
def test_dates_that_fit_one_reading_sort_the_rows(form):
    times = pd.to_datetime(["2023-12-31 00:05", "2023-12-31 11:00", "2023-12-31 12:30", "2024-01-02 09:00"])
    table = {"t": times.strftime(form)[::-1], "a": list("dcba"), "o": [0] * 4}
    assert column(read_log(table, **STEPS, order="t"), "action") == list("abcd")


@pytest.mark.parametrize(
    ("dates", "cause"),
    [(["01/02/2024", "02/01/2024"], "day first or the month first"), (["13/01/2024", "01/13/2024"], "no one way")],
)
def test_dates_that_fit_two_readings_or_none_are_refused(dates, cause):
    with pytest.raises(InputError, match=cause):
        read_log(steps(2, t=dates), **STEPS, order="t")


def test_memory_is_a_few_words_a_row():
    row = np.arange(rows := 500_000)
    table = steps(rows, s=row // 10_000, d=row // 100 % 100, t=row % 100)
    tracemalloc.start()
    log = read_log(table, **STEPS, subject="s", session="d", order="t")
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(log), kept < 25 * rows, peak < 85 * rows) == (rows, True, True)


def test_people_are_read_with_their_cues_and_groups(real_logs):
    trials, groups = real_logs / "people-cued.csv", real_logs / "people-cued-groups.csv"
    roles = {"subject": "person", "session": "block", "order": "trial", "cue": "stimulus", "group": "group"}
    log = read_log(trials, action="choice", observation="reward", **roles, join=groups, where="group != 'teens'")
    expected = pd.read_csv(trials).merge(pd.read_csv(groups)).query("group != 'teens'")
    for ours, theirs in {"subject": "person", "cue": "stimulus", "action": "choice", "group": "group"}.items():
        assert column(log, ours) == expected.sort_values(["person", "block", "trial"])[theirs].astype(str).tolist()


def test_a_subject_with_no_usable_row_is_named_unless_it_was_left_out_on_purpose():
    table = {"id": [*"aabbcc"], "a": [0, 1] * 3, "o": [1, 0, None, None, 0, 1]}
    roles = {"subject": "id", "action": "a", "observation": "o"}
    assert read_log(table, **roles).notes == ("Left out 1 subject with no usable row: b.",)
    assert read_log(table, **roles, where="id != 'b'").notes == ()
